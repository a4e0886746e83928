"""With 50 demo agents in tmux: the idle cost, a hook, and the time from due to the first key."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.boards import Agent, seeded
from benchmarks.figures import cpu_seconds, megabytes, percentile, show, spread, timed
from maiterm.host import hook
from maiterm.host.runtimes.base import EventKind
from maiterm.host.runtimes.demo.link import SETTINGS_VARIABLE
from tests.support.installation import Installation
from tests.support.stalls import give_work

TABS, IDLE_SECONDS, HOOKS = 50, 60, 50
SETTLE_SECONDS = 15  # the status lines of the last tabs to start may take 10 s to be drawn


def run(folder, options):
    with Installation(folder) as installation:
        tabs = start_agents(installation)
        _idle(installation)
        _hook(tabs[0])
        _due(installation, tabs, "with no others pending")
        others = seeded(installation, "machines", 1, 1000, 0)[0]["tabs"]
        seeded(installation, "distant_follow_ups", [tab for tab, _ in others])
        _due(installation, tabs, "with 10,000 pending")
        _idle_on_tasks(installation, tabs)


def start_agents(installation):
    """Each has made a call, so that the server has loaded all that it needs for one."""
    first = installation.demo()
    seeded(installation, "tasks", first.project, 10_000)
    with ThreadPoolExecutor(3) as threads:
        tabs = [first, *threads.map(lambda _: installation.demo(), range(TABS - 1))]
    for tab in tabs:
        Agent(tab).ready()
    return tabs


def server_and_host(installation):
    return psutil.Process(installation.server_pid), psutil.Process(installation.host_pid)


def _idle(installation, case="idle"):
    server, host = server_and_host(installation)
    tmux = psutil.Process(int(installation.tmux("display-message", "-p", "#{pid}")))
    processes = {"server": server, "host": host, "tmux": tmux}
    time.sleep(SETTLE_SECONDS)
    before = {name: cpu_seconds(process) for name, process in processes.items()}
    time.sleep(IDLE_SECONDS)
    shares = {name: (cpu_seconds(each) - before[name]) / IDLE_SECONDS * 100 for name, each in processes.items()}
    for name, process in processes.items():
        show(f"{case}: {name}", f"{shares[name]:.2f}% of a core, {megabytes(process):.1f} MB")
    share, memory = shares["server"] + shares["host"], megabytes(server, host)
    show(f"{case}: CPU of server and host", f"{share:.2f}% of a core", target="under 2%", met=share < 2)
    show(f"{case}: memory of server and host", f"{memory:.1f} MB", target="under 200 MB", met=memory < 200)


def _idle_on_tasks(installation, tabs):
    """The dearest way to be idle: each has an Active task and an unread turn, and so a stall."""
    installation.patch("preferences/", stall_minutes=0.1)
    for tab in tabs:
        give_work(tab, f"Work of tab {tab.id}")
    installation.wait_for(lambda: len(installation.rows("decisions/")) == len(tabs), "a stall on each tab")
    _idle(installation, "stalled")


def _hook(tab):
    """The command that the agent runs when a turn ends, from its start to its exit."""
    environment = psutil.Process(tab.agent_pid()).environ()
    command = json.loads(environment[SETTINGS_VARIABLE])["hooks"]["other"]
    payload = json.dumps({"hook_event_name": EventKind.TURN_ENDED, "session_id": tab.row()["session_id"]}).encode()
    times = [timed(lambda: subprocess.run(command, input=payload, env=environment, check=True)) for _ in range(HOOKS)]
    assert not list(Path(environment[hook.FILES_VARIABLE], hook.SPOOL_FOLDER).glob("*")), "The host did not answer."
    show("a hook", spread(times), target="p95 under 45 ms", met=percentile(times, 95) < 45)


def _due(installation, tabs, case):
    late = due_to_first_key(installation, tabs, f"Wake up {case}.")
    show(f"due to first key, {case}", spread(late), target="p95 under 300 ms", met=percentile(late, 95) < 300)
    show("the earliest of those", f"{min(late):,.2f} ms")


def due_to_first_key(installation, tabs, prompt):
    """The agent notes when the paste reaches it. The times are spread so as to fall all over beat's tick."""
    due = seeded(installation, "near_follow_ups", [tab.id for tab in tabs], prompt, 3, 0.23)
    time.sleep(max(0, due[-1] + 1 - time.time()))

    def pasted_at(tab):
        return next((entry["at"] for entry in tab.transcript.entries("paste") if prompt in entry["text"]), None)

    typed = [tab.wait_for(lambda tab=tab: pasted_at(tab), "the follow-up") for tab in tabs]
    for tab in tabs:
        tab.wait_until("idle")
    return [(at - due_at) * 1000 for at, due_at in zip(typed, due, strict=True)]
