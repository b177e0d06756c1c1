"""A mutation fuzzer for the shell, SQL and plain-argument readers. Nothing is ever executed.

python -m tests.guardrails.fuzz SECONDS [SEED]
"""

import random
import sys
import time

from guardrails import Engine, Protected
from guardrails.engine import read_files
from tests.guardrails.examples import FILES, all_cases

SHELL_PIECES = [
    *[
        "'",
        '"',
        "`",
        "\\",
        "$(",
        ")",
        "${",
        "}",
        "{",
        "$",
        "$((",
        "))",
        "(",
        "[[",
        "]]",
        "[",
        "]",
        ";",
        "&&",
        "||",
        "|",
        "&",
        "<",
        ">",
        ">>",
        "<<<",
        "<(",
        "2>&1",
        "#",
        "~",
        "*",
        "?",
        ",",
        "..",
        "/",
        "=",
        "-",
        "--",
        "é",
        "\x00",
        "\x01",
    ],
    *[
        "\n",
        " ",
        "\\\n",
        "<<E\n",
        "\nE\n",
        "for x in ",
        "; do ",
        "; done",
        "if ",
        "; then ",
        "; fi",
        "case ",
        " esac",
    ],
    *[
        "while ",
        "f() { ",
        "$x",
        '"$@"',
        "${x%%",
        "x=",
        "cd ",
        "eval ",
        "sh -c ",
        "xargs ",
        "find ",
        " -exec ",
        "{1..9}",
    ],
]
SQL_PIECES = [
    *[
        "'",
        '"',
        "`",
        "[",
        "]",
        "(",
        ")",
        ",",
        ";",
        ".",
        "*",
        "--",
        "/*",
        "*/",
        "/*!",
        "#",
        "$$",
        "\\",
        "@",
        "::",
        "é",
        "\x00",
        "\x03",
    ],
    *(
        f" {word} "
        for word in [
            "SELECT",
            "FROM",
            "WITH",
            "AS",
            "JOIN",
            "INTO",
            "USING",
            "SET",
            "UNION",
            "TABLE",
            "EXPLAIN",
            "DELETE",
            "CASE",
            "END",
            "ON",
        ]
    ),
]
DIALECTS = [
    None,
    None,
    "postgres",
    "mysql",
    "tsql",
    "bigquery",
    "snowflake",
    "duckdb",
    "sqlite",
    "oracle",
    "clickhouse",
]
PIECES = {
    "command": SHELL_PIECES,
    "sql": SQL_PIECES,
    "path": SHELL_PIECES,
    "url": [*":/@[]%?#.\\*", "0x", "::"],
}


def mutate(text, others, pieces, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(text))
        end = min(len(text), start + rng.choice([0, 0, 1, 3, 12]))
        other = rng.choice(others)
        repeated = (text[start:end] or rng.choice(pieces)) * rng.choice([2, 5, 40])
        choices = [
            "",
            rng.choice(pieces),
            rng.choice(pieces),
            other[rng.randint(0, len(other)) :],
            repeated,
        ]
        text = text[:start] + rng.choice(choices) + text[end:]
    return text


def fuzz(seed):
    """Yields each call with its decision and the processor time that it took."""
    protected = Protected("/var/lib/secondkey", (("127.0.0.1", 8001),))
    engine = Engine.from_document(*read_files(FILES), protect=protected)
    rng, cases = random.Random(seed), all_cases()
    seeds = {
        key: [text for case in cases if isinstance(text := case["arguments"].get(key), str)]
        for key in PIECES
    }
    while True:
        [key] = rng.choices(list(PIECES), [10, 6, 1, 1])
        arguments = {key: mutate(rng.choice(seeds[key]), seeds[key], PIECES[key], rng)}
        call = "run", arguments, None, rng.choice([None, "/home/dev/shop"]), rng.choice(DIALECTS)
        start = time.process_time()
        decision = engine.decide(*call)
        yield call, decision, time.process_time() - start


def is_fault(decision):
    return any(reason.policy == "Engine fault" for reason in decision.reasons)


def main(seconds, seed=0):
    deadline, count, failures, slowest = time.monotonic() + seconds, 0, 0, 0.0
    for call, decision, took in fuzz(seed):
        count, slowest = count + 1, max(slowest, took)
        if is_fault(decision) or took > 1:
            failures += 1
            print(f"{took:.2f} s {call!r}", flush=True)
        if time.monotonic() > deadline:
            break
    print(f"{count:,} calls, {failures} faults or hangs, slowest {slowest:.2f} s")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
