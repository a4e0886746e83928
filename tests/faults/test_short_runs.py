"""The fault run in brief. It is a process of its own, because it takes every descendant for part of the run."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults.setups import SETUPS

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(900)]


def fault_run(folder, *arguments):
    command = [sys.executable, "-m", "tests.faults", "--folder", folder, *map(str, arguments)]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    print(done.stdout, done.stderr)
    return done.returncode, re.findall(r"^BROKEN (\w+)", done.stdout, re.MULTILINE)


@pytest.mark.parametrize("setup", SETUPS)
def test_every_promise_holds_through_each_kind_of_fault(setup, tmp_path):
    kinds, folder = SETUPS[setup].FAULTS, tmp_path / "run"
    assert fault_run(folder, "--setup", setup, "--agents", 4, "--deliveries", 40, "--faults", len(kinds)) == (0, [])
    record = json.loads((folder / "record.json").read_text())
    assert sorted(fault["kind"] for fault in record["faults"]) == sorted(kinds)
    assert sum(message["state"] == "delivered" for message in record["messages"]) >= 40


def test_the_checker_catches_a_claim_that_does_not_stick(tmp_path):
    few = ["--agents", 1, "--deliveries", 2, "--faults", 0]
    status, broken = fault_run(tmp_path / "run", "--setup", "one", "--break-claims", *few)
    assert status == 1
    assert "none_typed_twice" in broken
