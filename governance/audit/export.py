"""The audit log as CSV or JSON Lines, oldest row first, in constant memory."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from django.db.models import QuerySet

from governance.masking import mask
from governance.models import AuditEvent
from secondkey_common import jsontext

Format = Literal["csv", "jsonl"]

COLUMNS = ("id", "at", "event", "actor", "proposal_id", "tool", "digest", "data")
BATCH = 1000

# A spreadsheet may also start a cell after a semicolon, a tab or a line break.
_FORMULA = re.compile(r"(?:\A|(?<=[;\t\r\n]))(?=[ \"]*+[=+@\uff1d\uff0b\uff0d\uff20-])")
# Some readers end a line at the first three. Escaped, all of them are still the same JSON.
_SEPARATORS = re.compile(r"[\x85\u2028\u2029]|;(?=[ \"\\]*+[=+@\uff1d\uff0b\uff0d\uff20-])")


def lines(events: QuerySet[AuditEvent], form: Format) -> Iterator[str]:
    """Each line ends with its line break. Rows written after the first is read are left out."""
    if form == "jsonl":
        yield from (_json(row) + "\n" for row in _rows(events))
        return
    yield _csv(COLUMNS)
    for row in _rows(events):
        cells = row | {"proposal_id": row["proposal_id"] or "", "data": _json(row["data"])}
        yield _csv(_FORMULA.sub("'", str(cell)) for cell in cells.values())


def _rows(events: QuerySet[AuditEvent]) -> Iterator[dict[str, Any]]:
    """In batches by id: a cursor held open for a slow reader would pin the database's log."""
    newest = AuditEvent.objects.values_list("id", flat=True).first() or 0
    rows = events.filter(id__lte=newest).order_by("id").values(*COLUMNS)
    last = 0
    while batch := list(rows.filter(id__gt=last)[:BATCH]):
        last = batch[-1]["id"]
        for row in batch:
            # `data` was masked before it was stored; a tool's name is the agent's own text.
            yield {**row, "at": row["at"].isoformat(), "tool": mask(row["tool"])}


def _json(value: Any) -> str:
    return _SEPARATORS.sub(lambda found: f"\\u{ord(found[0]):04x}", jsontext.dumps(value).decode())


def _csv(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()
