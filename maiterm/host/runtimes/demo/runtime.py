"""The host's side of the demo agent."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from maiterm import __version__
from maiterm.common.environment import python_module
from maiterm.common.home import Home
from maiterm.host.hook import ASKING_HOOK
from maiterm.host.runtimes import files
from maiterm.host.runtimes.arguments import Syntax, flags, last_value
from maiterm.host.runtimes.base import (
    Arguments,
    Box,
    Command,
    Dialog,
    Environment,
    Event,
    EventKind,
    Launch,
    Payload,
    Reading,
    Runtime,
    Said,
)
from maiterm.host.runtimes.boxes import ruled_box, ruled_text
from maiterm.host.runtimes.demo import view
from maiterm.host.runtimes.demo.link import SETTINGS_VARIABLE
from maiterm.host.runtimes.demo.session import session_file
from maiterm.host.runtimes.screen import Screen

_MODULE = "maiterm.host.runtimes.demo"
_SYNTAX = Syntax(switches="--quiet --fork", one="--resume --play --transcript --slow-start")


class Demo(Runtime):
    name = "demo"
    label = "Demo agent"
    program = sys.executable
    can_fork = True
    interlock = True
    enter_delay = 0.1

    def find(self, environment: Environment) -> str:
        return sys.executable

    def version(self, executable: str, environment: Environment) -> str:
        return __version__

    def split_arguments(self, arguments: Sequence[str]) -> Arguments:
        parsed = _SYNTAX.parse(arguments)
        resumed = "" if "--fork" in arguments else last_value(parsed, "--resume")
        return Arguments(flags(parsed, without=("--resume", "--fork")), resumed)

    def command(self, launch: Launch) -> Command:
        settings = {
            "home": str(Home.find().path),
            "mcp_url": launch.mcp_url,
            "hooks": {
                EventKind.SESSION: launch.hook(reply=True),
                EventKind.PROMPT: launch.hook(reply=True),
                EventKind.DIALOG: launch.hook(interlock=True),
                "other": launch.hook(),
            },
        }
        resume = ["--resume", launch.resume, *["--fork"] * launch.fork] if launch.resume else []
        return Command(python_module(_MODULE, *resume, *launch.arguments), {SETTINGS_VARIABLE: json.dumps(settings)})

    def resume_arguments(self, session_id: str) -> list[str]:
        return ["-m", _MODULE, "--resume", session_id]

    def has_session(self, session_id: str, *, folder: Path, environment: Environment) -> bool:
        return session_file(Home.find().path, session_id).exists()

    def conversation(self, session_id: str, *, folder: Path, environment: Environment, tail: int) -> Iterable[Said]:
        shown = files.read_object(session_file(Home.find().path, session_id)).get("conversation", [])
        told = ((style, text) for style, text in shown if style in ("prompt", "say", "error"))
        return [Said(prompt=text) if style == "prompt" else Said(reply=text) for style, text in told]

    def event(self, payload: Payload, *, environment: Environment) -> Event | None:
        if payload["hook_event_name"] == ASKING_HOOK:
            return None
        kind = EventKind(payload["hook_event_name"])
        return Event(
            kind,
            session_id=payload["session_id"],
            prompt=payload.get("prompt", ""),
            detail=payload.get("detail", ""),
            resets_at=float(payload.get("resets_at", 0)),
            needs_briefing=kind is EventKind.SESSION,
            takes_briefing=kind in (EventKind.SESSION, EventKind.PROMPT),
        )

    def dialog(self, arguments: Sequence[str], *, folder: Path, environment: Environment) -> Dialog | None:
        return Dialog.BESIDE_HOOK

    def briefing_output(self, payload: Payload, briefing: str) -> str:
        return briefing

    def read(self, screen: Screen) -> Reading:
        box = ruled_box(screen, marker=view.MARKER)
        if box is Box.UNKNOWN and view.DIALOG_KEYS in screen.text:
            return Reading(Box.DIALOG)
        if screen.title not in (view.TITLE_READY, view.TITLE_WORKING):
            return Reading(Box.STARTING)
        draft = ruled_text(screen, marker=view.MARKER) if box is Box.DRAFT else ""
        return Reading(box, busy=screen.title == view.TITLE_WORKING, draft=draft)
