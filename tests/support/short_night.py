"""A short night with demo agents: a conflict, a failing check, a question, a crash, and SIGKILL during a merge."""

import json
from datetime import UTC, datetime, timedelta

from tests.support.night import Shift, add_task
from tests.support.repositories import checkout_state, repository

CHECK = "! grep -rq ROTTEN --include=*.txt ."
PLAY = r"""
[on Start on task #(?P<id>\d+) now: Ask]
write asked.txt half done
tool updateTasks {"updates": [{"id": $id, "ask": {"text": "Which ladder?"}}]}
[on Start on task #(?P<id>\d+) now: Crash]
write crash.txt before the crash
crash
[on Start on task #(?P<id>\d+) now: .*?put (?P<text>\w+) in (?P<path>\S+)]
write $path $text
tool updateTasks {"updates": [{"id": $id, "status": "done", "note": "Wrote $path."}]}
[on Task #(?P<id>\d+) is Active again. It conflicts]
write trees.txt pear plum
tool updateTasks {"updates": [{"id": $id, "status": "review"}]}
[on Task #(?P<id>\d+) is Active again. The check failed]
write basket.txt sound
tool updateTasks {"updates": [{"id": $id, "status": "review"}]}
[on #(?P<id>\d+)]
tool updateTasks {"updates": [{"id": $id, "status": "review"}]}
"""


def work_a_short_night(maiterm, kill_and_start):
    """`kill_and_start` ends the server and the host with SIGKILL, and brings them back."""
    repository(maiterm.folder)
    (maiterm.folder / "mine.md").write_text("Not committed")
    (play := maiterm.root / "night.play").write_text(PLAY)
    before, transcript, merging = checkout_state(maiterm.folder), maiterm.new_transcript(), maiterm.root / "merging"
    pear, plum = (add_task(maiterm, name, f"put {name} in trees.txt", priority=0) for name in ("pear", "plum"))
    ask, crash = add_task(maiterm, "Ask"), add_task(maiterm, "Crash")
    rotten = add_task(maiterm, "Rotten", "put ROTTEN in basket.txt")
    last = add_task(maiterm, "Last", "put jam in jar.txt", block_on=[pear, plum, rotten, crash])
    slow_once = f"if [ -e jar.txt ] && [ ! -e {merging} ]; then touch {merging}; sleep 60; fi; {CHECK}"
    agent = ["--", "--play", play, "--transcript", transcript.path]
    shift = Shift(
        maiterm,
        "demo",
        "--agents",
        "3",
        "--check",
        slow_once,
        "--until",
        (datetime.now(UTC) + timedelta(hours=8)).isoformat(),
        *agent,
    )
    assert all(words in shift.plan for words in ("6 tasks", shift.branch, "changes to 1 of your files", "no sandbox"))

    shift.wait_for(merging.exists, "the last merge", seconds=150)
    assert shift.branch in maiterm.cli("status").stdout
    kill_and_start()
    shift.wait_for_end()
    assert shift.fates() == dict.fromkeys([pear, plum, crash, rotten, last], "done") | {ask: "waiting"}
    assert sorted(card["kind"] for card in maiterm.rows("decisions/")) == ["question", "shift"]

    maiterm.post(f"questions/{maiterm.get(f'tasks/{ask}/')['question']['id']}/answer/", text="The tall one.")
    shift.wait_for(lambda: shift.fates()[ask] == "done", "the answered task")
    shift.wait_for_end()
    assert sorted(shift.merges()) == ["Ask", "Crash", "Last", "Rotten", "pear", "plum"]
    assert len(transcript.prompts("Start on task")) == 6
    assert list(map(shift.file, ["trees.txt", "basket.txt", "crash.txt"])) == ["pear plum", "sound", "before the crash"]
    assert shift.failing_tips(CHECK) == []
    assert maiterm.get(f"tasks/{last}/")["work"]["files"] == ["jar.txt"]
    assert "6 done." in maiterm.cli("shifts", "report", shift.id).stdout
    shift.wait_for(lambda: json.loads(maiterm.cli("worktrees", "--json").stdout) == [], "the worktrees to go")
    assert checkout_state(maiterm.folder) == before
