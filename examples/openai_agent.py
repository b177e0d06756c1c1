"""An OpenAI Agents SDK agent that pauses for a person. Its model is scripted, so it needs no key.

Needs SECONDKEY_URL and SECONDKEY_TOKEN, and a policy that holds `git push --force`, as that of
`secondkey demo` does.
"""

from agents import Agent, Runner, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call
from secondkey_client import Client
from secondkey_client.openai_agents import SecondkeyGuardrail

set_tracing_disabled(True)
secondkey = SecondkeyGuardrail(pause=True)


@secondkey.guard
@function_tool
def run_shell(command: str) -> str:
    """Run a shell command."""
    return f"Would run: {command}"


call = function_call("run_shell", {"command": "git push --force"}, call_id="call-1")
model = ScriptedModel([[call], [assistant_message("Finished.")]])
agent = Agent("developer", model=model, tools=[run_shell])

result = Runner.run_sync(agent, "Publish my branch.")
while held := secondkey.held(result.interruptions):
    for proposal_id in held.values():
        print(f"Approve or reject {proposal_id} in the console.", flush=True)
        Client().wait(proposal_id)
    result = Runner.run_sync(agent, secondkey.wake(result.to_state(), held))
print(model.last_call.input[-1]["output"])
