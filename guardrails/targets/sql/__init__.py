"""SQL: every table and column that each statement reads, writes or deletes."""

import logging
import re

from sqlglot.dialects import DIALECT_MODULE_NAMES

from guardrails.limits import MAX_CODE, Deadline, PastLimit
from guardrails.targets.model import Target
from guardrails.targets.sql.findings import Findings
from guardrails.targets.sql.statements import Script

COMMON_DIALECTS = (
    "postgres",
    "mysql",
    "tsql",
    "bigquery",
    "snowflake",
    "duckdb",
    "sqlite",
    "spark",
)

# Without one of these, all dialects split a text into the same words, strings and comments.
_splits_differently = re.compile(r"""[\\#$\[`\r]|/[*/]|--\S|'''|\"\"\"""").search
# MySQL runs what is inside `/*! ... */`.
_RUN_COMMENT = re.compile(r"(/\*M?!\d*)((?:[^*]|\*(?!/))*+)(\*/)?")

# sqlglot logs each statement or JSON path that it cannot read, and that may hold a secret.
_quotes_input = re.compile("contains unsupported syntax|Invalid JSON path").search
logging.getLogger("sqlglot").addFilter(lambda record: not _quotes_input(str(record.msg)))


def read_sql(
    text: str,
    dialect: str | None,
    argument: str,
    cwd: str | None,
    deadline: Deadline,
    guessed: bool = False,
) -> list[Target]:
    """With `guessed`, the text may be prose, and then has no targets."""
    if len(text) > MAX_CODE:
        raise PastLimit(f"an SQL text is longer than {MAX_CODE:,} characters")
    text = text.replace("\ufeff", " ", 1) if text.startswith("\ufeff") else text
    dialects = (
        (dialect.lower(),)
        if dialect and dialect.lower() in DIALECT_MODULE_NAMES
        else COMMON_DIALECTS
    )
    findings = Findings(argument, cwd, deadline, len(dialects) == 1)
    unreadable = _read(text, dialects, findings, guessed)
    if "mysql" in dialects and "!" in text and _RUN_COMMENT.search(text):
        opened = _RUN_COMMENT.sub(lambda found: f"{' ' * len(found[1])}{found[2]}  ", text)
        unreadable = _read(opened, ("mysql",), findings, guessed) or unreadable
    if unreadable and (findings.targets or not guessed):
        findings.unread("SQL that does not parse", unreadable)
    return list(findings.targets.values())


def _read(
    text: str, dialects: tuple[str, ...], findings: Findings, guessed: bool
) -> tuple[int, int] | None:
    """Gather what any dialect finds. The span of a statement that stays unreadable, if one does."""
    ambiguous = len(dialects) > 1 and _splits_differently(text)
    read: list[Script] = []
    failed: list[Script] = []
    for name in dialects:
        script = Script(text, name, guessed)
        if any(script.splits_like(other) for other in read):
            continue
        script.read(findings)
        (failed if script.unreadable else read).append(script)
        if read and not ambiguous:
            break
    if not read:
        return failed[0].unreadable
    # A statement that only some dialect sees, and that cannot be read, may be valid there.
    seen = min(len(script.statements) for script in read)
    hidden = (script for script in failed if script.whole and len(script.statements) > seen)
    return next((script.unreadable for script in hidden), None)
