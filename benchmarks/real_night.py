"""One shift of the four real CLIs, through a night of faults. Runs off the network, as `night` starts it."""

import json
import os
import signal
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks import night_model
from benchmarks.figures import show
from benchmarks.night_model import CHECK, NEWS, NightModel
from tests.support.agents.clis import CLIS
from tests.support.agents.real_agent import RealAgent
from tests.support.installation import Installation, kill
from tests.support.night import Shift, add_task
from tests.support.repositories import checkout_state, repository

_SECONDS_A_TASK = 90
_TURN_ENDS_WITHIN = 10  # a CLI's own requests for a title or a suggestion follow a turn at once
_FIRST_TEST = "import unittest\nclass Test(unittest.TestCase):\n    def test(self):\n        open('NEWS.txt').close()\n"
_GEMINI_POLICY = f"""
[[rule]]
toolName = ["write_file", "replace"]
decision = "allow"
priority = 200

[[rule]]
toolName = "run_shell_command"
commandPrefix = "{CHECK}"
decision = "allow"
priority = 200

[[rule]]
toolName = "run_shell_command"
decision = "deny"
priority = 100
"""


def run(folder, count):
    files = {NEWS: "", ".gitignore": "__pycache__/\n", "test_start.py": _FIRST_TEST}
    modules, checkout = night_model.plan(count), repository(folder / "orchard", files)
    before = checkout_state(checkout)
    with Installation(folder) as maiterm, NightModel(modules, checkout) as model:
        environment, flags = _set_up(maiterm, model)
        for module in modules:
            fields = {"block_on": [each.task for each in module.imports], "priority": 0 if module.twist else 2}
            module.task = add_task(maiterm, f"Module {module.number}", "Write it, with its test.", **fields)
        first, *others = flags
        # The first check waits for the other runtimes to join, so that all four start together.
        gate = f"until [ -e {folder}/joined ]; do sleep 1; done"
        shift = Shift(
            maiterm,
            first,
            "--agents",
            1,
            "--setup",
            gate,
            "--check",
            CHECK,
            "--",
            *flags[first],
            environment=environment,
        )
        for name in others:
            maiterm.cli("shifts", "add", shift.id, name, "--agents", 1, "--", *flags[name], environment=environment)
        (folder / "joined").touch()
        _see_through(maiterm, shift, model)
        _judge(maiterm, shift, model)
    untouched = checkout_state(checkout) == before
    show("The user's checkout", "as it was" if untouched else "changed", target="as it was", met=untouched)


def _set_up(maiterm, model):
    """The flags are those of the how-to. Codex asks once whether to trust maiterm's hooks."""
    setups = {name: RealAgent.set_up(maiterm, name, model) for name in CLIS}
    environment = {name: value for setup in setups.values() for name, value in setup.environment.items()}
    (maiterm.user_home / ".profile").write_text("".join(f"export {n}={value}\n" for n, value in environment.items()))
    setups["codex"].start().tab.do("close")
    (policy := maiterm.root / "night.toml").write_text(_GEMINI_POLICY)
    path = maiterm.user_home / ".config/opencode/opencode.json"
    permission = {"edit": "allow", "bash": {"*": "deny", f"{CHECK}*": "allow"}, "external_directory": "deny"}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"permission": permission}))
    return environment, {
        "claude": ["--permission-mode", "dontAsk", "--allowedTools", f"Edit(./**),Bash({CHECK}*)"],
        "codex": [*setups["codex"].cli.arguments, "-a", "never", "-s", "workspace-write"],
        "gemini": [*setups["gemini"].cli.arguments, "--policy", policy],
        "opencode": [],
    }


def _see_through(maiterm, shift, model):
    count = len(model.modules)
    deadline, kills = time.monotonic() + count * _SECONDS_A_TASK, {count // 4: "host", count // 2: "server"}
    while shift.state() == "running" and time.monotonic() < deadline:
        time.sleep(2)
        while model.to_kill:
            os.killpg(shift.tab_of(model.to_kill.pop()).agent_pid(), signal.SIGKILL)
        if kills and len(shift.merges()) >= min(kills):
            victim = kills.pop(min(kills))
            model.met[f"SIGKILL of the {victim}"] += 1
            kill(maiterm.host_pid, *[maiterm.server_pid] * (victim == "server"))
            maiterm.start() if victim == "server" else maiterm.wait_for_host()


def _judge(maiterm, shift, model):
    modules, merges, report = model.modules, Counter(shift.merges()), shift.report()
    due, fates = [each for each in modules if not each.needs_a_human], shift.fates()
    landed = [each for each in due if merges[f"Module {each.number}"] == 1 and fates[each.task] == "done"]
    show("Faults met", ", ".join(f"{name} {times}" for name, times in sorted(model.met.items())))
    show("Landed, by runtime", ", ".join(f"{n} {k}" for n, k in sorted(Counter(m.runtime for m in landed).items())))
    whole = len(landed) == len(due) == merges.total()
    show("Tasks that need no human, landed once", f"{len(landed)} of {len(due)}", target="all", met=whole)
    failing = shift.failing_tips(CHECK)
    show(
        "Tips of the branch that fail the check", f"{len(failing)} of {len(shift.tips())}", target="0", met=not failing
    )
    carded = {card.get("task") for card in maiterm.rows("decisions/")}
    shown = [each.task in carded for each in modules if each.needs_a_human]
    show("The others, in Decisions", f"{sum(shown)} of {len(shown)}", target="all", met=all(shown))
    lost = [each.number for each in modules if not _is_kept(each, shift, each in landed)]
    show("Tasks whose work is lost", len(lost), target="0", met=not lost)
    spent = sum(
        each.waiting_since + _TURN_ENDS_WITHIN < at < each.waiting_until
        for each in modules
        if each.waiting_since
        for at in each.requests
    )
    show("Model requests for a waiting agent", spent, target="0", met=not spent)
    show("The report", f"{report['summary']} {report['totals']}")
    if not whole:
        screens = [tab.screen() for each in due if each not in landed and (tab := shift.tab_of(each.task))]
        print(report["text"], *screens, maiterm.logs(), sep="\n")


def _is_kept(module, shift, landed):
    if landed:
        in_news = module.twist != "news" or f"Added m{module.number}" in shift.file(NEWS).splitlines()
        return in_news and all(shift.file(name) == text.strip() for name, text in module.files().items())
    if module.twist == "question" or not module.runtime:
        return True
    tab = shift.tab_of(module.task)
    return bool(tab) and all((Path(tab.row()["folder"]) / name).exists() for name in module.files())


if __name__ == "__main__":
    run(Path(sys.argv[1]), int(sys.argv[2]))
