"""Choosing the effect for a kind of proposal."""

from governance.effects import actions
from governance.effects.table import Effect
from governance.models import Proposal
from governance.release import Compiled
from governance.services.judging import Judgement


def prepare(release: Compiled, proposal: Proposal, judgement: Judgement) -> Effect:
    return actions.prepare(release, proposal, judgement)
