"""Load from wrk, on loopback, with every reply checked."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import count
from typing import Any

CONNECTIONS = 8
ORDERS = 100_000
# In a body, `$ORDER` becomes a random order's id and `$SERIAL` a number that is never repeated.
_SCRIPT = """
wrk.method = "POST"
serial, wrong = {start}, 0
local threads = {{}}
function setup(thread) table.insert(threads, thread) end
function request()
  serial = serial + 1
  local body = string.gsub([==[{body}]==], "%$ORDER", math.random({orders}))
  return wrk.format(nil, nil, nil, (string.gsub(body, "%$SERIAL", serial)))
end
function response(status, headers, body)
  if status >= 300 or not string.find(body, [==[{expect}]==], 1, true) then
    wrong, sample = wrong + 1, body
  end
end
function done(summary, latency)
  local e = summary.errors
  print(string.format("RESULT %f %f %d %s", summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1000,
    threads[1]:get("wrong") + e.connect + e.read + e.write + e.timeout,
    threads[1]:get("sample") or ""))
end
"""
_starts = count(0, 10_000_000)


@dataclass(frozen=True)
class Target:
    url: str
    body: dict[str, Any]
    headers: dict[str, str]
    expect: str


@dataclass(frozen=True, order=True)
class Figure:
    per_second: float
    p99_ms: float

    def __str__(self) -> str:
        return f"{self.per_second:,.0f}/s, p99 {self.p99_ms:.0f} ms"


def drive(target: Target, seconds: int) -> Figure:
    script = _SCRIPT.format(
        start=next(_starts), body=json.dumps(target.body), orders=ORDERS, expect=target.expect
    )
    headers = {"Content-Type": "application/json", **target.headers}
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as file:
        file.write(script)
        file.flush()
        options = [f"-c{CONNECTIONS}", "-t1", f"-d{seconds}s", "--timeout=20s", "-s", file.name]
        options += [f"-H{name}: {value}" for name, value in headers.items()]
        output = subprocess.check_output(["wrk", *options, target.url], text=True)
    rate, p99, wrong, sample = output.split("RESULT ")[1].split(" ", 3)
    if int(wrong):
        raise SystemExit(f"{wrong} wrong replies from {target.url}, such as: {sample[:500]}")
    return Figure(float(rate), float(p99))


def compare(targets: dict[str, Target], seconds: int, rounds: int = 3) -> dict[str, Figure]:
    """Each target's median round. They take turns, so a slow spell hits them all alike."""
    for target in targets.values():
        drive(target, 2)
    figures = [{name: drive(t, seconds) for name, t in targets.items()} for _ in range(rounds)]
    return {name: sorted(one[name] for one in figures)[rounds // 2] for name in targets}
