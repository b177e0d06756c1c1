"""Class files as plain triples. Nothing that a file points to is ever fetched."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any
from xml.sax import SAXParseException

from rdflib import BNode, Graph, Literal
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.store import Store

from guardrails.classes import FORMATS
from secondkey_common.problems import InvalidFile, Problem

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SK = "urn:secondkey:"

_BASE = "urn:secondkey:file/"


def is_literal(term: str) -> bool:
    return term.startswith('"')


def literal_text(term: str) -> str:
    return term[1 : term.rindex('"')]


def local_name(term: str) -> str:
    return re.split("[#/:]", term)[-1] or term


def _term(node: Any) -> str:
    """An IRI as it is, a blank node as `_:id`, a literal as `"text"` with its type or language."""
    kind = type(node)
    if kind is Literal:
        return f'"{node}"{node.datatype or node.language or ""}'
    return f"_:{node}" if kind is BNode else str(node)


class Triples(Store):
    """An rdflib store with the one index that the compiler needs, which halves the load."""

    context_aware = True
    graph_aware = True

    def __init__(self, files: Mapping[str, str]) -> None:
        super().__init__()
        self.by_predicate: dict[str, dict[str, list[str]]] = defaultdict(dict)
        self.prefixes: dict[str, set[str]] = defaultdict(set)
        self.file_of: dict[str, str] = {}
        problems = []
        for self._file, text in files.items():
            try:
                self._parse(text.removeprefix("\ufeff"))
            except Exception as error:  # rdflib's parsers raise whatever their input trips.
                problems.append(_problem(self._file, error))
        if problems:
            raise InvalidFile(problems)

    def _parse(self, text: str) -> None:
        syntax = FORMATS.get(PurePath(self._file).suffix.lower(), "turtle")
        if self._file.lower().endswith(".owl") and not re.match(r"\s*<[?!\w:]+[\s-]", text):
            syntax = "turtle"  # Editors save either syntax under this suffix.
        if syntax == "json-ld":
            json.loads(text, object_hook=_refuse_remote_context)
        graph = Graph(store=self, bind_namespaces="none")
        graph.parse(io.StringIO(text, newline=None), format=syntax, publicID=_BASE)

    def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
        subject, predicate, value = map(_term, triple)
        self.by_predicate[predicate].setdefault(subject, []).append(value)
        self.file_of[subject] = self._file
        self.file_of.setdefault(value, self._file)

    def add_graph(self, graph: Graph) -> None:
        """Named graphs are read as one."""

    def bind(self, prefix: str, namespace: Any, override: bool = True) -> None:
        self.prefixes[prefix].add(str(namespace))

    def pairs(self, predicate: str) -> Iterator[tuple[str, str]]:
        for subject, values in self.by_predicate.get(predicate, {}).items():
            for value in values:
                yield subject, value

    def values(self, subject: str, predicate: str) -> list[str]:
        return self.by_predicate.get(predicate, {}).get(subject, [])

    def items(self, head: str) -> list[str]:
        """The members of an RDF list."""
        cells: dict[str, str] = {}
        while head not in cells and (first := self.values(head, RDF + "first")):
            cells[head] = first[0]
            head = (self.values(head, RDF + "rest") or [""])[0]
        return list(cells.values())

    def iri(self, name: str) -> str:
        """The IRI for a name that may be prefixed. Raises `ValueError` if it could be several."""
        name = name.removeprefix("<").removesuffix(">")
        prefix, _, local = name.partition(":")
        candidates = sorted(namespace + local for namespace in self.prefixes.get(prefix, ()))
        if name in self.file_of or not candidates:
            return name
        used = [iri for iri in candidates if iri in self.file_of] or candidates[:1]
        if len(used) > 1:
            raise ValueError(f"{name} could be {' or '.join(used)}")
        return used[0]


def _refuse_remote_context(members: dict[str, Any]) -> dict[str, Any]:
    contexts = [members.get("@context")]
    while contexts:
        context = contexts.pop()
        if isinstance(context, str) or "@import" in members:
            raise ValueError("a remote @context is never fetched; copy it into the file")
        contexts += context if isinstance(context, list) else []
    return members


def _problem(file: str, error: Exception) -> Problem:
    line, cause = 0, str(error)
    if isinstance(error, BadSyntax):
        found = re.search(r"Bad syntax \((.*)\) at", cause)
        line, cause = error.lines + 1, found[1] if found else cause
    elif isinstance(error, SAXParseException):
        line, cause = error.getLineNumber() or 0, error.getMessage()
    elif isinstance(error, json.JSONDecodeError):
        line, cause = error.lineno, error.msg
    elif isinstance(error, IndexError | AssertionError):
        cause = 'it ends early; look for a missing "." or closing quote'
    return Problem(file, line, 1, f"not a valid class file: {cause[:200]}")
