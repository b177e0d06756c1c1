"""How large a call may be. Past any of these it is denied, with the limit as the reason."""

MAX_CODE = 256 * 1024  # Characters of one command or SQL text.
MAX_NAME = 32 * 1024  # Characters of one path, host or name.
MAX_NESTING = 64  # Of arguments, and of shell constructs.
MAX_VALUES = 1_000_000  # In the arguments.
MAX_TARGETS = 20_000
MAX_STEPS = 30_000  # Shell statements and words, counted once for each time a loop runs them.
MAX_VARIABLES = 500  # Set by one command.
MAX_PARSE_SECONDS = 0.5  # Of processor time, for one shell text.
MAX_EXPANSION = 4096  # Words that the braces of one word expand to.
MAX_RANGE = 100_000  # Numbers in one `{1..N}`.
MAX_WILDCARDS = 32  # In one path.
MAX_SEGMENTS = 256  # Of one path.


class PastLimit(Exception):
    """The message completes "The call is refused because ..."."""
