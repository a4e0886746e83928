"""Running a condition: a watch script with a value, and with the variables that its owner named."""

import os
from collections.abc import Mapping

from maiterm.common import local_wire, wire
from maiterm.common.protocol import VALUE_VARIABLE
from maiterm.host.login import login_environment
from maiterm.host.scripts.runner import Outcome, Result, Runner

_FRESH_SECONDS = 20

# By condition: what the shell that defined it has, and the login shell has not. In memory only.
_handed: dict[int, dict[str, str]] = {}


async def keep_variables(*, condition: int, names: list[str], variables: dict[str, str]) -> local_wire.KeptVariables:
    login = await login_environment(max_age=0)
    known = _handed.get(condition, {}) | variables
    _handed[condition] = kept = {
        name: known[name] for name in names if name in known and known[name] != login.get(name)
    }
    return {"in_memory": list(kept), "unset": [name for name in names if name not in kept and name not in login]}


async def run_condition(
    runner: Runner,
    number: int,
    *,
    script: str,
    folder: str,
    timeout_seconds: int,
    given: wire.ConditionInput,
    launched_with: Mapping[str, str] = {},
) -> Outcome:
    """`launched_with` is the waiting agent's environment, which is the last place to look for a variable."""
    handed, login = _handed.get(given["condition"], {}), await login_environment()
    if any(name not in handed and name not in login for name in given["names"]):
        login = await login_environment(max_age=_FRESH_SECONDS)  # it may have just been added to the profile
    known = {**launched_with, **login, **handed}
    if unset := [name for name in given["names"] if name not in known]:
        return Outcome(Result.BROKEN, f"it needs {' and '.join(unset)}, which the user's login shell does not set")
    return await runner.run(
        follow_up=number,
        script=script,
        folder=os.path.realpath(folder),
        timeout_seconds=timeout_seconds,
        path=login.get("PATH", os.defpath),
        variables={name: known[name] for name in given["names"]} | {VALUE_VARIABLE: given["value"]},
        masked=given["names"],
    )
