"""Class policies: classify each target and the call, and explain how they got there."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from guardrails.checking import suggestion
from guardrails.classes.axioms import CALL_PROPERTIES, THING, Axioms, Classes
from guardrails.classes.graph import OWL, RDFS, SK, Triples, is_literal, literal_text, local_name
from guardrails.patterns.globs import MAY, NO, YES
from guardrails.patterns.index import KINDS, Patterns, fault_in
from guardrails.rules import Rule, Scope
from guardrails.targets.model import READ, UNKNOWN, Target
from guardrails.targets.programs import Programs
from secondkey_common.problems import InvalidFile, Problem, nearest

Match = tuple[Rule, Target, int, tuple[str, ...]]
Evidence = dict[str, tuple[Target, Classes, str, str]]  # By restriction: who, as what, and how.

SECURITY_RESTRICTION = "SecurityRestriction"
_CONTACTS = SK + "contacts"
_BY_ACCESS = dict(zip(("read", "write", "delete"), CALL_PROPERTIES, strict=False))


class ClassPolicies:
    def __init__(
        self,
        policies: Sequence[Mapping[str, Any]],
        files: Mapping[str, str],
        members: Sequence[tuple[str, str, str]],
        programs: Programs,
    ) -> None:
        triples = Triples(files)
        self._problems: list[Problem] = []
        self._axioms = Axioms(triples)
        self._patterns = Patterns(programs)
        self._whole_scope = Scope(programs, READ, ())  # Shared by the classes with no sk:except.
        # By class: each rule on it, with the classes that the rule leaves alone.
        self._rules: dict[str, list[tuple[Rule, tuple[str, ...]]]] = defaultdict(list)
        patterns = self._member_patterns(triples, members)
        self.populated = frozenset(patterns)
        goals = self._add_policies(policies, triples, programs)
        needed = self._axioms.feeding(goals)
        for subject, axiom in self._axioms.unsupported(needed):
            owner = self._named_owner(subject, triples)
            cause = f"a policy depends on {axiom}, used for {owner}, which is not supported"
            fix = "say it with subClassOf, intersectionOf, unionOf, someValuesFrom or sk:except."
            self._problems.append(Problem(triples.file_of[subject], 0, 0, cause, fix))
        for name, entries in patterns.items():
            self._add_members(name, entries, triples, programs, name in needed)
        if self._problems:
            raise InvalidFile(self._problems)
        self._axioms.keep_only(needed)
        self._of_anything = self._axioms.classify({}) if THING in needed else None

    def _member_patterns(
        self, triples: Triples, members: Sequence[tuple[str, str, str]]
    ) -> dict[str, list[tuple[str, str]]]:
        patterns: dict[str, list[tuple[str, str]]] = defaultdict(list)
        known = [*KINDS, "except", *map(local_name, CALL_PROPERTIES)]
        for predicate in [name for name in triples.by_predicate if name.startswith(SK)]:
            kind = predicate.removeprefix(SK)
            for name, value in triples.pairs(predicate):
                if kind not in known:
                    self._fault(triples, name, f"sk:{kind} means nothing", suggestion(kind, known))
                elif predicate not in CALL_PROPERTIES and not (
                    is_literal(value) and literal_text(value).strip()
                ):
                    self._fault(triples, name, f"sk:{kind} takes a pattern in quotes")
                elif kind in KINDS:
                    patterns[name].append((kind, literal_text(value).strip()))
        for name, value in triples.pairs(OWL + "hasValue"):
            if (
                is_literal(value)
                and not triples.values(name, OWL + "onProperty")
                and (text := literal_text(value).strip())
            ):
                patterns[name].append(("path" if text.startswith("/") else "keyword", text))
        for name, kind, literal in members:
            pattern = "".join(f"[{c}]" if c in "*?[" else c for c in literal)
            patterns[self._iri(name, triples, "the ontology")].append((kind, pattern))
        return patterns

    def _add_policies(
        self, policies: Sequence[Mapping[str, Any]], triples: Triples, programs: Programs
    ) -> set[str]:
        goals: set[str] = set()
        for policy in policies:
            targets, excepted = (
                self._classes_in(policy, key, triples) for key in ("target", "except")
            )
            entry = Rule(policy, programs), tuple(excepted)
            for name in targets:
                self._rules[name].append(entry)
            goals.update(targets, excepted)
        restricted = {
            parent
            for _, parent in triples.pairs(RDFS + "subClassOf")
            if parent.endswith(SECURITY_RESTRICTION)
        }
        for name in restricted:
            if local_name(name) == SECURITY_RESTRICTION:
                self._rules[name].append((Rule({"name": SECURITY_RESTRICTION}, programs), ()))
                goals.add(name)
        return goals

    def _classes_in(self, policy: Mapping[str, Any], key: str, triples: Triples) -> list[str]:
        names: list[str] = []
        where = f'policy "{policy["name"]}"'
        for text in policy[key]:
            if text == "*":
                names += self.populated
            elif (
                name := self._iri(text, triples, where)
            ) in triples.file_of or name in self.populated:
                names.append(name)
            else:
                by_local = {
                    local_name(iri).lower(): iri for iri in triples.file_of if not is_literal(iri)
                }
                near = nearest(local_name(name), by_local) if len(self._problems) < 10 else None
                fix = f"write {by_local[near]}." if near else "load the file that defines it too."
                self._problems.append(Problem(where, 0, 0, f"no class file mentions {text}", fix))
        return names

    def _iri(self, name: str, triples: Triples, where: str) -> str:
        try:
            return triples.iri(name)
        except ValueError as error:
            self._problems.append(Problem(where, 0, 0, str(error), "write the whole IRI."))
            return name

    def _add_members(
        self,
        name: str,
        entries: list[tuple[str, str]],
        triples: Triples,
        programs: Programs,
        needed: bool,
    ) -> None:
        kinds = dict.fromkeys(kind for kind, _ in entries)
        excepted = []
        for text in [
            literal_text(v).strip() for v in triples.values(name, SK + "except") if is_literal(v)
        ]:
            fitting = [(kind, text) for kind in kinds if not fault_in(kind, text)]
            if not fitting:
                self._fault(
                    triples, name, f'sk:except "{text}" is not a {" or ".join(kinds)} pattern'
                )
            excepted += fitting
        member = name, Scope(programs, READ, excepted) if excepted else self._whole_scope
        for kind, pattern in entries:
            if fault := fault_in(kind, pattern):
                self._fault(triples, name, f'sk:{kind} "{pattern}" is not valid: {fault}')
            elif needed:
                self._patterns.add(kind, pattern, member)

    def _fault(self, triples: Triples, name: str, cause: str, fix: str = "") -> None:
        file = triples.file_of.get(name, "the ontology")
        self._problems.append(Problem(file, 0, 0, f"in {local_name(name)}, {cause}", fix))

    def _named_owner(self, subject: str, triples: Triples) -> str:
        """The nearest class with a name, since an expression in brackets has none."""
        above = {
            value: owner
            for pairs in triples.by_predicate.values()
            for owner, values in pairs.items()
            for value in values
        }
        while subject.startswith("_:") and subject in above:
            subject = above.pop(subject)
        return "an unnamed class" if subject.startswith("_:") else subject

    def can_match(self) -> set[str]:
        """The names of the policies whose class some target or call could belong to."""
        reached = self._axioms.classify(dict.fromkeys(self.populated, YES))
        of_call = [
            r
            for name in reached
            for prop, r in self._axioms.restrictions.get(name, ())
            if prop in CALL_PROPERTIES
        ]
        reached = self._axioms.classify(dict.fromkeys([*reached, *of_call], YES))
        return {rule.name for name in reached for rule, _ in self._rules.get(name, ())}

    def matches(self, targets: list[Target], called: Target) -> list[Match]:
        matches: list[Match] = []
        stated: dict[str, int] = {}
        evidence: Evidence = {}
        for target in targets:
            own = self._stated(target) if self._patterns.by_kind[target.kind] else None
            classes = self._axioms.classify(own) if own else self._of_anything
            if not classes or target.kind == "code":
                continue
            matches += self._apply(target, classes, {})
            for name, (grade, _) in classes.items():
                for prop, restriction in self._axioms.restrictions.get(name, ()):
                    if (sure := min(grade, _relates(prop, target))) > stated.get(restriction, NO):
                        stated[restriction] = sure
                        evidence[restriction] = target, classes, name, prop
        if self._patterns.by_kind["tool"]:
            stated |= self._stated(called)
        if stated or self._of_anything:
            call = Target("call", called.value, UNKNOWN, "")
            matches += self._apply(call, self._axioms.classify(stated), evidence)
        return matches

    def _stated(self, target: Target) -> dict[str, int]:
        stated: dict[str, int] = {}
        for index in self._patterns.by_kind[target.kind]:
            for (name, scope), grade in index.find(target):
                if (grade := scope.narrow(target, grade)) > stated.get(name, NO):
                    stated[name] = grade
        return stated

    def _apply(self, subject: Target, classes: Classes, evidence: Evidence) -> Iterator[Match]:
        for name, (grade, _) in classes.items():
            for rule, excepted in self._rules.get(name, ()):
                left_alone = max(
                    (classes[each][0] for each in excepted if each in classes), default=NO
                )
                if sure := min(grade, YES - left_alone):
                    who = "the call" if subject.kind == "call" else subject.value
                    chain = tuple(dict.fromkeys(_explain(who, name, classes, evidence)))
                    yield rule, _located(subject, name, classes, evidence), sure, chain


def _relates(prop: str, target: Target) -> int:
    sure = YES if target.sure else MAY
    if prop == _CONTACTS:
        return sure if target.kind == "host" else NO
    if target.access == UNKNOWN:
        return MAY if prop in CALL_PROPERTIES else NO
    return sure if _BY_ACCESS[target.access] == prop else NO


def _derivation(name: str, classes: Classes) -> list[str]:
    """The classes that lead to `name`, causes before their results."""
    order: dict[str, None] = {}
    seen: set[str] = set()
    pending = [(name, False)]
    while pending:
        current, explained = pending.pop()
        if explained:
            order[current] = None
        elif current not in seen:
            seen.add(current)
            pending += [
                (current, True),
                *((cause, False) for cause in reversed(classes[current][1])),
            ]
    return list(order)


def _explain(who: str, name: str, classes: Classes, evidence: Evidence) -> list[str]:
    sentences: list[str] = []
    last = ""  # The class that the latest sentence about `who` ends with.
    for step in _derivation(name, classes):
        grade, causes = classes[step]
        if step in evidence and not causes:
            target, its_classes, filler, prop = evidence[step]
            sentences += _explain(target.value, filler, its_classes, {})
            verb = local_name(prop) if grade == YES else f"may {local_name(prop)[:-1]}"
            sentences.append(f"the call {verb} {target.value}")
            last = ""
        elif step.startswith("_:") or step == THING:
            last = last if causes == (last,) else ""
        else:
            label = local_name(step)
            if last and causes == (last,):
                sentences[-1] += f", which is {label}"
            else:
                article = "an" if label[0].lower() in "aeiou" else "a"
                verb = "is" if grade == YES else "may be"
                sentences.append(f"{'so ' if causes else ''}{who} {verb} {article} {label}")
            last = step
    return sentences


def _located(subject: Target, name: str, classes: Classes, evidence: Evidence) -> Target:
    """For the call as a whole, a subject that points at the first target that brought it in."""
    for step in _derivation(name, classes) if evidence else ():
        if step in evidence:
            cause = evidence[step][0]
            located = Target("call", cause.value, UNKNOWN, cause.argument)
            located.span = cause.span
            return located
    return subject
