"""A LangChain agent that pauses for a person. Its model is scripted, so it needs no key.

Needs SECONDKEY_URL and SECONDKEY_TOKEN, and a policy that holds `git push --force`, as that of
`secondkey demo` does.
"""

from typing import Any, Self

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from secondkey_client import Client
from secondkey_client.langchain import SecondkeyMiddleware, held, wake


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools: Any, **options: Any) -> Self:
        return self


def run_shell(command: str) -> str:
    """Run a shell command."""
    return f"Would run: {command}"


call = {"name": "run_shell", "args": {"command": "git push --force"}, "id": "call-1"}
model = ScriptedModel(messages=iter([AIMessage("", tool_calls=[call]), AIMessage("Finished.")]))
agent = create_agent(
    model, [run_shell], middleware=[SecondkeyMiddleware(pause=True)], checkpointer=InMemorySaver()
)
thread = {"configurable": {"thread_id": "1"}}

result = agent.invoke({"messages": ["Publish my branch."]}, thread)
while proposals := held(result):
    for proposal_id in proposals.values():
        print(f"Approve or reject {proposal_id} in the console.", flush=True)
        Client().wait(proposal_id)
    result = agent.invoke(wake(result), thread)
print(result["messages"][-2].content)
