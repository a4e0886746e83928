"""The bytes that an agent's context pays for."""

import json
import re

from benchmarks.boards import Agent, maiterm_with, seeded
from benchmarks.clients import frame
from benchmarks.figures import show

MOST_BYTES = 6500
SEVEN = {"listTasks", "createTasks", "updateTasks", "deleteTasks", "createFollowUp", "listFollowUps", "cancelFollowUp"}


def run(folder, options):
    with maiterm_with(10_000, folder) as board:
        agent = Agent(board.tab)
        reply = agent.request("POST", "/mcp", frame("tools/list", {}))
        listings = {
            "100 ready rows": agent.ready(),
            "100 rows, with no filter": agent.call("listTasks", limit=100),
            "100 to-do rows": agent.call("listTasks", status="todo", limit=100),
        }
        blocked = agent.call("listTasks", status="blocked", limit=100)
        briefings = {"no task": seeded(board.installation, "briefing_of", board.tab.id)}
        seeded(board.installation, "job", board.tab.project, board.tab.id, 20)
        briefings["20 tasks"] = seeded(board.installation, "briefing_of", board.tab.id)
        board.installation.post(f"projects/{board.tab.project}/conditions/", name="ci", script="true")
        board.installation.post(f"projects/{board.tab.project}/webhooks/", name="deploy")
        fullest = Agent(board.tab).request("POST", "/mcp", frame("tools/list", {}))
    for what, text in briefings.items():
        show(f"the briefing of a tab with {what}", f"{len(text.encode()):,} bytes")
    whole = json.loads(reply)
    others = [tool["name"] for tool in whole["result"]["tools"] if tool["name"] not in SEVEN]
    whole["result"]["tools"] = [tool for tool in whole["result"]["tools"] if tool["name"] in SEVEN]
    assert len(whole["result"]["tools"]) == len(SEVEN)
    _within("tools/list, the seven tools", json.dumps(whole, separators=(",", ":"), ensure_ascii=False))
    show(f"tools/list as sent (others: {', '.join(others) or 'none'})", f"{len(reply):,} bytes")
    _within("tools/list as sent, with a condition and a webhook", fullest.decode())
    for name, text in listings.items():
        assert len(re.findall(r"^#\d+ ", text, re.MULTILINE)) == 100
        _within(f"{name} ({text.count('| after')} with blockers, {text.count('| blocking')} blocking)", text)
    show("100 blocked rows, each with a blocker", f"{len(blocked.encode()):,} bytes")


def _within(what, text):
    size = len(text.encode())
    show(what, f"{size:,} bytes", target=f"at most {MOST_BYTES:,}", met=size <= MOST_BYTES)
