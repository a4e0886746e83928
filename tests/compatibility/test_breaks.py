"""The check that scripts/promises makes can fail, and only for a break."""

import subprocess
import sys

import pytest

from tests.compatibility import breaks, release

EDITS = {
    "maiterm/manage.py": ("def main(", "def run("),
    "maiterm/cli/commands/import_.py": ('"--dry-run", is_flag', '"--rehearse", "dry_run", is_flag'),
    "followups_app/tools.py": ("every_seconds=typed", "interval=typed"),
    "approvals_app/push/api/urls.py": ('"push/key/"', '"push/public-key/"'),
    "maiterm/core/api/pairing.py": ("    seconds = serializers", "    lifetime = serializers"),
    "maiterm/core/models.py": ("INSTALLATION = 0", "INSTALLATION = -1"),
}


@pytest.mark.schema
def test_removing_a_function_a_flag_an_argument_a_route_or_a_field_fails_the_check(tmp_path):
    copy = release.check_out(tmp_path)
    for name, (old, new) in EDITS.items():
        text = (copy.source / name).read_text()
        assert old in text, name
        (copy.source / name).write_text(text.replace(old, new, 1))

    command = [sys.executable, "-I", "-m", "tests.compatibility", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)

    assert done.returncode == 1
    assert {line.partition(": ")[0] for line in done.stderr.splitlines()[1:]} == {
        "maiterm.manage.main",
        "maiterm.core.api.pairing.PairingLinkSerializer.seconds",
        "maiterm import --dry-run",
        "tool createFollowUp.every_seconds",
        "GET /api/v1/push/key/",
        "POST /api/v1/pairing-links/ reply 201.seconds",
    }


@pytest.mark.parametrize(
    ("was", "now", "problem"),
    [
        (None, {"required": True}, "is now required"),
        ({}, {"required": True}, "is now required"),
        ({"type": "switch"}, {"type": "value"}, "was switch, and is now value"),
        ({"choices": ["csv", "json"]}, {"choices": ["json"]}, "no longer takes 'csv'"),
        ({}, {"choices": ["json"]}, "now takes only some values"),
        ({"nullable": True}, {}, "no longer takes null"),
        ({"repeats": True}, {}, "no longer takes several values"),
        ({"reply": True}, {"nullable": True}, "may now be null"),
        ({"reply": True, "promised": True}, {}, "may now be missing"),
        (None, {}, None),
        ({"required": True}, {}, None),
        ({"choices": ["json"]}, {"choices": ["csv", "json"]}, None),
        ({"choices": ["json"]}, {}, None),
        ({"reply": True, "nullable": True}, {"promised": True}, None),
    ],
)
def test_narrowing_is_a_break_and_widening_is_not(was, now, problem):
    old = {"a": {}} | ({} if was is None else {"a.b": {"parent": "a", **was}})
    new = {"a": {}, "a.b": {"parent": "a", **now}}
    assert list(breaks.in_surface(old, new)) == ([f"a.b: {problem}"] if problem else [])
