"""Hosts as a browser reads them, from URLs, bare names and mail addresses."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import parse_qsl, unquote

from guardrails.limits import MAX_NAME, PastLimit
from guardrails.targets.model import HOLE, Target, has_mark
from guardrails.targets.names import name_target
from guardrails.targets.paths import file_server, from_file_url, is_file_url, path_target
from guardrails.wordlists import word_set

IPV4_MAPPED = 0xFFFF << 32
_MAX_WORDS = 1000

DATABASE_SCHEMES = word_set(
    "postgres postgresql mysql mariadb mssql sqlserver oracle mongodb redis rediss "
    "snowflake redshift clickhouse cockroachdb trino presto db2 databricks bigquery"
)
_FILE_SCHEMES = frozenset({"sqlite", "sqlite3", "duckdb"})
_WEB_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443, "ftp": 21}

# A name that WHATWG parsing leaves as it is: its last label cannot be read as a number.
_canonical = re.compile(r"(?:[a-z0-9_-]{1,63}+\.){0,30}+[a-z][a-z0-9_-]{0,62}+").fullmatch
_SCHEME = re.compile(
    r"(?:jdbc:|view-source:|blob:|git::)?(?:(https?|wss?|ftp):[/\\]*|([a-z][a-z0-9+._-]*+)://)",
    re.I,
)
_AROUND_FILE_URL = re.compile(r"^(?:view-source:|jar:|git::|\w{1,9}\+)(?=file:)", re.I)
_UNSURE_CLIMB = re.compile(r"\.\.(?:;|%2f|%5c)|%(?:2f|5c)\.\.", re.I)
_AUTHORITY = re.compile(r"([^/?#]*)([^?#]*)")
_NO_HOST = re.compile(r"(?:data|about|javascript|urn|tel):(?!\d+(?:/|$))", re.I)
_MAIL_DOMAIN = re.compile(r"@\s*(?:\[(?:IPv6:)?([^]@]*)\]|([^\s,;<>()\"'@?&]+))", re.I)
_SETTING = re.compile(r"\b(\w++)\s*+=\s*+'?([^\s';]*)")
_is_port = re.compile(r"[0-9]{1,5}").fullmatch
_EDGES = "".join(map(chr, (0, *range(4, 33))))


def is_url(text: str) -> bool:
    return ":" in text and (_SCHEME.match(text) is not None or is_file_url(text))


def is_connection_string(text: str) -> bool:
    """`host=a dbname=b`, or `Server=a;Database=b`."""
    return "=" in text and re.match(r"[\w ]{1,32}=", text) is not None


def canonical_host(name: str) -> tuple[str, int | None]:
    """The name and, for an IP address, its number. Raises `ValueError` if it is neither."""
    if _canonical(name):
        return name, None
    from ada_url import URL

    if ":" in name:
        name = f"[{name.strip('[]').partition('%')[0]}]"
    name = URL(f"http://{name}/").hostname.rstrip(".")
    if not name:
        raise ValueError("no host")
    if not name.startswith("[") and not name.rpartition(".")[2].isdigit():
        return name, None
    address = ip_address(name.strip("[]"))
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    mapped = IPV4_MAPPED if isinstance(address, IPv4Address) else 0
    return str(address), int(address) | mapped


def split_port(authority: str) -> tuple[str, int | None]:
    if ":" not in authority or (authority.count(":") > 1 and not authority.startswith("[")):
        return authority, None
    name, _, port = authority.rpartition(":")
    if port and not (port.isascii() and port.isdigit() and len(port) < 20):
        return authority, None
    return name, int(port) if port else None


def url_segments(path: str) -> list[str]:
    """Decoded and resolved, since that is how most servers route a path."""
    segments: list[str] = []
    for segment in unquote(path).replace("\\", "/").split("/"):
        segment = segment.partition(";")[0]
        if segment == "..":
            del segments[-1:]
        elif segment and segment != ".":
            segments.append(segment)
    return segments


def host_targets(text: str, access: str, argument: str, cwd: str | None = None) -> list[Target]:
    """What a URL or a bare `[user@]host[:port]` names. `text` may hold marks."""
    if _canonical(text):
        return [Target("host", text, access, argument, tuple(text.split(".")))]
    text = re.sub(r"[\t\r\n]", "", text).strip(_EDGES)
    if not text or _NO_HOST.match(text):
        return []
    if text[:7].lower() == "mailto:":
        return mail_targets(unquote(text), access, argument)
    text = _AROUND_FILE_URL.sub("", text)
    if is_file_url(text):
        server = file_server(text)
        remote = [_host(server, None, None, access, argument)] if server else []
        return remote + _file(from_file_url(text), cwd, access, argument)
    found = _SCHEME.match(text)
    scheme = (found[1] or found[2]).lower().partition("+")[0] if found else ""
    rest = text[found.end() :] if found else text
    if scheme in _FILE_SCHEMES:
        return _file(rest.partition("?")[0].removeprefix("/"), cwd, access, argument)
    if scheme == "unix":
        return _file(rest, cwd, access, argument)
    if not scheme and text.startswith(("/", "./", "../", "~")) and not text.startswith("//"):
        return _file(re.split("[?#]", text)[0], cwd, access, argument)
    if not scheme and is_connection_string(text):
        targets = _connection(_SETTING.findall(text), [], [], access, argument)
        # To curl and ssh, `a=b@host` is a user's name and a host.
        others = _url("", text, access, argument) if "@" in text and " " not in text else []
        for other in others if targets else ():
            other.sure = False
        return targets + others
    if not scheme and " " in text:  # A list of hosts, `GET /path`, or a meeting's host.
        return _among_words(text.split()[:_MAX_WORDS], access, argument, cwd)
    if not scheme:
        rest = rest.lstrip("/")
    targets = _url(scheme, rest.replace("\\", "/"), access, argument)
    if "\\" in rest and "@" in rest:
        # Browsers end the host at a backslash; curl and most libraries read on to the `@`.
        for other in _url(scheme, rest.replace("\\", ""), access, argument):
            other.sure = False
            targets.append(other)
    return targets


def _among_words(words: list[str], access: str, argument: str, cwd: str | None) -> list[Target]:
    targets = [
        each for word in words for each in host_targets(word.strip(","), access, argument, cwd)
    ]
    if len(words) == _MAX_WORDS:
        return [*targets, _host(HOLE, None, None, access, argument)]
    return [target for target in targets if not target.open or any(HOLE in word for word in words)]


def mail_targets(text: str, access: str, argument: str) -> list[Target]:
    domains = (literal or name for literal, name in _MAIL_DOMAIN.findall(text))
    return [_host(domain, None, None, access, argument) for domain in domains]


def _file(path: str, cwd: str | None, access: str, argument: str) -> list[Target]:
    target = path_target(path, cwd, access, argument) if path not in ("", ":memory:") else None
    return [target] if target else []


def _url(scheme: str, rest: str, access: str, argument: str) -> list[Target]:
    found = _AUTHORITY.match(rest)
    assert found is not None  # Every part of the expression is optional.
    authority, path = found.groups("")
    if len(authority) + len(path) > MAX_NAME:
        raise PastLimit(f"a URL is longer than {MAX_NAME:,} characters before its query")
    if scheme in DATABASE_SCHEMES:
        return _database_url(rest, access, argument)
    authority = authority.rpartition("@")[2]
    name, port = split_port(authority)
    if not scheme and port is None and name.count(":") == 1:  # git@host:owner/repo.git
        name, _, first = name.partition(":")
        path = f"/{first}{path}"
    if not name:
        return []
    segments = url_segments(path) if scheme or path else None
    target = _host(name, port, segments, access, argument)
    if port is None:
        target.port = _WEB_PORTS.get(scheme)
    if "%" in path or ";" in path:
        path = re.sub("%2[eE]", ".", path)
        if climb := _UNSURE_CLIMB.search(path):  # Some servers take it for a name, and stay.
            staying = _host(name, port, url_segments(path[: climb.start()]), access, argument)
            staying.sure = False
            return [target, staying]
    return [target]


def _database_url(rest: str, access: str, argument: str) -> list[Target]:
    """Drivers take lists of hosts, and let parameters replace the host and the database."""
    # Unlike browsers, drivers allow `#` and `?` in a password.
    place, *settings = re.split("[?;]", re.sub(r"^[^/]*@", "", rest), maxsplit=1)
    authority, _, path = place.partition("/")
    pairs = parse_qsl("".join(settings).replace(";", "&"))
    return _connection(pairs, authority.split(","), url_segments(path), access, argument)


def _connection(
    settings: list[tuple[str, str]],
    hosts: list[str],
    databases: list[str],
    access: str,
    argument: str,
) -> list[Target]:
    for key, value in settings:
        if key.lower() in ("host", "hostaddr", "server", "source"):
            # SQL Server writes `tcp:host,port`.
            hosts += [each for each in value.removeprefix("tcp:").split(",") if not _is_port(each)]
        elif key.lower() in ("dbname", "database", "databasename", "db", "schema", "catalog"):
            databases.append(value)
    targets = [name_target("database", (name.lower(),), access, argument) for name in databases]
    for host in filter(None, map(unquote, hosts)):
        if host.startswith("/"):
            targets += _file(host, None, access, argument)
        else:
            targets.append(_host(*split_port(host), None, access, argument))
    return targets


def _host(
    name: str, port: int | None, path: list[str] | None, access: str, argument: str
) -> Target:
    address = None
    if has_mark(name):
        name = name.lower().rstrip(".")
    else:
        try:
            name, address = canonical_host(name)
        except ValueError:  # Some other reader may make a host of it.
            name, path = HOLE, None
    value = f"[{name}]" if ":" in name and (port or path) else name
    value += f":{port}" if port is not None else ""
    value += "/" + "/".join(path) if path else ""
    target = Target("host", value, access, argument, tuple(name.split(".")))
    target.address, target.port = address, port
    target.url_path = None if path is None else tuple([segment.lower() for segment in path])
    return target.note_marks()
