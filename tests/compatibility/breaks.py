"""What a program that was written against one source tree would miss in another."""

import json
import subprocess
import tempfile
from pathlib import Path

import griffe

PACKAGES = ("maiterm", "tasks_app", "followups_app", "approvals_app")


def find(old, new):
    """Each of the two has a `source` folder, and a `python` that imports from it."""
    return [*in_python(old.source, new.source), *in_surface(surface_of(old.python), surface_of(new.python))]


def in_python(old_source, new_source):
    """The findings of `griffe check`, but for a constant whose value has changed."""
    old, new = _load(old_source), _load(new_source)
    return [
        f"{breakage.obj.path}: {breakage.explain(griffe.ExplanationStyle.MARKDOWN).partition(': ')[2]}"
        for package in PACKAGES
        for breakage in griffe.find_breaking_changes(old[package], new[package])
        if breakage.kind is not griffe.BreakageKind.ATTRIBUTE_CHANGED_VALUE
    ]


def _load(source):
    loader = griffe.GriffeLoader(search_paths=[source], allow_inspection=False)
    return {package: loader.load(package, try_relative_path=False) for package in PACKAGES}


def surface_of(python):
    with tempfile.TemporaryDirectory() as home:
        command = [python, "-I", Path(__file__).with_name("surface.py")]
        return json.loads(subprocess.check_output(command, env={"MAITERM_HOME": home}))


def in_surface(old, new):
    for name, was in old.items():
        if name in new:
            yield from (f"{name}: {problem}" for problem in _narrowed(was, new[name]))
        elif was.get("parent") not in old or was["parent"] in new:
            yield f"{name}: was removed"
    for name, now in new.items():
        if now.get("required") and now["parent"] in old and not old.get(name, {}).get("required"):
            yield f"{name}: is now required"


def _narrowed(was, now):
    if was.get("type") and was["type"] != now.get("type"):
        yield f"was {was['type']}, and is now {now.get('type')}"
    if was.get("reply"):
        if was.get("promised") and not now.get("promised"):
            yield "may now be missing"
        if now.get("nullable") and not was.get("nullable"):
            yield "may now be null"
        return
    if was.get("nullable") and not now.get("nullable"):
        yield "no longer takes null"
    if was.get("repeats") and not now.get("repeats"):
        yield "no longer takes several values"
    if now.get("choices") and not was.get("choices"):
        yield "now takes only some values"
    elif now.get("choices"):
        yield from (f"no longer takes {choice!r}" for choice in was["choices"] if choice not in now["choices"])
