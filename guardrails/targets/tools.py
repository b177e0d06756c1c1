"""What a tool's name, and the names of its arguments, say about their values."""

import re
from collections.abc import Mapping
from typing import Any

from guardrails.targets.model import DELETE, READ, UNKNOWN, WRITE
from guardrails.wordlists import each_means, word_set

ARGUMENT_KINDS = (
    "path",
    "host",
    "url",
    "address",
    "database",
    "table",
    "shell",
    "sql",
    "code",
    "patch",
    "text",
)
_MAX_REMEMBERED = 1024

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_MCP_PREFIX = re.compile(r"mcp__.+?__(?=.)")


_VERBS = (
    each_means("read get list search grep glob describe", READ)
    | each_means("write edit create move", WRITE)
    | each_means("delete remove drop", DELETE)
)
# Beside a reading verb, these make it unsafe to take the tool for a reader: `search_and_replace`.
_CHANGING_WORDS = word_set(
    "replace update set insert append put upsert modify patch purge truncate rename"
)
_ENDINGS = (
    each_means("path paths filepath filepaths file files filename filenames pathname", "path")
    | each_means("dir dirs directory directories folder folders cwd workdir", "path")
    | each_means("host hosts hostname hostnames url urls uri uris endpoint endpoints", "host")
)
_KEYS = (
    each_means("src dest dst attachment attachments", "path")
    | each_means(
        "to cc bcc recipient recipients torecipients ccrecipients bccrecipients", "address"
    )
    | each_means("db database schema dbname databasename schemaname databases schemas", "database")
    | each_means("table tablename tables tablenames", "table")
    | each_means("command commands cmd script commandline cmdline shellcommand", "shell")
    | each_means("sql statement statements sqlquery sqlstatement sqltext rawsql", "sql")
    | each_means("query queries", "query")
    | each_means("patch diff input", "patch")
    | each_means("code", "code")
    | each_means("powershell", "code")
    | each_means("dsn connectionstring", "host")
)
_FILE_WORDS = word_set(
    "file files filesystem fs dir directory folder path grep glob copy cp move mv rename "
    "sync rsync upload download archive symlink"
)
_ENTRIES = word_set("file files dir directory folder path")
_SQL_WORDS = word_set(
    "sql db database databases postgres postgresql pg psql mysql mariadb sqlite duckdb "
    "bigquery snowflake redshift mssql clickhouse warehouse athena trino"
)
_WEB_WORDS = word_set("web internet google bing brave tavily duckduckgo websearch")
_PROSE_WORDS = frozenset(["docs", "documentation", "help"])


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def short_name(tool: str) -> str:
    """The tool's name after any `mcp__server__` prefix."""
    prefix = _MCP_PREFIX.match(tool)
    return tool[prefix.end() :] if prefix else tool


class Tool:
    """`settings` is the tool's entry in the policy file's `tools:` section."""

    def __init__(self, name: str, settings: Mapping[str, Any]) -> None:
        own, every = set(words_of(short_name(name))), set(words_of(name))
        self.fixed_access: str = settings.get("access", "")
        self.access = self.fixed_access or _access(own)
        self.dialect: str | None = settings.get("dialect") or None
        self.moves = not own.isdisjoint(("move", "mv", "rename"))
        self.sends = not own.isdisjoint(("send", "reply", "forward"))
        self.globs = "glob" in own
        self.on_files = not every.isdisjoint(_FILE_WORDS)
        self._relocates = (self.moves or "copy" in own) and not own.isdisjoint(_ENTRIES)
        self.searches = not own.isdisjoint(("grep", "glob", "search", "find", "tree"))
        self.searches_cwd = not own.isdisjoint(("grep", "glob"))
        self.descends = self.searches or self.moves or "copy" in own or self.access == DELETE
        self.on_whole_database = self.access == DELETE or not own.isdisjoint(
            ("dump", "backup", "restore")
        )
        self.powershell = "powershell" in name.lower() or "pwsh" in every
        self.runs_code = not every.isdisjoint(
            ("run", "exec", "execute", "eval", "interpreter", "python")
        )
        self.runs_queries = not own.isdisjoint(("query", "execute", "exec", "run"))
        self._web_search = "search" in every and not every.isdisjoint(_WEB_WORDS)
        self._speaks_sql = not every.isdisjoint(_SQL_WORDS) and every.isdisjoint(_PROSE_WORDS)
        self._declared = {key.lower(): kind for key, kind in settings.get("arguments", {}).items()}
        self.declares_paths = any("." in key for key in self._declared)
        self.kinds: dict[str, str] = {}

    def kind_of(self, key: str) -> str:
        kind = self._declared.get(key.lower()) or self._guess(key)
        if len(self.kinds) < _MAX_REMEMBERED and len(key) < 100:
            self.kinds[key] = kind
        return kind

    def declared_at(self, argument: str) -> str | None:
        """The kind declared for a dotted path, whatever list positions lie on the way."""
        return self._declared.get(re.sub(r"\.\d+(?=\.|$)", "", argument.lower()))

    def _guess(self, key: str) -> str:
        words = words_of(key[-200:])
        while words and words[-1].isdigit():
            words.pop()
        joined = "".join(words)
        if joined in ("source", "destination", "sources"):
            return "path" if self.on_files else "place"
        if joined in ("from", "to", "target") and self._relocates:
            return "path"
        if joined in ("glob", "include", "globs", "includes"):
            return "glob" if self.on_files or self.searches else "text"
        if joined == "pattern" and self.globs:
            return "rooted glob"
        if words and words[0] in ("exclude", "excluded", "ignore", "ignored"):
            return "text"
        kind = _KEYS.get(joined) or _ENDINGS.get(joined) or _ending(words)
        if kind == "query":
            return "text" if self._web_search else "sql" if self._speaks_sql else kind
        if kind == "shell" and self.powershell:
            return "code"
        return "maybe code" if joined == "code" else kind


def _ending(words: list[str]) -> str:
    if words[-2:] in (["file", "name"], ["host", "name"]):
        return _ENDINGS[words[-2]]
    return _ENDINGS.get(words[-1], "text") if words else "text"


def _access(words: set[str]) -> str:
    said = {_VERBS[word] for word in words if word in _VERBS}
    if said == {READ}:
        return READ if words.isdisjoint(_CHANGING_WORDS) else UNKNOWN
    return DELETE if DELETE in said else WRITE if said else UNKNOWN
