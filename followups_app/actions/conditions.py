"""Adding, editing, trying and removing conditions. Only the owner of a condition's host may."""

import re
from typing import Any

from approvals_app.legible import check_legible
from followups_app import controls, values
from followups_app.actions.firing import fire
from followups_app.actions.records import save, stop_script
from followups_app.actions.runs import review_scripts
from followups_app.actions.triggers import check_schedule, condition_fields
from followups_app.models import Condition
from followups_app.queries import named
from followups_app.queries.follow_ups import waiting_where
from maiterm.common import limits, lookup_wire
from maiterm.common.errors import Invalid
from maiterm.common.text import match_key, one_line, printable, shorten
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.controls import owns_host
from maiterm.core.models import Host, Project
from maiterm.stack.actions.lookups import look_up
from maiterm.stack.queries import usual_folder

FIELDS = ("name", "script", "about", "pattern", "pass_env", "every_seconds", "timeout_seconds")
MOST_VARIABLES = 30

_VARIABLE = re.compile("[A-Za-z_][A-Za-z0-9_]{0,99}")
_ALWAYS_SET = ("PATH", "HOME", "USER", "LOGNAME", "LANG")
_LOGIN_SECONDS = 20  # for the host to read the login shell's environment


def add_condition(*, actor: Actor, project: Project, host: Host, **definition: Any) -> Condition:
    """`definition` holds any of FIELDS."""
    with changing(project.pk, actor) as log:
        condition = Condition(project=project, host=host)
        owns_host(actor, condition)
        _define(condition, definition)
        log.record("condition", condition.pk, "added", name=condition.name, script=condition.script)
    return condition


def edit_condition(*, actor: Actor, condition: Condition, **changes: Any) -> Condition:
    """Each wait on it runs the new script at once, or is told that its value no longer fits."""
    with changing(condition.project_id, actor) as log:
        condition = named.current(condition)
        owns_host(actor, condition)
        _define(condition, changes)
        log.record("condition", condition.pk, "edited", name=condition.name, script=condition.script)
        for follow_up in waiting_where(condition=condition):
            if fault := values.fault_in(condition, follow_up.value):
                outcome = f"The user changed the condition, and nothing is checking it now. {fault}"
                fire(follow_up, actor=actor, outcome=outcome)
            else:
                stop_script(follow_up, "its condition was edited")
                save(follow_up, actor, "edited", broken_runs=0, **condition_fields(condition))
        review_scripts(condition=condition)
    return condition


def remove_condition(*, actor: Actor, condition: Condition) -> None:
    with changing(condition.project_id, actor) as log:
        condition = named.current(condition)
        controls.REMOVE_CONDITION.check(actor, condition)
        for follow_up in waiting_where(condition=condition):
            fire(follow_up, actor=actor, outcome="The user removed the condition, so nothing is checking it.")
        log.record("condition", condition.pk, "removed", name=condition.name)
        condition.delete()


def try_condition(*, actor: Actor, condition: Condition, value: str = "", folder: str = "") -> lookup_wire.Trial:
    """Run it once, as a wait would. It wakes nobody, and nothing of it is stored."""
    owns_host(actor, condition)
    if not (folder := folder or usual_folder(condition.project_id, condition.host)).startswith("/"):
        raise Invalid("invalid", f"Give the folder on {condition.host} to try it in, as an absolute path.")
    call = lookup_wire.condition(
        script=condition.script,
        folder=limits.PROMPT.check("folder", folder),
        timeout_seconds=condition.timeout_seconds,
        given={"condition": condition.pk, "value": values.check_value(condition, value), "names": condition.pass_env},
    )
    trial = look_up(condition.host, call, seconds=condition.timeout_seconds + _LOGIN_SECONDS)
    return trial | {"output": printable(trial["output"]), "detail": one_line(trial["detail"])}


def _define(condition: Condition, given: dict[str, Any]) -> None:
    for field in given.keys() & FIELDS:
        setattr(condition, field, given[field])
    named.check_name(condition, Condition.objects.filter(project=condition.project, host=condition.host))
    condition.name_key = match_key(condition.name)
    condition.script = limits.PROMPT.check("script", condition.script.replace("\r\n", "\n"), required=True)
    check_legible("script", condition.script)
    condition.about = one_line(limits.NAME.check("about", condition.about))
    values.check_pattern(condition.pattern)
    condition.pass_env = _variables(condition.pass_env)
    check_schedule(condition.every_seconds, condition.timeout_seconds)
    condition.save()


def _variables(names: list[str]) -> list[str]:
    for name in names:
        if not _VARIABLE.fullmatch(name):
            # What follows an = may be a secret, so it is not said back.
            shown = shorten(name.partition("=")[0], 40) + "=…" * ("=" in name)
            raise Invalid("invalid", f"“{shown}” is not the name of a variable. Give the name alone, such as GH_TOKEN.")
        if name in _ALWAYS_SET or name.startswith("MAITERM_"):
            raise Invalid("invalid", f"{name} cannot be passed: maiterm decides what a script gets for that.")
    if len(names) > MOST_VARIABLES:
        raise Invalid("invalid", f"A condition can name {MOST_VARIABLES} variables at most.")
    return list(dict.fromkeys(names))
