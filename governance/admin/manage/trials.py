"""Knowing before publishing: trying one call, and replaying the recorded ones."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseRedirect

from governance import release
from governance.admin.manage import pages
from governance.admin.manage.fields import Form, Lines, Pairs
from governance.admin.manage.pages import Request, Route
from governance.admin.review.access import viewer_of
from governance.admin.review.text import as_text
from governance.models import Agent, Call, Kind, Queue
from governance.models.replays import Replay, ReplayChange, Trial
from governance.release import Compiled
from governance.services import judging, replaying, trying
from guardrails import Decision, Verdict

MAX_TARGETS = 100
MAX_ARGUMENTS = 10
MAX_TEXT = 1000


class TrialForm(Form):
    tool = forms.CharField(
        max_length=255, help_text="Its name as the agent sends it, such as Bash or get_claim."
    )
    arguments = Pairs(
        "Arguments",
        "One to a line, like command = rm -r /srv/releases or amount = 900. "
        "A JSON object works too.",
    )
    roles = Lines(
        "The agent's roles",
        "One to a line. The ontology's actions need one; for other tools it can be left out.",
    )
    cwd = forms.CharField(label="Working folder, if it matters", required=False, max_length=4096)
    dialect = forms.CharField(
        label="SQL dialect, if it matters",
        required=False,
        max_length=50,
        help_text="Such as postgres or mysql.",
    )
    attributes = Pairs(
        "The agent's attributes",
        "For the ontology's rules, like region = north.",
    )


def _decide(compiled: Compiled, call: dict[str, Any]) -> Decision:
    agent = Agent(roles=call["roles"], attributes=call["attributes"])
    kind = Kind.ACTION if compiled.has_tool(call["tool"]) else Kind.GUARDED
    sent = (call[key] for key in ("tool", "arguments", "cwd", "dialect"))
    return trying.decide(compiled, judging.Request(kind, agent, *sent), trying.proxied_folders())


def try_a_call(request: Request) -> HttpResponse:
    form = TrialForm(pages.posted(request))
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        call, draft = form.cleaned_data, trying.draft()
        if draft.compiled:
            decision = _decide(draft.compiled, call)
            context |= {
                "decision": decision,
                "now": _decide(release.active(), call).verdict,
                "targets": decision.targets[:MAX_TARGETS],
                "more_targets": max(len(decision.targets) - MAX_TARGETS, 0),
                "is_action": bool(draft.compiled.action_of(call["tool"])),
            }
        else:
            for text in [
                "The draft has faults that must be mended first.",
                *pages.sentences(draft.problems),
            ]:
                form.add_error(None, text)
    return pages.show(request, "trial", "Try a call", **context)


class ReplayForm(Form):
    days = forms.TypedChoiceField(
        label="Calls from the last",
        coerce=int,
        initial=7,
        choices=[(1, "day"), (7, "7 days"), (30, "30 days"), (90, "90 days")],
    )


def _with_calls(changes: QuerySet[ReplayChange]) -> list[dict[str, Any]]:
    rows = list(changes)
    calls = Call.objects.in_bulk([row.call_id for row in rows])
    agents = Agent.objects.in_bulk({call.agent_id for call in calls.values()})
    listed = []
    for row in rows:
        call = calls.get(row.call_id)  # It may have been purged since.
        texts = [
            (key, as_text(value))
            for key, value in list(call.arguments.items() if call else ())[:MAX_ARGUMENTS]
        ]
        listed.append(
            {
                "change": row,
                "call": call,
                "agent": call and agents.get(call.agent_id),
                "arguments": [(k[:100], t[:MAX_TEXT], len(t) > MAX_TEXT) for k, t in texts],
                "more": call and len(call.arguments) > MAX_ARGUMENTS,
            }
        )
    return listed


def replay(request: Request) -> HttpResponse:
    form = ReplayForm(pages.posted(request))
    if form.is_valid():
        replaying.start(actor=request.user, **form.cleaned_data)
        return HttpResponseRedirect(pages.url("replay_changelist"))
    granted = [queue.pk for queue in viewer_of(request).queues]
    latest = Replay.objects.defer("draft").filter(user=request.user).first()
    context: dict[str, Any] = {"unseen": Queue.objects.exclude(pk__in=granted)}
    if latest:
        # A grant may have been taken away since it ran.
        changes = latest.changes.filter(replaying.visible_to(request.user)).order_by("pk")
        page = pages.page_of(request, changes)
        moves = [(*move.split(), count) for move, count in latest.changed.items()]
        context |= {
            "page": page,
            "rows": _with_calls(page.object_list),  # type: ignore[arg-type]
            "moves": sorted(moves, key=lambda move: list(Verdict).index(move[1])),
            "unlisted": sum(latest.changed.values()) > replaying.MAX_LISTED,
            "observed": sorted(latest.observed.items(), key=lambda item: -item[1])[:MAX_TARGETS],
        }
    return pages.show(request, "replay", "Replay", form=form, replay=latest, **context)


pages.mount(Trial, Route("", "changelist", try_a_call, "view_policynode"))
pages.mount(Replay, Route("", "changelist", replay, "add_replay"))
