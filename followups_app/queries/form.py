"""The form by which a human schedules a follow-up. The console and the phone draw it from this."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from django.contrib.auth.models import User

from followups_app import values
from followups_app.queries import named
from maiterm.core.access import owns
from maiterm.core.models import Tab
from maiterm.stack.queries import services_of


@dataclass(frozen=True)
class Option:
    value: str
    text: str


@dataclass(frozen=True)
class Field:
    name: str
    caption: str
    input: str = "text"  # or number, textarea, select
    preset: str = ""
    example: str = ""
    options: list[Option] = field(default_factory=list)


@dataclass(frozen=True)
class Choice:
    trigger: str
    text: str
    inputs: list[Field]


_DEADLINE = Field("deadline_minutes", "Send it anyway after this many minutes (optional)", "number")


def choices(user: User, tab: Tab) -> list[Choice]:
    """Only those that the tab has something to wait on for, and none for a user who cannot schedule on it."""
    if not owns(user, tab.host) or tab.state == Tab.State.CLOSED or not tab.preferences.follow_ups_on:
        return []
    conditions = [Option(each.name, f"{each}: {values.takes(each)}") for each in named.conditions_of(tab)]
    webhooks, services = _named(named.webhooks_of(tab)), _named(services_of(tab.project_id))
    script = Field("script", "Script: exit 0 when it is time, 1 for not yet. It runs with no card.", "textarea")
    found = [
        _choice("In some minutes", Field("in_minutes", "Minutes", "number", "20")),
        _choice("At a time", Field("at", f"Time, in {tab.host.time_zone}", example="09:00, or 2027-03-02 09:00")),
        _choice("Again and again", Field("repeat", f"Cron line, in {tab.host.time_zone}", example="0 9 * * 1-5")),
        _event("a condition is met", Field("condition", "Condition", "select", options=conditions), _value("Value")),
        _event(
            "a webhook is called",
            Field("webhook", "Webhook", "select", options=webhooks),
            _value("Text that its body must hold (optional)"),
        ),
        _event("a script passes", script, Field("every_seconds", "Seconds between runs", "number", "60")),
        _event("a service is ready", Field("service_ready", "Service", "select", options=services)),
        _event("a service stops", Field("service_stopped", "Service", "select", options=services)),
    ]
    if tab.preferences.task_tracking:
        found.append(_event("a task ends", Field("task_done", "Task number", "number")))
        found.append(_event("a task is ready", Field("task_ready", "Task number", "number")))
    return [choice for choice in found if choice.inputs[0].input != "select" or choice.inputs[0].options]


def _choice(text: str, *inputs: Field) -> Choice:
    return Choice(inputs[0].name, text, list(inputs))


def _event(text: str, *inputs: Field) -> Choice:
    return _choice(f"When {text}", *inputs, _DEADLINE)


def _value(caption: str) -> Field:
    return Field("value", caption)


def _named(rows: Iterable[object]) -> list[Option]:
    return [Option(str(row), str(row)) for row in rows]
