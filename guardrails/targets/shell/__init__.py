"""Shell, parsed and followed, never searched as text and never run."""

import re
import shlex

from guardrails.limits import Deadline
from guardrails.targets.model import Target
from guardrails.targets.programs import Programs
from guardrails.targets.programs.line import Word
from guardrails.targets.shell.effects import Effects
from guardrails.targets.shell.state import CWD, State, Stream
from guardrails.targets.shell.walker import Walker

# Characters that the reader uses as marks of its own.
_RESERVED = re.compile("[\x00-\x08\ue000-\ue0ff]")


def read_shell(
    text: str,
    words: list[str],
    stdin: str,
    variables: dict[str, str],
    cwd: str | None,
    argument: str,
    programs: Programs,
    deadline: Deadline,
) -> list[Target]:
    """The targets of `text` followed by `words`, each of which is one word as it stands."""
    walker = Walker(argument, programs, deadline)
    state: State = {CWD: cwd} if cwd else {}
    for name, value in variables.items():
        if name.isidentifier():
            word = Word(_plain(value), _plain(value), None)
            state = Effects(walker, state).set_variable(name, word, exported=True)
    stream = Stream(_plain(stdin)) if stdin else None
    if "\0" in text or "\0" in "".join(words):
        walker.unread("a NUL character, which hosts drop or stop at", None)
    if text:
        quoted = " " + shlex.join(words) if words else ""
        script = _plain(text + quoted)
        states = walker.run_script(script, state, stream, own=len(script) == len(text))
        for code in walker.traps[:]:
            for last in states:
                walker.run_script(code.literal, last, None, code.span)
    elif words:
        walker.run_words([Word(word, word, None) for word in map(_plain, words)], state, stream)
    return walker.finish()


def _plain(text: str) -> str:
    if text.isprintable():
        return text
    if text.count("\r\n") == text.count("\n"):
        # Saved on Windows. To bash, a backslash ahead of such a line's end does not continue it.
        text = text.replace("\\\r\n", "\\ \n").replace("\r\n", "\n")
    return _RESERVED.sub("_", text)
