"""Runs maiterm's tests. With no suite named: --quick. Other arguments go to pytest."""

import argparse
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.servers import MissingProgram, Postgres, Redis

ROOT = Path(__file__).resolve().parents[2]
MARKED = {
    "processes": "the demo agent in real tmux through every hold and restart, and installs from a wheel and from git",
    "agents": "the real agent CLIs against a mock model (needs Linux, Node and npm)",
    "schema": "Schemathesis against every REST route",
    "browser": "the pages in Chromium",
    "cluster": "several processes on PostgreSQL and Redis, and sshd",
}
SUITES = {
    "quick": "the rules on SQLite, and the main job with a real server and tmux",
    "postgres": "the quick tests on a throw-away PostgreSQL and Redis",
    **MARKED,
}
UNMARKED = f"not ({' or '.join(MARKED)})"
IN_PARALLEL = ("--numprocesses=logical", "--maxprocesses=4", "--dist=worksteal")
# Whatever points at the caller's own installation, or at another project.
FOREIGN = (
    *("MAITERM_HOME", "MAITERM_DATABASE_URL", "MAITERM_REDIS_URL", "MAITERM_TAB"),
    *("PYTHON", "VIRTUAL_ENV", "DJANGO_", "CELERY_", "PYTEST_"),
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/test", description=__doc__, allow_abbrev=False)
    for name, description in SUITES.items():
        parser.add_argument(f"--{name}", dest="suites", action="append_const", const=name, help=description)
    parser.add_argument("--all", action="store_true", help="every suite, one after the other")
    options, rest = parser.parse_known_args()
    arguments = [from_caller(argument) for argument in rest]
    suites = list(SUITES) if options.all else options.suites
    if not suites and any(argument.partition("::")[0].endswith(".py") for argument in arguments):
        # Someone who names a file wants its tests, whatever their marker.
        return pytest("", arguments, {})
    codes = {suite: run_suite(suite, arguments) for suite in suites or ["quick"]}
    if len(codes) > 1 and (failed := [suite for suite, code in codes.items() if code]):
        print(f"Suites that failed: {', '.join(failed)}", file=sys.stderr)
    return next(filter(None, codes.values()), 0)


def from_caller(argument: str) -> str:
    """pytest runs in the clone, and a path may have been given from another folder."""
    path = argument.partition("::")[0]
    is_path = ("/" in path or path.endswith(".py")) and Path(path).exists()
    return str(Path.cwd() / argument) if is_path else argument


def run_suite(suite: str, arguments: list[str]) -> int:
    print(f"\n{suite}: {SUITES[suite]}", flush=True)
    if suite == "quick":
        arguments = [*IN_PARALLEL, *arguments]
    try:
        with servers_for(suite) as variables:
            return pytest(marker_of(suite), arguments, variables, offline=suite == "agents")
    except MissingProgram as missing:
        print(missing, file=sys.stderr)
        return 1


def marker_of(suite: str) -> str:
    """A test with two markers belongs to the later suite, which needs more installed."""
    if suite not in MARKED:
        return UNMARKED
    later = list(MARKED)[list(MARKED).index(suite) + 1 :]
    return " and not ".join([suite, *later])


@contextmanager
def servers_for(suite: str) -> Iterator[dict[str, str]]:
    if suite != "postgres":
        yield {}
        return
    with Postgres() as postgres, Redis() as redis:
        yield {"MAITERM_DATABASE_URL": postgres.url, "MAITERM_REDIS_URL": redis.url}


def pytest(marker: str, arguments: list[str], variables: dict[str, str], *, offline: bool = False) -> int:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)} | variables
    command = [sys.executable, "-I", "-m", "pytest", "-m", marker, *arguments]
    if offline:  # the real agent CLIs must reach neither the network nor the caller's own settings
        command = [sys.executable, "-I", "-m", "tests.support.agents.offline", *command]
    with subprocess.Popen(command, cwd=ROOT, env=environment) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:
            process.wait()  # it had the Ctrl-C too, and is stopping what its tests started
            raise
        except SystemExit:
            process.send_signal(signal.SIGINT)
            raise


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
