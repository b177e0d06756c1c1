"""Filling a throwaway home: the claims ontology, policies, a reviewer and waiting proposals."""

import shutil
from decimal import Decimal
from pathlib import Path

from django.conf import settings

import ontologiq
from governance import release
from governance.models import DEFAULT_QUEUE, Kind
from governance.services import agents, guarded, loading, reviewers, setup, tools
from governance.services.judging import Request

REVIEWER = "reviewer"
ACTOR = "demo"


def _examples() -> Path:
    """A wheel carries the checkout's examples inside the package."""
    here = Path(__file__).resolve().parent
    return here if (here / "claims").is_dir() else here.parents[1] / "examples"


def furnish(password: str) -> tuple[Path, str]:
    """Returns the warehouse's file and the claims agent's token."""
    folder = settings.HOME / "claims"
    shutil.copytree(_examples() / "claims", folder, ignore=shutil.ignore_patterns("*.duckdb*"))
    ontologiq.seed(ontologiq.check_folder(folder))
    loading.load([folder, Path(__file__).with_name("policies.yaml")], actor=ACTOR)
    reviewers.add(
        REVIEWER, password, actor=ACTOR, queues=[DEFAULT_QUEUE], groups=list(setup.GROUPS)
    )
    token = agents.add("claims-assistant", actor=ACTOR, roles=["adjuster"])[1]
    adjuster = agents.authenticate(token)
    tools.call(
        adjuster,
        "propose_claim_pay",
        {"claim_id": "501", "amount": Decimal("1250.00"), "memo": "New kitchen floor"},
        reason="The fitter's invoice matches the surveyor's estimate.",
    )
    tools.call(
        adjuster,
        "propose_claim_decline",
        {"claim_id": "505", "reason": "The shed was unlocked"},
        reason="The policy covers theft only from a locked building.",
    )
    developer = agents.authenticate(agents.add("coding-agent", actor=ACTOR, roles=["developer"])[1])
    command = {"command": "git fetch && git -C api push -f origin main"}
    guarded.decide(
        developer,
        Request(Kind.GUARDED, developer.agent, "Bash", command, cwd="/srv/claims"),
        reason="The rebase is finished.",
    )
    release.forget()  # Lets go of the warehouse, which this process is about to write.
    return folder / "claims.duckdb", token
