"""Keeps an agent's calls to maiterm, which carry the tab's token, from going through the user's proxy."""

from urllib.parse import urlsplit

from maiterm.common.errors import Refused
from maiterm.host.runtimes.base import Launch, Runtime

_SPELLINGS = ("NO_PROXY", "no_proxy")


def exemption(runtime: Runtime, launch: Launch) -> dict[str, str]:
    """Set whether or not a proxy is in sight, since a CLI may learn of one from its own settings or the system's."""
    url = urlsplit(launch.mcp_url)
    host = url.hostname or ""
    ours = url.netloc if runtime.no_proxy_takes_ports and url.port else host
    configured = {each.name: each for each in runtime.own_variables(launch) if each.name in _SPELLINGS}
    for variable in configured.values():
        if variable.overrules and variable.value != "*" and not {host, ours} & set(_entries(variable.value)):
            raise Refused(
                "proxy_in_the_way",
                f"{runtime.label} would send this tab's token through your proxy: {variable.name} in "
                f"{variable.source} overrules maiterm's. Add {host} to that list.",
            )
    theirs = {name: launch.environment.get(name) or getattr(configured.get(name), "value", "") for name in _SPELLINGS}
    either = next(filter(None, theirs.values()), "")
    return {name: _including(value or either, ours) for name, value in theirs.items()}


def _entries(value: str) -> list[str]:
    return value.replace(",", " ").split()


def _including(value: str, ours: str) -> str:
    """Most programs take `*` for every host only when it stands alone."""
    return value if value.strip() == "*" else ",".join(dict.fromkeys([*_entries(value), ours]))
