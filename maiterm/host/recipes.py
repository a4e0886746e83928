"""A recipe is a launch that the owner made here, kept so that the server can ask for another like it by its key.

It is a launch record with no tab. The server learns only its label, and never a flag's value or a variable.
"""

import hashlib
import json
import re
from dataclasses import replace
from pathlib import Path

from maiterm.common import wire
from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.host.records import Record
from maiterm.host.tabs import Tabs

_environments: dict[str, dict[str, str]] = {}


def keep(home: Home, record: Record, environment: dict[str, str], *, checkout: str) -> wire.RecipeFields:
    """Sets `record.recipe`. `checkout` is empty outside a repository."""
    fields = describe(record, checkout=checkout)
    record.recipe = key = fields["key"]
    _environments[key] = environment
    replace(record, tab=0, token="", session_id="", prompted=False).save(home.folder("host", "recipes", key))
    return fields


def describe(record: Record, *, checkout: str) -> wire.RecipeFields:
    telling: list[object] = [record.runtime, record.flags, record.folder, record.variables, record.variable_names]
    telling += [record.worktree_flags, record.umask]
    key = hashlib.sha256(json.dumps(telling, sort_keys=True).encode()).hexdigest()[:24]
    flags = [flag.partition("=")[0] for flag in record.flags if re.fullmatch(r"--?[\w-]{1,40}(=.*)?", flag, re.S)]
    label = " ".join([record.runtime, *dict.fromkeys(flags)])
    return {"key": key, "runtime": record.runtime, "label": label, "folder": record.folder, "checkout": checkout}


def load(home: Home, key: str) -> Record:
    if key.isalnum() and (record := Record.load(Path(home.path, "host", "recipes", key))):
        return record
    raise Refused("recipe_gone", "This machine no longer has that launch. Start an agent there with `maiterm run`.")


def environment_of(key: str, tabs: Tabs) -> dict[str, str] | None:
    """The caller's own, while this host or an agent from that recipe still has it."""
    known = (tab.environment for tab in tabs if tab.record.recipe == key and tab.environment)
    return _environments.get(key) or next(known, None)
