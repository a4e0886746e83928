from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from maiterm.core.admin.base import user_of
from maiterm.core.models import Preferences

_GROUPS = {
    "AI agents": ["task_tracking"],
    "Overlord": ["overlord", "follow_ups", "restart_agent", "run_scripts_without_asking"],
    "Stalls": ["keep_going", "stall_minutes"],
}
_NEEDS = {
    "follow_ups": ["overlord"],
    "keep_going": ["overlord", "follow_ups"],
    "restart_agent": ["overlord", "follow_ups"],
    "run_scripts_without_asking": ["overlord", "follow_ups"],
}
_ASK_BEFORE_TURNING_ON = {
    "run_scripts_without_asking": "Any script that an agent writes will run as you, unattended and unseen."
}
_FIELDS = {field.name: field for field in Preferences._meta.fields}


def preferences(request: HttpRequest) -> HttpResponse:
    mine = Preferences.of(user_of(request))
    groups = {heading: [_switch(mine, name) for name in names] for heading, names in _GROUPS.items()}
    return render(request, "console/preferences.html", {"title": "Preferences", "groups": groups})


def _switch(mine: Preferences, name: str) -> dict[str, Any]:
    on = getattr(mine, name)
    off = [_FIELDS[needed].verbose_name for needed in _NEEDS.get(name, []) if not getattr(mine, needed)]
    return {
        "name": name,
        "label": _FIELDS[name].verbose_name,
        "help": _FIELDS[name].help_text,
        "on": on,
        "number": "" if isinstance(on, bool) else f"{on:g}",
        "idle_because": off[0] if off else "",
        "warning": "" if on else _ASK_BEFORE_TURNING_ON.get(name, ""),
    }
