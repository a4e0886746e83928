"""Buttons, drawn from the `actions` of any row. No template knows a row's paths, labels or warnings."""

import json
from typing import Any

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from approvals_app.queries.decisions import Decision, question_card
from maiterm.core.controls import Action

register = template.Library()

_CLASSES = {"quiet": "ghost", "recommended": "option recommended"}
_OPTIONS = ("option", "recommended")


@register.simple_tag
def call(action: Action, noun: str = "", visit: str = "") -> SafeString:
    """The attributes by which a button carries out an action. `noun` names its row, in the dialog that asks first."""
    attributes = {
        "key": action["name"],
        "api": f"{action['method']} {action['path']}",
        "body": action["body"] and json.dumps(action["body"]),
        "asks": action["asks"],
        "optional": action["optional"],
        "confirm": action["confirm"],
        "verb": (action["confirm"] or action["asks"]) and f"{action['label']} {noun}".strip(),
        "done": action["done"],
        "visit": visit,
    }
    return format_html_join(" ", 'data-{}="{}"', ((name, value) for name, value in attributes.items() if value))


@register.simple_tag
def button(action: Action, size: str = "", noun: str = "", visit: str = "") -> SafeString:
    mark = format_html('<span class="chip">{}</span>', "Recommended") if action["style"] == "recommended" else ""
    return format_html(
        '<button class="btn {} {}" type="{}"{} title="{}" {}><span>{}</span>{}</button>',
        size,
        _CLASSES.get(action["style"], action["style"]),
        "submit" if action["asks"] else "button",
        " formnovalidate" * action["optional"],
        action["hint"] or "",
        call(action, noun, visit),
        action["label"],
        mark,
    )


@register.inclusion_tag("console/buttons.html")
def buttons(row: Any, *, but: str = "", size: str = "small", noun: str = "", **visits: str) -> dict[str, Any]:
    """All of a row's, `but` those that the page draws in its own way. `NAME=address` is where one leads afterwards."""
    offer = row if isinstance(row, dict) else vars(row)
    actions, unavailable = (
        [each for each in offer[field] if each["name"] not in but.split()] for field in ("actions", "unavailable")
    )
    return {
        "actions": [(action, visits.get(action["name"], "")) for action in actions],
        "unavailable": unavailable if actions else [],  # whoever can do nothing is spared a row of dead buttons
        "size": size,
        "noun": noun,
    }


@register.filter
def by_name(actions: list[Action]) -> dict[str, Action]:
    return {action["name"]: action for action in actions}


@register.inclusion_tag("console/decisions/card.html")
def card(decision: Decision | dict[str, Any], *, shows_task: bool = True, shows_chat: bool = True) -> dict[str, Any]:
    """Of a decision of any kind, or of a task's question."""
    decision = question_card(decision) if isinstance(decision, dict) else decision
    hints = [action["hint"] for action in decision.actions if action["asks"]]
    keys = [action for action in decision.actions if action["name"].startswith("key_")]
    others = [action for action in decision.actions if action["style"] not in _OPTIONS and action not in keys]
    # Before the text box, so that Tab from it reaches the button that sends the words alone.
    choices = [action for action in others if action["optional"] and action["style"] != "danger"]
    return {
        "decision": decision,
        "shows_task": shows_task,
        "shows_chat": shows_chat,
        "bodies": [f"console/decisions/{name}.html" for name in (decision.kind, "body")],
        "keys": keys,
        "options": [action for action in decision.actions if action["style"] in _OPTIONS],
        "choices": choices,
        "others": sorted((each for each in others if each not in choices), key=lambda each: not each["optional"]),
        "asks": next(filter(None, hints), "Your answer") if hints else "",
        "whys": list(dict.fromkeys(each["why"] for each in decision.unavailable)),
    }
