"""Where an approved action goes. Nothing here sends; no message holds a resolved value."""

import importlib
import ipaddress
import re
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from ontologiq.errors import ToolError, UnsetVariable, invalid

VARIABLE = re.compile(r"\{\{\s*env\.([A-Za-z_][A-Za-z0-9_]*)\s*\}\}")
KEY = re.compile(r"\{([^{}]*)\}")
HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
HEADER_VALUE = re.compile(r"[\t -~]*")
RESERVED_HEADER = re.compile(
    r"content-(type|length|encoding)|transfer-encoding|connection|idempotency-key|host|webhook-.*",
    re.I,
)

_SLOT = re.compile(f"{VARIABLE.pattern}|{KEY.pattern}")
_HOST = re.compile(r"[\w.-]+|[0-9a-f:.]+")
_importing = threading.RLock()


def variable(name: str, environ: Mapping[str, str]) -> str:
    if name not in environ:
        raise UnsetVariable(name)
    return environ[name]


def fill_variables(template: str, environ: Mapping[str, str]) -> str:
    return VARIABLE.sub(lambda found: variable(found[1], environ), template)


def misconfigured(message: str) -> ToolError:
    return ToolError("effect_misconfigured", message)


@dataclass(frozen=True, slots=True)
class Webhook:
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    idempotent: bool = False

    @property
    def would(self) -> dict[str, str]:
        return {"type": "webhook", "method": "POST", "template": self.url}

    def resolve(
        self, identity: Mapping[str, str], environ: Mapping[str, str]
    ) -> tuple[str, dict[str, str]]:
        # A blank variable is how a deployment usually says "not set yet".
        environ = {
            name: environ[name].strip()
            for template in (self.url, *self.headers.values())
            for name in VARIABLE.findall(template)
            if environ.get(name, "").strip()
        }
        url = self._fill(identity, environ)
        headers = {name: fill_variables(text, environ) for name, text in self.headers.items()}
        if _origin(url) != _origin(self._fill({k: f"{v}0" for k, v in identity.items()}, environ)):
            raise misconfigured("The effect's URL lets a key choose the scheme, host or port.")
        if _has_dot_segment(urlsplit(url).path):
            raise misconfigured("The effect's URL has a '.' or '..' segment.")
        for name, value in headers.items():
            if not HEADER_NAME.fullmatch(name) or RESERVED_HEADER.fullmatch(name):
                raise misconfigured(f"The effect may not set the header {name!r}.")
            if not HEADER_VALUE.fullmatch(value):
                raise misconfigured(f"The header {name} holds a line break or is not plain ASCII.")
        return url, headers

    def check_key(self, identity: Mapping[str, str]) -> None:
        """Refuse a key that no setting of the variables would let us send."""
        path = VARIABLE.sub("", self.url).partition("?")[0]
        for name in KEY.findall(path):
            if not identity[name] or _has_dot_segment(quote(identity[name])):
                raise invalid(f"This record's {name} cannot be put in the effect's URL safely.")

    def _fill(self, identity: Mapping[str, str], environ: Mapping[str, str]) -> str:
        # One pass, so that neither a key nor a variable is read again as a template.
        def fill(slot: re.Match[str]) -> str:
            if slot[1]:
                return variable(slot[1], environ)
            if not identity.get(slot[2]):
                raise misconfigured(f"The effect's URL needs a value for {slot[2]}.")
            return quote(identity[slot[2]], safe="")

        return _SLOT.sub(fill, self.url)


def _has_dot_segment(path: str) -> bool:
    # Decoded first, and split at backslashes too, because many servers and proxies do so.
    return not {".", ".."}.isdisjoint(re.split(r"[/\\;]", unquote(path)))


def _origin(url: str) -> tuple[str, str, int | None]:
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        raise misconfigured("The effect's URL is not a valid address.") from None
    if parts.scheme not in ("http", "https"):
        raise misconfigured("The effect's URL must start with https://.")
    if "@" in parts.netloc:
        raise misconfigured("The effect's URL holds a user or password; use a header instead.")
    # URL parsers disagree about backslashes and blanks, and so about which host is meant.
    if not _HOST.fullmatch(host) or "\\" in url or " " in parts.netloc or not url.isprintable():
        raise misconfigured("The effect's URL is not a valid address.")
    if parts.scheme == "http" and not _is_loopback(host):
        raise misconfigured("The effect's URL uses plain http, which is for loopback only.")
    return parts.scheme, host, port


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True, slots=True)
class Handler:
    module: str

    @property
    def would(self) -> dict[str, str]:
        return {"type": "handler", "module": self.module}

    def locate(self, folder: Path) -> ModuleSpec | None:
        """Find the module without running it or its packages."""
        top, *rest = self.module.partition(":")[0].split(".")
        importlib.invalidate_caches()
        spec = PathFinder.find_spec(top, [str(folder)])
        with suppress(ValueError):  # Raised for a module that has no spec, such as __main__.
            spec = spec or find_spec(top)
        for part in rest:
            inside = spec.submodule_search_locations if spec else None
            spec = PathFinder.find_spec(part, list(inside)) if inside else None
        return spec

    def load(self, folder: Path) -> Callable[[dict[str, Any]], Any]:
        module, _, name = self.module.partition(":")
        try:
            with _importing:
                _prefer(folder.resolve(), module.partition(".")[0])
                function = getattr(importlib.import_module(module), name)
        except (Exception, SystemExit) as error:
            kind = type(error).__name__
            raise misconfigured(f"The handler {self.module} cannot be loaded ({kind}).") from None
        if not callable(function):
            raise misconfigured(f"The handler {self.module} is not a function.")
        return function


_package_homes: dict[str, Path] = {}


def _prefer(folder: Path, package: str) -> None:
    """Make `package` come from `folder`, though another project had one of the same name."""
    home = _package_homes.get(package)
    if home == folder:
        return
    importlib.invalidate_caches()
    spec = PathFinder.find_spec(package, [str(folder)])
    if spec is None:
        return
    if home is None and package in sys.modules:
        if getattr(sys.modules[package], "__file__", None) != spec.origin:
            raise ImportError("the name belongs to a module that the server itself uses")
    else:
        for name in [name for name in sys.modules if name.partition(".")[0] == package]:
            del sys.modules[name]
    # It stays on the path, since a handler may import its neighbours when it is called.
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    _package_homes[package] = folder
