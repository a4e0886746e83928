"""What each real CLI sends with a `tools/call`, as recorded against the mock model."""

import json
from pathlib import Path

RECORDED = json.loads((Path(__file__).parents[1] / "mcp/recorded_calls.json").read_text())


def as_sent_by(client, name):
    """The headers, and the call's `params` but for its arguments."""
    headers, meta = RECORDED[client]["headers"], RECORDED[client]["_meta"]
    return headers | ({"mcp-name": name} if "mcp-method" in headers else {}), {"name": name, "_meta": meta}
