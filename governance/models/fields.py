import secrets
import time
from typing import Any
from uuid import UUID

from django.db import models

from secondkey_common import jsontext


class ExactJSONField(models.Field):
    """JSON kept as text. Django's own field reads floats, and jsonb cannot hold `\\u0000`."""

    empty_strings_allowed = False

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        return None if value is None else jsontext.loads_own(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else jsontext.dumps(value).decode()


def new_id() -> UUID:
    """A version 7 UUID. Ids that rise with time keep inserts at the end of their index."""
    milliseconds = time.time_ns() // 1_000_000
    version, variant = 0x7 << 76, 0b10 << 62
    noise = secrets.randbits(12) << 64 | secrets.randbits(62)
    return UUID(int=milliseconds << 80 | version | variant | noise)
