"""SQL handed to a database client, with the client's own commands among it."""

import re
from typing import TYPE_CHECKING

from guardrails.targets.model import DELETE, HOLE, READ, UNKNOWN, WRITE, Target, unread
from guardrails.targets.names import any_table
from guardrails.targets.prose import is_plainly_sql, opens_like_sql

if TYPE_CHECKING:
    from guardrails.targets.shell.commands import Run

# Commands that only describe the schema or set how results look.
_HARMLESS = re.compile(
    r"""^[ \t]*(?:
        \\(?:d[a-zA-Z+]*|l\+?|list|[xqtaz]|sf|timing|pset|conninfo|echo|encoding)
      | \\set[ ]+ON_ERROR_STOP
      | \.(?:tables?|schema|fullschema|indexes|indices|databases|headers?|mode|width|timer|timeout)
      | \.(?:quit|exit|separator|nullvalue|print|bail|echo|show|help)
    )(?:[ \t][^\n\\`]*)?;?$""",
    re.M | re.X,
)
_SHOWN_UPRIGHT = re.compile(r"\\(?:G|gx?)(?=[ \t;]*$)", re.M)
_COPY = re.compile(r"^[ \t]*\\(copy\b.*)", re.M | re.I)
_CONNECT = re.compile(r"^[ \t]*\\c(?:onnect)?[ \t]+(\w+)[ \t]*;?$", re.M)
_DUMP = re.compile(r"^[ \t]*\.dump(?:[ \t]+(\w+))?[ \t]*$", re.M)
_IMPORT = re.compile(r"^[ \t]*\.import(?:[ \t]+--\w+)*[ \t]+([\w./~-]+)[ \t]+(\w+)[ \t]*$", re.M)
_OUTPUT = re.compile(r"^[ \t]*(?:\.output|\.once|\\o)[ \t]+([\w./~-]+)[ \t]*$", re.M)
_BACKUP = re.compile(r"^[ \t]*\.(?:backup|save)[ \t]+'?([\w./~-]+)'?[ \t]*$", re.M)
_OPTION = re.compile(r"^--?[\w-]+=")
_SEVERITY = (READ, WRITE, UNKNOWN, DELETE)


def client_targets(run: "Run") -> None:
    """Also sets the access of the client's host and database, from what the SQL does."""
    words = [word for role, word in (*run.line.values, *run.roles) if role == "sql"]
    if run.spec.stdin == "sql" and run.stdin is not None and not words:
        words.append(run.program.saying(run.stdin.text))
    accesses = []
    for word in words:
        targets = _read(word.literal, run)
        run.effects.add(targets, word)
        accesses += [target.access for target in targets if target.kind in ("table", "code")] or [
            READ
        ]
    if accesses:
        run.access = max(accesses, key=_SEVERITY.index)


def possible_sql(run: "Run") -> None:
    """A program that is not known may be a client, if it is given what is plainly SQL."""
    given = [run.program.saying(run.stdin.text)] if run.stdin else []
    for word in (*run.line.words, *given):
        text = _OPTION.sub("", word.literal) if " " in word.literal else ""
        if opens_like_sql(text) and is_plainly_sql(text):
            named = [target for target in _read(text, run) if target.kind != "code"]
            run.effects.add(named, word, sure=False)


def _read(text: str, run: "Run") -> list[Target]:
    from guardrails.targets.sql import read_sql

    argument, effects = run.walker.argument, run.effects
    if text.strip() == HOLE:
        return [unread("SQL that the call does not show", argument)]
    targets = [unread("SQL made from an unknown value", argument)] if HOLE in text else []
    run.walker.spend(len(text) >> 4)

    def imported(found: re.Match[str]) -> str:
        effects.file(run.program.saying(found[1]), READ)
        return f"INSERT INTO {found[2]} DEFAULT VALUES;"

    def written(found: re.Match[str]) -> str:
        effects.file(run.program.saying(found[1]), WRITE)
        return ""

    def dumped(found: re.Match[str]) -> str:
        if found.re is _DUMP and found[1]:
            return f"SELECT * FROM {found[1]};"
        targets.extend(any_table(READ, argument))
        return written(found) if found.re is _BACKUP else ""

    # What is left of the client's commands after these does not parse as SQL, and so asks.
    text = _SHOWN_UPRIGHT.sub(
        ";", _HARMLESS.sub(_keep_if_it_could_be_sql, re.sub("[\x01-\x03]", "0", text))
    )
    text = _CONNECT.sub(r"USE \1;", _COPY.sub(r"\1;", text))
    text = _BACKUP.sub(dumped, _DUMP.sub(dumped, _OUTPUT.sub(written, _IMPORT.sub(imported, text))))
    dialect = None if run.spec.dialect in ("", "any") else run.spec.dialect
    return targets + read_sql(text, dialect, argument, effects.cwd, run.walker.deadline)


def _keep_if_it_could_be_sql(found: re.Match[str]) -> str:
    """A line inside a string or a comment is no command, and may hold the end of it."""
    line = found[0]
    ends_one = re.search(r"\*/|\$\w*\$|;.", line) or line.count("'") % 2 or line.count('"') % 2
    return line if ends_one else ""
