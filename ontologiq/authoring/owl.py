"""The project as an OWL ontology, which the policy engine can also load as a class file."""

from urllib.parse import quote

from rdflib import OWL, RDF, RDFS, XSD, Graph, Literal, Namespace, URIRef

from ontologiq.model import BusinessObject, Project, Spot
from secondkey_common.problems import InvalidFile, Problem

SK = Namespace("urn:secondkey:")

_RANGES = {
    "string": XSD.string,
    "integer": XSD.integer,
    "decimal": XSD.decimal,
    "boolean": XSD.boolean,
    "date": XSD.date,
    "timestamp": XSD.dateTime,
    "json": RDFS.Literal,
}


def to_graph(project: Project) -> Graph:
    if problems := _unknown_prefixes(project):
        raise InvalidFile(problems)
    return _Export(project).graph


def _unknown_prefixes(project: Project) -> list[Problem]:
    named: list[tuple[str, Spot]] = []
    for obj in project.objects.values():
        named.append((obj.owl_class, obj.spot))
        named += [(prop.owl_class, prop.spot) for prop in obj.properties.values()]
    return [
        spot.problem(
            f'the class "{name}" has no IRI to export',
            'declare its prefix under "prefixes" in ontologiq.yml, or write the whole IRI.',
        )
        for name, spot in named
        if name and not ("://" in (iri := project.expand(name)) or iri.startswith("urn:"))
    ]


class _Export:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.graph = Graph()
        self.own = Namespace(f"{SK}ontology:{project.name}#")
        for prefix, namespace in {"sk": SK, project.name: self.own, **project.prefixes}.items():
            self.graph.bind(prefix, namespace)
        self.declare(URIRef(self.own.removesuffix("#")), OWL.Ontology, project.name)
        for annotation in ("table", "column", "tool", "sensitive"):
            self.graph.add((SK[annotation], RDF.type, OWL.AnnotationProperty))
        for obj in project.objects.values():
            self.add_object(obj)
        for owl_class, kind, name in project.class_members:
            self.graph.add((URIRef(owl_class), RDF.type, OWL.Class))
            self.graph.add((URIRef(owl_class), SK[kind], Literal(name)))

    def declare(self, term: URIRef, kind: URIRef, label: str, about: str = "") -> URIRef:
        self.graph.add((term, RDF.type, kind))
        self.graph.add((term, RDFS.label, Literal(label)))
        if about:
            self.graph.add((term, RDFS.comment, Literal(about)))
        return term

    def member(self, obj: BusinessObject, group: str, name: str) -> URIRef:
        return self.own[f"{obj.name}.{group}{quote(name, safe='')}"]

    def add_object(self, obj: BusinessObject) -> None:
        add = self.graph.add
        term = self.declare(self.own[obj.name], OWL.Class, obj.name, obj.description)
        add((term, SK["table"], Literal(".".join(obj.table_parts[-2:]))))
        if obj.owl_class:
            add((term, RDFS.subClassOf, URIRef(self.project.expand(obj.owl_class))))
        for name in dict.fromkeys([*obj.identity, *obj.properties]):
            prop = obj.properties.get(name)
            about = prop.description if prop else ""
            field = self.declare(self.member(obj, "", name), OWL.DatatypeProperty, name, about)
            add((field, RDFS.domain, term))
            add((field, RDFS.range, _RANGES[prop.type] if prop else RDFS.Literal))
            if prop and prop.sensitive:
                add((field, SK["sensitive"], Literal(True)))
        for state in obj.state_names:
            stage = self.declare(
                self.member(obj, "state.", state), OWL.Class, f"{state} {obj.name}"
            )
            add((stage, RDFS.subClassOf, term))
        for name, relation in obj.relations.items():
            link = self.member(obj, "relation.", name)
            add(
                (
                    self.declare(link, OWL.ObjectProperty, name, relation.description),
                    RDFS.domain,
                    term,
                )
            )
            add((link, RDFS.range, self.own[relation.target]))
        for name, action in obj.actions.items():
            act = self.declare(
                self.member(obj, "action.", name), OWL.Class, name, action.description
            )
            add((act, SK["tool"], Literal(f"propose_{obj.name}_{name}")))
