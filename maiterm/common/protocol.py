"""The words that the server and a terminal host share. docs/reference/host-protocol.md describes the frames."""

import re
from enum import StrEnum

HOST_PATH = "/ws/v1/host/"
CHANGES_PATH = "/ws/v1/changes/"
MCP_PATH = "/mcp"
DEFAULT_PORT = 8737
VERSION_HEADER = "Maiterm-Version"

PING_SECONDS = 10
CLOSE_UNAUTHORIZED = 4401
CLOSE_REPLACED = 4409

# Set for the agent and all that it starts. Its presence is what makes an environment "an agent's".
TAB_TOKEN_VARIABLE = "MAITERM_TAB_TOKEN"
# Each variable that begins so belongs to one tab, and is passed on to nothing outside it.
TAB_VARIABLES_PREFIX = "MAITERM_TAB"
# What a condition finds its agent's value in.
VALUE_VARIABLE = "MAITERM_VALUE"

# Each message has one random reference. Anyone may mention it, so only its frame's last line is proof of delivery.
REFERENCE = re.compile(r"mt-[0-9a-f]{12}")
_LAST_LINE = "⟦END {}⟧"
FRAME_END = re.compile(_LAST_LINE.format(f"({REFERENCE.pattern})"))
# Why a message is unconfirmed, whether the host could still say so or the server finds it out.
HOST_STOPPED = "Its host stopped while typing it."

# Permission requests that are not for leave to use a tool. Claude Code's names, which other runtimes borrow.
QUESTION_TOOL = "AskUserQuestion"
PLAN_TOOL = "ExitPlanMode"


def frame_end(reference: str) -> str:
    return _LAST_LINE.format(reference)


def socket_url(server: str, path: str) -> str:
    return server.replace("http", "ws", 1).rstrip("/") + path


class AgentState(StrEnum):
    STARTING = "starting"
    IDLE = "idle"
    BUSY = "busy"
    DIALOG = "dialog"
    EXITED = "exited"


AGENT_WORDS: dict[str, str] = {
    AgentState.STARTING: "starting",
    AgentState.IDLE: "idle",
    AgentState.BUSY: "working",
    AgentState.DIALOG: "at a dialog",
    AgentState.EXITED: "exited",
}


class Hold(StrEnum):
    """Why the host is not typing a message that is due."""

    EXITED = "exited"
    STARTING = "starting"
    BUSY = "busy"
    DIALOG = "dialog"
    DRAFT = "draft"
    LEFT_OVER = "left_over"
    NO_SUBMIT_KEY = "no_submit_key"
    TYPING = "typing"
    COPY_MODE = "copy_mode"
    UNRECOGNISED = "unrecognised"
    TMUX_FAILED = "tmux_failed"
    USAGE_LIMIT = "usage_limit"
