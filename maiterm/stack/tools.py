"""What agents learn of a project's services. They can look, and wait for one; only the operator starts and stops."""

from django.utils import timezone

from maiterm.common import limits
from maiterm.common.text import brief_duration, shorten
from maiterm.core.actors import Actor
from maiterm.core.models import Tab
from maiterm.mcp import briefing
from maiterm.mcp.arguments import record, typed
from maiterm.mcp.tools import Tool
from maiterm.stack import queries
from maiterm.stack.actions.lookups import read_log
from maiterm.stack.models import Service

_BRIEFED = 15


def has_services(tab: Tab) -> bool:
    return Service.objects.filter(project_id=tab.project_id).exists()


def list_stack(tab: Tab, log: str = "") -> str:
    if not log:
        return "\n".join(_line(tab, service) for service in queries.services_of(tab.project_id))
    service = queries.service_named(tab.project_id, log)
    text = read_log(actor=Actor.agent(tab), service=service, size=limits.SCRIPT_OUTPUT_BYTES)["text"]
    quoted = "\n".join(f"| {line}" for line in text.splitlines())
    return f"{_line(tab, service)}\n" + (f"The end of its output:\n{quoted}" if quoted else "Its log is empty.")


def _line(tab: Tab, service: Service) -> str:
    age = brief_duration((timezone.now() - service.since).total_seconds())
    facts = [
        f"{shorten(service.name, 60)}: {shorten(queries.status_words(service), 120)} ({age})",
        "" if service.state == Service.State.STARTING or service.pattern else shorten(queries.check_words(service), 60),
        f"runs `{shorten(service.command, 80)}`" if service.command else "run by something else",
        f"on {shorten(service.host.name, 30)}" * (service.host_id != tab.host_id),
    ]
    return "; ".join(filter(None, facts))


def _instruction(tab: Tab) -> str:
    words = "The user runs this project's services through maiterm: check listStack before starting one yourself."
    return words if has_services(tab) else ""


def _state(tab: Tab) -> str:
    states = [f"{shorten(service.name, 60)} ({service.state})" for service in queries.services_of(tab.project_id)]
    more = f", and {len(states) - _BRIEFED} more" * (len(states) > _BRIEFED)
    return f"Services: {', '.join(states[:_BRIEFED])}{more}." if states else ""


LIST_STACK = Tool(
    "listStack",
    "List this project's services (dev servers, databases) and their states. Only the user starts and stops them.",
    record(log=typed("string", "A service's name, to read the end of its output instead.")),
    list_stack,
    has_services,
    read_only=True,
    waits=True,
)
BRIEFING = briefing.Part(30, _instruction, _state)
