"""Targets are shown to people and kept in the audit log, so a URL's secrets stay out of them."""

import re

_CREDENTIALS = re.compile(r"(?<=://)(?:[^/\s@:]{0,256}:\S{0,512}@|[^/\s]*@)")
_BARE_CREDENTIALS = re.compile(r"(?<![^\s=])[\w.%-]{1,64}:[^\s/@]{1,512}@(?=[\w.-]+[.:/])")
_QUERY = re.compile(r"(://[^\s?;]*+)(?:[?;]\S*)?|(?<=[\w/])\?[\w%.-]{1,64}=\S*")


def without_secrets(text: str) -> str:
    """`text` without the credentials and the query of any URL in it."""
    if "@" in text:
        text = _BARE_CREDENTIALS.sub("", _CREDENTIALS.sub("", text))
    return _QUERY.sub(r"\1", text) if "?" in text or "://" in text else text
