"""The fault run's command line. docs/faults.md describes the method."""

import argparse
import json
import os
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from tests.faults.checker import acknowledged_marks, judge, pastes_on_drafts
from tests.faults.record import is_recovery
from tests.faults.run import Run
from tests.faults.setups import SETUPS
from tests.support.agents import offline

SHOWN_BREACHES = 10


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description="Break maiterm, and judge it.")
    parser.add_argument("--setup", choices=SETUPS, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--deliveries", type=int, default=1000, help="go on until this many are delivered")
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--agents", type=int, default=8)
    parser.add_argument("--real", action="store_true", help="one of each real CLI, in place of the demo agents")
    parser.add_argument("--folder", type=Path, help="a new folder in which to keep the logs and record.json")
    parser.add_argument("--break-claims", action="store_true", help="sabotage the database, to test the checker")
    options = parser.parse_args()
    if (options.break_claims or options.real) and options.setup != "one":
        parser.error("--break-claims and --real need --setup one")
    if options.real and options.folder and options.folder.resolve().is_relative_to("/tmp"):
        parser.error("--real has a /tmp of its own, which goes when it ends, so --folder must lie elsewhere")
    if options.agents < 1:
        parser.error("--agents must be 1 or more")
    if options.folder and options.folder.exists():
        parser.error(f"{options.folder} already exists")
    return options


def figures(run):
    record = run.record
    return {
        "faults": dict(Counter(fault["kind"] for fault in record.faults)),
        "messages": dict(Counter(message["state"] for message in record.messages)),
        "kinds of message": dict(Counter(message["kind"] for message in record.messages)),
        "typed during a turn": sum(entry["mid_turn"] for _, entry in record.entries("prompt")),
        "acknowledged writes": len(acknowledged_marks(record)),
        "writes repeated under their key": len(set(run.client.repeated_writes)),
        "dialogs": len(record.entries("dialog")),
        "dialogs answered by a card": sum("by" in entry for _, entry in record.entries("dialog_answered")),
        "stalls": dict(Counter(cause for _, _, cause in {(s["tab"], s["since"], s["cause"]) for s in record.stalls})),
        "recoveries": sum(is_recovery(entry["text"]) for _, entry in record.entries("prompt")),
        "tasks merged by the shift": sum(each["merges"] for each in record.night),
        "drafts": sum(
            entry["text"].isalpha() and entry["where"] == "box" and not entry["draft"]
            for _, entry in record.entries("key")
        ),
        "ages of drafts that a paste met": [round(age, 3) for *_, age in pastes_on_drafts(record)],
        "changes streamed": len(run.follower.cursors),
    }


def main():
    options, began = parse_options(), time.monotonic()
    if options.real and not offline.is_offline():
        python = [sys.executable, "-I", "-m"]
        os.execv(sys.executable, [*python, offline.__name__, *python, __package__, *sys.argv[1:]])
    root = options.folder or Path(tempfile.mkdtemp(prefix="maiterm-faults-"))
    root.mkdir(parents=True, exist_ok=True)
    print(f"Running in {root}", flush=True)
    run = Run(root, options)
    signal.signal(signal.SIGTERM, lambda *_: run.enough.set())
    record = run.play()
    (root / "record.json").write_text(json.dumps(asdict(record)))
    for name, figure in (figures(run) | {"seconds": round(time.monotonic() - began)}).items():
        print(f"{name}: {figure}")
    verdict = judge(record)
    for rule, breaches in verdict.items():
        print(
            f"BROKEN {rule} ({len(breaches)})" if breaches else f"held {rule}", *breaches[:SHOWN_BREACHES], sep="\n  "
        )
    if any(verdict.values()):
        sys.exit(1)
    if not options.folder:
        shutil.rmtree(root)


if __name__ == "__main__":
    main()
