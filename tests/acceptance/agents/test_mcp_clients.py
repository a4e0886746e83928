import asyncio
import json
import subprocess
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from tests.support.agents import install
from tests.support.installation import MAITERM

pytestmark = pytest.mark.agents

TOOLS = {"listTasks", "createTasks", "updateTasks", "deleteTasks", "createFollowUp", "listFollowUps", "cancelFollowUp"}


def with_python(tab, tool, arguments):
    async def use():
        async with (
            create_mcp_http_client(headers={"Authorization": f"Bearer {tab.token}"}) as http,
            Client(streamable_http_client(tab.mcp_url, http_client=http)) as client,
        ):
            listed, result = await client.list_tools(), await client.call_tool(tool, arguments)
        return {"tools": [each.name for each in listed.tools], "text": result.content[0].text}

    return asyncio.run(use())


def with_typescript(tab, tool, arguments):
    return run_node({"URL": tab.mcp_url, "TOKEN": tab.token}, tool, arguments)


def run_node(variables, tool, arguments):
    command = [install.programs() / "node", Path(__file__).with_name("mcp_client.cjs"), tool, json.dumps(arguments)]
    variables = variables | {"NODE_PATH": str(install.programs().parent)}
    return json.loads(subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True, timeout=60).stdout)


def test_the_official_clients_list_and_call_the_tools(maiterm):
    tab = maiterm.connect()
    by_python = with_python(tab, "createTasks", {"tasks": [{"title": "From Python"}]})
    by_typescript = with_typescript(tab, "createTasks", {"tasks": [{"title": "From TypeScript"}]})
    assert set(by_python["tools"]) == set(by_typescript["tools"]) >= TOOLS
    assert "From TypeScript" in with_python(tab, "listTasks", {})["text"]
    assert "From Python" in with_typescript(tab, "listTasks", {})["text"]


def test_the_official_clients_share_one_tab_over_stdio(maiterm, tmp_path):
    server = {"command": MAITERM, "args": ["mcp"], "env": maiterm.environment, "cwd": str(maiterm.folder)}

    async def use():
        with (tmp_path / "stderr").open("w") as errors:
            async with Client(stdio_client(StdioServerParameters(**server), errors)) as client:
                await client.call_tool("createTasks", {"tasks": [{"title": "From Python"}]})
                return [tool.name for tool in (await client.list_tools()).tools], client.instructions

    tools, instructions = asyncio.run(use())
    assert "you are tab" in instructions
    by_typescript = run_node({"STDIO": json.dumps(server)}, "listTasks", {"scope": "tab"})
    assert set(tools) == set(by_typescript["tools"]) >= TOOLS
    assert "From Python" in by_typescript["text"]
    assert len(maiterm.rows("tabs/")) == 1
