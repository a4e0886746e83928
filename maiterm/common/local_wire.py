"""Every request on the host's local socket. docs/reference/host-protocol.md explains each.

hook.py, launcher.py and press.py import nothing of maiterm, so they spell theirs out.
"""

# mypy: disable-error-code="empty-body"

from collections.abc import Sequence
from typing import Any, NotRequired

from typing_extensions import TypedDict

from maiterm.common import wire
from maiterm.common.declarations import LocalRequest, local_request


class Terminal(TypedDict):
    tab: int
    key: str
    tmux_socket: str
    pane: str


class Connected(wire.Opened):
    mcp_url: str


class Started(Connected, Terminal):
    pass


class Ending(TypedDict, total=False):
    summary: str
    output: str
    code: int


class Plan(TypedDict):
    argv: list[str]
    environment: dict[str, str]
    folder: str
    umask: int


class HookCall(TypedDict):
    launch: str
    at: float
    interlock: bool
    payload: dict[str, Any]
    log_size: NotRequired[int]


class HookOutput(TypedDict, total=False):
    output: str


class State(TypedDict):
    version: str
    online: bool


class PanelCredential(TypedDict):
    url: str
    token: str
    tab: int


class ShiftLaunch(TypedDict):
    runtime: str
    arguments: list[str]
    agents: int
    folder: str
    environment: dict[str, str]
    umask: int


class Warned(TypedDict):
    warnings: list[str]


class KeptVariables(TypedDict):
    in_memory: list[str]
    unset: list[str]


@local_request("run")
def run(
    *,
    runtime: str,
    arguments: Sequence[str],
    name: str,
    project: str,
    folder: str,
    environment: dict[str, str],
    umask: int,
    size: list[int] | None,
    worktree: str = "",
) -> Started: ...
@local_request("shift.open")
def shift_open(*, project: int, launch: ShiftLaunch, settings: wire.ShiftSettings, dry_run: bool) -> wire.ShiftPlan: ...
@local_request("shift.join")
def shift_join(*, shift: int, launch: ShiftLaunch) -> Warned: ...
@local_request("connect")
def connect(*, name: str, project: str, folder: str) -> Connected: ...
@local_request("attach")
def attach(*, tab: str, folder: str, environment: dict[str, str], size: list[int]) -> Terminal: ...
@local_request("ending")
def ending(*, key: str) -> Ending: ...
@local_request("plan")
def plan(*, ticket: str) -> Plan: ...
@local_request("hook")
def hook(*, key: str, call: HookCall, reply: bool) -> HookOutput: ...
@local_request("permission")
def permission(*, key: str, pid: int, at: float, call: HookCall | None) -> HookOutput: ...
@local_request("paste")
def paste(*, message: int) -> None: ...
@local_request("state")
def state() -> State: ...
@local_request("condition.variables")
def condition_variables(*, condition: int, names: list[str], variables: dict[str, str]) -> KeptVariables: ...
@local_request("tunnels")
def tunnels() -> None: ...
@local_request("status_line.configure")
def status_line_configure() -> None: ...
@local_request("status_line.press")
def status_line_press(*, action: str, session: str) -> None: ...
@local_request("panel.credential")
def panel_credential(*, key: str) -> PanelCredential: ...


service_place = LocalRequest("service.place", wire.service_place.shape)
