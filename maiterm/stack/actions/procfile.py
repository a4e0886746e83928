"""Copying a Procfile's commands in. The file is never read again, so changing it changes nothing that runs."""

import itertools
import re

from maiterm.common import limits
from maiterm.common.errors import Invalid
from maiterm.common.text import match_key
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.models import Host, Project
from maiterm.stack import queries
from maiterm.stack.actions import lookups
from maiterm.stack.actions.definitions import add_service, edit_service
from maiterm.stack.models import Lookup, Service

_LINE = re.compile(r"([\w.-]+)\s*:\s*(\S.*)")
_USES_PORT = re.compile(r"\$\{?PORT\b")
# Procfile runners start at 5000, which macOS keeps for AirPlay.
_FIRST_PORT = 5100


def import_procfile(*, actor: Actor, project: Project, host: Host, path: str = "") -> list[tuple[str, Service]]:
    """Each of its services, after `added`, `updated` or `unchanged`. All are taken or none, and none is started."""
    path = limits.PROMPT.check("path", path) or queries.usual_folder(project.pk, host)
    if not path.startswith("/"):
        raise Invalid("invalid", f"Give the Procfile on {host}, or its folder, as an absolute path.")
    found = lookups.ask(actor, host, Lookup.Kind.PROCFILE, path=path)
    commands = _commands(found["text"])
    with changing(project.pk, actor):
        return [_copy_in(actor, project, host, name, command, found["folder"]) for name, command in commands]


def _commands(text: str) -> list[tuple[str, str]]:
    commands: dict[str, tuple[str, str]] = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        if not (found := _LINE.fullmatch(line)):
            raise Invalid("bad_procfile", f"Line {number} of the Procfile is not `name: command`. Nothing was added.")
        if match_key(found[1]) in commands:
            raise Invalid("bad_procfile", f"Line {number} of the Procfile repeats a name. Nothing was added.")
        commands[match_key(found[1])] = found[1], found[2]
    if not commands:
        raise Invalid("bad_procfile", "The Procfile names no command.")
    return list(commands.values())


def _copy_in(actor: Actor, project: Project, host: Host, name: str, command: str, folder: str) -> tuple[str, Service]:
    known = queries.services_of(project.pk).filter(name_key=match_key(name), host=host).first()
    if known and (known.command, known.folder) == (command, folder):
        return "unchanged", known
    definition: dict[str, object] = {"command": command, "folder": folder}
    if _USES_PORT.search(command) and not (known and queries.check_words(known)):
        definition["port"] = _unassigned_port(host)
    if known:
        return "updated", edit_service(actor=actor, service=known, **definition)
    return "added", add_service(actor=actor, project=project, host=host, name=name, **definition)


def _unassigned_port(host: Host) -> int:
    taken = set(Service.objects.filter(host=host).values_list("port", flat=True))
    return next(port for port in itertools.count(_FIRST_PORT, 100) if port not in taken)
