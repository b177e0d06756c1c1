"""The files that a patch changes, from its headers."""

import re
from collections.abc import Iterator

from guardrails.targets.model import DELETE, WRITE

_ENVELOPE = re.compile(r"^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): *(.+)", re.M)
_UNIFIED = re.compile(r"^--- ([^\t\n]+).*\n\+\+\+ ([^\t\n]+)", re.M)
_CONTEXT = re.compile(r"^\*\*\* ([^\t\n]+).*\n--- ([^\t\n]+).*\n\*{15}", re.M)
_GIT = re.compile(r'^diff --git "?a/(.+?)"? "?b/(.+)|^(?:rename|copy) to (.+)', re.M)


def patched_files(text: str, strip: int | None = None) -> Iterator[tuple[str, str]]:
    """Each path with its access, in unified, context, git and `*** Begin Patch` formats.

    `strip` is the number of leading folders to drop, as `patch -p` gives it.
    """
    for action, path in _ENVELOPE.findall(text):
        yield path.strip(), DELETE if action == "Delete File" else WRITE
    for old, new in _UNIFIED.findall(text) + _CONTEXT.findall(text):
        yield _unprefixed(old, strip), DELETE if new.strip() == "/dev/null" else WRITE
        yield _unprefixed(new, strip), WRITE
    for paths in _GIT.findall(text):
        yield from ((_unquoted(path), WRITE) for path in paths if path)


def _unprefixed(path: str, strip: int | None) -> str:
    path = _unquoted(path)
    if strip is None or path == "/dev/null":
        return re.sub("^[ab]/", "", path)
    return re.sub("/+", "/", path).split("/", strip)[-1]


def _unquoted(path: str) -> str:
    """Git writes an unusual name in quotes, with its bytes as octal escapes."""
    path = path.strip()
    if not path.endswith('"'):
        return path
    raw = path.strip('"').encode(errors="replace")
    raw = re.sub(rb"\\([0-3][0-7]{2})", lambda found: bytes([int(found[1], 8)]), raw)
    return raw.decode(errors="replace")
