"""The files that a patch changes, from its headers."""

import re
from collections.abc import Iterator

from guardrails.targets.model import DELETE, WRITE

_ENVELOPE = re.compile(r"^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): *(.+)", re.M)
_UNIFIED = re.compile(r"^--- ([^\t\n]+).*\n\+\+\+ ([^\t\n]+)", re.M)
_GIT = re.compile(r'^diff --git "?a/(.+?)"? "?b/(.+)|^(?:rename|copy) to (.+)', re.M)


def patched_files(text: str) -> Iterator[tuple[str, str]]:
    """Each path with its access, in unified, git and `*** Begin Patch` formats."""
    for action, path in _ENVELOPE.findall(text):
        yield path.strip(), DELETE if action == "Delete File" else WRITE
    for old, new in _UNIFIED.findall(text):
        yield _unprefixed(old), DELETE if new.strip() == "/dev/null" else WRITE
        yield _unprefixed(new), WRITE
    for paths in _GIT.findall(text):
        yield from ((path.strip().strip('"'), WRITE) for path in paths if path)


def _unprefixed(path: str) -> str:
    return re.sub("^[ab]/", "", path.strip().strip('"'))
