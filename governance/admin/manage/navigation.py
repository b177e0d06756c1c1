"""The sidebar's sections for managers. The settings import this, so it loads no model."""

from typing import Any

SECTIONS: list[dict[str, Any]] = []
