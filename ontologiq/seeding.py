"""Runs a project's seed files."""

from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

import sqlglot
from sqlglot.errors import TokenError
from sqlglot.tokens import TokenType

from ontologiq import warehouses
from ontologiq.errors import QueryFailed
from ontologiq.model import Project
from ontologiq.warehouses import Warehouse
from secondkey_common.problems import InvalidFile, Problem
from secondkey_common.yamlfile import read_text


def seed(project: Project) -> int:
    """Returns how many statements ran. One that fails raises `InvalidFile`, with its line."""
    with closing(warehouses.of(project)) as warehouse:
        return run_seeds(warehouse)


def run_seeds(warehouse: Warehouse) -> int:
    project = warehouse.project
    statements = [
        (name, line, sql)
        for name in project.seeds
        for line, sql in _split(name, read_text(project.folder / name, name), warehouse.dialect)
    ]
    if not statements:
        return 0
    with warehouse.writing() as execute:
        for name, line, sql in statements:
            try:
                execute(sql)
            except QueryFailed as error:
                cause = f"the warehouse refused this statement: {error.detail}"
                fix = "correct it; the statements before it have run."
                raise InvalidFile([Problem(name, line, 1, cause, fix)]) from None
    return len(statements)


def _split(name: str, text: str, dialect: str) -> Iterator[tuple[int, str]]:
    try:
        tokens = sqlglot.tokenize(text, dialect)
    except TokenError:
        cause = "a quote or a comment is never closed"
        raise InvalidFile([Problem(name, 0, 0, cause, "close it.")]) from None
    start = None
    for is_end, group in groupby(tokens, lambda token: token.token_type is TokenType.SEMICOLON):
        first = next(group)
        if not is_end:
            start = first
        elif start:
            yield start.line, text[start.start : first.start]
            start = None
    if start:
        yield start.line, text[start.start :]
