"""Patterns on databases, tables, columns and tools, and keywords."""

from typing import Any

from guardrails.patterns.globs import MAY, YES
from guardrails.patterns.substrings import Substrings
from guardrails.patterns.trie import Hit, Node
from guardrails.targets.model import EVERY_LEVEL, Target
from guardrails.targets.names import EVERY_COLUMN

_QUOTES = str.maketrans("", "", '"`')


def parse(pattern: str, fewest: int, most: int, form: str) -> list[str]:
    parts = [part.strip() for part in pattern.translate(_QUOTES).lower().split(".")]
    if not fewest <= len(parts) <= most or "" in parts:
        raise ValueError(f"write it as {form}")
    # Brackets around a whole part are SQL Server's quotes, not a class of characters.
    parts = [p[1:-1] if p[0] + p[-1] == "[]" and p.count("[") == 1 else p for p in parts]
    return [part.replace("**", "*") for part in parts]


def parse_database(pattern: str) -> list[str]:
    return parse(pattern, 1, 1, "one database or schema name, with no dot")


def parse_table(pattern: str) -> list[str]:
    return parse(pattern, 1, 3, "table or schema.table")


def parse_column(pattern: str) -> list[str]:
    return parse(pattern, 2, 4, "table.column, or *.column for any table")


def _qualified(node: Node, grade: int, qualifiers: tuple[str, ...]) -> list[Hit]:
    """The patterns at a name's node whose qualifiers, innermost first, agree with the target's."""
    hits = node.graded(grade)[:]
    if not node.children and not node.globs:
        return hits
    if not qualifiers:
        return hits + node.beneath(MAY, EVERY_LEVEL)
    # A pattern's qualifier may name the database and leave out the schema: `shop.*`.
    for position in range(len(qualifiers)):
        for child, sure in node.meet(qualifiers[position]):
            hits += _qualified(child, min(grade, sure), qualifiers[:position])
    return hits


class TableIndex:
    parse = staticmethod(parse_table)

    def __init__(self) -> None:
        self._root = Node()

    def add(self, pattern: str, item: Any) -> None:
        self._root.add(reversed(self.parse(pattern)), item)

    def find(self, target: Target) -> list[Hit]:
        root, parts = self._root, target.parts
        if not root.globs and not target.marked:
            node = root.children.get(parts[-1])
            return _qualified(node, YES, parts[-4:-1]) if node else []
        return [
            hit
            for node, sure in root.meet(parts[-1])
            for hit in _qualified(node, sure, parts[-4:-1])
        ]

    covering = find


class DatabaseIndex(TableIndex):
    parse = staticmethod(parse_database)


class ColumnIndex:
    def __init__(self) -> None:
        self._root = Node()  # By table, then column, then qualifiers.

    def add(self, pattern: str, item: Any) -> None:
        *qualifiers, table, column = parse_column(pattern)
        self._root.add((table, column, *reversed(qualifiers)), item)

    def find(self, target: Target) -> list[Hit]:
        hits: list[Hit] = []
        name, column = target.parts[-2:]
        for table, grade in self._root.meet(name):
            if column == EVERY_COLUMN:
                # A pattern such as `*.ssn` does not say that this table has the column.
                has_it = YES if table is self._root.children.get(name) else MAY
                columns = [(node, has_it) for node in table.branches()] + table.meet("*")
            else:
                columns = table.meet(column)
            for node, sure in columns:
                hits += _qualified(node, min(grade, sure), target.parts[-5:-2])
        return hits

    def covering(self, target: Target) -> list[Hit]:
        """Only `table.*` holds every column, and then `*` is matched as the name it is."""
        name, column = target.parts[-2:]
        return [
            hit
            for table, grade in self._root.meet(name)
            for node, sure in table.meet(column)
            for hit in _qualified(node, min(grade, sure), target.parts[-5:-2])
        ]


class ToolIndex:
    """A tool's `parts` are its whole name and its name without an MCP prefix."""

    def __init__(self) -> None:
        self._root = Node()

    def add(self, pattern: str, item: Any) -> None:
        self._root.add([pattern.lower().replace("**", "*")], item)

    def find(self, target: Target) -> list[Hit]:
        return [
            hit
            for name in target.parts
            for node, sure in self._root.meet(name)
            for hit in node.graded(sure)
        ]

    covering = find


class KeywordIndex:
    def __init__(self) -> None:
        self._words: Substrings[Hit] = Substrings()

    def add(self, pattern: str, item: Any) -> None:
        self._words.add(pattern.lower(), (item, YES))

    def find(self, target: Target) -> list[Hit]:
        hits = self._words.find(target.value.lower())
        if target.open:
            hits += [(item, MAY) for each in self._words.values.values() for item, _ in each]
        return hits

    def covering(self, target: Target) -> list[Hit]:
        return [] if target.open else self.find(target)
