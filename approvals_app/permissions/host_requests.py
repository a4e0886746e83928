import json

from approvals_app.permissions import actions
from approvals_app.permissions.models import PermissionRequest
from maiterm.common import limits, wire
from maiterm.common.errors import Invalid
from maiterm.core.actors import Actor
from maiterm.core.models import Host
from maiterm.core.queries.tabs import tab_on
from maiterm.delivery import link


@link.handles(wire.permission_open)
def opened(host: Host, tab: int, key: str, tool: str, input: str, ring: bool) -> None:
    """What cannot be stored and read back is refused, and left to the CLI's own dialog."""
    try:
        readable = json.dumps(limits.shallow("input", json.loads(input or "null")), ensure_ascii=False, allow_nan=False)
    except (ValueError, RecursionError):
        raise Invalid("invalid", "input is not JSON.") from None
    limits.storable("input", readable)
    actions.open_request(
        actor=Actor.host(host),
        tab=tab_on(host, tab),
        key=limits.TextLimit(32).check("key", key),
        tool=limits.NAME.check("tool", tool),
        input=readable if input and len(readable.encode()) <= limits.DETAIL.size else "",
        ring=ring,
    )


@link.handles(wire.permission_closed)
def closed(host: Host, key: str = "") -> None:
    requests = PermissionRequest.objects.filter(tab__host=host)
    actions.close_requests(actor=Actor.host(host), requests=requests.filter(key=key) if key else requests)
