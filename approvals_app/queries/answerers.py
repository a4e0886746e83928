"""Decisions, as a device sees them that was paired to answer questions only."""

from dataclasses import replace

from django.urls import resolve

from approvals_app.queries.decisions import Decision
from maiterm.core.api.authentication import answerers_may
from maiterm.core.controls import Action


def answerable(decisions: list[Decision]) -> list[Decision]:
    """Those on which it can do something, with only those actions. The rest may show a command or a screen."""
    narrowed = (replace(each, actions=list(filter(_is_open, each.actions)), unavailable=[]) for each in decisions)
    return [each for each in narrowed if each.actions]


def _is_open(action: Action) -> bool:
    return answerers_may(getattr(resolve(f"/api/v1/{action['path']}").func, "cls", None), action["method"])
