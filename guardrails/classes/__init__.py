"""OWL classes: which targets, and which whole calls, belong to a concept."""

from pathlib import PurePath

FORMATS = {
    ".ttl": "turtle",
    ".nt": "turtle",
    ".rdf": "xml",
    ".owl": "xml",
    ".xml": "xml",
    ".jsonld": "json-ld",
}
CLASS_FILE_SUFFIXES = tuple(FORMATS)


def is_class_file(path: str | PurePath) -> bool:
    return PurePath(path).suffix.lower() in FORMATS
