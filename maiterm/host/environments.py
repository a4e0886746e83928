"""The environment that an agent gets: the caller's, or after a reboot as much of it as can be had again."""

from collections.abc import Mapping
from pathlib import Path

from maiterm.common.errors import Refused
from maiterm.common.protocol import TAB_TOKEN_VARIABLE, TAB_VARIABLES_PREFIX
from maiterm.host import hook
from maiterm.host.launcher import TERMINAL_VARIABLES
from maiterm.host.login import login_environment
from maiterm.host.records import Record
from maiterm.host.runtimes.base import Runtime
from maiterm.host.tabs import Tab

LOGIN_MAX_AGE = 20

# These describe the caller's terminal, and would override what the pane says of itself.
_NOT_PASSED = {*TERMINAL_VARIABLES, "COLUMNS", "LINES", "TERMCAP"}


def from_caller(environment: Mapping[str, str], *, tmux_socket: Path) -> dict[str, str]:
    """Leave out whatever names another tab, or our tmux: `run` may be called by an agent, or from a side pane."""
    ours = environment.get("TMUX", "").startswith(f"{tmux_socket},")
    dropped = _NOT_PASSED | ({"TMUX", "TMUX_PANE"} if ours else set())
    return {
        name: value
        for name, value in environment.items()
        if name not in dropped and not name.startswith(TAB_VARIABLES_PREFIX)
    }


def note_in(record: Record, environment: Mapping[str, str], runtime: Runtime) -> None:
    """Record the few values that find the agent and its sessions again, and only the names of the rest."""
    kept = {"HOME", "PATH", *runtime.config_variables}
    record.variables = {name: value for name, value in environment.items() if name in kept}
    record.variable_names = sorted(set(environment) - kept)


async def for_restart(tab: Tab) -> dict[str, str]:
    if tab.environment is not None:
        # The terminal that the caller sat at is not the one that this start is seen in.
        return {name: value for name, value in tab.environment.items() if name not in ("TMUX", "TMUX_PANE")}
    login = await login_environment(max_age=LOGIN_MAX_AGE)
    # Only the names that the launch had: a key that it lacked could switch the agent to another account.
    names = set(tab.record.variable_names) - _NOT_PASSED
    environment = {name: login[name] for name in names if name in login} | tab.record.variables
    credentials = [name for name in tab.runtime.credential_variables if name in names]
    if credentials and not any(environment.get(name) for name in credentials):
        raise Refused(
            "credentials_gone",
            f"{tab.runtime.label} was started with {' and '.join(credentials)}, which your login shell does not set. "
            f"Export it in your shell's profile, or run `maiterm attach {tab.id}` in a shell that has it.",
        )
    return environment


def identity(tab: Tab) -> dict[str, str]:
    return {
        TAB_TOKEN_VARIABLE: tab.record.token,
        hook.FILES_VARIABLE: str(tab.files),
        hook.LAUNCH_VARIABLE: tab.record.launch,
        "MAITERM_HOME": str(tab.home.path),
        "PWD": tab.record.working_folder,
    }
