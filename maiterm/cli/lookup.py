"""Turning what a person typed into a project, a tab or an id."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from maiterm.cli import terminal
from maiterm.cli.output import Row
from maiterm.common import local_wire
from maiterm.common.choosing import choices, choose_tab, named
from maiterm.common.client import Client, refuse_inside_agent
from maiterm.common.errors import NotFound, Refused
from maiterm.common.home import Home
from maiterm.common.text import parse_id, shorten
from maiterm.host import repository
from maiterm.host.local import ask_host

_PLAIN_WORD = re.compile(r"[\w.-]+")
_COMPLETION_SECONDS = 2

project_option = click.option(
    "--project", default="", help="A project's name or id. Default: this folder's repository."
)


class Id(click.ParamType):  # type: ignore[type-arg]
    name = "id"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if (number := parse_id(value)) is None:
            self.fail(f"{value!r} is not an id such as 42.", param, ctx)
        return number


def connect() -> Client:
    return Client.connect(Home.find())


def project_id(client: Client, reference: str, *, create: bool = False) -> int:
    """The project with this name or id; with none given, that of the current folder."""
    projects = list(client.pages("projects/"))
    if found := named(projects, reference):
        return int(found[0]["id"])
    if reference and not create:
        raise NotFound(f"There is no project “{shorten(reference, 60)}”. There are: {choices(projects)}.")
    if create:
        refuse_inside_agent()
    where = repository.locate(Path(terminal.current_folder()))
    try:
        place = asyncio.run(ask_host(Home.find(), local_wire.service_place(project=reference, create=create, **where)))
    except Refused as refusal:
        if refusal.code != "not_found":
            raise
        advice = f"Give --project, one of: {choices(projects)}" if projects else "Add a task, or run an agent here"
        raise NotFound(f"This folder has no project yet. {advice}.") from None
    return place["project"]


def find_tab(client: Client, reference: str, **query: object) -> Row:
    return choose_tab(list(client.pages("tabs/", **query)), reference, folder=terminal.current_folder)


def complete_tab(context: click.Context, parameter: click.Parameter, begun: str) -> list[str]:
    """A name that a shell could read as anything but a word is offered by its id."""
    with suppress(Refused):
        tabs = replace(connect(), timeout=_COMPLETION_SECONDS).pages("tabs/")
        words = {tab["name"] if _PLAIN_WORD.fullmatch(tab["name"]) else str(tab["id"]) for tab in tabs}
        return sorted(word for word in words if word.startswith(begun))
    return []
