"""The interface between the terminal host and an agent CLI. docs/how-to/add-a-runtime.md walks through it."""

import json
import re
import shlex
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from maiterm.common.errors import Refused
from maiterm.common.protocol import AgentState
from maiterm.host.runtimes.screen import Screen

Environment = Mapping[str, str]
Payload = Mapping[str, Any]

MCP_SERVER_NAME = "maiterm"
_VERSION_SECONDS = 20


@dataclass(frozen=True)
class Arguments:
    """What a restart needs of the user's arguments. The first prompt is not in it: it must never be sent twice."""

    flags: tuple[str, ...] = ()
    session_id: str = ""  # the session that they resume, if they name one and do not fork it
    worktree: tuple[str, ...] = ()  # those that make a worktree, used again only while its place is unknown


def hook_options(*, interlock: bool, reply: bool) -> list[str]:
    """With `interlock` a hook waits out a delivery in progress: use it for the one that runs before a dialog is drawn.

    With `reply` it waits for the host and prints its answer: use it for events that have `takes_briefing`.
    """
    return [*["--interlock"] * interlock, *["--reply"] * reply]


@dataclass(frozen=True)
class Launch:
    """One start of an agent. The tab's token is in the environment, under TAB_TOKEN_VARIABLE, and stays there."""

    executable: str
    arguments: Sequence[str]  # the first time, all that the user gave; after that, Arguments.flags
    folder: Path
    environment: Environment
    mcp_url: str
    hook_command: Sequence[str]  # the same for every tab; reads one JSON payload from standard input
    files: Path  # a private folder of the tab, for configuration that has to be in a file
    resume: str = ""  # the session to continue
    fork: bool = False  # continue a copy of that session
    # Set when `folder` is where the session was last seen. Paths among the arguments start from here.
    first_folder: Path | None = None

    def hook(self, *, interlock: bool = False, reply: bool = False) -> list[str]:
        return [*self.hook_command, *hook_options(interlock=interlock, reply=reply)]

    def shell_hook(self, *, interlock: bool = False, reply: bool = False) -> str:
        return shlex.join(self.hook(interlock=interlock, reply=reply))


@dataclass(frozen=True)
class Command:
    argv: list[str]
    environment: dict[str, str] = field(default_factory=dict)  # added to the launch's


class EventKind(StrEnum):
    SESSION = "session"  # a session began, was resumed, cleared or compacted; says nothing of whether a turn runs
    PROMPT = "prompt"  # a prompt was submitted
    TOOL = "tool"  # a tool is about to run, or has run
    DIALOG = "dialog"  # a dialog is about to be drawn
    TURN_ENDED = "turn_ended"
    TURN_FAILED = "turn_failed"  # the model's API refused; `detail` says how
    SESSION_ENDED = "session_ended"
    WAITING = "waiting"  # the CLI keeps its turn, and sits out a usage limit until `resets_at`


class Todo(TypedDict):
    """An item of the agent's own to-do list, or what changed in one."""

    id: str
    title: NotRequired[str]
    detail: NotRequired[str]
    status: NotRequired[str]  # pending, in_progress, completed or deleted


@dataclass(frozen=True)
class Todos:
    items: list[Todo]
    whole: bool = False


@dataclass(frozen=True)
class Event:
    """A hook's payload, in words that all runtimes share."""

    kind: EventKind
    session_id: str = ""  # empty when the event does not say which session the terminal shows
    prompt: str = ""
    detail: str = ""
    needs_briefing: bool = False  # the model's context is new, so a briefing is owed from here on
    takes_briefing: bool = False  # what this hook prints reaches the model, so an owed briefing goes here
    todos: Todos | None = None
    folder: str = ""  # the session's own, and not one that its shell has wandered into
    log: str = ""  # with a prompt: what `Runtime.entries` reads, to learn whether the CLI went on to take it
    interrupted: bool = False  # the human ended the turn
    subagent: bool = False  # it comes from a subagent, which may work between the turns of the main one
    background: bool | None = None  # whether such work goes on, if the event says
    window: int = 0  # how many tokens the model's context holds, if the event says
    code: str = ""  # with a failure: the CLI's own name for its kind
    resets_at: float = 0  # with a failure that is a usage limit: when that ends, as from `time.time()`


@dataclass(frozen=True)
class Fault:
    """Why the model's API stopped a turn."""

    text: str
    code: str = ""
    limit: bool = False  # the plan is used up
    resets_at: float = 0  # 0 if unknown
    needs_human: bool = False  # a sign-in, a bill or too long a prompt; or, at a limit, they have said not to go on
    waits: bool = False  # the CLI keeps its turn, and asks again by itself


class EntryKind(StrEnum):
    PROMPT = "prompt"  # it is in the conversation
    REPLY = "reply"  # the model has answered
    REFUSED = "refused"  # a hook of the user's turned the newest prompt down; the text is its reason
    ENDED = "ended"  # a turn is over; the text is its API error, if it had one


@dataclass(frozen=True)
class Entry:
    """A line of the CLI's own log of a conversation."""

    kind: EntryKind
    text: str = ""


@dataclass(frozen=True)
class Said:
    """A piece of a conversation, for a human to read."""

    prompt: str = ""
    reply: str = ""
    at: str = ""  # ISO 8601
    tokens: int = 0  # read and written in one call of the model
    window: int = 0  # how many the model's context holds
    key: str = ""  # a later piece with the same one takes this one's place


@dataclass(frozen=True)
class Place:
    session_id: str  # empty for a conversation that has not begun
    folder: str = ""  # empty if unknown


@dataclass(frozen=True)
class Trail:
    """What is known of one run of an agent, from which to tell where it has got to."""

    place: Place  # by its hooks
    sessions: Sequence[str]  # all that they have named
    pid: int  # the pane's, which may have just ended; or 0
    began: float  # as from `time.time()`
    heard: float  # the last hook; or `began`
    files: Path


@dataclass(frozen=True)
class Variable:
    """One that the CLI takes from a file of the user's."""

    name: str
    value: str
    source: Path
    overrules: bool = False  # the CLI goes by this, whatever its environment says


class Box(StrEnum):
    """What would take a paste."""

    EMPTY = "empty"
    DRAFT = "draft"
    DIALOG = "dialog"
    STARTING = "starting"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Reading:
    box: Box
    busy: bool | None = None  # None if the screen gives no sign either way
    failure: str = ""  # the API error that ended the last turn, where no hook tells of one
    draft: str = ""  # as much of it as shows
    refusal: str = ""  # why a hook of the user's turned the last prompt down
    limit: bool = False  # the dialog is the CLI's own, about a usage limit


class Dialog(StrEnum):
    """When a CLI draws its permission dialog, if a `PermissionRequest` hook can answer in its place."""

    BESIDE_HOOK = "beside_hook"  # at once, and it takes the first answer
    AFTER_HOOK = "after_hook"  # only once the hook has ended with no answer


class Runtime(ABC):
    """One agent CLI. An instance holds no state, and may be asked from any thread."""

    name: str  # as in `maiterm run NAME`
    label: str
    program: str
    install_hint = ""
    credential_variables: tuple[str, ...] = ()  # a restart holds if the launch had one of these and now none is set
    unattended_flags = ""  # a pattern; a shift whose flags do not match it is warned of permission dialogs
    config_variables: tuple[str, ...] = ()  # not secret; recorded with their values, to find the sessions again
    session_pattern = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
    can_fork = False
    interlock = False  # a hook with `interlock` precedes every mid-turn dialog; without that, only idle is safe
    enter_delay = 0.3  # seconds from the paste to the last look and Enter
    announces_start = False  # its box is drawn before it is ready, and a SESSION event says when it is
    reloads_keys = False  # it follows a change of its key bindings while it runs
    logs_failures = False  # `entries` has every API error, so none is taken from the screen
    no_proxy_takes_ports = False  # it understands `host:port` in NO_PROXY
    interrupt_keys: tuple[str, ...] = ("Escape",)  # by tmux's names, what stops a running turn

    def find(self, environment: Environment) -> str:
        if found := shutil.which(self.program, path=environment.get("PATH", "")):
            return str(Path(found).absolute())
        advice = f"Install it with: {self.install_hint}" if self.install_hint else "Install it first."
        raise Refused("runtime_missing", f"{self.label} is not installed: no `{self.program}` on PATH. {advice}")

    def version(self, executable: str, environment: Environment) -> str:
        """Starts the program, which may take seconds. Empty if it will not say."""
        try:
            answer = subprocess.run(
                [executable, "--version"],
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_VERSION_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired):
            return ""
        found = re.search(rb"\d+(\.\d+)+", answer.stdout)
        return found[0].decode() if found else ""

    @abstractmethod
    def split_arguments(self, arguments: Sequence[str]) -> Arguments: ...

    @abstractmethod
    def command(self, launch: Launch) -> Command:
        """Write any files that the launch needs, and say what to run."""

    def installed_files(self, environment: Environment) -> list[Path]:
        """Files or folders of ours that exist beside the user's configuration, for `maiterm uninstall`."""
        return []

    def valid_session(self, session_id: str) -> bool:
        return self.session_pattern.fullmatch(session_id) is not None

    @abstractmethod
    def resume_arguments(self, session_id: str) -> list[str]:
        """What follows the program's name to continue a session without maiterm."""

    @abstractmethod
    def has_session(self, session_id: str, *, folder: Path, environment: Environment) -> bool:
        """Whether a valid id can be resumed here. A session that was never prompted often cannot."""

    def session_process(self, session_id: str, *, environment: Environment) -> int | None:
        """The id of a live process that has this session open, where the CLI keeps a record of that."""
        return None

    def place(self, trail: Trail, *, environment: Environment) -> Place | None:
        """Where the agent went with no hook to tell of it, as by a /resume that no prompt followed."""
        return None

    def place_marker(self, environment: Environment) -> Path | None:
        """A file or folder that changes when a session does, if `place` can tell more while the agent is alive."""
        return None

    def entries(self, log: str, *, offset: int, environment: Environment) -> Iterable[Entry]:
        """What an event's `log` has gained. `offset` is the size that the payload's `transcript_path` had then."""
        return ()

    def diagnose(self, fault: Fault, *, log: str, environment: Environment) -> Fault:
        """Add what the CLI's own records say of the last turn's failure. `log` is that of the turn's prompt."""
        return fault

    def conversation(self, session_id: str, *, folder: Path, environment: Environment, tail: int) -> Iterable[Said]:
        """Oldest first. With `tail`, about that many bytes from the end of its log are enough."""
        return ()

    def submit_keys(self, launch: Launch) -> str:
        """What a terminal sends for the user's key that submits a prompt. Raise `Refused` if there is none."""
        return "\r"

    def own_variables(self, launch: Launch) -> Iterable[Variable]:
        """Those that the CLI reads from files; the one that counts comes last. Only NO_PROXY's spellings matter."""
        return ()

    @abstractmethod
    def event(self, payload: Payload, *, environment: Environment) -> Event | None:
        """None for a payload that means nothing to maiterm."""

    def dialog(self, arguments: Sequence[str], *, folder: Path, environment: Environment) -> Dialog | None:
        """None if its permission requests get no card."""
        return None

    def briefing_output(self, payload: Payload, briefing: str) -> str:
        """What the hook that received `payload` prints, to put `briefing` before the model."""
        context = {"hookEventName": payload["hook_event_name"], "additionalContext": briefing}
        return json.dumps({"hookSpecificOutput": context})

    @abstractmethod
    def read(self, screen: Screen) -> Reading:
        """Answer EMPTY only when sure: every other answer holds a message back."""

    def pastes(self, text: str) -> list[str]:
        """The pieces in which to paste a message, so that the CLI takes all of it as plain text."""
        return [text]

    def status(self, *, pid: int, session_id: str, environment: Environment) -> AgentState | None:
        """IDLE, BUSY or DIALOG from a source beyond hooks and screen, if the CLI has one. `pid` is the pane's."""
        return None
