"""Checking each kind of trigger, and turning it into a follow-up's fields.

Each runs with the project locked, so no event falls between the check and the new row.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from approvals_app.actions.scripts import request_approval
from approvals_app.legible import check_legible
from followups_app import cron, times, values
from followups_app.models import Condition, FollowUp
from followups_app.queries import named
from maiterm.common import limits
from maiterm.common.errors import Invalid, Refused
from maiterm.common.text import one_line, shorten
from maiterm.core.models import Tab
from maiterm.stack.models import Service
from maiterm.stack.queries import service_named, status_words
from tasks_app.lanes import Lane
from tasks_app.models import Task
from tasks_app.queries.rows import task_in
from tasks_app.words import quoted

Fields = dict[str, Any]
Trigger = FollowUp.Trigger

EVERY_SECONDS = range(15, 86_400 + 1)
TIMEOUT_SECONDS = range(1, 60 + 1)
# Each option, and the triggers that take it.
_OPTIONS = dict.fromkeys(("name", "every_seconds", "timeout_seconds"), ("script",)) | {
    "value": ("condition", "webhook")
}


def read_trigger(
    tab: Tab, now: datetime, *, deadline_minutes: float | None = None, by_human: bool = False, **asked: Any
) -> Fields:
    """`asked` holds exactly one of the triggers, and its options."""
    options = {name: asked.pop(name) for name in _OPTIONS if name in asked}
    offered = _offered(tab, by_human)
    if len(asked) != 1 or not asked.keys() <= set(offered):
        given = f"You gave {' and '.join(asked)}" if asked else "You gave none"
        raise Invalid("one_trigger", f"Give exactly one of: {', '.join(offered)}. {given}.")
    [(name, value)] = asked.items()
    if stray := [option for option in options if name not in _OPTIONS[option]]:
        alike = " or ".join(option for option in stray if _OPTIONS[option] == _OPTIONS[stray[0]])
        raise Invalid("invalid", f"Only a {' or a '.join(_OPTIONS[stray[0]])} takes {alike}. Leave that out.")
    fields = _READERS[name](tab, now, value, **options)
    if fields["trigger"] in (Trigger.TIME, Trigger.REPEAT):
        if deadline_minutes is not None:
            raise Invalid("invalid", "deadline_minutes is for a script or an event, not a time. Leave it out.")
        return fields
    deadline = None if deadline_minutes is None else times.after_minutes("deadline_minutes", deadline_minutes, now)
    return fields | {"due_at": deadline, "expires_at": now + FollowUp.LONGEST_WAIT}


def check_schedule(every_seconds: int, timeout_seconds: int) -> None:
    for field, value, allowed in (
        ("every_seconds", every_seconds, EVERY_SECONDS),
        ("timeout_seconds", timeout_seconds, TIMEOUT_SECONDS),
    ):
        if value not in allowed:
            raise Invalid("out_of_range", f"{field} is {value}. Give {allowed[0]} to {allowed[-1]}.")


def condition_fields(condition: Condition) -> Fields:
    """What a wait copies from its condition."""
    schedule = {"every_seconds": condition.every_seconds, "timeout_seconds": condition.timeout_seconds}
    return {"subject": condition.name, **schedule}


def _offered(tab: Tab, by_human: bool) -> list[str]:
    """An agent hears nothing of what its project lacks. A human is told that it does."""
    condition, webhook = (True, True) if by_human else named.on_offer(tab)
    only_if = dict.fromkeys(map(str, FollowUp.TASK_TRIGGERS), tab.preferences.task_tracking)
    only_if |= {"condition": condition, "webhook": webhook, "repeat": by_human}
    return [name for name in _READERS if only_if.get(name, True)]


def _in_minutes(tab: Tab, now: datetime, minutes: float) -> Fields:
    return {"trigger": Trigger.TIME, "due_at": times.after_minutes("in_minutes", minutes, now), "is_span": True}


def _at(tab: Tab, now: datetime, text: str) -> Fields:
    return {"trigger": Trigger.TIME, "due_at": times.at_time(text, tab.host, now)}


def _script(
    tab: Tab, now: datetime, script: str, name: str = "", every_seconds: int = 60, timeout_seconds: int = 60
) -> Fields:
    check_schedule(every_seconds, timeout_seconds)
    check_legible("name", limits.NAME.check("name", name))
    return {
        "trigger": Trigger.SCRIPT,
        "approval": request_approval(tab=tab, folder=tab.folder, script=script),
        "subject": one_line(name) or _name_from(script),
        "every_seconds": every_seconds,
        "timeout_seconds": timeout_seconds,
    }


def _name_from(script: str) -> str:
    lines = [line for line in script.split("\n") if line.strip() and not line.startswith("#!")]
    return shorten(lines[0] if lines else script, 40)


def _condition(tab: Tab, now: datetime, name: str, value: str = "") -> Fields:
    condition = named.with_name(named.conditions_of(tab), name)
    value = values.check_value(condition, value)
    return {"trigger": Trigger.CONDITION, "condition": condition, "value": value, **condition_fields(condition)}


def _webhook(tab: Tab, now: datetime, name: str, value: str = "") -> Fields:
    webhook = named.with_name(named.webhooks_of(tab), name)
    value = limits.NAME.check("value", value)
    return {"trigger": Trigger.WEBHOOK, "webhook": webhook, "value": value, "subject": webhook.name}


def _repeat(tab: Tab, now: datetime, text: str) -> Fields:
    line, zone = cron.read(text, now), times.zone_name(tab.host)
    return {"trigger": Trigger.REPEAT, "cron": line, "zone": zone, "due_at": next(cron.times_after(line, zone, now))}


def _service_ready(tab: Tab, now: datetime, name: str) -> Fields:
    service = service_named(tab.project_id, name)
    if service.is_ready:
        raise _already(f"Service {service.name} is already ready")
    return _on_service(Trigger.SERVICE_READY, service)


def _service_stopped(tab: Tab, now: datetime, name: str) -> Fields:
    service = service_named(tab.project_id, name)
    if not service.is_running:
        raise _already(f"Service {service.name} is not running ({status_words(service)})")
    return _on_service(Trigger.SERVICE_STOPPED, service)


def _on_service(trigger: FollowUp.Trigger, service: Service) -> Fields:
    return {"trigger": trigger, "service": service, "subject": service.name}


def _task_done(tab: Tab, now: datetime, task_id: int) -> Fields:
    task = _unfinished(tab, task_id)
    return {"trigger": Trigger.TASK_DONE, "task": task, "subject": task.title}


def _task_ready(tab: Tab, now: datetime, task_id: int) -> Fields:
    task = _unfinished(tab, task_id)
    if not task.waiting:
        raise _already(f"Task {_named(task)} waits on no other task")
    if dropped := Task.objects.filter(blocking__task=task, stored_lane=Lane.DROPPED).first():
        raise _already(f"Task {_named(task)} waits on {_named(dropped)}, which was dropped")
    return {"trigger": Trigger.TASK_READY, "task": task, "subject": task.title}


def _unfinished(tab: Tab, task_id: int) -> Task:
    task = task_in(tab.project_id, task_id)
    if task.finished:
        raise _already(f"Task {_named(task)} is already {task.lane}")
    return task


def _named(task: Task) -> str:
    return f"#{task.pk} {quoted(task.title)}"


def _already(fact: str) -> Refused:
    return Refused("act_now", f"{fact}. A follow-up fires on the next change, so act now instead.")


_READERS: dict[str, Callable[..., Fields]] = {
    "in_minutes": _in_minutes,
    "at": _at,
    "script": _script,
    "service_ready": _service_ready,
    "service_stopped": _service_stopped,
    "task_done": _task_done,
    "task_ready": _task_ready,
    "condition": _condition,
    "webhook": _webhook,
    "repeat": _repeat,
}
