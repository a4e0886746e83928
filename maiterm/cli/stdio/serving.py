"""The SDK's server on standard input and output. It knows no tool itself, so it always has the server's."""

import asyncio
from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from maiterm import __version__
from maiterm.cli.stdio.upstream import Upstream
from maiterm.common.errors import Refused

Context = ServerRequestContext[Any, Any]


def serve(upstream: Upstream, instructions: str) -> None:
    """Until the client closes standard input."""

    async def list_tools(context: Context, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        try:
            listed = await upstream.request("tools/list", {})
        except Refused as refusal:
            raise MCPError(types.INTERNAL_ERROR, str(refusal)) from None
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in listed["tools"]])

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result = await upstream.request("tools/call", {"name": params.name, "arguments": params.arguments or {}})
        except Refused as refusal:
            return types.CallToolResult(content=[types.TextContent(type="text", text=str(refusal))], is_error=True)
        return types.CallToolResult.model_validate(result)

    async def run() -> None:
        server: Server[Any] = Server(
            "maiterm",
            version=__version__,
            instructions=instructions or None,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(run())
