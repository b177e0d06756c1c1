"""Host patterns: domains, address ranges and URL prefixes."""

import re
from ipaddress import ip_network
from typing import Any, NamedTuple

from guardrails.patterns.globs import MAY, YES
from guardrails.patterns.trie import Hit, Node, hits_of, step
from guardrails.targets.hosts import IPV4_MAPPED, canonical_host, split_port, url_segments
from guardrails.targets.model import EVERY_LEVEL, HOLE, Target, has_mark

_FORMS = "write a domain (shop.example), an address, a range (10.0.0.0/8) or a URL prefix"
_range = re.compile(r"(?:[0-9.]+|[0-9a-fA-F.]*:[0-9a-fA-F:.]*:[0-9a-fA-F.]*)/\d+").fullmatch


class HostPattern(NamedTuple):
    name: str
    address: int | None = None
    free_bits: int = 0
    port: int | None = None
    path: tuple[str, ...] = ()


def parse(pattern: str) -> HostPattern:
    try:
        if _range(pattern):
            network = ip_network(pattern, strict=False)
            address = int(network.network_address) | (IPV4_MAPPED if network.version == 4 else 0)
            return HostPattern("", address, network.max_prefixlen - network.prefixlen)
        _, scheme, rest = pattern.rpartition("://")
        authority, _, path = rest.partition("/")
        name, port = split_port(authority.removeprefix("*.").removeprefix("."))
        if "@" in name or "?" in path or "#" in rest or re.fullmatch(r"[\d.]*\*[\d.*]*", name):
            raise ValueError
        host, number = (name.lower(), None) if "*" in name else canonical_host(name)
    except ValueError:
        raise ValueError(f"it is not a host pattern; {_FORMS}") from None
    segments = tuple(url_segments(path.lower().removesuffix("/*"))) if path not in ("", "*") else ()
    if segments and (authority.startswith(".") or "*" in authority):
        raise ValueError("a URL prefix names one host, with no wildcard in it")
    return HostPattern(host, number, 0, None if scheme or segments else port, segments)


class HostIndex:
    def __init__(self) -> None:
        self._domains = Node()  # By label, from the last.
        self._ranges: dict[int, dict[int, list[Hit]]] = {}  # By free bits, then by network.
        self._prefixes: dict[str, Node] = {}
        self._items: list[Any] = []
        self._has_ports = False

    def add(self, pattern: str, item: Any) -> None:
        name, address, free_bits, port, path = parse(pattern)
        self._items.append(item)
        if port is not None:
            self._has_ports, item = True, _OnPort(port, item)
        if path:
            self._prefixes.setdefault(name, Node()).add(path, item)
        elif address is None:
            self._domains.add(reversed(name.split(".")), item)
        else:
            networks = self._ranges.setdefault(free_bits, {})
            networks.setdefault(address >> free_bits, []).append((item, YES))

    def find(self, target: Target) -> list[Hit]:
        hits: list[Hit] = []
        if target.address is None:
            hits = self._by_name(target)
        else:
            for free_bits, networks in self._ranges.items():
                hits += networks.get(target.address >> free_bits, ())
        if self._has_ports:
            hits = _for_port(hits, target.port)
        if self._prefixes and (root := self._prefixes.get(".".join(target.parts))):
            hits += _by_path(root, target.url_path)
        if target.marked and has_mark("".join(target.parts)):
            hits += [(item, MAY) for item in self._items]
        return hits

    def covering(self, target: Target) -> list[Hit]:
        hits = self.find(target)
        unknown_name = target.open and any(HOLE in part for part in target.parts)
        return [(item, MAY) for item, _ in hits] if unknown_name else hits

    def _by_name(self, target: Target) -> list[Hit]:
        hits: list[Hit] = []
        node, labels = self._domains, list(target.parts)
        while labels and not node.globs:
            child = node.children.get(labels.pop())
            if child is None:
                return hits
            node = child
            if node.hits:
                hits += node.hits
        frontier = {node: YES}
        while labels and frontier:
            frontier = step(frontier, labels.pop())
            hits += hits_of(frontier)
        return hits


class _OnPort(NamedTuple):
    port: int
    item: Any


def _for_port(hits: list[Hit], port: int | None) -> list[Hit]:
    kept = [hit for hit in hits if not isinstance(hit[0], _OnPort)]
    for entry, grade in hits:
        if isinstance(entry, _OnPort) and port in (None, entry.port):
            kept.append((entry.item, grade if port else MAY))
    return kept


def _by_path(root: Node, path: tuple[str, ...] | None) -> list[Hit]:
    hits: list[Hit] = []
    frontier = {root: YES}
    for segment in path or ():
        frontier = step(frontier, segment)
        hits += hits_of(frontier)
    if path is None or any(HOLE in segment for segment in path):
        hits += root.beneath(MAY, EVERY_LEVEL)
    return hits
