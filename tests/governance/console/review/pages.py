"""Addresses and small helpers that these tests share."""

import re

from governance.models import Proposal

INBOX = "/admin/governance/proposal/"
AUDIT = "/admin/governance/auditevent/"


def page_of(proposal_id, step="change"):
    return f"{INBOX}{proposal_id}/{step}/"


def held(agent, command, tool="Bash", **arguments):
    reply = agent.decide(tool, command=command, **arguments)
    assert reply["verdict"] == "ask", reply
    return reply["proposal_id"]


def stored(proposal_id):
    return Proposal.objects.get(pk=proposal_id)


def listed(reply):
    """The ids of the proposals in a list, in order."""
    return re.findall(r'id="wish-([\w-]+)"', reply.text)


def downloaded(reply):
    return b"".join(reply.streaming_content).decode("utf-8-sig")


def command_policy(name, target, **more):
    return {"name": name, "policy_type": "command_restriction", "target": target, **more}
