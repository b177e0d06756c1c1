"""Shell, parsed and followed, never searched as text and never run."""

import re

from guardrails.targets.model import Target
from guardrails.targets.programs import Programs
from guardrails.targets.programs.line import Word
from guardrails.targets.shell.state import CWD
from guardrails.targets.shell.walker import Walker

# Characters that the reader uses as marks of its own.
_RESERVED = re.compile("[\x00-\x08\ue000-\ue0ff]")


def read_shell(
    text: str, words: list[str], cwd: str | None, argument: str, programs: Programs
) -> list[Target]:
    """The targets of `text` followed by `words`, each of which is one word as it stands."""
    walker = Walker(argument, programs)
    state = {CWD: cwd} if cwd else {}
    text = _RESERVED.sub("_", text)
    words = [_RESERVED.sub("_", word) for word in words]
    if text:
        quoted = "".join(" '" + word.replace("'", "'\\''") + "'" for word in words)
        walker.run_script(text.replace("\r\n", " \n") + quoted, state, None, own=not words)
    elif words:
        walker.run_words([Word(word, word, None) for word in words], state, None)
    return walker.finish()
