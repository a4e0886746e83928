import asyncio
import os
import pwd
import signal
import subprocess
import sys

import psutil
import pytest

from maiterm.common.limits import SCRIPT_OUTPUT_BYTES
from maiterm.host.scripts.runner import Result, Runner
from tests.support.duties import alive, eventually, pids_in

PATH = os.environ["PATH"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands orphans to a supervisor")

# Each way of leaving a process behind writes its id to `pids`.
ESCAPES = """
leave='echo $$ >> pids; exec sleep 600'
: > pids
sh -c "$leave" &
nohup sh -c "$leave" >/dev/null 2>&1 &
(sh -c "$leave" &)
(setsid sh -c "$leave" &)
(setsid env -i /bin/sh -c "trap '' TERM HUP; $leave" >/dev/null 2>&1 &)
until [ "$(wc -l < pids)" -eq 5 ]; do sleep 0.02; done
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    return (tmp_path / "project").resolve()


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path / "watch")


@pytest.fixture
def run(runner, folder):
    def run(script, *, follow_up=1, timeout_seconds=60, path=PATH):
        arguments = {"follow_up": follow_up, "timeout_seconds": timeout_seconds, "path": path}
        return asyncio.create_task(runner.run(script=script, folder=str(folder), **arguments))

    return run


@pytest.mark.parametrize(
    ("script", "result", "exit_code", "detail"),
    [
        ("exit 0", Result.PASSED, 0, ""),
        ("exit 1", Result.NOT_YET, 1, ""),
        ("exit 2", Result.BROKEN, 2, "it exited with code 2"),
        ("no-such-program-here", Result.BROKEN, 127, "it exited with code 127"),
        ("kill -KILL $$", Result.BROKEN, -9, "it was killed by SIGKILL"),
        ("kill 0", Result.BROKEN, -15, "it was killed by SIGTERM"),
        (
            "#!/no/such/shell\n",
            Result.BROKEN,
            None,
            "it could not be started (/no/such/shell: No such file or directory)",
        ),
    ],
)
async def test_exit_0_passes_1_waits_and_anything_else_is_broken(run, script, result, exit_code, detail):
    outcome = await run(script)
    assert (outcome.result, outcome.exit_code, outcome.detail) == (result, exit_code, detail)


async def test_a_script_past_its_time_limit_is_broken_and_keeps_its_output(run):
    outcome = await run("echo looking; sleep 600", timeout_seconds=2)
    assert (outcome.result, outcome.exit_code, outcome.output) == (Result.BROKEN, None, "looking\n")
    assert "time limit of 2 s" in outcome.detail


async def test_both_streams_are_delivered_as_plain_text(run):
    outcome = await run(r"printf '\033[32mgrün\033[0m\000\377\n'; echo warning >&2")
    assert (outcome.output, outcome.truncated) == ("grün\ufffd\nwarning\n", False)


async def test_a_shebang_is_honoured(run):
    assert (await run(f"#!{sys.executable} -S\nprint(6 * 7)")).output == "42\n"


async def test_a_script_that_reads_gets_no_input(run):
    assert (await run("cat")).result is Result.PASSED


async def test_it_runs_in_the_tabs_folder_with_the_login_path_and_nothing_else(run, folder, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret")
    monkeypatch.setenv("MAITERM_DATABASE_URL", "secret")
    outcome = await run("cat /proc/$PPID/environ 2>/dev/null | tr '\\0' '\\n'; env", path="/login/bin:/usr/bin:/bin")
    variables = dict(line.split("=", 1) for line in outcome.output.splitlines())
    assert (variables["PATH"], variables["PWD"]) == ("/login/bin:/usr/bin:/bin", str(folder))
    of_the_shell = {"PWD", "SHLVL", "_", "OLDPWD"}
    assert variables.keys() - of_the_shell == {"PATH", "HOME", "USER", "LOGNAME", "LANG", "MAITERM_WATCH_STATE"}


async def test_each_follow_up_keeps_its_own_state_between_runs(run):
    count = 'n=$(cat "$MAITERM_WATCH_STATE" 2>/dev/null || echo 0); echo $((n + 1)) | tee "$MAITERM_WATCH_STATE"'
    assert [(await run(count, follow_up=which)).output for which in (1, 1, 2)] == ["1\n", "2\n", "1\n"]


async def test_it_does_not_run_where_the_approved_folder_now_leads(run, folder):
    elsewhere = folder.rename(folder.with_name("elsewhere"))
    assert "is gone" in (await run("touch ran")).detail
    folder.symlink_to(elsewhere)
    outcome = await run("touch ran")
    assert outcome.result is Result.BROKEN
    assert f"now leads to {elsewhere}" in outcome.detail
    assert not (elsewhere / "ran").exists()


async def test_a_run_that_maiterm_cannot_start_is_not_the_scripts_fault(run, tmp_path):
    (tmp_path / "watch").write_text("in the way")
    assert (await run("true")).result is Result.VOID


async def test_long_output_keeps_its_start_and_end_and_is_marked(run):
    outcome = await run("echo first; yes é | head -c 30000000; echo last")
    assert (outcome.result, outcome.truncated) == (Result.PASSED, True)
    assert outcome.output.startswith("first\n")
    assert outcome.output.endswith("last\n")
    assert "output shortened: 30,000,011 bytes in all" in outcome.output
    assert len(outcome.output.encode()) <= SCRIPT_OUTPUT_BYTES


async def test_output_that_grows_in_decoding_stays_within_the_limit(run):
    outcome = await run(r"head -c 3000 /dev/zero | LC_ALL=C tr '\0' '\377'")
    assert outcome.truncated
    assert len(outcome.output.encode()) <= SCRIPT_OUTPUT_BYTES


async def test_endless_output_ends_at_the_time_limit(run):
    assert "time limit" in (await run("yes", timeout_seconds=0.5)).detail


@linux_only
async def test_nothing_outlives_a_run_that_ends(run, folder):
    assert (await run(ESCAPES)).result is Result.PASSED
    assert not alive(*await pids_in(folder / "pids", 5))


@linux_only
async def test_nothing_outlives_a_time_limit(run, folder):
    await run(ESCAPES + "sleep 600", timeout_seconds=3)
    assert not alive(*await pids_in(folder / "pids"))


@linux_only
async def test_nothing_outlives_a_run_that_is_stopped(run, folder):
    task = run(ESCAPES + "sleep 600")
    pids = await pids_in(folder / "pids", 5)
    task.cancel()
    await asyncio.wait([task])
    assert not alive(*pids)


@linux_only
@pytest.mark.parametrize("which", ["inner", "outer"])
async def test_nothing_outlives_a_killed_supervisor(run, folder, which):
    task = run(ESCAPES + "echo $PPID > inner; sleep 600")
    inner = psutil.Process(*await pids_in(folder / "inner"))
    (inner if which == "inner" else inner.parent()).kill()
    assert (await task).detail == "the process that supervised it was killed"
    assert not alive(*await pids_in(folder / "pids", 5))


def start_host(tmp_path, folder, script):
    code = f"""
import asyncio, pathlib
from maiterm.host.scripts.runner import Runner
runner = Runner(pathlib.Path({str(tmp_path / "watch")!r}))
asyncio.run(runner.run(follow_up=1, script={script!r}, folder={str(folder)!r}, timeout_seconds=600, path={PATH!r}))
"""
    return subprocess.Popen([sys.executable, "-c", code], start_new_session=True)


@linux_only
async def test_nothing_outlives_a_killed_host(tmp_path, folder):
    with start_host(tmp_path, folder, ESCAPES + "sleep 600") as host:
        pids = await pids_in(folder / "pids", 5)
        os.killpg(host.pid, signal.SIGKILL)
    await eventually(lambda: not alive(*pids))


@linux_only
async def test_the_next_host_kills_what_a_host_killed_with_its_supervisors_left(tmp_path, folder, runner):
    script = "(setsid sh -c 'echo $$ >> pids; exec sleep 600' &); echo $PPID > inner; echo $$ >> pids; sleep 600"
    with start_host(tmp_path, folder, script) as host:
        pids = await pids_in(folder / "pids", 2)
        inner = psutil.Process(*await pids_in(folder / "inner"))
        everyone = [psutil.Process(host.pid), inner.parent(), inner]
        for send in (psutil.Process.suspend, psutil.Process.kill):
            for process in everyone:
                send(process)
    Runner(tmp_path / "another installation").kill_leftovers()
    assert alive(*pids) == pids
    runner.kill_leftovers()
    await eventually(lambda: not alive(*pids))


async def test_without_a_subreaper_the_group_and_the_census_find_what_was_left(folder):
    """The way that macOS takes."""
    script = f"""
(sh -c 'echo $$ >> pids; exec sleep 600' &)
{sys.executable} -c 'import os; os.setsid(); os.system("echo $PPID >> pids"); os.execlp("sleep", "sleep", "600")' &
sleep 600
"""
    code = f"""
import os, subprocess
from maiterm.host import family
family._become_subreaper = lambda: False
members = family.Family()
members.start(["sh", "-c", {script!r}], folder=".", environment=os.environ, stdin=subprocess.DEVNULL, output=1)
members.stop_with(0)
members.wait()
members.kill()
"""
    with subprocess.Popen([sys.executable, "-c", code], cwd=folder, stdin=subprocess.PIPE):
        pids = await pids_in(folder / "pids", 2)
    await eventually(lambda: not alive(*pids))


async def test_it_runs_for_a_user_with_no_account_entry(run, monkeypatch):
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    assert (await run('echo "$USER"')).output == f"{os.getuid()}\n"
