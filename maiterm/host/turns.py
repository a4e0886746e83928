"""What the hooks of one running agent have said. Times are monotonic, which all processes share and sleep stops."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from maiterm.common.protocol import AgentState
from maiterm.host.runtimes.base import Event, EventKind, Fault

FILE_NAME = "turn.json"

_STATE_AFTER = {
    EventKind.PROMPT: AgentState.BUSY,
    EventKind.TOOL: AgentState.BUSY,
    EventKind.DIALOG: AgentState.DIALOG,
    EventKind.TURN_ENDED: AgentState.IDLE,
    EventKind.TURN_FAILED: AgentState.IDLE,
    EventKind.WAITING: AgentState.BUSY,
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
    pieces: list[str]  # tmux counts how many of them it has pasted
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
    fault: Fault | None = None  # what is known of `failure`, or of a limit that a running turn waits for
    fault_at: float = 0
    fault_on: float = 0  # the same moment by the calendar, which runs on through a sleep as a limit does
    diagnosed_at: int | None = None  # the size of the log from which `fault` was filled in
    failed_before: bool = False  # the turn before this one failed, and no tool has run since
    entered_at: float = field(default_factory=time.monotonic)  # the state that it is in, or the unknown screen
    entered_on: float = field(default_factory=time.time)  # that state, by the calendar
    moved_at: float = field(default_factory=time.monotonic)  # its last sign of life
    unknown_screen: bool = False
    active_at: float = 0  # since when its tab is known to hold an Active task
    halted: bool = False  # what the server was last told
    unread_at: float = 0  # by the calendar: when a turn ended that nobody has read

    def enter(self, state: AgentState, *, after: AgentState) -> None:
        self.entered_at = self.moved_at = time.monotonic()
        self.entered_on = time.time()
        if AgentState.BUSY in (after, state):
            self.unread_at = time.time() if state is AgentState.IDLE else 0

    def fail(self, fault: Fault, *, at: float) -> None:
        self.failure, self.fault, self.fault_at = "" if fault.waits else fault.text, fault, at
        self.fault_on, self.diagnosed_at = time.time() - (time.monotonic() - at), None

    def hear(self, event: Event, *, at: float, interlock: bool) -> None:
        self.moved_at = max(self.moved_at, at)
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
                self._hear_of_failure(event, at)
            if state is not AgentState.DIALOG:
                state = AgentState.BUSY if self.in_turn else AgentState.IDLE
            self.state, self.state_at = state, at

    def _hear_of_failure(self, event: Event, at: float) -> None:
        if event.kind is EventKind.TOOL:
            self.failed_before = False
        elif event.kind is EventKind.PROMPT:
            self.failed_before = self.fault is not None
        self.failure, self.fault = "", None
        if (waits := event.kind is EventKind.WAITING) or event.kind is EventKind.TURN_FAILED:
            text = event.detail or "no reason given"
            self.fail(Fault(text, event.code, bool(event.resets_at), event.resets_at, waits=waits), at=at)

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
            turn.fault = stored.get("fault") and Fault(**stored["fault"])
            turn.heard = {reference: Prompt(**each) for reference, each in stored.get("heard", {}).items()}
        except (OSError, ValueError, TypeError):
            return cls()
        return turn
