"""What a program may touch or run, where the table does not say."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from guardrails.targets.model import READ, UNKNOWN
from guardrails.targets.programs.line import Word, base_name, hinted_role
from guardrails.targets.shell.roles import apply_role

if TYPE_CHECKING:
    from guardrails.targets.shell.commands import Run
    from guardrails.targets.shell.walker import Walker

_host_name = re.compile(r"(?:[\w-]+\.)+[a-z]\w*(?::\d+)?|\[[\w:.]+\](?::\d+)?|[\d.:]{7,}").fullmatch
_plain_name = re.compile(r"[A-Za-z_][\w.-]*").fullmatch


@contextmanager
def possibly(walker: "Walker") -> Iterator[None]:
    """What is found meanwhile may be touched, but need not be."""
    count = len(walker.targets)
    yield
    for target in walker.targets[count:]:
        target.sure, target.wrapper = False, target.kind == "command"


def by_option_name(run: "Run", option: str, word: Word) -> None:
    """`--host db1.internal` names a host, whichever program is given it."""
    role, text = hinted_role(option), word.literal
    with possibly(run.walker):
        if role == "server":
            for name in filter(_host_name, text.split(",", 64)):
                run.effects.host(word.saying(name), UNKNOWN)
        elif role == "result":
            if run.access == READ and run.spec.repeated in ("guess", "rooted"):
                apply_role(run, role, word, 0)
        elif role == "launch":
            first, space, _ = text.partition(" ")
            if space and run.spec.launches and run.walker.programs.find(base_name(first))[1].known:
                run.effects.shell(word)
        elif role == "address" or (role and _plain_name(text)):
            apply_role(run, role, word, 0)
