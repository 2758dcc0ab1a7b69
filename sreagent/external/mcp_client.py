"""Lists and calls the tools of an outside MCP server. It gets no roots, no sampling and no prompts."""

import asyncio
import hashlib
import json
import os.path
import shlex
import shutil
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any, TextIO, TypeVar

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

from sreagent.external.peers import Link, Peer
from sreagent.sources import process
from sreagent.sources.errors import SourceError

T = TypeVar("T")

_MOST_PAGES = 20


@dataclass(frozen=True)
class OfferedTool:
    """A tool as its server describes it. Only the schema is ever acted on, and only to compare it."""

    name: str
    input_schema: dict[str, Any]
    description: str

    @property
    def digest(self) -> str:
        canonical = json.dumps(self.input_schema, sort_keys=True)
        return "sha256:" + hashlib.sha256(canonical.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class ToolResult:
    text: str
    structured: Any


def change_in(offers: dict[str, OfferedTool], tool: str, schema_digest: str) -> str:
    """Why a registered tool may not be called now; empty if it is as it was."""
    if tool not in offers:
        return f"no longer offers {tool}"
    if offers[tool].digest != schema_digest:
        return f"has changed the input schema of {tool}; review it with `sreagent actions discover`"
    return ""


class McpServer:
    """Each call has a session of its own, so that no program outlives it and no schema is out of date."""

    def __init__(self, name: str, peer: Peer) -> None:
        self._peer = peer
        self._link = Link(f"MCP server {name}", peer)

    def offers(self) -> dict[str, OfferedTool]:
        return self._in_session(_offers, self._peer.timeout_seconds)

    def call(self, tool: str, schema_digest: str, arguments: dict[str, Any], seconds: float) -> ToolResult:
        async def call_if_unchanged(client: Client) -> ToolResult:
            if change := change_in(await _offers(client), tool, schema_digest):
                raise self._link.error(change)
            result = await client.call_tool(tool, arguments)
            text = "\n".join(
                part.text if isinstance(part, TextContent) else f"({part.type} left out)"
                for part in result.content
            )
            if result.is_error:
                raise self._link.error(f"failed: {text}")
            return ToolResult(self._link.scrub(text), self._link.scrub_data(result.structured_content))

        return self._in_session(call_if_unchanged, min(seconds, self._peer.timeout_seconds))

    def _in_session(self, work: Callable[[Client], Awaitable[T]], seconds: float) -> T:
        async def session() -> T:
            async with self._connected(errors) as client:
                return await work(client)

        # Not the terminal: what the program prints is neither redacted nor safe to show.
        with tempfile.TemporaryFile("w+", errors="replace") as errors:
            try:
                return self._link.run(session(), seconds)
            except SourceError as error:
                errors.seek(0)
                said = errors.read(2**16).strip().rpartition("\n")[2]
                if said and "Connection closed" in str(error):
                    raise self._link.error(f"ended: {said}") from None
                raise

    @asynccontextmanager
    async def _connected(self, errors: TextIO) -> AsyncIterator[Client]:
        async with AsyncExitStack() as stack:
            if self._peer.command:
                transport = stdio_client(await asyncio.to_thread(self._program), errors)
            else:
                http = await stack.enter_async_context(self._link.client())
                transport = streamable_http_client(self._peer.url, http_client=http)
            yield await stack.enter_async_context(Client(transport, validate_tool_results=False))

    def _program(self) -> StdioServerParameters:
        command = self._peer.command
        words = shlex.split(command[0]) if len(command) == 1 and not shutil.which(command[0]) else command
        name, *arguments = map(os.path.expanduser, words)
        if not (executable := shutil.which(name)):
            raise self._link.error(f"cannot start: {name} is not a program on PATH")
        argv = [*process.die_with_parent(), executable, *arguments]
        # Not in the working folder, where a model may have written what the program would load.
        return StdioServerParameters(
            command=argv[0], args=argv[1:], env=process.allowed_environment(self._peer.pass_env), cwd="/"
        )


async def _offers(client: Client) -> dict[str, OfferedTool]:
    offers: dict[str, OfferedTool] = {}
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        offers |= {t.name: OfferedTool(t.name, t.input_schema, t.description or "") for t in page.tools}
        if not (cursor := page.next_cursor):
            break
    return offers
