"""The worker's connection to one server, through the SDK's client on a loop of its own."""

import asyncio
import logging
import os
import ssl
import threading
from collections import deque
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from functools import partial
from typing import Any, TextIO, TypeVar

import httpx2
from django.conf import settings
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from governance.upstreams.config import Declared
from governance.upstreams.credentials import Busy, Filled, NotSent, Unreachable

# Its errors quote URLs and messages, which may hold a secret.
logging.getLogger("mcp.client").setLevel(logging.CRITICAL)

START_TIMEOUT = 120  # `npx` and `uvx` may have to install the server first.
MAX_TOOLS = 1000
MAX_BUSY = 16

T = TypeVar("T")


class Connection:
    """Opens on first use and again after a fault. Its public methods block, from any thread."""

    def __init__(self, server: Declared) -> None:
        """Raises `Unreachable` if the declaration cannot be filled in."""
        self.server, self.filled = server, Filled(server)
        self._stderr: deque[str] = deque(maxlen=10)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name=server.name, daemon=True).start()
        # Only the loop's thread touches these.
        self._client: asyncio.Future[Client] | None = None
        self._holders: set[asyncio.Task[None]] = set()
        self._listings = self._calls = 0
        self._closed = False

    def list_tools(self, seconds: float) -> list[dict[str, Any]]:
        """Raises `Unreachable`."""
        return self.filled.scrub(self._wait(self._list_tools(seconds)))

    def call(self, tool: str, arguments: dict[str, Any], seconds: float) -> dict[str, Any]:
        """Sends at most once. Any exception but `NotSent` means that the tool may have run."""
        return self.filled.scrub(self._wait(self._call(tool, arguments, seconds)))

    def close(self) -> None:
        """Lets calls in flight end, then stops the server's process."""
        self._wait(self._close())

    def _wait(self, job: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(job, self._loop).result()

    async def _list_tools(self, seconds: float) -> list[dict[str, Any]]:
        # Every call lists first, so this is what keeps a stalled server off the worker's threads.
        if self._closed or self._listings + self._calls >= MAX_BUSY:
            raise Busy("it is busy")
        self._listings += 1
        try:
            async with asyncio.timeout(seconds):
                if self._ready():
                    try:
                        return await self._pages()
                    except Exception:
                        # It may only have restarted, or forgotten our session, since its last use.
                        if self._calls:
                            raise
                        self._hang_up()
                return await self._pages()
        except Exception as error:
            # A server that is slow because it is running a call must not be stopped under it.
            if self._ready() and (not self._calls or isinstance(error, ConnectionClosedError)):
                self._hang_up()
            raise Unreachable(_cause(error)) from None
        finally:
            self._listings -= 1

    async def _pages(self) -> list[dict[str, Any]]:
        if self._client is None:
            self._client = self._loop.create_future()
            self._holders.add(holder := self._loop.create_task(self._hold(self._client)))
            holder.add_done_callback(self._holders.discard)
        client = await asyncio.shield(self._client)
        tools, cursor = [], None
        while True:
            page = await client.list_tools(cursor=cursor)
            tools += [_plain(tool) for tool in page.tools]
            if len(tools) > MAX_TOOLS:
                raise Unreachable(f"it lists over {MAX_TOOLS} tools")
            if not (cursor := page.next_cursor):
                return tools

    async def _call(self, tool: str, arguments: dict[str, Any], seconds: float) -> dict[str, Any]:
        if not (client := self._ready()):
            raise NotSent
        self._calls += 1
        try:
            # Not `client.call_tool`, which sends a call again when a server asks it to.
            async with asyncio.timeout(seconds):
                return _plain(await client.session.call_tool(tool, arguments))
        except ConnectionClosedError:
            raise
        except MCPError as error:
            # Many servers report a tool's failure this way, and the agent needs its words.
            return {"content": [{"type": "text", "text": error.message}], "isError": True}
        finally:
            self._calls -= 1

    def _ready(self) -> Client | None:
        return self._client.result() if self._client and self._client.done() else None

    def _hang_up(self) -> None:
        self._client = None
        for holder in self._holders:
            if not holder.cancelling():
                holder.cancel()

    async def _close(self) -> None:
        self._closed = True
        while self._calls:
            await asyncio.sleep(0.05)
        self._hang_up()
        await asyncio.gather(*self._holders, return_exceptions=True)

    async def _hold(self, ready: asyncio.Future[Client]) -> None:
        """The SDK's contexts must be entered and left by one task."""
        cause = "the connection was closed"
        try:
            async with asyncio.timeout(START_TIMEOUT) as start, AsyncExitStack() as stack:
                transport = await self._transport(stack)
                client = Client(transport, cache=None, validate_tool_results=False)
                ready.set_result(await stack.enter_async_context(client))
                start.reschedule(None)
                await asyncio.Event().wait()
        except Exception as error:
            cause = _cause(error)
        finally:
            if self._client is ready:
                self._client = None
            if not ready.done():
                ready.set_exception(Unreachable(cause))
                ready.exception()  # Whoever waited may have given up; asyncio would log that.

    async def _transport(self, stack: AsyncExitStack) -> Any:
        filled = self.filled
        if filled.url:
            trusted = ssl.create_default_context(cafile=settings.CA_BUNDLE or None)
            http = httpx2.AsyncClient(
                headers=filled.headers, timeout=None, trust_env=False, verify=trusted
            )
            await stack.enter_async_context(http)
            return streamable_http_client(
                filled.url, http_client=http, keep_open_on_network_error=True
            )
        # The SDK adds only HOME, LOGNAME, PATH, SHELL, TERM and USER to `env`.
        process = StdioServerParameters(
            command=filled.command, args=filled.args, env=filled.env, cwd=filled.cwd
        )
        return stdio_client(process, stack.enter_context(self._stderr_pipe()))

    def _stderr_pipe(self) -> TextIO:
        source, sink = os.pipe()

        def keep_tail() -> None:
            with os.fdopen(source, errors="replace") as lines:
                self._stderr.extend(iter(partial(lines.readline, 10_000), ""))

        self._stderr.clear()
        threading.Thread(target=keep_tail, daemon=True).start()
        return os.fdopen(sink, "w")

    @property
    def last_words(self) -> str:
        """The end of what the server's process wrote to stderr."""
        return self.filled.scrub("".join(self._stderr.copy()))[-2000:].strip()


def _plain(model: Any) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, Unreachable):
        return str(error)
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    if isinstance(error, FileNotFoundError | PermissionError):
        return "its command cannot be run"
    if isinstance(error, ConnectionClosedError | httpx2.TransportError):
        return "the connection failed or was closed"
    return f"it refused the request, or its answer was not MCP ({type(error).__name__})"
