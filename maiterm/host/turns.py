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
class Prompt:
    """One that a hook has reported. The user's own hooks run beside ours, and may yet refuse it."""

    log: str
    offset: int
    alone: bool = False  # no turn was running, so if one follows it is this prompt's
    briefed: bool = False  # the briefing went with it


@dataclass
class Pasted:
    """The last message that went into the input box, until it is known to have left it."""

    message: int
    reference: str
    text: str
    last_key_at: int
    in_box: bool = False  # what the server was last told
    missing_since: float = 0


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
    began: float = field(default_factory=time.time)  # these two by the calendar, to compare with the agent's files
    named_at: float = 0  # when a hook last named the session
    sessions: list[str] = field(default_factory=list)  # all that hooks have named
    submit_keys: str = "\r"
    up_at: float = 0
    ready_at: float | None = 0  # None while a hook has yet to say that the start is complete
    in_turn: bool = False  # the main agent is, by its hooks
    background: bool = False  # subagents or commands may be at work between its turns
    prompt: Prompt | None = None  # the one that began the last turn
    heard: dict[str, Prompt] = field(default_factory=dict)  # by reference: not yet known to be taken or refused
    refusal: str = ""  # as the screen has shown it since the last Enter
    pasted: Pasted | None = None
    window: int = 0  # the size of the model's context, where hooks tell it

    def hear(self, event: Event, *, at: float, interlock: bool) -> None:
        self.window = event.window or self.window
        if self.ready_at is None:
            self.ready_at = at
        if event.kind not in _STATE_AFTER:
            return
        state = _STATE_AFTER[event.kind]
        ended = state is AgentState.IDLE
        if ended or event.kind is EventKind.TOOL:
            self.open_tools = 0 if ended else max(0, self.open_tools + (1 if interlock else -1))
            if not self.open_tools and not event.background:  # a subagent's tool may be about to ask
                self.no_dialog_at = max(self.no_dialog_at, at)
        if at >= self.state_at:  # hooks run side by side, and a spooled one comes late
            if event.subagent:
                self.background = True
            else:
                self.in_turn = not ended
                self.background = self.background if event.background is None else event.background
                self.failure = (event.detail or "no reason given") if event.kind is EventKind.TURN_FAILED else ""
            if state is not AgentState.DIALOG:
                state = AgentState.BUSY if self.in_turn else AgentState.IDLE
            self.state, self.state_at = state, at

    def save(self, files: Path) -> None:
        """For the next host, should this one die. It means nothing after a reboot, so it is not synced."""
        with suppress(OSError):
            scratch = files / f".{FILE_NAME}"
            scratch.write_text(json.dumps(asdict(self)))
            scratch.replace(files / FILE_NAME)

    @classmethod
    def load(cls, files: Path) -> "Turn":
        try:
            stored = json.loads((files / FILE_NAME).read_text())
            turn = cls(**stored)
            turn.state = AgentState(turn.state)
            turn.prompt = stored.get("prompt") and Prompt(**stored["prompt"])
            turn.pasted = stored.get("pasted") and Pasted(**stored["pasted"])
            turn.heard = {reference: Prompt(**each) for reference, each in stored.get("heard", {}).items()}
        except (OSError, ValueError, TypeError):
            return cls()
        return turn
