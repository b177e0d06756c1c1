"""Hides passwords that were typed into the project file."""

import os
import re
from collections.abc import Iterator, Mapping

import yaml

from ontologiq.effects import VARIABLE
from ontologiq.loading.project import PROJECT_FILE

HIDDEN = "********"

_SECRET_KEY = re.compile(r"pass(word|wd|phrase)?$|pwd|secret|token|credential|api_?key", re.I)
_IN_DSN = (
    re.compile(r"(://[^:/@]*:)(.*)(?=@)", re.S),
    re.compile(r"([?&]\w*(?:password|pwd|secret|token)=)([^&]*)", re.I),
    re.compile(
        r"((?<![?&\w])\w*(?:password|pwd|secret|token)\s*=\s*)"
        r"(\{\{.*?\}\}\S*|'(?:\\.|[^'\\])*'|(?:\\.|\S)+)",
        re.I,
    ),
)


def redact_sources(sources: Mapping[str, str]) -> dict[str, str]:
    redacted = dict(sources)
    if PROJECT_FILE in sources:
        redacted[PROJECT_FILE] = _redact_file(sources[PROJECT_FILE])
    return redacted


def redact_setting(key: str, value: str) -> str:
    if _SECRET_KEY.search(key):
        return _hide(value)
    for pattern in _IN_DSN:
        value = pattern.sub(lambda found: found[1] + _hide(found[2]), value)
    return value


def redact_text(text: str, connection: Mapping[str, str]) -> str:
    """Hide the connection's passwords wherever a driver's message repeats them."""
    for key, template in connection.items():
        value = VARIABLE.sub(lambda found: os.environ.get(found[1], ""), template)
        in_dsn = [found[2].strip("'") for pattern in _IN_DSN for found in pattern.finditer(value)]
        for secret in filter(None, [value] if _SECRET_KEY.search(key) else in_dsn):
            text = text.replace(secret, HIDDEN)
    return text


def _hide(secret: str) -> str:
    return secret if not secret or VARIABLE.fullmatch(secret.strip("'")) else HIDDEN


def _redact_file(text: str) -> str:
    text = text.removeprefix("\ufeff")
    try:
        documents = list(yaml.compose_all(text, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError):
        return "# Not shown: the file is not valid YAML, so a password in it cannot be found.\n"
    edits = {}
    for key, node in _settings(documents, set()):
        if (shown := redact_setting(key, node.value)) != node.value:
            start, end = node.start_mark.index, node.end_mark.index
            written = text[start:end]
            anchor = re.match(r"(&\S+\s+)?", written)
            quoted = yaml.safe_dump(shown, default_style='"', width=2**20).strip()
            ending = written[len(written.rstrip()) :]
            edits[start, end] = f"{anchor[0] if anchor else ''}{quoted}{ending}"
    for (start, end), replacement in sorted(edits.items(), reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def _settings(nodes: list[yaml.Node], seen: set[int]) -> Iterator[tuple[str, yaml.ScalarNode]]:
    """Every key with a scalar value, at any depth, since a merge key can bring one in."""
    for node in nodes:
        if id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            yield from _settings(node.value, seen)
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if isinstance(value, yaml.ScalarNode):
                    yield str(key.value), value
                else:
                    yield from _settings([value], seen)
