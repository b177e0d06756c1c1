"""The agent's side of Secondkey.

Names load on first use: the hook must be running before any import can fail, or Claude Code
would take the crash for consent.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from secondkey_client.client import Client as Client
    from secondkey_client.decorator import guard as guard
    from secondkey_client.errors import BadArguments as BadArguments
    from secondkey_client.errors import Denied as Denied
    from secondkey_client.errors import Misconfigured as Misconfigured
    from secondkey_client.errors import NotRun as NotRun
    from secondkey_client.errors import Pending as Pending
    from secondkey_client.errors import Refused as Refused
    from secondkey_client.errors import SecondkeyError as SecondkeyError
    from secondkey_client.errors import Unavailable as Unavailable
    from secondkey_client.gate import Gate as Gate
    from secondkey_client.gate import Permit as Permit
    from secondkey_client.replies import Decision as Decision
    from secondkey_client.replies import Proposal as Proposal
    from secondkey_client.replies import Proposed as Proposed
    from secondkey_client.replies import Tool as Tool

_MODULES = {
    "client": "Client",
    "decorator": "guard",
    "errors": "BadArguments Denied Misconfigured NotRun Pending Refused SecondkeyError Unavailable",
    "gate": "Gate Permit",
    "replies": "Decision Proposal Proposed Tool",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
