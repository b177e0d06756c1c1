"""The call itself, and why it was held, laid out for the proposal page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from governance import masking, release
from governance.admin.review.text import as_text, visible
from governance.models import Kind, Proposal, Release
from secondkey_common import jsontext

# Past this many values the rest share one block, which a browser draws far faster than rows.
MOST_ROWS = 300
EXCERPT = 200
LONG = 1500
# Most programs take the text "false" to mean yes.
_NOT_WHAT_IT_SEEMS = ("", "true", "false", "null", "[]", "{}")

Path = tuple[str | int, ...]

_UNREADABLE = "Unreadable code"
_OWN_RULES = {
    "Fallback": "A built-in safeguard for system files and sensitive names.",
    _UNREADABLE: "Secondkey could not work out what this code does, so read it with care.",
}
_known_purposes: WeakKeyDictionary[release.Compiled, dict[str, str]] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Argument:
    name: SafeString
    value: SafeString
    held: bool = False
    size: str = ""  # Set for a value long enough to get a scrolling box.


def deciding_words(active: release.Compiled, proposal: Proposal) -> set[str]:
    """The programs, paths, hosts and tables that the engine finds, which masking must not hide."""
    words: set[str] = set()
    if proposal.kind not in (Kind.GUARDED, Kind.PROXIED):
        return words
    decision = active.decide(
        proposal.tool, proposal.arguments, proposal.roles, proposal.cwd, proposal.dialect
    )
    held = {hold.get("target") for hold in proposal.held_for}
    for target in decision.targets:
        if target.kind == "command":
            words |= masking.words_in(target.value.partition(" ")[0])
        elif target.kind != "code" and (target.sure or target.value in held):
            words |= masking.words_in(target.value)
    return words


def arguments(
    values: dict[str, Any], held_for: Iterable[dict[str, Any]] = (), keep: Set[str] = frozenset()
) -> list[Argument]:
    spans: dict[str, list[masking.Span]] = defaultdict(list)
    for hold in held_for:
        if name := hold.get("argument"):
            spans[name] += [tuple(hold["span"])] if hold.get("span") else []
    rows: list[Argument] = []
    rest = []
    for path, key, value in _leaves(values):
        name, label = ".".join(map(str, path)), visible(".".join(map(_step, path)))
        shown = visible(value, key, marked=spans.get(name, ()), keep=keep)
        if isinstance(value, str) and value in _NOT_WHAT_IT_SEEMS:
            said = "as text" if value else "empty"
            shown = format_html('{} <i class="sk-quiet">({})</i>', shown, said)
        if len(rows) < MOST_ROWS or name in spans:
            rows.append(Argument(label, shown, name in spans, _size(as_text(value))))
        else:
            rest.append((label, shown))
    if rest:
        block = format_html_join("\n", "<b>{}</b> {}", rest)
        rows.append(Argument(visible("The rest"), block, size=f"{len(rest):,} more values"))
    return rows


def _leaves(value: Any, path: Path = (), key: str = "") -> Iterator[tuple[Path, str, Any]]:
    """Each plain value, with its path and the key that it sits under."""
    if isinstance(value, dict) and (value or not path):
        for name, item in value.items():
            yield from _leaves(item, (*path, name), name)
    elif isinstance(value, list) and value:
        for position, item in enumerate(value):
            yield from _leaves(item, (*path, position), key)
    else:
        yield path, key, value


def _step(step: str | int) -> str:
    """A key is quoted where it could pass for nesting, or for a place in a list."""
    if isinstance(step, str) and (step.isdigit() or not step.strip() or {*'."'} & {*step}):
        return jsontext.dumps(step).decode()
    return str(step)


def _size(text: str) -> str:
    lines = text.count("\n") + 1
    if len(text) < LONG and lines < 20:
        return ""
    return f"{len(text):,} characters" + (f" on {lines:,} lines" if lines > 1 else "")


def holds(active: release.Compiled, proposal: Proposal, keep: Set[str]) -> list[dict[str, Any]]:
    shown = []
    for hold in proposal.held_for:
        chain, message = hold.get("chain") or [], hold["message"]
        if chain:
            message = message.removesuffix(f": {'; '.join(chain)}.") + "."
        # There the target is the engine's own description, and no part of the call.
        target = "" if hold["policy"] == _UNREADABLE else hold.get("target", "")
        shown.append(
            {
                "policy": "" if f'"{hold["policy"]}"' in message else hold["policy"],
                "about": _purposes(active).get(hold["policy"], ""),
                "message": _message(message, target, keep),
                "chain": chain,
            }
        )
    return shown


def _purposes(active: release.Compiled) -> dict[str, str]:
    """Policy name -> its description, as published."""
    if active not in _known_purposes:
        policies = Release.objects.get(pk=active.id).content["policy"]
        described = {name: policy["description"] for name, policy in policies.items()}
        _known_purposes[active] = _OWN_RULES | described
    return _known_purposes[active]


def _message(message: str, target: str, keep: Set[str]) -> SafeString:
    """The engine's sentence, with the part that came from the agent set apart."""
    quoted = f"`{target}`" if f"`{target}`" in message else f" {target}"
    before, found, after = message.partition(quoted)
    if not (target and found):
        return visible(message, keep=keep, prose=True)
    if len(target) > EXCERPT:
        # Masked before it is cut, since half a secret would not be recognised.
        target = masking.mask(target)[:EXCERPT] + " ..."
    return format_html(
        "{} <code>{}</code>{}",
        visible(before.rstrip(), prose=True),
        visible(target, keep=keep),
        visible(after, prose=True),
    )
