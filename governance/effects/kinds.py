"""Choosing the effect for a kind of proposal."""

from governance.effects import actions
from governance.effects.table import Effect
from governance.models import Proposal
from governance.release import Compiled
from governance.services.judging import Judgement
from governance.upstreams import effect as proxied


def prepare(release: Compiled, proposal: Proposal, judgement: Judgement) -> Effect:
    if judgement.proxied:
        return proxied.prepare(proposal, judgement.proxied)
    return actions.prepare(release, proposal, judgement)
