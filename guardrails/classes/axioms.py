"""The supported OWL axioms, compiled into rules that only ever add a class to an individual."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from guardrails.classes.graph import OWL, RDF, RDFS, SK, Triples, is_literal, local_name
from guardrails.patterns.globs import NO, YES
from guardrails.wordlists import word_set

THING = OWL + "Thing"
CALL_PROPERTIES = tuple(SK + name for name in ("reads", "writes", "deletes", "contacts"))

# For each class of an individual: how surely, and the classes that it follows from.
Classes = dict[str, tuple[int, tuple[str, ...]]]

_UNSUPPORTED_ON_CLASSES = sorted(
    word_set(
        "complementOf oneOf allValuesFrom disjointUnionOf hasSelf hasKey sameAs cardinality "
        "minCardinality maxCardinality qualifiedCardinality minQualifiedCardinality "
        "maxQualifiedCardinality onDatatype"
    )
)
_UNSUPPORTED_ON_PROPERTIES = (
    RDFS + "subPropertyOf",
    OWL + "equivalentProperty",
    OWL + "inverseOf",
    OWL + "propertyChainAxiom",
)


class Axioms:
    def __init__(self, triples: Triples) -> None:
        self._triples = triples
        self.parents: dict[str, list[str]] = defaultdict(list)
        self.intersections: dict[str, list[tuple[str, tuple[str, ...]]]] = defaultdict(list)
        # By filler: each property, with the class of whatever has such a value for it.
        self.restrictions: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._values: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._read_classes()
        self._read_restrictions()
        while self._derive():
            pass

    def _read_classes(self) -> None:
        triples, parents = self._triples, self.parents
        for child, parent in triples.pairs(RDFS + "subClassOf"):
            parents[child].append(parent)
        for first, second in triples.pairs(OWL + "equivalentClass"):
            parents[first].append(second)
            parents[second].append(first)
        for union, head in triples.pairs(OWL + "unionOf"):
            for member in triples.items(head):
                parents[member].append(union)
        for intersection, head in triples.pairs(OWL + "intersectionOf"):
            members = tuple(triples.items(head))
            parents[intersection] += members
            for member in members:
                self.intersections[member].append((intersection, members))

    def _read_restrictions(self) -> None:
        for restriction, prop in self._triples.pairs(OWL + "onProperty"):
            for filler in self._triples.values(restriction, OWL + "someValuesFrom"):
                self.restrictions[filler].append((prop, restriction))
            for value in self._triples.values(restriction, OWL + "hasValue"):
                self._values[prop, value].append(restriction)
        for first, *others in self._values.values():
            for other in others:
                self.parents[first].append(other)
                self.parents[other].append(first)

    def _derive(self) -> bool:
        """Add the subsumptions between restrictions that hold so far; whether any was new."""
        implied = [
            (restriction, wider)
            for filler, restrictions in self.restrictions.items()
            for prop, wider in self._restrictions_on(self._ancestors(filler))
            for own, restriction in restrictions
            if own == prop
        ]
        individuals = self._individuals() if self._values else {}
        for (own, value), (restriction, *_) in self._values.items():
            classes = individuals.get(value) or self.classify({})
            implied += [
                (restriction, r) for prop, r in self._restrictions_on(classes) if prop == own
            ]
        new = [(a, b) for a, b in dict.fromkeys(implied) if a != b and b not in self.parents[a]]
        for child, parent in new:
            self.parents[child].append(parent)
        return bool(new)

    def _ancestors(self, start: str) -> set[str]:
        return _reachable([start, THING], self.parents)

    def _restrictions_on(self, fillers: Iterable[str]) -> Iterator[tuple[str, str]]:
        for filler in fillers:
            yield from self.restrictions.get(filler, ())

    def _individuals(self) -> dict[str, Classes]:
        """The classes of the individuals that the files name, which `hasValue` can point to."""
        triples = self._triples
        stated: dict[str, dict[str, int]] = defaultdict(dict)
        for individual, name in triples.pairs(RDF + "type"):
            stated[individual][name] = YES
        properties = {prop for _, prop in triples.pairs(OWL + "onProperty")}
        links = [(s, prop, value) for prop in properties for s, value in triples.pairs(prop)]
        for subject, prop, value in links:
            stated[subject] |= dict.fromkeys(self._values.get((prop, value), ()), YES)
        while True:
            known = {individual: self.classify(names) for individual, names in stated.items()}
            new = [
                (subject, restriction)
                for subject, prop, value in links
                for on, restriction in self._restrictions_on(known.get(value) or self.classify({}))
                if on == prop and restriction not in known[subject]
            ]
            if not new:
                return known
            for subject, restriction in new:
                stated[subject][restriction] = YES

    def classify(self, stated: Mapping[str, int]) -> Classes:
        """Every class that follows from the stated ones, each by a shortest derivation."""
        classes: Classes = {THING: (YES, ())} | {
            name: (grade, ()) for name, grade in stated.items()
        }
        queue = list(classes)
        for name in queue:
            grade = classes[name][0]
            found = [(parent, grade, (name,)) for parent in self.parents.get(name, ())]
            derived: list[tuple[str, int, tuple[str, ...]]] = [*found]
            for intersection, members in self.intersections.get(name, ()):
                if all(member in classes for member in members):
                    derived.append((intersection, min(classes[m][0] for m in members), members))
            for result, sure, causes in derived:
                if sure > classes.get(result, (NO,))[0]:
                    classes[result] = sure, causes
                    queue.append(result)
        return classes

    def feeding(self, goals: Iterable[str]) -> set[str]:
        """The classes whose members can bring an individual, or its call, into one of `goals`."""
        return _reachable(goals, self.sources())

    def sources(self) -> dict[str, list[str]]:
        sources: dict[str, list[str]] = defaultdict(list)
        for child, parents in self.parents.items():
            for parent in parents:
                sources[parent].append(child)
        for member, intersections in self.intersections.items():
            for intersection, _ in intersections:
                sources[intersection].append(member)
        for filler, restrictions in self.restrictions.items():
            for _, restriction in restrictions:
                sources[restriction].append(filler)
        return sources

    def keep_only(self, needed: set[str]) -> None:
        """Drop the rules that lead to no policy, so a large vocabulary costs a call nothing."""
        self.parents = {
            child: [parent for parent in parents if parent in needed]
            for child, parents in self.parents.items()
            if child in needed
        }
        self.intersections = {
            member: [each for each in intersections if each[0] in needed]
            for member, intersections in self.intersections.items()
        }
        self.restrictions = {
            filler: [each for each in restrictions if each[1] in needed]
            for filler, restrictions in self.restrictions.items()
        }
        del self._triples

    def unsupported(self, needed: set[str]) -> Iterator[tuple[str, str]]:
        """Each axiom outside the subset that could change who is in a needed class, by subject."""
        triples = self._triples
        for name in _UNSUPPORTED_ON_CLASSES:
            for subject, value in triples.pairs(OWL + name):
                if subject in needed or (
                    name in ("sameAs", "allValuesFrom")
                    and value in needed
                    and self._acts(subject, name)
                ):
                    yield subject, f"owl:{name}"
        used = {
            prop for restriction, prop in triples.pairs(OWL + "onProperty") if restriction in needed
        }
        held = {*CALL_PROPERTIES, *(prop for prop, _ in self._values)}
        for predicate in _UNSUPPORTED_ON_PROPERTIES:
            for subject, value in triples.pairs(predicate):
                narrows = predicate.endswith("subPropertyOf")
                if value in used or (subject in used and not narrows):
                    yield subject, _curie(predicate)
        for predicate in (RDFS + "domain", RDFS + "range"):
            for subject, value in triples.pairs(predicate):
                if subject in held and value in needed:
                    yield subject, _curie(predicate)
        for subject, kind in triples.pairs(RDF + "type"):
            if subject in used and kind in (OWL + "TransitiveProperty", OWL + "SymmetricProperty"):
                yield subject, _curie(kind)
        for (prop, value), restrictions in self._values.items():
            if prop.startswith(SK) and is_literal(value) and restrictions[0] in needed:
                yield restrictions[0], f"owl:hasValue with text on sk:{local_name(prop)}"

    def _acts(self, subject: str, axiom: str) -> bool:
        properties = self._triples.values(subject, OWL + "onProperty")
        return axiom == "sameAs" or any(prop in CALL_PROPERTIES for prop in properties)


def _curie(iri: str) -> str:
    return f"{'rdfs' if iri.startswith(RDFS) else 'owl'}:{local_name(iri)}"


def _reachable(starts: Iterable[str], edges: Mapping[str, list[str]]) -> set[str]:
    seen = set(starts)
    pending = list(seen)
    while pending:
        for other in edges.get(pending.pop(), ()):
            if other not in seen:
                seen.add(other)
                pending.append(other)
    return seen
