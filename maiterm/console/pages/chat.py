"""What the tab page reads through the tab's host, for its owner. It asks only for what it is about to show."""

from contextlib import suppress
from typing import Any

from django.contrib.auth.models import User

from approvals_app.permissions.queries import PERMISSION
from maiterm.common.errors import Refused
from maiterm.common.protocol import AgentState
from maiterm.core.actions.agents import mark_read
from maiterm.core.actors import Actor
from maiterm.core.models import Tab
from maiterm.delivery.api.serializers import MessageSerializer
from maiterm.steering import queries


def chat(user: User, tab: Tab) -> dict[str, Any]:
    try:
        found = queries.conversation(Actor.human(user), tab)
        mark_read(actor=Actor.human(user), tab=tab)
    except Refused as refusal:
        found = {"why_not": refusal.message, "waiting": queries.unsaid(tab)}
    waiting = MessageSerializer(found["waiting"], many=True, context={"user": user}).data
    return found | {"waiting": waiting, "cards": PERMISSION.rows(user, tab.pk)}


def keys(user: User, tab: Tab, *, in_chat: bool) -> dict[str, Any]:
    if in_chat or tab.agent in (AgentState.DIALOG, AgentState.STARTING):
        with suppress(Refused):
            return queries.screen(Actor.human(user), tab) | {"unavailable": []}
    return {}
