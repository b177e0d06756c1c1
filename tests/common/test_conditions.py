import random
import sqlite3
from decimal import Decimal

import pytest
import sqlglot

from secondkey_common.conditions import Condition


@pytest.mark.parametrize(
    ("text", "values", "result"),
    [
        ("amount > 500", {"amount": 500}, False),
        ("amount > 500", {"amount": Decimal("500.0000000000000000000000000000001")}, True),
        ("amount > 500", {"amount": "10000"}, None),
        ("amount > 500", {"amount": True}, None),
        ("amount > 500", {"amount": float("nan")}, None),
        ("amount > 500", {"amount": [1]}, None),
        ("amount > 500", {}, None),
        ("a + b == 0.3", {"a": 0.1, "b": 0.2}, True),
        ("a / b > 1", {"a": 1, "b": 0}, None),
        ("a > 5 AND currency = 'EUR'", {"a": 1}, False),
        ("a > 5 OR currency = 'EUR'", {"a": 1}, None),
        ("order_.total BETWEEN 1 AND 2", {"order_": {"total": 2}}, True),
        ("actor.region = 'eu'", {"actor.region": "eu"}, True),
        ("lower(c) NOT IN ('eur', 'usd')", {"c": "EUR"}, False),
        ("note LIKE '%[x]*'", {"note": "a[x]*"}, True),
        ("note NOT LIKE 'a_'", {"note": "ab"}, False),
        ("note ILIKE 'A%'", {"note": "ab"}, True),
        ("note IS NULL", {}, True),
        ("note IS NOT NULL", {"note": ""}, True),
        ("urgent", {"urgent": True}, True),
        ("NOT urgent", {"urgent": "no"}, None),
        ("urgent IS TRUE", {"urgent": "true"}, None),
        ("coalesce(a, 0) > 5", {}, False),
        ("coalesce(abs(a), 0) > 5", {"a": "-9"}, None),
        ("length(upper(a)) = 2", {"a": "ab"}, True),
    ],
)
def test_evaluation(text, values, result):
    assert Condition(text).evaluate(values) is result


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "exactly one"),
        ("a > 1; b > 2", "exactly one"),
        ("a >", "does not parse"),
        ("a = 'x", "unclosed"),
        ("a + 1", "not a condition"),
        ("sleep(1) = 0", "not supported"),
        ("a IN (SELECT 1)", "not supported"),
        ("(" * 2000 + "a" + ")" * 2000, "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_refused_when_built(text, cause):
    with pytest.raises(ValueError, match=cause):
        Condition(text)


def test_names_and_trees():
    assert Condition(sqlglot.parse_one("a.b > c OR c < 0")).names == {"a.b", "c"}


def random_condition(rng, depth):
    def number():
        return rng.choice(["a", "b", "1", "(a + b)", "(a * 2)", "abs(b)", "coalesce(a, b)", "-a"])

    if depth and rng.random() < 0.7:
        left, right = random_condition(rng, depth - 1), random_condition(rng, depth - 1)
        return rng.choice([f"({left} AND {right})", f"({left} OR {right})", f"(NOT {left})"])
    tests = [
        "< {}",
        "= {}",
        "<> {}",
        "IS NULL",
        "IS NOT NULL",
        "NOT IN (1, {})",
        "BETWEEN 0 AND {}",
    ]
    return f"{number()} {rng.choice(tests).format(number())}"


def test_agrees_with_sqlite():
    rng, database = random.Random(1), sqlite3.connect(":memory:")
    for _ in range(500):
        text = random_condition(rng, 3)
        values = {name: rng.choice([None, -1, 0, 1, 2]) for name in "ab"}
        [(expected,)] = database.execute(f"SELECT {text} FROM (SELECT :a a, :b b)", values)
        assert Condition(text).evaluate(values) == expected, (text, values)
