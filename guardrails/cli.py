"""`secondkey decide` and `secondkey policy`, which need no database and no server."""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from guardrails.decision import Decision, Verdict, refusal
from guardrails.engine import Engine, malformed, read_files
from guardrails.linting import lint
from guardrails.starter import packs
from secondkey_common import jsontext, yamlfile
from secondkey_common.problems import InvalidFile, Problem

_EXPECTATIONS = {verdict.value: {verdict} for verdict in Verdict} | {
    "stop": {Verdict.ASK, Verdict.DENY}
}


def main(argv: list[str]) -> int:
    """0 for success, 1 for failed cases or lint findings, 2 for input that cannot be used."""
    try:
        options = _parser().parse_args(argv)
        return options.run(options)
    except SystemExit as stop:
        return int(stop.code or 0)
    except InvalidFile as error:
        print(error, file=sys.stderr)
        return 2
    except BrokenPipeError:  # As in `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="secondkey")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    decide = commands.add_parser(
        "decide", description="Print a decision for each JSON line of standard input."
    )
    policy = commands.add_parser("policy", description="Tools for the authors of policies.")
    actions = policy.add_subparsers(required=True, metavar="ACTION")
    test = actions.add_parser("test", help="run a file of calls with their expected verdicts")
    test.add_argument("cases", metavar="CASES", help='JSON Lines: calls, each with "expect"')
    check = actions.add_parser("lint", help="report shadowed, duplicate and unmatchable policies")
    check.add_argument("files", nargs="*", metavar="FILE", help="a policy or class file")
    pack = actions.add_parser("pack", help="list the starter packs, or print one")
    pack.add_argument("name", nargs="?", choices=list(packs()))
    for each in (decide, test, check):
        each.add_argument(
            "--policy",
            action="append",
            default=[],
            metavar="FILE",
            help="a policy or class file; repeat for more",
        )
    for each, run in ((decide, _decide), (test, _test), (check, _lint), (pack, _pack)):
        each.set_defaults(run=run)
    return parser


def _calls(lines: Iterable[bytes | str]) -> Iterator[tuple[int, dict[str, Any], str | None]]:
    """Each line that is not blank: its number, its call, and what is wrong with it."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            call = jsontext.loads(line)
        except jsontext.InvalidJSON as error:
            yield number, {}, f"it is not valid JSON: {error}"
            continue
        if isinstance(call, dict):
            yield number, call, malformed(*_fields(call))
        else:
            yield number, {}, "it is not a JSON object"


def _fields(call: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
    return (
        call.get("tool"),
        call.get("arguments"),
        call.get("role"),
        call.get("cwd"),
        call.get("dialect"),
    )


def _decide(options: argparse.Namespace) -> int:
    engine = Engine.from_files(*options.policy)
    for number, call, fault in _calls(sys.stdin.buffer):
        if fault:
            decision = refusal("Malformed call", "", f"Line {number} is refused because {fault}.")
        else:
            decision = engine.decide(*_fields(call))
        echoed = {"id": call["id"]} if "id" in call else {}
        sys.stdout.buffer.write(jsontext.dumps(echoed | decision.as_dict()) + b"\n")
        sys.stdout.buffer.flush()  # A caller may wait for each answer before it sends the next.
    return 0


def _test(options: argparse.Namespace) -> int:
    engine = Engine.from_files(*options.policy)
    cases = _cases(options.cases)
    failed = 0
    for number, case in cases:
        decision = engine.decide(*_fields(case))
        if decision.verdict not in _EXPECTATIONS[_expected(case)]:
            failed += 1
            print(f"{options.cases}:{number}: {_failure(case, decision)}")
    print(f"{len(cases) - failed} of {len(cases)} cases passed.")
    return 1 if failed else 0


def _expected(case: dict[str, Any]) -> str:
    return str(case.get("expect")).strip().lower()


def _cases(file: str) -> list[tuple[int, dict[str, Any]]]:
    cases, problems = [], []
    for number, case, fault in _calls(yamlfile.read_text(Path(file)).split("\n")):
        if not fault and _expected(case) not in _EXPECTATIONS:
            fault = f'"expect" must be one of {", ".join(_EXPECTATIONS)}'
        if fault:
            problems.append(Problem(file, number, 1, f"not a case, because {fault}"))
        cases.append((number, case))
    if problems or not cases:
        raise InvalidFile(problems or [Problem(file, 0, 0, "it holds no cases")])
    return cases


def _failure(case: dict[str, Any], decision: Decision) -> str:
    head = f"{case.get('id', case['tool'])}: expected {_expected(case)}, got {decision.verdict}"
    details = [reason.message for reason in decision.reasons]
    details = details or [
        f"It touches the {t.kind} {t.value} ({t.access})." for t in decision.targets
    ]
    return "\n  ".join([head, *details])


def _lint(options: argparse.Namespace) -> int:
    paths = options.files + options.policy
    if not paths:
        raise InvalidFile([Problem("secondkey policy lint", 0, 0, "name at least one file")])
    document, class_files = read_files(paths)
    findings = lint(document, class_files)
    for finding in findings:
        print(f'{finding.kind}: "{finding.policy}". {finding.message}')
    print(f"Policies: {len(document['policies'])}. Findings: {len(findings)}.")
    return 1 if findings else 0


def _pack(options: argparse.Namespace) -> int:
    if options.name:
        print(packs()[options.name], end="")
    else:
        for name, text in packs().items():
            print(f"{name:20}{text.splitlines()[0].removeprefix('# ')}")
    return 0
