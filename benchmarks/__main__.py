"""`benchmarks/run [PART...]`: each part starts what it measures in a temporary folder, and stops it again."""

import argparse
import os
import platform
import resource
import signal
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.parts import (
    board,
    calls,
    causes,
    cluster,
    diff,
    growth,
    night,
    pages,
    restarts,
    sizes,
    soak,
    stalls,
    start,
    stream,
    tabs,
    waiting,
    writers,
)

PARTS = {
    part.__name__.rpartition(".")[2]: part
    for part in (
        calls,
        writers,
        waiting,
        growth,
        pages,
        sizes,
        tabs,
        stream,
        start,
        board,
        diff,
        cluster,
        restarts,
        night,
        soak,
        stalls,
        causes,
    )
}


def main():
    listed = "\n".join(f"  {name:<8} {part.__doc__.splitlines()[0]}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        "benchmarks/run", epilog=f"parts:\n{listed}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default, all")
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="leave out Backlog.md and Task Master")
    parser.add_argument("--peer-samples", type=int, default=5, metavar="N", help="of each call to Backlog.md (5)")
    parser.add_argument("--peer-seconds", type=int, default=30, metavar="N", help="given to a peer's writers (30)")
    parser.add_argument("--minutes", type=int, default=20, metavar="N", help="of the soak (20)")
    parser.add_argument("--night", choices=["real", "demo"], help="only that one of the two nights")
    parser.add_argument("--night-tasks", type=int, metavar="N", help="in each night (40 and 300)")
    parser.add_argument("--stall-minutes", type=int, default=60, metavar="N", help="of work without a stall (60)")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    if sys.platform != "linux":
        sys.exit("The benchmarks need Linux, whose namespaces keep the peers off the network.")

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the running part stops what it started
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # a connection for each of 1,000 tabs
    memory = psutil.virtual_memory().total / 2**30
    print(
        f"{os.cpu_count()} cores, {memory:.0f} GiB, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    )
    for name in options.parts or PARTS:
        _run(name, options)


def _run(name, options):
    print(f"\n{name}: {PARTS[name].__doc__.splitlines()[0]}", flush=True)
    began, before = time.monotonic(), os.getloadavg()[0]
    # Not under /tmp, which is often in memory, where a commit costs nothing.
    with tempfile.TemporaryDirectory(prefix="maiterm-", dir="/var/tmp") as folder:
        PARTS[name].run(Path(folder), options)
    load = f"load average {before:.1f} before and {os.getloadavg()[0]:.1f} after"
    print(f"  ({time.monotonic() - began:.0f} s; {load})", flush=True)


main()
