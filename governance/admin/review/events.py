"""Audit events in plain words, and a proposal's timeline."""

from typing import Any

from governance.models import AuditEvent, Outcome, Proposal

LONGEST_TIMELINE = 100

TITLES = {
    "call.allowed": "Call allowed",
    "call.denied": "Call denied",
    "call.refused": "Call refused",
    "call.read": "Records read",
    "call.dry_run": "Dry run",
    "call.repeated": "Asked again",
    "call.replayed": "Earlier answer repeated",
    "call.status": "Status checked",
    "call.reported": "Outcome reported by the agent",
    "proposal.created": "Proposed",
    "proposal.unattended": "Needed no approval",
    "approval.given": "Approval given",
    "proposal.approved": "Fully approved",
    "proposal.rejected": "Rejected",
    "proposal.reopened": "Rejection lifted",
    "proposal.cancelled": "Cancelled",
    "proposal.expired": "Expired",
    "proposal.stale": "Stopped: no longer valid",
    "proposal.executing": "Checked again and started",
    "effect.attempted": "Attempt made",
    "effect.postponed": "Postponed",
    "effect.requeued": "Queued again",
    "proposal.executed": "Done",
    "proposal.effect_failed": "Not applied",
    "proposal.unknown": "Outcome unknown",
    "proposal.settled": "Settled",
    "proposal.resent": "Approved to send again",
    "proposal.redeemed": "Approval used",
    "redeem.refused": "Use of the approval refused",
    "decision.refused": "Decision refused",
    "change.refused": "Change refused",
    "signin.succeeded": "Signed in",
    "signin.locked": "Name locked after wrong passwords",
    "signin.address_locked": "Address locked after wrong passwords",
    "signin.code_accepted": "Authenticator code accepted",
    "signin.code_refused": "Authenticator code refused",
    "reviewer.added": "Person added",
    "reviewer.granted": "Rights given",
    "reviewer.password_set": "Password changed",
    "reviewer.unlocked": "Person unlocked",
}
# These can be written at will, and would push the decisions out of view.
_CHATTER = ("call.status", "call.repeated", "call.refused", "redeem.refused", "decision.refused")


def who(actor: str) -> str:
    """People go by their bare names, so that an agent can never pass for one."""
    kind, _, name = actor.partition(":")
    if not name:
        return "Secondkey" if actor == "secondkey" else f"Secondkey ({actor})"
    named = {"user": name, "agent": f"{name} (agent)", "command": f"{name} (command line)"}
    return named.get(kind, actor)


def title(event: AuditEvent) -> str:
    if event.event == "proposal.settled":
        return f"Settled as {'applied' if event.data['status'] == 'executed' else 'not applied'}"
    if event.event == "effect.attempted":
        return f"Attempt: {Outcome(event.data['outcome']).label.lower()}"
    if "confirmed_change" in event.data:
        return "Approval given, confirming the changed action"
    plain = event.event.replace(".", " ").replace("_", " ").capitalize()
    return TITLES.get(event.event, plain)


def timeline(proposal: Proposal) -> list[dict[str, Any]]:
    rows = AuditEvent.objects.filter(proposal_id=proposal.pk).exclude(event__in=_CHATTER)
    return [
        {
            "at": event.at,
            "title": title(event),
            "who": who(event.actor),
            # The last approver's note is already on their approval.
            "note": event.event != "proposal.approved" and event.data.get("note"),
            "detail": event.event != "proposal.settled" and event.data.get("detail"),
        }
        for event in reversed(rows[:LONGEST_TIMELINE])
    ]
