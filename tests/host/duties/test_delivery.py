"""The host against a scripted server, with real tmux and the demo agent: faults that must strike at an exact step."""

import asyncio
import os
import pty
import signal
import time
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import pytest

from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.host import interlock, panes, recipes, screens
from maiterm.host.daemon import Host
from maiterm.host.duties import delivery, launches, states
from maiterm.host.local import ask_host
from maiterm.host.runtimes.demo.session import session_file
from maiterm.host.tmux import TmuxFailed, TmuxSilent
from maiterm.host.turns import Turn
from tests.support.agents.demo import Transcript
from tests.support.duties import eventually
from tests.support.link_server import Cut, LinkServer

pytestmark = pytest.mark.processes


class Stage:
    def __init__(self, host, server, folder):
        self.host, self.server, self.folder = host, server, folder
        self.texts = {}
        server.answers["message.claim"] = self.claim
        server.answers["tab.briefing"] = lambda **_: {"result": {"text": ""}}
        server.answers["tab.open"] = lambda **_: {
            "result": {"tab": len(server.all("tab.open")), "token": "token", "taken_over": False}
        }

    def claim(self, id, attempt):
        return {"result": {"text": f"{self.texts[id]}\n⟦END mt-{id:012}⟧", "reference": f"mt-{id:012}"}}

    async def open(self):
        transcript = Transcript(self.folder / f"{time.time_ns()}.jsonl")
        arguments = ["--quiet", "--transcript", str(transcript.path)]
        place = {"folder": str(self.folder), "environment": dict(os.environ), "umask": 0o22, "size": None}
        opened = await ask_host(
            self.host.home, "run", runtime="demo", arguments=arguments, name="", project="", **place
        )
        await self.server.hears("tab.report", tab=opened["tab"], agent="idle")
        return SimpleNamespace(tab=self.host.tabs.get(opened["tab"]), transcript=transcript)

    async def offer(self, id, text, *, attempt=0, urgent=False, **more):
        self.texts[id] = text
        row = {"id": id, "attempt": attempt, "tab": 1, "urgent": urgent, "due_at": 0}
        await self.server.send("messages", [row | more])

    async def delivered(self, id):
        await self.server.hears("message.received", references=[f"mt-{id:012}"])

    async def tmux(self, command, *words):
        return await self.host.tmux.run(command, "-t", self.host.tabs.get(1).pane.id, *words)


@pytest.fixture
async def stage(tmp_path, monkeypatch):
    monkeypatch.setenv("MAITERM_HOME", str(tmp_path / "data"))
    home = Home.find()
    async with LinkServer().serving(home) as server:
        host = Host(home)
        running = asyncio.create_task(host.run())
        try:
            await server.hears("hello")
            made = Stage(host, server, tmp_path)
            made.transcript = (await made.open()).transcript
            yield made
        finally:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)
            with suppress(TmuxFailed):  # a test may have killed it
                await host.tmux.run("kill-server")
            if host.tmux.socket.parent.is_symlink():
                host.tmux.socket.parent.unlink()


def after_the_paste(monkeypatch, action):
    paste = panes.paste

    async def paste_and_act(*arguments):
        pasted = await paste(*arguments)
        await action()
        return pasted

    monkeypatch.setattr(panes, "paste", paste_and_act)


async def test_a_claim_whose_answer_is_lost_is_released_and_typed_once_later(stage):
    def cut(**_):
        stage.server.answers["message.claim"] = lambda **_: {"error": {"code": "gone", "message": "Not due."}}
        raise Cut

    stage.server.answers["message.claim"] = cut
    await stage.offer(1, "Look at CI")
    await stage.server.hears("message.release", id=1, attempt=0)
    assert stage.server.all("hello")[-1]["in_flight"] == [1]
    assert not stage.transcript.entries("paste")
    stage.server.answers["message.claim"] = lambda id, attempt: (
        stage.claim(id, attempt) if attempt else {"error": {"code": "gone", "message": "Not due."}}
    )
    await stage.offer(1, "Look at CI", attempt=1)
    await stage.delivered(1)
    assert len(stage.transcript.entries("paste")) == 1


async def test_the_server_hears_of_the_turn_before_the_receipt_and_so_sees_no_idle_stall(stage):
    await stage.offer(1, "Look at CI")
    await stage.delivered(1)
    heard = [args.get("agent") or request for request, args in stage.server.heard]
    assert "busy" in heard[: heard.index("message.received")]


async def test_a_prompt_that_only_mentions_a_message_is_no_receipt_for_it(stage):
    await stage.offer(1, "Did mt-000000000002 arrive? Its last line was [END mt-000000000002].")
    await stage.delivered(1)
    await stage.offer(3, "Carry on")
    await stage.delivered(3)
    assert [each["references"] for each in stage.server.all("message.received")] == [
        ["mt-000000000001"],
        ["mt-000000000003"],
    ]


async def test_an_attempt_that_stale_rows_still_list_is_not_claimed_again(stage):
    await stage.offer(1, "Once")
    await stage.delivered(1)
    await stage.offer(1, "Once")
    stage.texts[2] = "Next"
    rows = [{"id": id, "attempt": 0, "tab": 1, "urgent": id == 1, "due_at": 0} for id in (1, 2)]
    await stage.server.send("messages", rows)
    await stage.delivered(2)
    assert len(stage.server.all("message.claim", id=1)) == 1


@pytest.mark.parametrize(("failure", "outcome"), [(TmuxFailed, "message.release"), (TmuxSilent, "message.unconfirmed")])
async def test_when_tmux_fails_a_message_is_due_again_only_if_no_key_can_have_been_typed(
    stage, monkeypatch, failure, outcome
):
    async def fail(*_):
        raise failure("tmux said: no.")

    monkeypatch.setattr(panes, "paste", fail)
    await stage.offer(1, "Look at CI")
    await stage.server.hears(outcome, id=1)
    assert [name for name, _ in stage.server.heard if name.startswith("message.")] == ["message.claim", outcome]
    assert bool(stage.host.tabs.get(1).turn.pasted) == (failure is TmuxSilent)


@pytest.mark.parametrize("dies", ["server", "client"])
async def test_a_paste_during_which_tmux_dies_is_not_taken_for_one_that_it_refused(stage, monkeypatch, dies):
    batch = stage.host.tmux.batch

    async def dying(*commands, stdin=""):
        if "Look at CI" not in stdin:
            return await batch(*commands, stdin=stdin)
        await batch(*commands, *[["run-shell", "kill -KILL #{pid}"]] * (dies == "server"), stdin=stdin)
        return ""  # at SIGTERM a client leaves with status 0, and without what it had yet to print

    monkeypatch.setattr(stage.host.tmux, "batch", dying)
    await stage.offer(1, "Look at CI")
    await eventually(lambda: stage.server.all("message.unconfirmed") or stage.server.all("message.release"))
    assert not stage.server.all("message.release")


def losing_one_answer(stage, monkeypatch, command, lost):
    """tmux carries out the first such command, and the caller gets `lost()` in place of what it said."""
    batch, seen = stage.host.tmux.batch, []

    async def lossy(*commands, stdin=""):
        said = await batch(*commands, stdin=stdin)
        if commands[0][0] == command:
            seen.append(said)
            return lost() if len(seen) == 1 else said
        return said

    monkeypatch.setattr(stage.host.tmux, "batch", lossy)
    return seen


def silence():
    raise TmuxSilent("tmux did not answer.")


async def test_a_start_that_tmux_did_not_answer_is_not_made_again(stage, monkeypatch):
    starts = losing_one_answer(stage, monkeypatch, "new-session", silence)
    with pytest.raises(Refused, match="did not answer"):
        await stage.open()
    assert len(starts) == 1


async def test_an_exit_is_known_for_what_it_was_though_tmux_missed_an_answer(stage, monkeypatch):
    losing_one_answer(stage, monkeypatch, "show-buffer", silence)
    os.kill(stage.host.tabs.get(1).pane.pid, signal.SIGKILL)
    await stage.server.hears("tab.exited", tab=1)
    assert "terminal is gone" not in stage.server.all("tab.exited")[0]["detail"]


async def test_a_new_host_does_not_take_one_empty_answer_for_the_end_of_all_agents(stage, monkeypatch):
    losing_one_answer(stage, monkeypatch, "list-panes", str)
    tab = stage.host.tabs.get(1)
    pane, tab.pane = tab.pane, None
    await stage.host.tabs.find_panes(stage.host.tmux)
    assert tab.pane == pane


async def test_a_paste_that_tmux_refused_is_not_tried_again_at_once_and_says_why(stage, monkeypatch):
    async def fail(*_):
        raise TmuxFailed("tmux said: no.")

    monkeypatch.setattr(panes, "paste", fail)
    monkeypatch.setattr(delivery, "RETRY_SECONDS", 600)
    await stage.offer(1, "Look at CI")
    await stage.server.hears("message.release", id=1)
    await stage.offer(1, "Look at CI", attempt=1)
    await stage.server.hears("message.held", id=1, reason="tmux_failed", detail="tmux said: no.")
    assert len(stage.server.all("message.claim")) == 1
    monkeypatch.undo()
    await stage.delivered(1)


async def test_text_whose_enter_is_ignored_is_unconfirmed_and_left_in_the_box(stage, monkeypatch):
    await stage.offer(1, "do:ignore-enter")
    await stage.delivered(1)
    monkeypatch.setattr(delivery, "RECEIPT_SECONDS", 1)
    await stage.offer(2, "Look at CI")
    await stage.server.hears("message.unconfirmed", id=2)
    assert "Look at CI" in await stage.tmux("capture-pane", "-p")
    assert [entry["text"] for entry in stage.transcript.entries("key")] == ["\r", "\r"]


async def test_enter_is_not_pressed_if_the_terminal_changes_after_the_paste(stage, monkeypatch):
    after_the_paste(monkeypatch, lambda: stage.tmux("copy-mode"))
    await stage.offer(1, "Look at CI")
    assert "scrolled back" in (await stage.server.hears("message.unconfirmed", id=1))["detail"]
    assert not stage.transcript.entries("key")


async def test_the_next_host_would_know_a_text_from_the_moment_that_it_is_pasted(stage, monkeypatch):
    on_disk = []

    async def read_the_disk():
        on_disk.append(Turn.load(stage.host.tabs.get(1).files).pasted)

    after_the_paste(monkeypatch, read_the_disk)
    await stage.offer(1, "Look at CI")
    await stage.delivered(1)
    assert [pasted and pasted.reference for pasted in on_disk] == ["mt-000000000001"]


async def cut_short(stage, monkeypatch, text, *, lines):
    """Leave so many lines of a message in the box, as a runtime that takes a line at a time would."""
    paste = panes.paste

    async def paste_some(tmux, tab, text, permit, piece=1):
        return piece <= lines and await paste(tmux, tab, text, permit, piece)

    monkeypatch.setattr(stage.host.tabs.get(1).runtime, "pastes", lambda text: text.splitlines(keepends=True))
    with monkeypatch.context() as patch:
        patch.setattr(panes, "paste", paste_some)
        patch.setattr(panes, "press_enter", lambda *_: asyncio.sleep(0, False))
        await stage.offer(1, text)
        await stage.server.hears("message.left", id=1, in_box=True)


@pytest.mark.parametrize(
    ("text", "lines"), [("One\nTwo\nThree", 1), ("One\n\nThree", 2), ("Again\n" * 50 + "Stop", 45)]
)
async def test_a_paste_that_was_cut_short_is_finished_when_the_message_is_sent_again(stage, monkeypatch, text, lines):
    await cut_short(stage, monkeypatch, text, lines=lines)
    await stage.offer(2, "Next in line")
    await stage.server.hears("message.held", id=2, reason="left_over")
    await stage.offer(1, text, attempt=1)
    await stage.delivered(1)
    assert stage.transcript.prompts() == [f"{text}\n⟦END mt-000000000001⟧"]


async def test_a_piece_that_never_reached_tmux_is_not_counted_as_pasted(stage, monkeypatch):
    await cut_short(stage, monkeypatch, "One\n\nThree", lines=1)
    tab = stage.host.tabs.get(1)
    look = await screens.look(stage.host.tmux, tab)
    with pytest.raises(TmuxFailed):  # an empty input is what tmux reads from a host that has just died
        await panes.paste(stage.host.tmux, tab, "", panes.Permit(int(time.time()) + 60, look.last_key_at), 2)
    assert (await screens.look(stage.host.tmux, tab)).pieces_pasted == 1


async def test_hooks_that_precede_a_dialog_are_locked_out_from_the_paste_until_enter(stage, monkeypatch):
    free = []

    def noting_the_lock(step):
        async def noted(*arguments):
            with interlock.holding(stage.host.tabs.get(1).files) as taken:
                free.append(taken)
            return await step(*arguments)

        return noted

    await stage.offer(1, "do:slow 600")
    await stage.delivered(1)
    monkeypatch.setattr(panes, "paste", noting_the_lock(panes.paste))
    monkeypatch.setattr(panes, "press_enter", noting_the_lock(panes.press_enter))
    await stage.offer(2, "The answer", urgent=True)
    await stage.delivered(2)
    assert free == [False, False]
    assert stage.transcript.entries("prompt")[-1]["mid_turn"]


async def test_a_host_that_was_frozen_after_its_last_look_does_not_act_on_it(stage, monkeypatch):
    renew = interlock.renew

    async def freeze():
        monkeypatch.setattr(interlock, "renew", lambda files: renew(files) - 60)

    after_the_paste(monkeypatch, freeze)
    await stage.offer(1, "Look at CI")
    await stage.server.hears("message.unconfirmed", id=1)
    await stage.offer(2, "Never pasted")
    await stage.tmux("send-keys", "C-u")
    await stage.server.hears("message.release", id=2)
    assert "\r" not in stage.transcript.texts("key")
    assert len(stage.transcript.entries("paste")) == 1


@pytest.fixture
async def keyboard(stage):
    """Of a terminal that is attached to the tab."""
    keyboard, terminal = pty.openpty()
    attach = ["tmux", "-S", stage.host.tmux.socket, "attach"]
    environment = {"PATH": os.environ["PATH"], "TERM": "xterm"}
    client = await asyncio.create_subprocess_exec(*attach, env=environment, stdin=terminal, stdout=terminal)
    asyncio.get_running_loop().add_reader(keyboard, os.read, keyboard, 65536)
    while await stage.tmux("display-message", "-p", "#{session_attached}") != "1\n":
        assert client.returncode is None
    yield keyboard
    asyncio.get_running_loop().remove_reader(keyboard)
    client.kill()
    await client.wait()
    os.close(terminal)
    os.close(keyboard)


@pytest.mark.parametrize(
    ("step", "outcome", "pastes"), [("paste", "message.release", 0), ("press_enter", "message.unconfirmed", 1)]
)
async def test_a_key_that_comes_after_the_last_look_stops_the_next_step(
    stage, keyboard, monkeypatch, step, outcome, pastes
):
    act = getattr(panes, step)

    async def type_first(*arguments):
        os.write(keyboard, b"a")
        await eventually(lambda: "a" in stage.transcript.texts("key"))
        return await act(*arguments)

    monkeypatch.setattr(panes, step, type_first)
    await stage.offer(1, "Look at CI")
    await eventually(lambda: stage.server.all(outcome) or stage.transcript.prompts())
    assert (len(stage.transcript.entries("paste")), stage.transcript.prompts()) == (pastes, [])


async def test_half_a_message_is_a_draft_once_a_key_may_have_moved_the_cursor(stage, keyboard, monkeypatch):
    await cut_short(stage, monkeypatch, "One\nTwo", lines=1)
    os.write(keyboard, b"\x1b[H")
    await stage.server.hears("message.left", id=1, in_box=False)
    await stage.offer(1, "One\nTwo", attempt=1)
    await stage.server.hears("message.held", id=1, reason="draft")
    assert len(stage.transcript.entries("paste")) == 1


async def test_a_message_that_is_only_to_be_finished_goes_in_whole(stage, monkeypatch):
    await cut_short(stage, monkeypatch, "One\nTwo", lines=1)
    await stage.offer(1, "One\nTwo", attempt=1, only_finish=True)
    await stage.delivered(1)
    assert stage.transcript.prompts() == ["One\nTwo\n⟦END mt-000000000001⟧"]


@pytest.mark.parametrize(("lines", "key"), [(1, b"\r"), (1, b"\x03"), (3, b"\x1b[D")], ids=["sent", "cleared", "moved"])
async def test_it_is_not_finished_once_a_human_has_been_at_it(stage, keyboard, monkeypatch, lines, key):
    await cut_short(stage, monkeypatch, "One\nTwo", lines=lines)
    os.write(keyboard, key)
    await eventually(lambda: stage.transcript.entries("key"))
    await stage.offer(1, "One\nTwo", attempt=1, only_finish=True)
    assert "not finished" in (await stage.server.hears("message.unconfirmed", id=1, attempt=1))["detail"]
    assert (len(stage.transcript.entries("paste")), len(stage.transcript.entries("key"))) == (lines, 1)


async def test_copy_mode_holds_until_it_has_been_left_alone(stage, monkeypatch):
    await stage.tmux("copy-mode")
    await stage.offer(1, "Look at CI")
    await stage.server.hears("message.held", reason="copy_mode")
    monkeypatch.setattr(delivery, "COPY_MODE_SECONDS", 0)
    await stage.delivered(1)


async def test_a_message_can_be_pasted_for_the_human_only_while_the_screen_is_unknown(stage):
    await stage.offer(1, "do:picker")
    await stage.delivered(1)
    await stage.offer(2, "Look at CI")
    await stage.server.hears("message.held", id=2, reason="unrecognised")
    keys = len(stage.transcript.entries("key"))
    await ask_host(stage.host.home, "paste", message=2)
    assert "Press Enter" in (await stage.server.hears("message.unconfirmed", id=2))["detail"]
    await eventually(lambda: "Look at CI" in stage.transcript.texts("paste")[-1])
    assert len(stage.transcript.entries("key")) == keys
    with pytest.raises(Refused, match="no longer waiting"):
        await ask_host(stage.host.home, "paste", message=2)


async def test_a_long_message_can_be_pasted_line_by_line(stage, monkeypatch):
    monkeypatch.setattr(stage.host.tabs.get(1).runtime, "pastes", lambda text: text.splitlines(keepends=True))
    await stage.offer(1, "One;\n\n\tthree #{pane_id} \x1b[201~")
    await stage.delivered(1)
    assert stage.transcript.texts("paste") == ["One;\n", "\n", "\tthree #{pane_id} [201~\n", "⟦END mt-000000000001⟧"]


async def test_a_woken_turn_that_stops_short_is_reported_until_it_goes_on(stage, monkeypatch):
    monkeypatch.setattr(states, "DIALOG_SECONDS", 0)
    await stage.offer(1, "do:permission do:fail")
    await stage.server.hears("message.trouble", id=1, detail=states.AT_A_DIALOG)
    await stage.tmux("send-keys", "y")
    await eventually(lambda: "API error" in stage.server.all("message.trouble")[-1]["detail"])
    await stage.tmux("send-keys", "Try again", "Enter")
    await eventually(lambda: stage.server.all("message.trouble")[-1] == {"id": 1, "detail": ""})


async def test_restarts_that_come_due_together_are_staggered(stage, monkeypatch):
    monkeypatch.setattr(launches, "STAGGER_SECONDS", 600)
    await stage.open()
    for tab in stage.host.tabs:
        os.kill(tab.pane.pid, 9)
        await stage.server.hears("tab.exited", tab=tab.id, quit=False)
    await stage.server.send("launches", [{"id": n, "tab": n, "reason": "restart", "source": None} for n in (1, 2)])
    await stage.server.hears("launch.done", ok=True)
    assert len(stage.server.all("launch.claim")) == 1


async def start_two(stage, *, first_is_slow):
    """Gives what the server has heard of them, in order, once the second is up."""
    model = stage.host.tabs.get(1)
    slow = replace(model.record, flags=["--quiet", *["--slow-start", "600"] * first_is_slow])
    keys = [recipes.keep(stage.host.home, each, model.environment, checkout="")["key"] for each in (slow, model.record)]
    stage.server.answers["tab.token"] = lambda **_: {"result": {"token": "token"}}
    heard = []
    for name in ("launch.claim", "launch.done"):
        stage.server.answers[name] = lambda id, name=name, **_: heard.append((name, id)) or {"result": {}}
    rows = [{"id": n, "tab": n, "reason": "start", "source": None, "recipe": key} for n, key in enumerate(keys, 2)]
    await stage.server.send("launches", rows)
    assert await stage.server.hears("launch.done", id=3) == {"id": 3, "ok": True, "detail": ""}
    return heard


async def test_new_agents_start_one_after_the_other(stage, monkeypatch):
    monkeypatch.setattr(launches, "STAGGER_SECONDS", 600)
    heard = await start_two(stage, first_is_slow=False)
    assert heard == [("launch.claim", 2), ("launch.done", 2), ("launch.claim", 3), ("launch.done", 3)]


async def test_a_new_agent_that_is_up_at_once_still_holds_the_next_for_a_while(stage, monkeypatch):
    for name in ("STAGGER_SECONDS", "LEAST_STAGGER_SECONDS"):
        monkeypatch.setattr(launches, name, 3)
    await start_two(stage, first_is_slow=False)
    first, second = (stage.host.tabs.get(tab).turn.launched_at for tab in (2, 3))
    assert second - first > 2


async def test_a_new_agent_that_does_not_come_up_holds_the_next_only_for_a_while(stage, monkeypatch):
    monkeypatch.setattr(launches, "STAGGER_SECONDS", 0.1)
    assert ("launch.done", 2) not in await start_two(stage, first_is_slow=True)


@pytest.mark.parametrize(("prompted", "ok", "said"), [(False, True, "no conversation yet"), (True, False, "not have")])
async def test_a_session_that_cannot_be_resumed_starts_afresh_only_if_nothing_is_lost(stage, prompted, ok, said):
    tab = stage.host.tabs.get(1)
    await stage.server.hears("tab.session")
    if prompted:
        await stage.offer(1, "Look at CI")
        await stage.delivered(1)
    os.kill(tab.pane.pid, 9)
    await stage.server.hears("tab.exited")
    session_file(stage.host.home.path, tab.record.session_id).unlink()
    await stage.server.send("launches", [{"id": 1, "tab": 1, "reason": "restart", "source": None}])
    done = await stage.server.hears("launch.done")
    assert (done["ok"], tab.running) == (ok, ok)
    assert said in done["detail"]


async def test_an_agent_that_the_agent_runs_as_a_tool_does_not_speak_for_the_tab(stage):
    tab = stage.host.tabs.get(1)
    await stage.offer(1, "do:slow 600")
    await stage.delivered(1)
    await eventually(lambda: stage.transcript.prompts())
    session = tab.record.session_id
    for kind in ("session", "turn_ended"):
        payload = {"hook_event_name": kind, "session_id": "00000000-0000-0000-0000-000000000000"}
        call = {"launch": tab.record.launch, "at": time.monotonic(), "interlock": False, "payload": payload}
        assert await ask_host(stage.host.home, "hook", key=tab.key, call=call, reply=True) == {"output": ""}
    assert (tab.record.session_id, tab.agent) == (session, "busy")
