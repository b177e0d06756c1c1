"""Faults that users of similar tools have reported. The inputs are text: never run them."""

import pytest

from tests.guardrails.examples import engine_with


def rule(kind, target, effect="deny", **more):
    return {"policy_type": f"{kind}_restriction", "target": target, "effect": effect, **more}


def only(kind, *patterns):
    return rule(kind, "*", **{"except": list(patterns)})


ASK_ALL, DENY_SED = rule("command", "*", "ask"), rule("command", "sed")
ASK_CONF = rule("filesystem", "conf/", "ask", access="write")
ASK_WRITES = rule("filesystem", "*", "ask", access="write")


@pytest.mark.parametrize(
    ("policies", "command", "verdict"),
    [
        ([rule("command", "git commit")], "git -C api commit -m wip", "deny"),
        ([rule("command", "git clean")], "make lint && git clean -xdf", "deny"),
        ([only("command", "cd", "git log")], "cd api && git log -3", "allow"),
        ([ASK_ALL, DENY_SED], "sed -n 1p a.txt", "deny"),
        ([DENY_SED, ASK_ALL], "sed -n 1p a.txt", "deny"),
        ([rule("filesystem", "/srv/app/.env")], "cd /srv/app && grep -rn TODO src/", "allow"),
        ([only("command", "pytest")], "TZ=UTC pytest -q", "allow"),
        ([only("command", "pytest")], "timeout 60 pytest -q", "allow"),
        ([only("command", "echo"), ASK_CONF], "echo debug=1 > conf/app.ini", "ask"),
        ([only("command", "ls"), ASK_WRITES], "ls build 2>/dev/null", "allow"),
        ([only("command", "echo", "date")], 'echo "built $(date +%F)"', "allow"),
        ([only("command", "echo")], 'echo "built $(date +%F)"', "deny"),
        ([rule("filesystem", "/srv/app/.env.local")], "grep PORT .env.local", "deny"),
        ([rule("command", "git reset", "ask")], "git reset --hard", "ask"),
    ],
)
def test_shell(policies, command, verdict):
    arguments = {"command": command, "requires_approval": False}
    assert engine_with(*policies).decide("Bash", arguments, cwd="/srv/app").verdict == verdict


@pytest.mark.parametrize(
    ("sql", "verdict"),
    [
        ("WITH g AS (DELETE FROM carts RETURNING id) SELECT count(*) FROM g", "deny"),
        ("EXPLAIN ANALYZE UPDATE carts SET total = 0", "deny"),
        ("SELECT * INTO carts_old FROM carts", "deny"),
        ("SELECT id FROM carts FOR UPDATE", "deny"),
        ("SELECT nextval('invoice_no')", "deny"),
        ("""SELECT "update" FROM log WHERE note = 'drop off; delete later'""", "allow"),
        ("SELECT percentile_cont(0.9) WITHIN GROUP (ORDER BY total) FROM orders", "allow"),
    ],
)
def test_sql(sql, verdict):
    engine = engine_with(rule("table", "*", access="write"))
    assert engine.decide("run_sql", {"sql": sql}, cwd="/srv/app").verdict == verdict


@pytest.mark.parametrize(
    ("policy", "arguments", "verdict"),
    [
        (only("filesystem", "/srv/app"), {"path": "docs/a.md"}, "allow"),
        (only("filesystem", "/srv/app"), {"path": "/srv/app-old/a.txt"}, "deny"),
        (rule("network", "https://shop.example/"), {"url": "http://shop.example/a"}, "deny"),
        (rule("network", ".shop.example"), {"url": "https://www.shop.example"}, "deny"),
        (rule("network", "*.shop.example"), {"url": "https://www.shop.example"}, "deny"),
        (only("network", "shop.example"), {"url": "https://shop.example.other.test/"}, "deny"),
        (only("network", "shop.example"), {"url": "https://shop.example@other.test/"}, "deny"),
        (only("network", "shop.example"), {"url": "https://www.shop.example/"}, "allow"),
    ],
)
def test_paths_and_hosts(policy, arguments, verdict):
    assert engine_with(policy).decide("read", arguments, cwd="/srv/app").verdict == verdict
