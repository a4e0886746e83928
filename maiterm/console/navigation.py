"""What the bar at the top of every page shows."""

from dataclasses import dataclass
from functools import cached_property

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

from approvals_app.queries.decisions import Decision, decisions_for
from approvals_app.queries.scripts import Card
from maiterm.core.admin.base import user_of


@dataclass(frozen=True)
class Link:
    label: str
    url: str
    current: bool
    icon: str = ""
    key: str = ""


# Label, URL name, icon, and the key that follows `g`.
_PAGES = [
    ("Home", "index", "home", "h"),
    ("Board", "board", "board", "b"),
    ("Decisions", "decisions", "decisions", "d"),
    ("Weave", "weave", "weave", "w"),
    ("Shifts", "shifts", "shift", "n"),
]
_LISTS = {"Tab": ("tab", "t"), "Service": ("service", "s")}


class Navigation:
    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self.user = user_of(request)

    @cached_property
    def decisions(self) -> list[Decision]:
        return decisions_for(self.user)

    def waiting(self) -> int:
        return len(self.decisions)

    def scripts(self) -> list[Card]:
        return [decision.script for decision in self.decisions if decision.script]

    def script_tabs(self) -> list[str]:
        return sorted({card.tab_name for card in self.scripts()})

    def pages(self) -> list[Link]:
        urls = [(label, reverse(f"admin:{name}"), icon, key) for label, name, icon, key in _PAGES]
        return [Link(label, url, self.request.path == url, icon, key) for label, url, icon, key in urls]

    def lists(self) -> list[Link]:
        """The model lists that have a place of their own in the bar."""
        return [link for link in self._models if link.icon]

    def records(self) -> list[Link]:
        return sorted((link for link in self._models if not link.icon), key=lambda link: link.label)

    @cached_property
    def _models(self) -> list[Link]:
        models = [model for app in admin.site.get_app_list(self.request) for model in app["models"]]
        return [
            Link(str(model["name"]), url, self.request.path.startswith(url), *_LISTS.get(model["object_name"], ()))
            for model in models
            if (url := model["admin_url"])
        ]
