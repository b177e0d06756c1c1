"""A text as one dialect splits it, and the statements that sqlglot leaves opaque or misreads."""

import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise

from sqlglot import Dialect
from sqlglot.errors import TokenError
from sqlglot.tokens import Token, TokenType

from guardrails.limits import MAX_STATEMENTS, PastLimit
from guardrails.targets.model import READ, WRITE, Span
from guardrails.targets.sql.budget import parse_within_budget
from guardrails.targets.sql.changes import read_tree
from guardrails.targets.sql.findings import Findings, Name, NotUnderstood
from guardrails.targets.sql.modifiers import may_hold_modifiers, without_modifiers, word_of
from guardrails.wordlists import word_set

Tokens = list[Token]


_CHANGES = word_set(
    "INSERT UPDATE DELETE MERGE REPLACE DROP TRUNCATE CREATE ALTER GRANT REVOKE EXEC EXECUTE CALL"
)
_OPENERS = _CHANGES | word_set("SELECT WITH VALUES TABLE FROM DECLARE COPY (")
# Settings of the whole server, and statements that SQL Server runs on after a SET.
_SERVER_WIDE = word_set(
    "GLOBAL PERSIST PERSIST_ONLY PASSWORD WRITABLE_SCHEMA IMPORT_DATABASE COPY_DATABASE "
    "LOG_QUERY_PATH PROFILING_OUTPUT PROFILE_OUTPUT BACKUP RESTORE DBCC KILL SHUTDOWN"
)
_TOUCHING_ANOTHER = word_set("PARTITION INHERIT RENAME SWITCH SCHEMA")
_TRANSACTION_WORDS = word_set(
    "BEGIN START COMMIT ROLLBACK END ABORT SAVEPOINT RELEASE TRANSACTION TRAN WORK TO AND "
    "NO CHAIN ISOLATION LEVEL READ WRITE ONLY COMMITTED UNCOMMITTED REPEATABLE SERIALIZABLE "
    "DEFERRED IMMEDIATE EXCLUSIVE NOT DEFERRABLE ,"
)
_NOT_NAMES = word_set(
    "TABLE TABLES ONLY IF EXISTS FULL FREEZE VERBOSE ANALYZE CONCURRENTLY MATERIALIZED VIEW "
    "SEQUENCE INDEX WRITE READ LOCAL TO SCHEMA DATABASE EXTENDED FORMATTED"
)
# Prose can start with these words too; SQL that does has one of the marks in `_reads_like_sql`.
_PROSE_OPENERS = word_set(
    "DELETE CALL DO EXEC EXECUTE SHOW DESCRIBE DESC USE LOCK RENAME SET FROM TABLE LOAD "
    "COPY PREPARE EXPLAIN"
)
_reads_like_sql = re.compile(
    r"[(;$=@*']|^[A-Z]{2,}\s|(?i:\b(?:delete\s+from|rename\s+table|explain\s+analy[sz]e)\b)"
).search


@cache
def _dialect(name: str) -> Dialect:
    return Dialect.get_or_raise(name)


def _span(tokens: Tokens) -> Span:
    return tokens[0].start, tokens[-1].end + 1


class Script:
    def __init__(self, text: str, dialect: str, guessed: bool) -> None:
        self.text = text
        self.dialect = _dialect(dialect)
        self.guessed = guessed
        self.unreadable: Span | None = None
        self.whole = True  # No quote or comment is left open.
        tokenizer = self.dialect.tokenizer()
        try:
            self.tokens = tokenizer.tokenize(text)
        except TokenError:
            self.tokens, self.whole, self.unreadable = tokenizer.tokens, False, (0, len(text))
        self.statements = (
            self._split() if ";" in text or not self.whole else [self.tokens] * bool(self.tokens)
        )

    def _split(self) -> list[Tokens]:
        statements: list[Tokens] = [[]]
        for token in self.tokens:
            if token.token_type is TokenType.SEMICOLON:
                statements.append([])
            else:
                statements[-1].append(token)
        if len(statements) > MAX_STATEMENTS:
            raise PastLimit(f"an SQL text has more than {MAX_STATEMENTS:,} statements")
        # Some databases run the statements ahead of a broken one.
        return [tokens for tokens in (statements if self.whole else statements[:-1]) if tokens]

    def splits_like(self, other: "Script") -> bool:
        if self.whole != other.whole or len(self.tokens) != len(other.tokens):
            return False
        return all(
            a.start == b.start and a.end == b.end
            for a, b in zip(self.tokens, other.tokens, strict=True)
        )

    def read(self, findings: Findings) -> None:
        for tokens in self.statements:
            span = _span(tokens)
            findings.deadline.check()
            try:
                may_be_prose = self.guessed and word_of(tokens[0]) in _PROSE_OPENERS
                if may_be_prose and not _reads_like_sql(self.text[span[0] : span[1] + 1]):
                    raise NotUnderstood
                Statement(self.text, self.dialect, findings).read(tokens)
            except (PastLimit, RecursionError):
                raise
            except Exception:  # On odd input sqlglot raises more than its own errors.
                self.unreadable = self.unreadable or span
            finally:
                findings.offset, findings.only_access = 0, None


class Statement:
    __slots__ = ("dialect", "findings", "text")

    def __init__(self, text: str, dialect: Dialect, findings: Findings) -> None:
        self.text = text
        self.dialect = dialect
        self.findings = findings

    def read(self, tokens: Tokens) -> None:
        first = word_of(tokens[0]).partition(" ")[0]
        if first not in _BY_FIRST_WORD:
            self._parse(tokens)
            return
        if len(tokens) == 2 and tokens[1].token_type is TokenType.STRING:
            tokens = self._reopened(tokens)
        _BY_FIRST_WORD[first](self, tokens)

    def _reopened(self, tokens: Tokens) -> Tokens:
        """The tokenizer takes all that follows some first words for one string."""
        first, rest = tokens
        begin = self.text.find(rest.text, first.end + 1)
        if begin < 0:
            return tokens
        self.text = "x" * (begin - first.start - 1) + " " + rest.text
        self.findings.offset += first.start
        return [Token(first.token_type, first.text), *self.dialect.tokenize(self.text)[1:]]

    def _parse(self, tokens: Tokens) -> None:
        capitals = self.text[tokens[0].start : tokens[-1].end].upper()
        if "FILE" in capitals:
            tokens = self._without_outfile(tokens)
        if "->>" in capitals and any(
            arrow.text == "->>" and word_of(after) in _CHANGES for arrow, after in pairwise(tokens)
        ):
            raise NotUnderstood  # Snowflake chains statements so; sqlglot sees a JSON path.
        if may_hold_modifiers(capitals):
            tokens = without_modifiers(tokens)
        [tree] = parse_within_budget(self.dialect, tokens, self.text)
        if tree is None:
            raise NotUnderstood
        read_tree(tree, self.findings, self.dialect, _span(tokens))

    def _without_outfile(self, tokens: Tokens) -> Tokens:
        for at in range(len(tokens) - 2):
            if word_of(tokens[at]) == "INTO" and word_of(tokens[at + 1]) in ("OUTFILE", "DUMPFILE"):
                self.findings.file(tokens[at + 2].text, WRITE, _span(tokens[at : at + 3]))
                rest = tokens[at + 3 :]
                while rest and word_of(rest[0]) not in _OPENERS | {"UNION", "FOR", "WHERE"}:
                    del rest[0]  # How fields and lines end.
                return tokens[:at] + rest
        return tokens

    def _hidden(self, tokens: Tokens) -> None:
        self.findings.unread(
            f"{word_of(tokens[0])}, which runs SQL that is not shown", _span(tokens)
        )

    def _explain(self, tokens: Tokens) -> None:
        words = [word_of(token) for token in tokens]
        start = next((n for n, word in enumerate(words) if word in _OPENERS and word != "("), None)
        if start is None or (words[start] == "TABLE" and words[0] != "EXPLAIN"):
            self._on_names(tokens, READ)
            return
        while words[start - 1] == "(":
            start -= 1
        if not any(token.text.upper() in ("ANALYZE", "ANALYSE") for token in tokens[:start]):
            self.findings.only_access = READ
        self.read(tokens[start:])

    def _replace(self, tokens: Tokens) -> None:
        self._parse([Token(TokenType.INSERT, "INSERT"), *tokens[1:]])

    def _after_keyword(self, tokens: Tokens) -> None:
        """`PREPARE name AS statement` and `DECLARE name CURSOR FOR query`."""
        words = [word_of(token) for token in tokens]
        keyword = "AS" if words[0] == "PREPARE" else "FOR"
        if keyword in words and _OPENERS.isdisjoint(set(words[1 : words.index(keyword)]) - {"("}):
            self.read(tokens[words.index(keyword) + 1 :])
        elif words[0] == "PREPARE":
            self._hidden(tokens)
        else:
            self._parse(tokens)

    def _transaction(self, tokens: Tokens) -> None:
        words = [word_of(token) for token in tokens]
        start = next((n for n, word in enumerate(words) if word in _OPENERS), None)
        if sum(not set(word.split()) <= _TRANSACTION_WORDS for word in words[:start]) > 1:
            raise NotUnderstood
        if start is not None:  # A block's first statement needs no semicolon ahead of it.
            self.read(tokens[start:])

    def _session(self, tokens: Tokens) -> None:
        """SET, SHOW, PRAGMA and the like touch no rows, unless they hold a query."""
        words = [word_of(token) for token in tokens]
        if not _SERVER_WIDE.isdisjoint(words) and words[0] != "SHOW":
            self.findings.unread("a change to how the database runs", _span(tokens))
        elif words[0] == "SET" and "(" in words:
            self._parse(tokens)
        elif "SELECT" in words or not _CHANGES.isdisjoint(words[2 if words[0] == "SHOW" else 1 :]):
            raise NotUnderstood
        elif words[0] == "SET" and not {"SEARCH_PATH", "SCHEMA"}.isdisjoint(words):
            for token in tokens[2:]:
                if word_of(token) in ("SEARCH_PATH", "SCHEMA", "TO"):
                    continue
                for name in re.findall(r"\w+", token.text.lower()):
                    self.findings.name("database", (name,), READ, _span([token]))
        elif words[0] == "SHOW" and (
            marks := [n for n, word in enumerate(words) if word in ("FROM", "IN", "TABLE")]
        ):
            kind = "database" if "TABLES" in words else "table"
            for name, span in _names(tokens[marks[0] + 1 :])[:1]:
                self.findings.name(kind, name, READ, span)

    def _on_names(self, tokens: Tokens, access: str) -> None:
        """A statement that is a verb and some tables."""
        words = [word_of(token) for token in tokens]
        if "SELECT" in words or not _CHANGES.isdisjoint(words[1:]):
            raise NotUnderstood
        if "INTO" in words:  # SQLite's `VACUUM INTO 'file'`.
            self.findings.file(tokens[-1].text, WRITE, _span(tokens))
            self.findings.every_table(READ, _span(tokens))
            return
        end = next((n for n, word in enumerate(words) if word in ("IN", "USING", "WITH")), None)
        for name, span in _names(tokens[1:end]):
            (self.findings.table if access == READ else self.findings.whole_table)(
                name, access, span
            )

    def _alter(self, tokens: Tokens) -> None:
        try:
            self._parse(tokens)
        except (PastLimit, RecursionError):
            raise
        except Exception:
            # sqlglot knows a part of what can be done to a table; all of it is a write.
            words = [word_of(token) for token in tokens]
            if words[1] not in ("TABLE", "SEQUENCE", "VIEW", "MATERIALIZED"):
                raise
            self.findings.whole_table(*_first_name(tokens))
            if not (_OPENERS - {"(", "DROP", "ALTER", "WITH"} | _TOUCHING_ANOTHER).isdisjoint(
                words[3:]
            ):
                raise

    def _load(self, tokens: Tokens) -> None:
        words = [word_of(token) for token in tokens]
        file, table = tokens[words.index("INFILE") + 1], tokens[words.index("TABLE") :]
        self.findings.file(file.text, READ, _span([file]))
        self.findings.whole_table(*_first_name(table))
        if "SELECT" in words:
            raise NotUnderstood


def _first_name(tokens: Tokens) -> tuple[Name, str, Span]:
    name, span = _names(tokens[1:])[0]
    return name, WRITE, span


def _names(tokens: Tokens) -> list[tuple[Name, Span]]:
    """The dotted names outside brackets."""
    names: list[Tokens] = []
    depth, joined = 0, False
    for token in tokens:
        word = word_of(token)
        depth += (word == "(") - (word == ")")
        if not depth and (not word or re.fullmatch(r"[\w$]+", word)):
            if joined and names:
                names[-1].append(token)
            elif word not in _NOT_NAMES:
                names.append([token])
        joined = word == "."
    return [(tuple(token.text.lower() for token in name), _span(name)) for name in names]


def _verb_on_tables(access: str) -> Callable[[Statement, Tokens], None]:
    return lambda statement, tokens: statement._on_names(tokens, access)


_BY_FIRST_WORD: dict[str, Callable[[Statement, Tokens], None]] = {
    **dict.fromkeys(("CALL", "DO", "EXEC", "EXECUTE"), Statement._hidden),
    **dict.fromkeys(("EXPLAIN", "DESCRIBE", "DESC"), Statement._explain),
    **dict.fromkeys(("PREPARE", "DECLARE"), Statement._after_keyword),
    **dict.fromkeys(
        ("BEGIN", "START", "COMMIT", "ROLLBACK", "END", "ABORT", "SAVEPOINT", "RELEASE"),
        Statement._transaction,
    ),
    **dict.fromkeys(
        (
            "SET",
            "RESET",
            "SHOW",
            "PRAGMA",
            "CHECKPOINT",
            "UNLOCK",
            "CLOSE",
            "DEALLOCATE",
            "LISTEN",
            "FETCH",
        ),
        Statement._session,
    ),
    **dict.fromkeys(("LOCK", "RENAME", "REFRESH"), _verb_on_tables(WRITE)),
    **dict.fromkeys(("VACUUM", "REINDEX", "CLUSTER", "OPTIMIZE"), _verb_on_tables(WRITE)),
    "ANALYZE": _verb_on_tables(READ),
    "REPLACE": Statement._replace,
    "ALTER": Statement._alter,
    "LOAD": Statement._load,
}
