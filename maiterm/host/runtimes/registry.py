"""Finds a runtime by name: in the data folder's runtimes/, among installed packages, or built in."""

import importlib.util
import inspect
import pkgutil
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path

from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.host.runtimes.base import Runtime

ENTRY_POINT_GROUP = "maiterm.runtimes"
_BUILT_IN = {
    "claude": "maiterm.host.runtimes.claude:Claude",
    "codex": "maiterm.host.runtimes.codex:Codex",
    "gemini": "maiterm.host.runtimes.gemini:Gemini",
    "opencode": "maiterm.host.runtimes.opencode:Opencode",
    "demo": "maiterm.host.runtimes.demo.runtime:Demo",
}

Loader = Callable[[], object]


def runtime_names(home: Home) -> list[str]:
    return list(_loaders(home))


def find_runtime(home: Home, name: str) -> Runtime:
    """Loads only the one that is asked for, so that a broken runtime breaks no other."""
    loaders = _loaders(home)
    if name not in loaders:
        raise Refused("unknown_runtime", f"There is no runtime named {name!r}. Choose from: {', '.join(loaders)}.")
    try:
        loaded = loaders[name]()
        if not (isinstance(loaded, type) and issubclass(loaded, Runtime)):
            raise TypeError("it must define exactly one subclass of Runtime")
        runtime = loaded()
        if runtime.name != name:
            raise ValueError(f"its class says name = {runtime.name!r}")
    except Exception as error:  # a user's module may raise anything
        raise Refused("broken_runtime", f"The runtime {name} cannot be loaded: {error}. Fix or remove it.") from error
    return runtime


def _loaders(home: Home) -> dict[str, Loader]:
    """A later source wins, so that a user can mend a built-in runtime on the day that its CLI changes."""
    files = sorted((home.path / "runtimes").glob("[!_.]*.py"))
    return {
        **{name: partial(pkgutil.resolve_name, target) for name, target in _BUILT_IN.items()},
        **_from_packages(),
        **{path.stem: partial(_from_file, path) for path in files},
    }


@cache
def _from_packages() -> dict[str, Loader]:
    return {point.name: point.load for point in entry_points(group=ENTRY_POINT_GROUP)}


def _from_file(path: Path) -> object:
    return _class_in(path, path.stat().st_mtime_ns)


@cache
def _class_in(path: Path, modified: int) -> object:
    """Keyed by `modified` too, so that a running host picks up an edit."""
    spec = importlib.util.spec_from_file_location(f"maiterm_runtime_{path.stem}", path)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # Compiled here because cached bytecode would hide an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    classes = [
        found
        for _, found in inspect.getmembers(module, inspect.isclass)
        if issubclass(found, Runtime) and found.__module__ == spec.name
    ]
    return classes[0] if len(classes) == 1 else None
