"""Our tools and instructions, served by the official SDK. The request's scope names the tab."""

from typing import Any

import mcp_types as types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from maiterm import __version__
from maiterm.core.database import in_thread
from maiterm.core.models import Tab
from maiterm.mcp import briefing, tools

Context = ServerRequestContext[Any, Any]


def session_manager() -> StreamableHTTPSessionManager:
    server: Server[Any] = Server(
        "maiterm",
        version=__version__,
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
        get_tool_input_schema=lambda name: None,  # no argument of ours travels in a header
    )
    server.middleware[:] = [_add_instructions]
    # Host and Origin were checked by the guard in front of the whole application.
    return StreamableHTTPSessionManager(server, stateless=True, json_response=True)


def _tab(context: Context) -> Tab:
    assert context.request is not None
    tab: Tab = context.request.scope["tab"]
    return tab


async def _list_tools(context: Context, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    return types.ListToolsResult(
        tools=[
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.schema,
                annotations=types.ToolAnnotations(read_only_hint=True) if tool.read_only else None,
            )
            for tool in await in_thread(tools.tools_for, _tab(context))
        ]
    )


async def _call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    assert context.request is not None
    run, settling = tools.threads_for(params.name), context.request.scope["settling"]
    reply = await run(tools.call_tool, _tab(context), params.name, params.arguments or {}, settling=settling)
    return types.CallToolResult(content=[types.TextContent(type="text", text=reply.text)], is_error=reply.is_error)


async def _add_instructions(ctx: Context, call_next: CallNext) -> HandlerResult:
    result = await call_next(ctx)
    if ctx.method not in ("initialize", "server/discover") or result is None:
        return result
    if not (text := await in_thread(briefing.instructions, _tab(ctx))):
        return result
    return (
        {**result, "instructions": text}
        if isinstance(result, dict)
        else result.model_copy(update={"instructions": text})
    )
