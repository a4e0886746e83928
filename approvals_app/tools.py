"""The supervisor's tool, and its part of the briefing."""

from approvals_app.actions.driving import MOST_TO_ONE_TAB, drive_tab
from approvals_app.queries.driving import roster, supervises
from maiterm.core.models import Tab
from maiterm.delivery.queries import held_by
from maiterm.mcp.arguments import record, typed
from maiterm.mcp.briefing import Part
from maiterm.mcp.tools import Tool


def drive(supervisor: Tab, /, tab: str, prompt: str) -> str:
    message = drive_tab(supervisor=supervisor, reference=tab, prompt=prompt)
    reason = held_by(message)
    status = f"It is held: {reason}." if reason else "It is typed once that agent is between turns."
    return f"Queued for tab {message.tab.name}. {status}"


def _instruction(tab: Tab) -> str:
    return (
        "The user made this tab the supervisor: driveTab prompts the agent in another tab." if supervises(tab) else ""
    )


def _state(tab: Tab) -> str:
    return f"Tabs that you can drive: {roster(tab)}." if supervises(tab) else ""


BRIEFING = Part(40, _instruction, _state)

DRIVE_TAB = Tool(
    "driveTab",
    "Send a prompt to the agent in another of the user's tabs. It is typed between turns, marked as yours, and "
    f"logged. No reply comes back. At most {MOST_TO_ONE_TAB} to a tab in 10 minutes.",
    record("tab", "prompt", tab=typed("string", "Name or id"), prompt=typed("string")),
    drive,
    supervises,
)
