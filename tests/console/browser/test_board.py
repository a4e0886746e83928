import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE

pytestmark = pytest.mark.browser


def cell(page, lane, workstream=""):
    return page.locator(f'.swimlane[data-workstream="{workstream}"] .cell[data-lane={lane}]')


def card(page, task_id):
    return page.locator(f"#task-{task_id}")


def expect_in(page, task_id, lane, workstream=""):
    """As the server rendered it, and not only where a drop left it."""
    expect(cell(page, lane, workstream).locator(f"#task-{task_id}[data-lane={lane}]")).to_be_visible()


def test_a_drag_moves_the_task_and_a_second_browser_stays_in_step(worker, visit):
    [task] = worker.create("Oil the press")
    worker.create("Wash the vats", workstream="Cider")
    mine, theirs = visit(worker.board), visit(worker.board)
    card(mine, task).drag_to(cell(mine, "review", "Cider"))
    expect_in(mine, task, "review", "Cider")
    expect_in(theirs, task, "review", "Cider")
    assert (worker.task(task)["lane"], worker.task(task)["workstream"]) == ("review", "Cider")


def test_a_change_during_a_drag_waits_for_the_drop(worker, visit):
    task, other = worker.create("Oil the press", "Mend the ladder")
    page, witness = visit(worker.board), visit(worker.board)
    card(page, task).hover()
    page.mouse.down()
    cell(page, "active").hover()
    cell(page, "review").hover()
    expect(card(page, task)).to_have_attribute("data-dragged", "")
    worker.update(other, status="done")
    expect_in(witness, other, "done")
    expect_in(page, other, "todo")
    cell(page, "review").hover()
    page.mouse.up()
    expect_in(page, task, "review")
    expect_in(page, other, "done")


def test_a_held_card_says_why_and_can_only_be_dropped(worker, visit):
    first, held, doomed = worker.create(
        "Retry queue", *({"title": title, "block_on": ["Retry queue"]} for title in ("Ship", "Fax"))
    )
    page = visit(worker.board)
    expect(card(page, held)).to_contain_text("“Retry queue” (To-do)")
    expect(card(page, held).locator("[data-step]:disabled")).to_have_count(2)
    card(page, held).drag_to(cell(page, "active"))
    card(page, doomed).drag_to(cell(page, "dropped"))
    expect_in(page, doomed, "dropped")
    expect_in(page, held, "blocked")
    assert worker.task(held)["stored_lane"] == "todo"
    worker.update(first, status="done")
    expect_in(page, held, "todo")


def test_a_workstream_is_renamed_from_its_heading(worker, visit):
    [task] = worker.create("Wash the vats", workstream="Cider")
    page = visit(worker.board)
    page.get_by_title("Rename Cider").click()
    page.locator("#rename-workstream [name=name]").fill("Perry")
    page.keyboard.press("Enter")
    expect_in(page, task, "todo", "Perry")
    expect(page.locator("#rename-workstream")).to_be_hidden()


def test_the_keyboard_alone_adds_moves_opens_and_finds_a_task(worker, visit):
    [first] = worker.create("Oil the press")
    page = visit(worker.board)
    page.keyboard.press("ArrowDown")
    for lane in ("active", "blocked"):
        page.keyboard.press("Shift+ArrowRight")
        expect_in(page, first, lane)
        expect(card(page, first)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#drawer h1")).to_have_text("Oil the press")
    page.keyboard.press("Escape")
    expect(page.locator("#drawer h1")).to_have_count(0)
    page.keyboard.press("c")
    page.keyboard.type("Mend the ladder\n")
    expect(cell(page, "todo")).to_contain_text("Mend the ladder")
    page.keyboard.press("/")
    page.keyboard.type("ladder")
    expect(page.locator(".card .title")).to_have_text(["Mend the ladder"])


def test_an_edit_in_progress_survives_updates_and_overwrites_nothing_unasked(worker, visit, windows):
    windows.expect_error("status of 409")
    [task] = worker.create({"title": "Oil the press", "detail": "Old words"})
    page = visit(f"{worker.board}&task={task}")
    page.get_by_text("Edit title and description").click()
    detail = page.locator("#drawer [name=detail]")
    detail.press_sequentially("Use linseed. ")
    worker.update(task, title="Oil the big press", detail="The agent's words", note="Started")
    expect(page.locator("#drawer h1")).to_have_text("Oil the big press")
    expect(detail).to_be_focused()
    typed = detail.input_value()
    assert "Use linseed." in typed
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#drawer").get_by_text("is now “The agent's words”")).to_be_visible()
    expect(page.locator("#drawer [aria-busy]")).to_have_count(0)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#drawer .markdown")).to_contain_text("Use linseed.")
    assert (worker.task(task)["title"], worker.task(task)["detail"]) == ("Oil the big press", typed.strip())


def test_a_page_says_when_it_is_offline_and_catches_up(worker, visit):
    [task] = worker.create("Oil the press")
    sockets, cut = [], []

    def relay(socket):
        sockets.append(socket)
        socket.close() if cut else socket.connect_to_server()

    page = visit(worker.board, prepare=lambda page: page.route_web_socket("**/ws/v1/changes/", relay))
    page.evaluate("window.neverReloaded = true")
    page.route("**/admin/board/**", lambda route: route.fulfill(body="") if cut else route.fallback())
    cut.append(True)
    sockets[-1].close()
    expect(page.get_by_text("Offline.")).to_be_visible()
    worker.update(task, status="review")
    expect_in(page, task, "todo")
    cut.clear()
    expect_in(page, task, "review")
    expect(page.get_by_text("Offline.")).to_be_hidden()
    assert page.evaluate("window.neverReloaded")


def test_a_model_list_is_live_and_keeps_its_ticks(worker, start, visit, maiterm):
    page = visit(f"/admin/core/tab/?project__id__exact={worker.tab.project}")
    start(project=str(worker.tab.project))
    expect(page.locator("#result_list tbody tr")).to_have_count(2)
    page.locator("#action-toggle").check()
    maiterm.patch(f"tabs/{worker.tab.id}/", name="cider press")
    expect(page.locator("#result_list")).to_contain_text("cider press")
    expect(page.locator(".action-select:checked")).to_have_count(2)


def test_no_page_is_wider_than_a_phone(worker, visit):
    [task] = worker.create({"title": "W" * 300, "detail": "W" * 500}, workstream="W" * 300)
    worker.ask(task, "W" * 500, options=["W" * 300])
    worker.watch("echo " + "W" * 500)
    page = visit("/admin/", viewport=PHONE)
    root = page.url.removesuffix("/admin/")
    for path in ["/admin/", worker.board, worker.page, "/admin/decisions/", "/admin/weave/", "/admin/core/tab/"]:
        page.goto(root + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path


def test_the_drawer_edits_a_task_shows_a_refusal_and_confirms_a_delete(worker, visit, windows):
    first, second = worker.create("Oil the press", {"title": "Press the pears", "block_on": ["Oil the press"]})
    page = visit(f"{worker.board}&task={first}")
    drawer = page.locator("#drawer")
    drawer.get_by_label("Priority").select_option("0")
    drawer.get_by_label("Assignee").select_option("")
    drawer.get_by_label("Note").fill("Linseed is in the shed")
    drawer.get_by_role("button", name="Add note").click()
    expect(card(page, first)).to_contain_text("Linseed is in the shed")
    expect(card(page, first)).to_contain_text("P0")
    expect(card(page, first).locator(".assignee")).to_have_count(0)

    windows.expect_error("status of 409")
    drawer.get_by_label("Tasks to wait on").fill(f"#{second}")
    drawer.get_by_role("button", name="Wait on it").click()
    expect(drawer.locator(".failure:visible")).to_contain_text("loop")

    drawer.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name=f"Delete #{first}").click()
    expect(drawer).to_contain_text("This task is gone")
    expect_in(page, second, "todo")
