"""What the hooks of one running agent have said. Times are monotonic, which all processes share and sleep stops."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from maiterm.common.protocol import AgentState
from maiterm.host.runtimes.base import Event, EventKind

FILE_NAME = "turn.json"

_STATE_AFTER = {
    EventKind.PROMPT: AgentState.BUSY,
    EventKind.TOOL: AgentState.BUSY,
    EventKind.DIALOG: AgentState.DIALOG,
    EventKind.TURN_ENDED: AgentState.IDLE,
    EventKind.TURN_FAILED: AgentState.IDLE,
}


@dataclass
class Turn:
    launched_at: float = field(default_factory=time.monotonic)
    up: bool = False  # the input box has been seen
    state: AgentState = AgentState.IDLE  # by hooks alone, which miss Esc, denials and some API errors
    state_at: float = 0
    failure: str = ""  # how the model's API ended the last turn
    open_tools: int = 0  # begun under the interlock, and not known to have finished
    no_dialog_at: float = 0  # no dialog can follow from an interlock that was passed before this
    awaited: dict[str, list[int]] = field(default_factory=dict)  # reference: [message, attempt], typed with no receipt
    woken_by: int = 0  # the message that began the running turn
    trouble: str = ""  # what the server was last told about that message

    def hear(self, event: Event, *, at: float, interlock: bool) -> None:
        if event.kind not in _STATE_AFTER:
            return
        ended = _STATE_AFTER[event.kind] is AgentState.IDLE
        if ended or event.kind is EventKind.TOOL:
            self.open_tools = 0 if ended else max(0, self.open_tools + (1 if interlock else -1))
            if not self.open_tools:
                self.no_dialog_at = max(self.no_dialog_at, at)
        if at >= self.state_at:  # hooks run side by side, and a spooled one comes late
            self.state, self.state_at = _STATE_AFTER[event.kind], at
            self.failure = (event.detail or "no reason given") if event.kind is EventKind.TURN_FAILED else ""

    def save(self, files: Path) -> None:
        """For the next host, should this one die. It means nothing after a reboot, so it is not synced."""
        with suppress(OSError):
            scratch = files / f".{FILE_NAME}"
            scratch.write_text(json.dumps(asdict(self)))
            scratch.replace(files / FILE_NAME)

    @classmethod
    def load(cls, files: Path) -> "Turn":
        try:
            turn = cls(**json.loads((files / FILE_NAME).read_text()))
            turn.state = AgentState(turn.state)
        except (OSError, ValueError, TypeError):
            return cls()
        return turn
