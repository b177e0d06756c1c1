"""How large a call may be. Past any of these it is denied, with the limit as the reason."""

import time

MAX_CODE = 256 * 1024  # Characters of one command or SQL text.
MAX_NAME = 32 * 1024  # Characters of one path, host or name.
MAX_ARGUMENT_PATH = 2048  # Characters of the keys that lead to a value.
MAX_MATCHES = 1_000_000  # Pairs of a target and a pattern that it may match.
MAX_SECONDS = 2  # Of processor time, to read all the shell and SQL of one call.
MAX_NESTING = 64  # Of arguments, and of shell constructs.
MAX_VALUES = 1_000_000  # In the arguments.
MAX_TARGETS = 20_000
MAX_STEPS = 30_000  # Shell statements and words, counted once for each time a loop runs them.
MAX_STATEMENTS = 5000  # In one SQL text.
MAX_CHAIN = 800  # SQL words with no comma, AND, OR, WHEN or UNION among them.
MAX_JOINS = 256  # In one SQL statement.
MAX_PIPES = 4000  # `|` characters in one command: the grammar is quadratic in a pipeline's length.
MAX_VARIABLES = 500  # Set by one command.
MAX_PARSE_SECONDS = 0.3  # Of processor time, for one shell text.
MAX_EXPANSION = 4096  # Words that the braces of one word expand to.
MAX_RANGE = 100_000  # Numbers in one `{1..N}`.
MAX_WILDCARDS = 32  # In one path.
MAX_SEGMENTS = 256  # Of one path.


class PastLimit(Exception):
    """The message completes "The call is refused because ..."."""


class Deadline:
    """The last defence, for a call that is slow to read in a way that no other limit counts."""

    __slots__ = ("_at",)

    def __init__(self) -> None:
        self._at = 0.0

    def check(self) -> None:
        """The clock starts at the first check, so that loading a reader is not counted."""
        now = time.thread_time()
        self._at = self._at or now + MAX_SECONDS
        if now > self._at:
            raise PastLimit(f"its shell and SQL take more than {MAX_SECONDS} seconds to read")
