"""The one rule: work out what a call touches, and compare that with the policies."""

import gc
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from guardrails.classes import is_class_file
from guardrails.decision import Decision, Reason, Verdict, refusal
from guardrails.document import (
    KIND_OF_TYPE,
    SEVERITIES,
    Document,
    check_document,
    merge_documents,
    read_policy_file,
)
from guardrails.limits import MAX_MATCHES, MAX_NAME, PastLimit
from guardrails.patterns.index import Patterns
from guardrails.protection import Protected, Protection
from guardrails.roles import role_reason
from guardrails.rules import Rule, add_fallback, unread_reason
from guardrails.targets.arguments import CallReader
from guardrails.targets.model import UNKNOWN, Target
from guardrails.targets.programs import Programs
from guardrails.targets.tools import Tool, short_name
from secondkey_common import yamlfile
from secondkey_common.problems import InvalidFile, Problem

if TYPE_CHECKING:
    from guardrails.classes.policies import ClassPolicies

MAX_REASONS = 50
_MAX_REMEMBERED_TOOLS = 4096
# Looking up an enum's member, or calling a named tuple's constructor, is a tenth of a plain call.
_ALLOW, _DENY = Verdict.ALLOW, Verdict.DENY
_new_decision = tuple.__new__

Member = tuple[str, str, str]
Roles = str | Sequence[str] | None

logger = logging.getLogger(__name__)


class Engine:
    """Compiled policies. Build one with a `from_` method; threads can then share it."""

    def __init__(
        self,
        document: Document,
        class_files: Mapping[str, str],
        members: Sequence[Member] = (),
        protect: Protected | None = None,
    ) -> None:
        self.roles = tuple(document["roles"])
        self._role_lists = document["roles"]
        self._tool_settings = {name.lower(): each for name, each in document["tools"].items()}
        self._tools: dict[str, Tool] = {}
        self._programs = programs = Programs(document["programs"])
        self._protection = Protection(protect) if protect else None
        patterns = Patterns(programs)
        self._indexes = patterns.by_kind
        add_fallback(patterns, document["fallback"]["except"], programs)
        on_classes = []
        for policy in document["policies"]:
            kind = KIND_OF_TYPE.get(policy["policy_type"], "keyword")
            if kind == "class":
                on_classes.append(policy)
                continue
            rule = Rule(policy, programs, [(kind, pattern) for pattern in policy["except"]])
            for pattern in policy["target"]:
                patterns.add(kind, pattern, rule)
        self._classes: ClassPolicies | None = None
        if on_classes or class_files:
            from guardrails.classes import policies

            self._classes = policies.ClassPolicies(on_classes, class_files, members, programs)

    @classmethod
    def from_document(
        cls,
        document: Mapping[str, Any],
        class_files: Mapping[str, str] | None = None,
        *,
        members: Sequence[Member] = (),
        protect: Protected | None = None,
    ) -> "Engine":
        """`class_files` maps file names to their text. Raises `InvalidFile`."""
        with _collector_paused():
            return cls(check_document(document, "policies"), class_files or {}, members, protect)

    @classmethod
    def from_nodes(cls, nodes: Iterable[Mapping[str, Any]]) -> "Engine":
        return cls.from_document({"policies": list(nodes)})

    @classmethod
    def from_files(cls, *paths: str | Path) -> "Engine":
        with _collector_paused():
            return cls(*read_files(paths))

    def role_verdict(self, tool: str, role: Roles, granted: bool = False) -> Verdict:
        reason = self._role_reason(tool, _as_roles(role), granted)
        return reason.effect if reason else _ALLOW

    def decide(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        role: Roles = None,
        cwd: str | None = None,
        dialect: str | None = None,
        *,
        granted: bool = False,
        touches: Sequence[Target] = (),
    ) -> Decision:
        """Never raises: a fault, or a call past a limit, is denied with its cause."""
        try:
            known = self._tools.get(tool) or self._learn(tool)
            targets = CallReader(known, self._programs, cwd and os.fspath(cwd), dialect).read(
                arguments
            )
            if touches:
                targets += touches
            return self._judge(tool, arguments, _as_roles(role) if role else (), targets, granted)
        except PastLimit as limit:
            return refusal("Limits", tool[:200], f"The call is refused because {limit}.")
        except RecursionError:
            return refusal(
                "Limits", tool[:200], "The call is refused because it is nested too deeply."
            )
        except Exception as error:
            if cause := malformed(tool, arguments, role, cwd, dialect):
                return refusal("Malformed call", "", f"The call is refused because {cause}.")
            # The error's own text could quote an argument, and so a secret.
            logger.exception("The engine failed on a call")
            return refusal(
                "Engine fault", tool[:200], f"The engine failed with {type(error).__name__}."
            )

    def _learn(self, name: str) -> Tool:
        if len(name) > MAX_NAME:
            raise PastLimit(f"the tool's name is longer than {MAX_NAME:,} characters")
        settings = self._tool_settings
        tool = Tool(name, settings.get(name.lower()) or settings.get(short_name(name).lower(), {}))
        if len(self._tools) < _MAX_REMEMBERED_TOOLS and len(name) < 200:
            self._tools[name] = tool
        return tool

    def _role_reason(self, tool: str, roles: Sequence[str], granted: bool) -> Reason | None:
        if not roles or not self._role_lists:
            return None
        return role_reason(self._role_lists, roles, tool, granted)

    def _judge(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        roles: Sequence[str],
        targets: list[Target],
        granted: bool,
    ) -> Decision:
        indexes = self._indexes
        reasons: list[Reason] = []
        observed: list[Reason] = []
        matches: list[tuple[Rule, Target, int, tuple[str, ...]]] = []
        subjects = targets
        if indexes["tool"] or self._classes:
            called = Target("tool", tool, UNKNOWN, "", self._names(tool))
            subjects = [*targets, called]
            if self._classes:
                matches += self._classes.matches(targets, called)
        for target in subjects:
            for index in indexes[target.kind]:
                if hits := index.find(target):
                    matches += [(rule, target, grade, ()) for rule, grade in hits]
                    if len(matches) > MAX_MATCHES:
                        raise PastLimit(f"its targets match over {MAX_MATCHES:,} patterns")
            if target.kind == "code":
                reasons.append(unread_reason(target))
            elif self._protection and (reason := self._protection.reason(target)):
                reasons.append(reason)
        if roles and (reason := self._role_reason(tool, roles, granted)):
            reasons.append(reason)
        for rule, target, grade, chain in matches:
            grade = rule.narrow(target, grade)
            if grade and rule.narrowed:
                grade = min(grade, rule.applies(tool, roles, arguments))
            if grade:
                (observed if rule.observe else reasons).append(rule.reason(target, grade, chain))
        if not reasons and not observed:
            return _new_decision(Decision, (_ALLOW, (), tuple(targets), ()))
        ranked = _ranked(reasons) if len(reasons) > 1 else tuple(reasons)
        verdict = ranked[0].effect if ranked else _ALLOW
        return Decision(verdict, ranked, tuple(targets), _ranked(observed) if observed else ())

    @staticmethod
    def _names(tool: str) -> tuple[str, ...]:
        short = short_name(tool)
        return (tool.lower(),) if short is tool else (tool.lower(), short.lower())


def malformed(tool: Any, arguments: Any, role: Any, cwd: Any, dialect: Any) -> str | None:
    """What is wrong with the shape of a call, or None."""
    if not isinstance(tool, str) or not tool:
        return '"tool" must be the name of a tool'
    if not isinstance(arguments, Mapping):
        return '"arguments" must be an object'
    roles = role if isinstance(role, list | tuple) else [role]
    for name, values in (("role", roles), ("cwd", [cwd]), ("dialect", [dialect])):
        if not all(isinstance(value, str | None) for value in values):
            return f'"{name}" must be text'
    return None


def read_files(paths: Iterable[str | Path]) -> tuple[Document, dict[str, str]]:
    """The policy files among `paths` as one document, and the text of the class files."""
    documents, class_files = [], {}
    problems: list[Problem] = []
    for path in dict.fromkeys(map(Path, paths)):
        try:
            if is_class_file(path):
                class_files[str(path)] = yamlfile.read_text(path)
            else:
                documents.append((str(path), read_policy_file(path)))
        except InvalidFile as error:
            problems += error.problems
    if problems:
        raise InvalidFile(problems)
    return merge_documents(documents), class_files


def check_ontological_guardrails(
    tool_name: str, tool_args: Mapping[str, Any], engine: Engine | None = None
) -> bool:
    """Whether the call is asked about or denied. With no engine, the fallback alone decides."""
    return (engine or _bare_engine()).decide(tool_name, tool_args).verdict is not _ALLOW


@cache
def _bare_engine() -> Engine:
    return Engine.from_nodes([])


def _as_roles(role: Roles) -> Sequence[str]:
    return () if not role else (role,) if isinstance(role, str) else tuple(role)


def _ranked(reasons: list[Reason]) -> tuple[Reason, ...]:
    """The strictest first, one for each policy and target, whatever the file's order."""
    reasons.sort(
        key=lambda r: (
            r.effect is not _DENY,
            -SEVERITIES.index(r.severity),
            r.policy,
            len(r.message),
        )
    )
    distinct: dict[tuple[object, ...], Reason] = {}
    for reason in reasons:
        distinct.setdefault((reason.policy, reason.target, reason.chain), reason)
    # Each queue must still hear of a call that is routed to it.
    kept, rest = list(distinct.values())[:MAX_REASONS], list(distinct.values())[MAX_REASONS:]
    queues = {reason.queue for reason in kept}
    return (
        *kept,
        *{reason.queue: reason for reason in rest if reason.queue not in queues}.values(),
    )


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes many objects and no garbage; collecting meanwhile doubles its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
