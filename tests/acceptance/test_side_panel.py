"""The panel and the status line in real tmux, beside a running agent."""

import re

import pytest

from tests.support.seat import Seat

pytestmark = pytest.mark.processes


@pytest.fixture
def seat(shared, request):
    with Seat(shared.demo(project=request.node.name, name="picker")) as seat:
        yield seat


def create(tab, title, workstream="", **fields):
    return int(
        re.search(r"#(\d+)", tab.mcp("createTasks", workstream=workstream, tasks=[{"title": title, **fields}]))[1]
    )


def ask(tab, title, **question):
    task = create(tab, title)
    tab.mcp("updateTasks", updates=[{"id": task, "ask": question}])
    return task


def test_each_side_sees_the_others_edits_and_an_open_panel_does_not_disturb_delivery(seat):
    tab = seat.tab
    seat.open_panel()
    tab.prompt('do:tool createTasks {"workstream": "Harvest", "tasks": [{"title": "Weigh the crates"}]}')
    seat.sees("Harvest 1 + To-do Weigh the crates")

    seat.keys("a")
    seat.sees("Add to Harvest")
    seat.type("Print labels\tUse the big font")
    seat.sees("big font")
    # The human is in the middle of a form, and the follow-up goes to the agent all the same.
    tab.wait_for_follow_up(tab.follow_up("Check the scale"))
    assert "Check the scale" not in seat.panel()
    seat.keys("C-s")
    seat.sees("Harvest 2")
    assert "Use the big font" in tab.mcp("listTasks", scope="tab")

    seat.keys("d")
    seat.sees("Active Weigh the crates The agent received it")
    assert len(tab.transcript.prompts("Weigh the crates")) == 2  # its own call above, and Do it
    assert tab.transcript.misplaced_pastes() == []


def test_a_rows_controls_work_by_key_and_by_mouse(seat, shared):
    task = create(seat.tab, "Sort the apples", detail="By size")
    seat.open_panel()
    seat.click("To-do")
    seat.sees("Active Sort")
    seat.click("Active", button=2)
    seat.sees("To-do Sort")
    seat.keys("e")
    seat.sees("Description By size")
    seat.type(" twice\r")
    seat.sees("Sort the apples twice ≡")
    seat.keys("n")
    seat.sees("Ctrl-S Send")
    seat.type("Bruised ones apart\r")
    seat.sees("? Keys")
    seat.keys("Enter")
    seat.sees("By size")
    seat.sees("Bruised ones apart")

    seat.keys("p")
    seat.sees("No tasks on this tab")
    seat.click("1 parked")
    seat.sees("p Unpark")
    seat.keys("p")
    seat.sees("None.")
    seat.keys("Escape")
    seat.sees("To-do Sort")
    seat.sees("u Unassign")
    seat.keys("u")
    seat.sees("No tasks on this tab")
    seat.click("1 unclaimed")
    seat.sees("c Claim")
    seat.keys("c")
    seat.sees("None.")
    row = shared.get(f"tasks/{task}/")
    assert (row["tab"], row["lane"], row["detail"]) == (seat.tab.id, "todo", "By size")

    seat.keys("Escape")
    seat.sees("To-do Sort")
    seat.keys("X")
    seat.sees("Choose")
    seat.keys("1", "Enter")
    seat.sees("No tasks on this tab")
    assert shared.rows(f"projects/{seat.tab.project}/tasks/") == []


def test_a_question_shows_as_a_pill_and_its_answer_reaches_the_agent(seat):
    ask(seat.tab, "Pick a crate", kind="decision", text="Wood or card?", options=["Wood", "Card"])
    seat.sees_in_status("1 question for you")
    assert seat.panel() == ""  # a card never opens by itself

    seat.keys("S-F5")
    seat.sees("Choose")
    seat.keys("2", "Enter")
    seat.sees("Active Pick a crate ≡ The agent received it")
    assert "Card" in seat.tab.transcript.prompts("Wood or card?")[0]
    seat.wait_for(lambda: "question" not in seat.status())

    ask(seat.tab, "Name it", kind="decision", text="What is it called?", options=["Pippin"])
    seat.click("1 question")
    seat.sees("Choose")
    seat.type("Russet 2\r")
    seat.wait_for(lambda: seat.tab.transcript.prompts("Russet 2"))


def test_a_script_is_shown_whole_and_runs_once_it_is_allowed(seat):
    script = f"# {'a long line ' * 8}END\necho ripe"
    seat.tab.mcp("createFollowUp", prompt="Pick them", script=script, name="Ripeness")
    seat.click("1 script for you")
    seat.sees("Choose")
    seat.sees("Allow this watch script? Ripeness")
    assert "".join(f"1{script}".replace("\n", "2").split()) in seat.panel().replace(" ", "")
    seat.click("The message that will wake")
    seat.sees("Pick them")

    seat.click_until_gone("1 Allow")
    seat.wait_for(lambda: seat.tab.transcript.prompts("ripe"), "the script's output")


def test_follow_ups_are_scheduled_and_sent_from_the_list_behind_the_badge(seat):
    seat.click("follow-ups")
    seat.sees("No follow-ups")
    seat.keys("a")
    seat.sees("Schedule a follow-up")
    seat.type("Water the trees\tsoon")
    seat.sees("Water the trees In how many minutes 20soon")
    seat.keys("Enter")
    seat.sees("whole number")
    seat.keys("C-u")
    seat.no_longer_sees("20soon")  # in a burst, Textual applies an editing key after the letters that follow it
    seat.type("30\r")
    seat.sees("m Water the trees Added by")
    seat.sees_in_status("◷ 1")

    seat.tab.type("half a thought")
    seat.tab.wait_for_screen("half a thought")
    seat.keys("s")
    seat.sees("Held: there is a draft in the input box")
    seat.sees_in_status("◷ 1 · due")
    seat.tab.keys("C-u")
    seat.sees("No follow-ups")
    seat.wait_for(lambda: "◷" not in seat.status())
    assert len(seat.tab.transcript.prompts("Water the trees")) == 1


def test_markup_and_escape_sequences_are_shown_as_text(seat, shared):
    marker = shared.root / "ran"
    names = [f"#(>{marker})", "#{pid} #[fg=red]x %H #", "[b]x[/b] \x1b[2J;"]
    for name, shown in zip(names, [names[0][:20], names[1], "[b]x[/b] [2J;"], strict=True):
        shared.patch(f"tabs/{seat.tab.id}/", name=name)
        seat.sees_in_status(shown)

    hostile = "[@click=app.quit]a[/] [/b] #{pid} \x1b]2;owned\x07"
    task = create(seat.tab, f"T {hostile}", workstream=f"W {hostile}", detail=f"D {hostile}")
    seat.tab.mcp("updateTasks", updates=[{"id": task, "note": f"N {hostile}"}])
    seat.open_panel()
    seat.keys("Enter")
    for letter in "WTDN":
        seat.sees(f"{letter} [@click=app.quit]a[/] [/b] #{{pid}}")
    assert seat.of_panel("#{pane_title}") == "maiterm"
    assert not marker.exists()
    printed = shared.cli("tasks", "show", task).stdout + shared.cli("tabs").stdout
    assert "]2;owned" in printed
    assert not {"\x1b", "\x07"} & set(printed)


def test_the_key_toggles_the_panel_which_remembers_its_width_and_keys_can_be_rebound(seat, shared):
    seat.open_panel()
    wider = str(int(seat.of_panel("#{pane_width}")) + 4)
    seat.keys("<")
    seat.wait_for(lambda: wider in shared.cli("preferences", "panel_width").stdout)
    seat.keys("Escape")
    seat.wait_for(lambda: seat.of_panel("#{pane_active}") == "0", "the agent to have the keyboard")
    seat.keys("F5")
    seat.wait_for(lambda: seat.of_panel("#{pane_active}") == "1", "the panel to have the keyboard")
    seat.keys("F5")
    seat.wait_for(lambda: not seat.panel(), "the panel to close")

    try:
        shared.cli("preferences", "panel_key", "Alt-s")
        seat.sees_in_status("Alt-s tasks")
        assert not re.search(r"root +F5 ", shared.tmux("list-keys", "-T", "root"))
        shared.cli("preferences", "status_line", "off")
        seat.wait_for(lambda: "Alt-s" not in seat.screen(), "the status line to go")
        seat.keys("M-s")
        seat.wait_for(lambda: seat.of_panel("#{pane_width}") == wider)
    finally:
        shared.cli("preferences", "panel_key", "F5")
        shared.cli("preferences", "status_line", "on")


def test_a_screen_that_stays_unrecognised_is_named_and_a_key_pastes_the_message(seat, shared):
    tab = seat.tab
    tab.prompt("do:picker")
    tab.wait_for(lambda: "/help   /quit" not in tab.screen() and "Working" not in tab.screen(), "the picker")
    follow_up = tab.follow_up("Look at the scale")
    seat.sees_in_status(f"Unknown Demo agent {tab.row()['runtime_version']}")
    assert tab.transcript.entries("paste") == []

    seat.keys("C-F5")
    tab.wait_for_follow_up(follow_up, "unconfirmed")
    tab.wait_for(lambda: "Look at the scale" in "".join(tab.transcript.texts("paste")))
    assert tab.transcript.prompts("Look at the scale") == []
    seat.wait_for(lambda: "Unknown" not in seat.status())


def test_an_open_panel_and_the_status_line_outlast_the_server(seat, shared):
    seat.open_panel()
    shared.stop()
    try:
        seat.sees_in_status("maiterm is not running")
        seat.sees("not running")
    finally:
        shared.start()
    ask(seat.tab, "Back again", kind="external", text="Has it come?")
    seat.sees("Back again")
    seat.sees_in_status("1 question")
    seat.no_longer_sees("not running")

    old_panel = seat.of_panel("#{pane_pid}")
    shared.tmux("set-option", "-p", "-t", seat.of_panel("#{pane_id}"), "@maiterm_panel", "0.0.1")
    shared.kill_host()
    seat.wait_for(lambda: seat.of_panel("#{pane_pid}") != old_panel, "the next host to replace an older panel")
    seat.sees("Back again")
