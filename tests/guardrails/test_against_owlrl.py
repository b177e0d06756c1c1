"""The compiled classifier against the owlrl reasoner, on random ontologies."""

import random

import owlrl
import pytest
from rdflib import RDF, Graph, URIRef

from guardrails import Engine, table_targets
from guardrails.targets.hosts import host_targets

PREFIXES = """@prefix : <urn:x:> . @prefix sk: <urn:secondkey:> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
CLASSES = [f":C{number}" for number in range(7)]
PROPERTIES = ["sk:reads", "sk:writes", "sk:deletes", "sk:contacts", ":level"]


def expression(rng, depth):
    form = rng.choice(["name", "name", "and", "or", "some", "value"]) if depth else "name"
    if form in ("and", "or"):
        operator = "intersectionOf" if form == "and" else "unionOf"
        members = f"{expression(rng, depth - 1)} {expression(rng, depth - 1)}"
        return f"[ a owl:Class ; owl:{operator} ({members}) ]"
    if form == "some":
        filler = "owl:Thing" if rng.random() < 0.1 else expression(rng, depth - 1)
        on = rng.choice(PROPERTIES)
        return f"[ a owl:Restriction ; owl:onProperty {on} ; owl:someValuesFrom {filler} ]"
    if form == "value":
        value = rng.choice([":high", ":low"])
        return f"[ a owl:Restriction ; owl:onProperty :level ; owl:hasValue {value} ]"
    return rng.choice(CLASSES)


def ontology(rng):
    lines = [f"{name} a owl:Class ." for name in CLASSES]
    for _ in range(rng.randint(3, 7)):
        sides = [rng.choice(CLASSES), expression(rng, 2)]
        rng.shuffle(sides)
        lines.append(
            f"{sides[0]} {rng.choice(['rdfs:subClassOf', 'owl:equivalentClass'])} {sides[1]} ."
        )
    return PREFIXES + "\n".join([*lines, f":high a {rng.choice(CLASSES)} .\n"])


@pytest.mark.parametrize("seed", range(60))
def test_the_same_classes_follow(seed, monkeypatch):
    monkeypatch.setattr("guardrails.engine.MAX_REASONS", 10_000)
    rng = random.Random(seed)
    text = ontology(rng)
    patterns, facts, touches = [], [":call a owl:Thing ."], []
    for name in ("t0", "t1", "host"):
        access = rng.choice(["read", "write", "delete"])
        facts.append(f":call sk:{access}s :{name} . :{name} a owl:Thing .")
        for member_of in rng.sample(CLASSES, rng.randint(0, 2)):
            patterns.append(f'{member_of} sk:{"host" if name == "host" else "table"} "{name}" .')
            facts.append(f":{name} a {member_of} .")
        touches += (
            host_targets(name, access, "") if name == "host" else table_targets(name, [], access)
        )
    graph = Graph().parse(
        data=text + "\n".join([*facts, ":call sk:contacts :host ."]), format="turtle"
    )
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    expected = {
        (individual, name)
        for individual in ("t0", "t1", "host", "call")
        for name in CLASSES
        if (URIRef(f"urn:x:{individual}"), RDF.type, URIRef(f"urn:x{name}")) in graph
    }

    policies = [
        {"name": name, "policy_type": "class_restriction", "target": name} for name in CLASSES
    ]
    engine = Engine.from_document(
        {"policies": policies}, {"random.ttl": text + "\n".join(patterns)}
    )
    found = {
        ("call" if reason.message.startswith("This call") else reason.target, reason.policy)
        for reason in engine.decide("act", {}, touches=touches).reasons
    }
    assert found == expected
