"""A pydantic-ai agent that pauses for a person. Its model is scripted, so it needs no key.

Needs SECONDKEY_URL and SECONDKEY_TOKEN, and a policy that holds `git push --force`, as that of
`secondkey demo` does.
"""

from pydantic_ai import Agent, DeferredToolRequests, FunctionToolset
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import AgentInfo, FunctionModel
from secondkey_client import Client
from secondkey_client.pydantic_ai import SecondkeyToolset, held, wake


def run_shell(command: str) -> str:
    """Run a shell command."""
    return f"Would run: {command}"


def script(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
    if len(messages) == 1:
        return ModelResponse([ToolCallPart("run_shell", {"command": "git push --force"})])
    return ModelResponse([TextPart(str(messages[-1].parts[0].content))])


tools = SecondkeyToolset(FunctionToolset([run_shell]), pause=True)
agent = Agent(FunctionModel(script), toolsets=[tools], output_type=[str, DeferredToolRequests])

result = agent.run_sync("Publish my branch.")
while isinstance(requests := result.output, DeferredToolRequests):
    for proposal_id in held(requests).values():
        print(f"Approve or reject {proposal_id} in the console.", flush=True)
        Client().wait(proposal_id)
    history = result.all_messages()
    result = agent.run_sync(message_history=history, deferred_tool_results=wake(requests))
print(result.output)
