"""What can go wrong in a call. The text of each error is safe to show to an agent."""

from typing import Any

from secondkey_common.problems import nearest


class ToolError(Exception):
    """A refusal, with one of the stable codes in docs/ontology-tools.md."""

    def __init__(self, code: str, message: str = "", **extra: Any) -> None:
        self.code = code
        self.message = message or code.replace("_", " ")
        self.extra = extra
        super().__init__(self.message)


class QueryFailed(ToolError):
    """`detail` is the driver's own text. It may quote data, so agents never get it."""

    def __init__(self, kind: str, detail: str) -> None:
        advice = "`secondkey ontology validate --live` checks the project against its tables"
        super().__init__("internal_error", f"The warehouse refused the query ({kind}); {advice}.")
        self.detail = detail


class WrongKey(ToolError):
    """A key that does not fit its column, as far as we know the column's type."""


class WarehouseUnavailable(Exception):
    """Nothing is wrong with the call, and it may work later. `detail` is as in `QueryFailed`."""

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail


class UnsetVariable(Exception):
    def __init__(self, name: str) -> None:
        super().__init__(f"The environment variable {name} is not set.")
        self.name = name


def invalid(message: str) -> ToolError:
    return ToolError("invalid_arguments", message)


def quote(text: str) -> str:
    """An agent's own text, short and inert enough to repeat in a message."""
    return repr(text[:60] + "…" * (len(text) > 60))


def suggestion(word: str, known: Any) -> str:
    match = nearest(word, known)
    return f" Did you mean '{match}'?" if match else ""
