"""Agents, people and policies for tests. Import `tests.support.store` first."""

import json
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from uuid import UUID, uuid4

import httpx2
from django.db import connection

from governance.conf import wsgi
from governance.models import AuditEvent, Proposal
from governance.services import agents, executing, loading, reviewers, reviewing
from secondkey_common import jsontext
from tests.support.processes import ROOT

PASSWORD = "correct-horse-battery"


@cache
def _gateway():
    return wsgi.gateway()


class AgentClient:
    """An agent calling the gateway: the real WSGI app in this process, or a server at `url`."""

    def __init__(self, token, url=None, agent=None):
        self.token, self.agent = token, agent
        self.http = httpx2.Client(
            base_url=url or "http://127.0.0.1",
            transport=None if url else httpx2.WSGITransport(_gateway()),
            headers={"Authorization": f"Bearer {token}"},
            timeout=90,
            trust_env=False,
            verify=False,  # Plain http; loading the CA list would cost each test 30 ms.
        )

    def post(self, path, body=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        content = body if isinstance(body, bytes) else jsontext.dumps(body or {})
        return self.http.post(f"/api/v1/{path}", content=content, headers=headers)

    def call(self, tool, **arguments):
        return self.post(f"tools/{tool}", arguments)

    def propose(self, tool="propose_claim_pay", **arguments):
        """The id of the proposal for this call; by default a payment that needs a person."""
        if tool == "propose_claim_pay":
            arguments = {"claim_id": "501", "amount": 900} | arguments
        reply = self.call(tool, **arguments)
        assert reply.status_code == 202, reply.text
        return reply.json()["proposal_id"]

    def decide(self, tool, **arguments):
        reply = self.post("decisions", {"tool": tool, "arguments": arguments})
        assert reply.status_code == 200, reply.text
        return reply.json()

    def redeem(self, proposal_id, tool, **arguments):
        return self.post(f"proposals/{proposal_id}/redeem", {"tool": tool, "arguments": arguments})

    def proposal(self, proposal_id, **query):
        return self.http.get(f"/api/v1/proposals/{proposal_id}", params=query).json()

    def status(self, proposal_id, **query):
        return self.proposal(proposal_id, **query)["status"]


class ConsoleClient:
    """A person with no JavaScript, signed in to the console at `url`."""

    def __init__(self, url, username, password=PASSWORD):
        self.http = httpx2.Client(base_url=url, timeout=90, trust_env=False, verify=False)
        self.form("/admin/login/", "/admin/login/", username=username, password=password)()

    def form(self, page, action, **fields):
        """Opens `page`. Returns a function that posts its form to `action`."""
        html = self.http.get(page).text
        hidden = dict(re.findall(r'name="(csrfmiddlewaretoken|digest)" value="(\w+)"', html))
        return lambda: self.http.post(action, data=hidden | fields)

    def approval(self, proposal_id):
        proposal = f"/admin/governance/proposal/{proposal_id}"
        return self.form(f"{proposal}/change/", f"{proposal}/approve/")


def add_agent(role=None, *, url=None, name=None, **options):
    name, roles = name or f"agent-{uuid4().hex[:6]}", [role] if role else []
    agent, token = agents.add(name, actor="test", roles=roles, **options)
    return AgentClient(token, url, agent)


def add_reviewer(name=None, queues=("default",), groups=()):
    name = name or f"reviewer-{uuid4().hex[:6]}"
    email = f"{name}@example.test"
    return reviewers.add(
        name, PASSWORD, actor="test", queues=list(queues), groups=list(groups), email=email
    )


def approve(proposal_id, reviewer=None, **options):
    digest = Proposal.objects.get(pk=proposal_id).digest
    options = {"reviewer": reviewer or add_reviewer(), "digest": digest} | options
    return reviewing.approve(proposal_id, **options)


def run(proposal_id):
    """What the worker does with a message. Returns the proposal as it then stands."""
    executing.execute(UUID(str(proposal_id)))
    return Proposal.objects.get(pk=proposal_id)


def load(*paths, **options):
    return loading.load(list(paths), actor="test", **options)


def load_policies(folder, *policies, **sections):
    path = folder / "policies.json"
    path.write_text(json.dumps({"policies": list(policies), **sections}))
    return load(path, prune=True)


def copy_claims(folder):
    return shutil.copytree(ROOT / "examples" / "claims", folder / "claims")


def edit(path, old, new):
    """Change an ontology's object file, and publish the project again."""
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    load(path.parent.parent)


def events(proposal_id=None):
    rows = AuditEvent.objects.order_by("id")
    return [row.event for row in (rows.filter(proposal_id=proposal_id) if proposal_id else rows)]


def together(*jobs):
    """Start all the jobs at the same moment. Returns each one's result or exception."""
    start = threading.Barrier(len(jobs))

    def one(job):
        start.wait()
        try:
            return job()
        except Exception as error:
            return error
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(one, jobs))
