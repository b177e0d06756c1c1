"""A real gateway under generated input, huge input and a flood."""

import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

from tests.faults.servers import program
from tests.support import world
from tests.support.processes import SECONDKEY, Server, eventually

MEMORY_CAP = 768 * 2**20


def capped_gateway(**settings):
    env = {f"SECONDKEY_{name}": str(value) for name, value in settings.items()}
    command = (program("prlimit"), f"--data={MEMORY_CAP}", *SECONDKEY, "serve")
    return Server(
        "--only", "gateway", env=env | {"SECONDKEY_GATEWAY_PROCESSES": "1"}, command=command
    )


def test_schemathesis_finds_no_server_error(claims, tmp_path):
    with Server("--only", "gateway") as server:
        agent = world.add_agent("adjuster", url=server.gateway)
        # Finished, so that no generated `wait` is waited out.
        agent.post(f"proposals/{(finished := agent.propose())}/cancel")
        runs = {
            "": "",
            "^/api/v1/(tools|proposals)/": f'name = "propose_claim_pay"\nid = "{finished}"',
        }
        for paths, parameters in runs.items():
            (tmp_path / "schemathesis.toml").write_text(f"[parameters]\n{parameters}")
            result = subprocess.run(
                [
                    *(Path(sys.executable).with_name("st"), "run", f"{server.gateway}/api/schema"),
                    *("--checks=not_a_server_error", "--phases=coverage,fuzzing", "--seed=1"),
                    *("--max-examples=25", "--suppress-health-check=all", "--exclude-path=/readyz"),
                    *([f"--include-path-regex={paths}"] if paths else []),
                    f"--header=Authorization: Bearer {agent.token}",
                ],
                cwd=tmp_path,
                capture_output=True,
                text=True,
            )
            assert result.returncode == 0, result.stdout + result.stderr
    assert "Traceback" not in server.log
    assert len(world.events()) > 100


def send(server, token, path, body, **headers):
    """The status, even if the gateway answers and hangs up while the body is still being sent."""
    headers |= {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    with closing(HTTPConnection(server.gateway.removeprefix("http://"), timeout=120)) as link:
        with suppress(ConnectionError):
            link.request("POST", path, body, headers)
        return link.getresponse().status


def send_endlessly(server, token, path, chunked):
    """The status, and whether the gateway stopped reading before the cap's worth had been sent."""
    megabytes = 2 * MEMORY_CAP // 2**20
    chunks = (b" " * 2**20 for _ in range(megabytes))
    length = {} if chunked else {"Content-Length": str(megabytes * 2**20)}
    return send(server, token, path, chunks, **length), sum(1 for _ in chunks) > megabytes / 2


def test_each_limit_is_answered_within_a_memory_cap():
    with capped_gateway(MAX_OPEN_PROPOSALS=2) as server:
        agent = world.add_agent(url=server.gateway)
        for path in ("/api/v1/decisions", "/mcp"):
            for chunked in (False, True):
                assert send_endlessly(server, agent.token, path, chunked) == (413, True)
        assert send_endlessly(server, "wrong", "/api/v1/decisions", True) == (401, True)
        for padding in (0, 200_000):
            chunks = iter([b'{"tool": "t", ', b" " * padding, b'"arguments": {}}'])
            assert agent.http.post("/api/v1/decisions", content=chunks).json()["verdict"] == "allow"
        assert agent.post("decisions", b"[" * 4_000_000).status_code == 400

        calls = [{"tool": "write_file", "arguments": {"path": f"/etc/{n}"}} for n in range(3)]
        assert [agent.post("decisions", call).status_code for call in calls] == [200, 200, 429]
    assert "MemoryError" not in server.log


def test_many_costly_bodies_at_once_stay_within_the_cap():
    body = b"[" + b"0.1," * 1_000_000 + b"0]"
    with capped_gateway() as server:
        agent = world.add_agent(url=server.gateway)
        statuses = world.together(
            *[lambda: send(server, agent.token, "/api/v1/decisions", body)] * 16
        )
        assert set(statuses) == {400, 429}
        assert agent.decide("t")["verdict"] == "allow"


def test_a_flooding_agent_is_refused_and_another_is_served():
    enough, replies = threading.Event(), Counter()

    def flood(token):
        client = world.AgentClient(token, server.gateway)
        while not enough.is_set():
            replies[client.post("decisions", {"tool": "t", "arguments": {}}).status_code] += 1

    with capped_gateway(RATE_LIMIT=10) as server, ThreadPoolExecutor(16) as pool:
        noisy, quiet = world.add_agent(), world.add_agent(url=server.gateway)
        floods = [pool.submit(flood, noisy.token) for _ in range(16)]
        try:
            eventually(lambda: replies[429] > 100)
            assert [quiet.decide("t")["verdict"] for _ in range(10)] == ["allow"] * 10
        finally:
            enough.set()
        for each in floods:
            each.result()
    assert set(replies) == {200, 429}
    assert world.events().count("call.refused") <= 16
