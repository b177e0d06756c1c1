"""The control: `secondkey serve` with the condition taken out of the worker's claim.

It still looks before it acts. Only the UPDATE that would pick one winner is unconditional.
"""

import os

import django

from governance import cli

os.environ["DJANGO_SETTINGS_MODULE"] = "governance.conf.settings"
django.setup()

from governance.models import Attempt, Proposal, Status  # noqa: E402
from governance.services import executing  # noqa: E402


def reserve(proposal_id):
    return Proposal.objects.filter(pk=proposal_id, status=Status.APPROVED).first()


def begin_attempt(proposal, body):
    proposal.status = Status.EXECUTING
    Proposal.objects.filter(pk=proposal.pk).update(status=proposal.status, due_at=None)
    return Attempt.objects.create(proposal=proposal, worker="careless", body=body)


executing._reserve, executing._begin_attempt = reserve, begin_attempt
cli.main()
