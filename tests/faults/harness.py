"""One run: two gateways, two workers, agents, a reviewer, a bad receiver, and the faults.

The seed fixes each proposal's fate, each reply and the order of the faults; timing stays free.
"""

import logging
import os
import random
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle

import httpx2
from django import db
from django.conf import settings

import ontologiq
from governance import store
from governance.audit import verifying
from governance.errors import Refusal
from governance.models import Proposal
from governance.models.operations import Heartbeat
from governance.operations import broker
from governance.services import reviewing
from tests.faults import judge
from tests.faults.judge import Case, Request
from tests.support import world
from tests.support.processes import SECONDKEY, Server
from tests.support.receiver import Receiver

FATES = {"approve": 82, "reject": 5, "cancel": 5, "leave": 3, "redeem": 5}
REPLIES = {
    200: 70,
    409: 3,
    302: 1,
    500: 6,
    503: 5,
    502: 2,
    504: 2,
    "stall": 4,
    "reset": 4,
    "drip": 3,
}
ACCOUNT = """
object: account
source: {table: accounts}
identity: [id]
properties: [{name: active, type: boolean, column: active}]
actions:
"""
ACTION = """
  - name: %s
    requires: active
    params: [{name: number, type: integer, required: true}, {name: amount, type: integer}]
    policy: {roles: [clerk]}
    approval: required
    effect: {type: webhook, url: "{{ env.WEBHOOK_BASE }}/{id}", idempotent: %s}
"""


def pick(rng, weights):
    return rng.choices(list(weights), list(weights.values()))[0]


class Run:
    def __init__(self, options, servers, stack):
        self.options, self.servers, self.rng = options, servers, random.Random(options.seed)
        self.deadline, self.done = time.monotonic() + options.seconds, Counter()
        self.cases = [self.new_case(number) for number in range(options.proposals)]
        logging.disable(logging.ERROR)  # This process meets the outages too.
        receiver = stack.enter_context(Receiver())
        receiver.otherwise = self.receive
        self.furnish()
        env = {
            "WEBHOOK_BASE": receiver.url,
            "SECONDKEY_EFFECT_TIMEOUT": str(judge.EFFECT_TIMEOUT),
            "SECONDKEY_LEASE": "8",
            "SECONDKEY_GATEWAY_PROCESSES": "1",
        }
        if "broker" in servers:
            settings.BROKER_URL = env["SECONDKEY_BROKER_URL"] = servers["broker"].url
            self.send, broker.send = broker.send, self.send_badly
        worker = [sys.executable, "-m", "tests.faults.careless_worker"] if options.control else None
        self.processes = {
            role: [Server("--only", role, env=env, command=(*command, "serve")) for _ in range(2)]
            for role, command in (("gateway", SECONDKEY), ("worker", worker or SECONDKEY))
        }
        for role, pair in self.processes.items():
            for process in pair:
                self.start(role, process)
                stack.callback(self.kill, process)
        token = world.add_agent("clerk").token
        self.agents = [world.AgentClient(token, p.gateway) for p in self.processes["gateway"]]
        stack.callback(store.disconnect)

    def new_case(self, number):
        # One in ten shares its record with the one before, and must wait for it.
        record = number - (number % 10 == 9)
        arguments = {"id": record, "number": number, "amount": self.rng.randrange(10**9)}
        return Case(pick(self.rng, FATES), self.rng.random() < 0.25, arguments)

    def furnish(self):
        folder = settings.HOME / "bank"
        (folder / "objects").mkdir(parents=True)
        (folder / "ontologiq.yml").write_text(
            "{name: bank, format: 0, adapter: duckdb, connection: {path: db}, seeds: [rows.sql]}"
        )
        (folder / "rows.sql").write_text(
            f"CREATE TABLE accounts AS SELECT range id, true active FROM range({len(self.cases)});"
        )
        actions = ACTION % ("pay", "false") + ACTION % ("sync", "true")
        (folder / "objects/account.yml").write_text(ACCOUNT + actions)
        ontologiq.seed(ontologiq.check_folder(folder))
        world.load(folder)
        held = {"name": "Wires", "policy_type": "tool_restriction", "target": "wire"}
        world.load_policies(settings.HOME, held, roles={"clerk": {"allow": ["*"]}})
        self.reviewer = world.add_reviewer()

    def until(self, step):
        """The first truthy result of `step`, however often a gateway or the store is away."""
        while time.monotonic() < self.deadline:
            try:
                with suppress(httpx2.TransportError, db.OperationalError, db.InterfaceError):
                    if result := step():
                        return result
            finally:
                db.connection.close()
            time.sleep(0.1)
        raise TimeoutError("the run is out of time")

    # The faults

    def start(self, role, process):
        process.start()
        if role == "worker":
            beating = Heartbeat.objects.filter(worker__endswith=f":{process.process.pid}")
            self.until(lambda: process.process.poll() is not None or beating.exists())
            assert process.process.poll() is None, process.log

    def kill(self, process):
        if process.process.poll() is None:
            os.killpg(process.process.pid, signal.SIGKILL)
        process.process.wait()

    def inject(self, fault):
        self.done[f"{fault} crashes"] += 1
        if server := self.servers.get(fault):
            server.crash()
            time.sleep(self.rng.random())
            server.start()
        else:
            process = self.rng.choice(self.processes[fault])
            assert process.process.poll() is None, f"it had died by itself:\n{process.log}"
            self.kill(process)
            self.start(fault, process)

    def send_badly(self, proposal_id):
        copies = pick(self.messages, {0: 15, 1: 50, 2: 20, 4: 15})
        self.done["messages dropped"] += copies == 0
        self.done["messages duplicated"] += copies > 1
        for _ in range(copies):
            self.send(proposal_id)

    def receive(self, received):
        """Like a receiver that has never heard of idempotency keys: any request may apply."""
        body = received.json
        case = self.cases[body["params"]["number"]]
        rng = random.Random(f"{self.options.seed} {body['params']['number']} {len(case.requests)}")
        reply = pick(rng, REPLIES)
        applied = reply == 200 or (reply not in judge.REFUSALS and rng.random() < 0.5)
        key, at = received.headers["Idempotency-Key"], int(received.headers["webhook-timestamp"])
        arguments = {"id": int(received.path[1:])} | body["params"]
        case.requests.append(Request(arguments, key, at, reply, applied, case.approvals))
        return reply

    # The agents and the reviewer

    def post(self, path, body=None):
        def once():
            reply = random.choice(self.agents).post(path, body)
            assert reply.status_code != 500, reply.text
            return reply.status_code != 503 and reply

        return self.until(once)

    def decide(self, service, case, *arguments):
        def once():
            digest = Proposal.objects.get(pk=case.id).digest
            seen = {} if service is reviewing.reject else {"digest": digest}
            try:
                return service(case.id, *arguments, reviewer=self.reviewer, **seen)
            except Refusal as refusal:
                # An earlier try went through, and only its acknowledgement was lost.
                assert refusal.code == "not_open", refusal
                return True

        self.until(once)

    def play(self, case):
        call = {"tool": "wire", "arguments": case.arguments}
        tool = f"tools/propose_account_{'sync' if case.idempotent else 'pay'}"
        reply = self.post(
            *(("decisions", call) if case.fate == "redeem" else (tool, case.arguments))
        )
        assert reply.status_code < 300, reply.text
        case.id = reply.json()["proposal_id"]
        if case.fate != "approve" and "broker" in self.servers:
            broker.send_soon(case.id)  # A message alone must do nothing.
        if case.fate == "approve":
            case.approvals += 1
            self.decide(reviewing.approve, case)
        elif case.fate == "reject":
            self.decide(reviewing.reject, case)
        elif case.fate == "cancel":
            self.post(f"proposals/{case.id}/cancel")
        elif case.fate == "redeem":
            self.decide(reviewing.approve, case)
            replies = world.together(*[lambda: self.post(f"proposals/{case.id}/redeem", call)] * 3)
            case.redeemed = sum(reply.status_code == 200 for reply in replies)

    def statuses(self):
        return {str(pk): status for pk, status in Proposal.objects.values_list("pk", "status")}

    def settle_blockers(self):
        """True once nothing is left to run. Settles each unknown outcome that holds another up."""
        statuses = self.statuses()
        running = [
            case
            for case in self.cases
            if case.fate == "approve" and statuses.get(case.id) in ("approved", "executing")
        ]
        wanted = {case.arguments["id"] for case in running}
        for case in self.cases:
            if statuses.get(case.id) == "unknown" and case.arguments["id"] in wanted:
                applied = any(request.applied for request in case.requests)
                how = "applied" if applied else "resend" if case.approvals == 1 else "not_applied"
                case.approvals += how == "resend"
                case.settled = how != "resend"
                self.done[f"settled: {how}"] += 1
                self.decide(reviewing.settle, case, how)
        return not running

    def drive(self):
        self.messages = random.Random(self.options.seed)
        kinds = ["worker", "gateway", *self.servers]
        self.rng.shuffle(kinds)
        rounds, faults = max(self.options.faults, 1), cycle(kinds)
        size = -(-len(self.cases) // rounds)
        with ThreadPoolExecutor(6) as pool:
            for first in range(0, len(self.cases), size):
                plays = [pool.submit(self.play, case) for case in self.cases[first : first + size]]
                plays[self.rng.randrange(len(plays) // 2 + 1)].result()
                if self.options.faults:
                    self.inject(next(faults))
                for play in plays:
                    play.result()
                print(f"{first + len(plays)} proposals made", file=sys.stderr)

    def report(self):
        began, violations = time.monotonic(), []
        self.drive()
        with suppress(TimeoutError):  # Whatever is still open is then reported as stuck.
            self.until(self.settle_blockers)
        self.deadline = time.monotonic() + 60
        statuses = self.until(self.statuses)
        for case in self.cases:
            violations += [f"{case.id}: {f}" for f in judge.faults_of(case, statuses.get(case.id))]
        try:
            sealed = self.until(lambda: not (v := verifying.verify()).unsealed and v.sealed)
        except (verifying.Broken, TimeoutError) as error:
            sealed, violations = 0, [*violations, f"the chain: {error}"]
        for process in (process for pair in self.processes.values() for process in pair):
            if process.process.poll() is not None:
                violations.append(f"a process died by itself: {process.log[-2000:]}")
        return {
            "seconds": round(time.monotonic() - began),
            "faults": dict(self.done),
            "replies": Counter(str(r.reply) for case in self.cases for r in case.requests),
            "statuses": Counter(statuses.values()),
            "sealed rows": sealed,
            "violations": violations,
        }
