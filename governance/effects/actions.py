"""An ontology action's effect: a webhook, or the user's own Python."""

import asyncio
import inspect
import logging
import os
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

import ontologiq
from governance.effects import webhook
from governance.effects.table import Effect, Result
from governance.models import Outcome, Proposal
from governance.release import Compiled
from governance.services import rights
from governance.services.judging import Judgement, ontology_refusals
from secondkey_common import jsontext

logger = logging.getLogger(__name__)


def prepare(release: Compiled, proposal: Proposal, judgement: Judgement) -> Effect:
    """Secrets are resolved here, and live only inside the effect's `send`."""
    call, assessment = judgement.call, judgement.assessment
    assert isinstance(call, ontologiq.ActionCall) and assessment
    project, effect = release.project_of(proposal.tool), call.action.effect
    body = jsontext.dumps(
        {
            "ontologiq": {
                "object": call.action.object,
                "action": call.action.name,
                "proposal_id": str(proposal.pk),
                "actor_role": call.role,
                "actor_user": proposal.agent.name,
                "approved_by": rights.approved_by(proposal, judgement.fingerprint),
                "ontology_digest": project.digest,
            },
            "identity": dict(assessment.identity),
            "params": dict(call.params),
        }
    ).decode()
    with ontology_refusals():
        if isinstance(effect, ontologiq.Handler):
            return Effect(body, partial(_run_handler, effect.load(project.folder)))
        url, headers = effect.resolve(assessment.identity, os.environ)
    return Effect(body, partial(webhook.post, url, headers, str(proposal.pk)), effect.idempotent)


def _run_handler(handler: Callable[[dict[str, Any]], Any], body: str) -> Result:
    try:
        returned = handler(jsontext.loads_own(body))
        if inspect.iscoroutine(returned):
            asyncio.run(returned)
    except BaseException as error:  # `sys.exit` in a handler is one more way to raise.
        # Its text may quote a secret, so only its type and place are logged.
        place = traceback.extract_tb(error.__traceback__)[-1]
        logger.error("A handler raised %s at %s:%s", type(error), place.filename, place.lineno)
        return Result(Outcome.NO_ANSWER, f"the handler raised {type(error).__name__}")
    return Result(Outcome.APPLIED, "the handler returned")
