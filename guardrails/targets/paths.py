"""Paths in their canonical form, worked out from text alone."""

import re
from urllib.parse import unquote

from guardrails.limits import MAX_NAME, MAX_SEGMENTS, MAX_WILDCARDS, PastLimit
from guardrails.targets.masking import without_secrets
from guardrails.targets.model import HOLE, ONE, STAR, Target

_canonical = re.compile(r"(?!/dev/|/proc/)(?:/\.?+[\w@+-][\w.@+-]{0,255}+){1,64}+", re.A).fullmatch
_DRIVE = re.compile(r"(?://[?.]/|/)?([a-zA-Z]:)(?:/|$)")
_FILE_URL = re.compile(r"file:(?://[^/:]*(?=/|$)|//)?([^?#]*)", re.I)
_HOME = re.compile(r"(?:\$HOME|\$\{HOME\}|%USERPROFILE%|\$env:USERPROFILE)(?=[/\\]|$)", re.I)
_VARIABLE = re.compile(r"\$\{\w+\}|^\$[A-Z_][A-Z_0-9]*(?=[/\\]|$)|^%\w+%")
_STREAM = re.compile(r"/dev/(?:null|stdin|stdout|stderr|tty|fd/\d+)")
_PROCESS_LINK = re.compile(r"/proc/[^/]+(?:/task/[^/]+)?/(root|cwd)(?=/|$)", re.I)
_WINDOWS_PADDING = re.compile(r"(?<=[^. ])[. ]++$|(?<=[^:]):.*", re.I)

_climbs_by_backslash = re.compile(r"[^./\\]\\\.\.").search
_SERVER = re.compile(r"(?:\\\\(?:[?.]\\UNC\\)?|file://)(\w[\w.-]*)[/\\]", re.I)
# Windows' names for the root of a Linux guest, and for a drive of any machine.
_SHARED_ROOT = re.compile(
    r"^[/\\]{2}(?:wsl(?:\$|\.localhost)[/\\][^/\\]+|[\w.-]+[/\\]([a-z])\$)|^[a-z]:(?=[^/\\])", re.I
)


def file_server(text: str) -> str | None:
    """The machine in `\\\\machine\\share` or `file://machine/path`."""
    found = _SERVER.match(text)
    return found[1] if found and not found[1].lower().endswith("localhost") else None


def is_rooted(text: str) -> bool:
    return text.startswith(("/", "~", "\\", HOLE)) or (
        text[1:2] == ":" and _DRIVE.match(text[:3].replace("\\", "/")) is not None
    )


def join(folder: str | None, text: str) -> str:
    return text if not folder or is_rooted(text) else f"{folder}/{text}"


def is_file_url(text: str) -> bool:
    return text[:5].lower() == "file:"


def from_file_url(text: str) -> str:
    found = _FILE_URL.match(re.sub(r"[\t\r\n]", "", text).replace("\\", "/"))
    return unquote(found[1]) if found else text


def with_home(text: str) -> str:
    return _HOME.sub("~", text, count=1) if _HOME.match(text) else text


def resolve(text: str) -> tuple[str, list[str]]:
    """The anchor (see `Target.anchor`) and the segments beneath it."""
    if len(text) > MAX_NAME:
        raise PastLimit(f"a path is longer than {MAX_NAME:,} characters")
    text = text.partition("\0")[0].replace("\\", "/")
    segments: list[str] = []
    drive = _DRIVE.match(text) if ":" in text else None
    if drive:
        text = "/" + text[drive.end() :]
    names = text.split("/")
    anchor = "/" if text.startswith("/") else "."
    if text.startswith("~"):
        anchor = "~"
        del names[0]
    for name in names:
        if name == "..":
            if segments and HOLE not in segments[-1]:
                segments.pop()
            elif anchor == "~":  # Homes lie at different depths.
                anchor, segments = "/", [HOLE]
            elif anchor == "." and not segments:
                anchor = ".."
        elif name and name != ".":
            segments.append(_WINDOWS_PADDING.sub("", name) if drive else name)
    if len(segments) > MAX_SEGMENTS:
        raise PastLimit(f"a path is more than {MAX_SEGMENTS} folders deep")
    return anchor, [drive[1], *segments] if drive else segments


def path_target(text: str, cwd: str | None, access: str, argument: str) -> Target | None:
    """`text` may hold marks. None for `/dev/null` and the standard streams."""
    text = cwd if cwd and text == "." else join(cwd, text)
    if _canonical(text):
        return Target("path", text, access, argument, tuple(text[1:].lower().split("/")))
    if text.count(STAR) + text.count(ONE) > MAX_WILDCARDS:
        raise PastLimit(f"a path holds more than {MAX_WILDCARDS} wildcards")
    anchor, segments = resolve(text)
    value = "/".join(segments)
    if anchor == "/" and not (segments and segments[0].endswith(":")):
        value = "/" + value
        if _STREAM.fullmatch(value):
            return None
        if link := _PROCESS_LINK.match(value):
            rest = value[link.end() :]
            start = "/" if link[1].lower() == "root" and "/proc/" not in rest else HOLE
            return path_target(start + rest, None, access, argument)
    elif anchor in ("~", ".."):
        value = f"{anchor}/{value}" if value else anchor
    if "://" in text:
        value = without_secrets(text.replace(ONE, "?"))
    target = Target("path", value or ".", access, argument, tuple([s.casefold() for s in segments]))
    target.anchor = anchor
    target.note_marks()
    if text.startswith("/") and _climbs_by_backslash(text):
        target.open = True  # Only on Windows does a backslash let it climb.
    return target


def plain_path_target(text: str, cwd: str | None, access: str, argument: str) -> Target | None:
    """A path as a tool's argument gives it. Many tools expand wildcards and variables."""
    if _canonical(text):
        return Target("path", text, access, argument, tuple(text[1:].lower().split("/")))
    return path_target(marked_plain_path(text), cwd, access, argument) if text.strip() else None


def marked_plain_path(text: str) -> str:
    text = text.strip()
    if is_file_url(text):
        return from_file_url(text)
    text = _SHARED_ROOT.sub(lambda found: f"{found[1]}:" if found[1] else "", text)
    text = _VARIABLE.sub(HOLE, with_home(text.removeprefix("\\\\?\\")))
    return text.replace("*", STAR).replace("?", ONE)
