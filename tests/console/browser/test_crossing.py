"""A human at the real pages, and an agent at the same tasks."""

import itertools
import random

import pytest
from playwright.sync_api import expect

from tests.console.browser.test_board import card, cell, expect_in
from tests.support.browser import press_guarded

pytestmark = pytest.mark.browser


@pytest.fixture(autouse=True)
def _refusals(windows):
    windows.expect_error("status of 409")


def just_before_the_next_write(page, meanwhile):
    """The page has already sent what it saw, so no refresh can warn it."""
    waiting = [meanwhile]

    def relay(route):
        if route.request.method != "GET" and waiting:
            waiting.pop()()
        route.fallback()

    page.unroute_all()
    page.route(lambda url: "/api/v1/tasks/" in url or url.endswith("/change/"), relay)


def open_editor(page):
    page.get_by_text("Edit title and description").click()
    return page.locator("#drawer .editor")


@pytest.mark.parametrize(
    ("meanwhile", "lane", "said"),
    [
        ({"ask": {"text": "Which oil?"}}, "blocked", "It asks: “Which oil?”"),
        ({"status": "done"}, "done", "is now Done"),
    ],
    ids=["asks", "finishes"],
)
def test_a_drop_undoes_nothing_that_the_agent_did_during_the_drag(worker, visit, meanwhile, lane, said):
    [task] = worker.create({"title": "Oil the press", "status": "active"})
    page = visit(worker.board)
    card(page, task).hover()
    page.mouse.down()
    cell(page, "todo").hover()
    worker.update(task, **meanwhile)
    for _ in range(2):
        cell(page, "review").hover()
    page.mouse.up()
    expect(page.locator(".toast")).to_contain_text(said)
    expect_in(page, task, lane)
    assert bool(worker.task(task)["question"]) == ("ask" in meanwhile)


def test_after_a_warning_save_works_at_once_but_not_as_half_of_a_double_click(worker, visit):
    [task] = worker.create({"title": "Oil the press"})
    page = visit(f"{worker.board}&task={task}")
    editor = open_editor(page)
    editor.get_by_label("Title").fill("Mine")
    just_before_the_next_write(page, lambda: worker.update(task, title="Theirs"))
    held, writes = [], []
    page.route(lambda url: "/admin/board/" in url, lambda route: held.append(route))  # no refresh ever ends
    page.on("request", lambda request: request.method == "PATCH" and writes.append(request))
    editor.get_by_role("button", name="Save").click()
    expect(editor.locator(".failure")).to_contain_text("Theirs")
    editor.get_by_role("button", name="Save").dispatch_event("click", {"detail": 2})
    assert editor.locator(".failure").is_visible()
    editor.get_by_role("button", name="Save").click()
    expect(editor.locator(".failure")).to_be_hidden()
    worker.tab.installation.wait_for(lambda: page.title() and worker.task(task)["title"] == "Mine", "the save")
    assert len(writes) == 2


def test_every_overtaken_field_is_named_and_one_that_was_put_back_is_not_sent(worker, visit):
    [task] = worker.create({"title": "Oil the press", "detail": "Old"}, workstream="Cider")
    page = visit(f"{worker.board}&task={task}")
    editor = open_editor(page)
    for label, text in [
        ("Workstream", "Oops"),
        ("Workstream", "Cider"),
        ("Title", "Mine"),
        ("Description", "My words"),
    ]:
        editor.get_by_label(label).fill(text)
    worker.update(task, workstream="Perry")
    expect(page.locator("#drawer header")).to_contain_text("Perry")
    just_before_the_next_write(page, lambda: worker.update(task, title="Theirs", detail="Their words"))
    editor.get_by_role("button", name="Save").click()
    for words in ("Title was “Oil the press”, and is now “Theirs”", "Description was “Old”, and is now “Their words”"):
        expect(editor.locator(".failure")).to_contain_text(words)
    expect(editor.locator("form")).not_to_have_attribute("aria-busy", "true")
    editor.get_by_role("button", name="Save").click()
    expect(page.locator("#drawer h1")).to_have_text("Mine")
    assert (worker.task(task)["detail"], worker.task(task)["workstream"]) == ("My words", "Perry")
    expect(page.locator("[data-key=history]")).to_contain_text("Description: “Their words” → “My words”")


def test_no_key_clears_a_question_without_asking(worker, visit):
    [task] = worker.create("Choose a scale")
    worker.ask(task, "Spring or beam?")
    page = visit(worker.board)
    dialog = page.locator("#confirm")
    card(page, task).press("Shift+ArrowLeft")
    expect(dialog).to_contain_text("“Spring or beam?”")
    page.keyboard.press("Enter")
    card(page, task).press("Enter")
    lane = page.locator("#drawer [name=lane]")
    lane.press("ArrowDown")
    expect(dialog).to_contain_text("Moving it to Review")
    page.keyboard.press("Escape")
    expect(lane).to_have_value("blocked")
    assert worker.task(task)["question"]
    lane.press("ArrowDown")
    dialog.get_by_role("button", name="Clear the question").click()
    expect(page.locator("[data-key=notes]")).to_contain_text("Moved to Review without an answer: “Spring or beam?”")
    assert "⟦QUESTION CLEARED⟧" in worker.tab.mcp("listTasks")


def test_a_move_can_be_undone_from_the_board_and_from_the_drawer(worker, visit):
    [task] = worker.create("Oil the press")
    worker.create("Wash the vats", workstream="Cider")
    page = visit(worker.board)
    card(page, task).drag_to(cell(page, "done", "Cider"))
    expect_in(page, task, "done", "Cider")
    page.get_by_role("button", name="Undo").click()
    expect_in(page, task, "todo")
    card(page, task).click()
    page.locator("#drawer").get_by_role("button", name="Drop").click()
    expect_in(page, task, "dropped")
    page.get_by_role("button", name="Undo").click()
    expect_in(page, task, "todo")


def test_a_draft_whose_reply_was_lost_is_saved_once(worker, visit, windows, maiterm):
    windows.expect_error("ERR_FAILED")
    page = visit(f"{worker.page}?dock=follow-ups")
    form = page.locator("[data-key=schedule] form")

    def schedule(lose_the_reply=False):
        if lose_the_reply:
            page.route("**/api/v1/tabs/*/follow-ups/", lambda route: (replay(route.request), route.abort()), times=1)
        expect(form).not_to_have_attribute("aria-busy", "true")
        form.get_by_role("button", name="Schedule").click()

    def replay(request):
        headers = request.all_headers()
        sent = {name: headers[name] for name in ("cookie", "content-type", "x-csrftoken", "idempotency-key")}
        assert page.request.post(
            f"{maiterm.url}/api/v1/tabs/{worker.tab.id}/follow-ups/", data=request.post_data, headers=sent
        ).ok

    def draft():
        page.get_by_text("Schedule one yourself").click()
        page.get_by_label("Prompt").fill("Count the crates")

    draft()
    schedule(lose_the_reply=True)
    expect(form.locator(".failure")).to_contain_text("safe to try again")
    schedule()
    expect(page.locator(".toast")).to_contain_text("already been saved")
    assert len(maiterm.rows(f"tabs/{worker.tab.id}/follow-ups/")) == 1
    draft()
    schedule()
    expect(page.locator("[id^=follow-up-]")).to_have_count(2)


class Duel:
    """One task. Each round the human edits one field on a page, and the agent edits one just before that arrives."""

    LANES = ("todo", "active", "review", "done")
    CROSSES = {"title": ["title"], "detail": ["detail"], "lane": ["lane", "ask"]}
    RECORDS = {"title": "Title", "detail": "Description"}

    def __init__(self, worker, visit, seed):
        self.worker, self.random, self.count = worker, random.Random(seed), 0
        [self.id] = worker.create("Oil the press")
        self.page = visit(f"{worker.board}&task={self.id}")
        self.records = self.page.context.new_page()
        self.written = []

    def fresh(self, field, *unlike):
        self.count += 1
        if field == "lane":
            return self.random.choice([lane for lane in self.LANES if lane not in unlike])
        self.written.append(f"{field} {self.count}")
        return self.written[-1]

    def play(self, mine, crossed, in_records):
        before = self.worker.task(self.id)
        edits = ("title", "detail", "lane", "note", "ask")
        theirs = self.random.choice([edit for edit in edits if (edit in self.CROSSES[mine]) == crossed])
        my_value = self.fresh(mine, before["lane"])
        their_value = self.fresh(theirs, before["lane"], my_value)
        change = {"lane": {"status": their_value}, "ask": {"ask": {"text": their_value}}}.get(theirs)
        page = self.records if in_records else self.page
        just_before_the_next_write(page, lambda: self.worker.update(self.id, **(change or {theirs: their_value})))
        save = self.begin_in_records(mine, my_value) if in_records else self.begin(mine, my_value, before)
        assert self.refused(page, save) == crossed

        after = self.worker.task(self.id)
        found = {"note": lambda: after["notes"][-1]["text"], "ask": lambda: after["question"]["text"]}
        assert found.get(theirs, lambda: after[theirs])() == their_value
        if crossed and mine != "lane":
            assert not self.refused(page, save)
        if not crossed or mine != "lane":
            assert self.worker.task(self.id)[mine] == my_value
        if theirs == "ask":
            self.worker.update(self.id, status="active")

    def refused(self, page, save):
        with page.expect_response(lambda response: response.request.method != "GET") as reply:
            save()
        if page is self.records:
            page.wait_for_url("**/task/" if reply.value.status == 302 else "**/change/")
            return reply.value.status != 302
        expect(page.locator("[aria-busy]")).to_have_count(0)
        return not reply.value.ok

    def begin(self, field, value, before):
        expect(self.page.locator("#drawer [name=lane]")).to_have_value(before["lane"])
        if field == "lane":
            return lambda: self.page.locator("#drawer [name=lane]").select_option(value)
        editor = open_editor(self.page)
        expect(editor.locator(f"[name={field}]")).to_have_value(before[field])
        editor.locator(f"[name={field}]").fill(value)
        return editor.get_by_role("button", name="Save").click

    def begin_in_records(self, field, value):
        self.records.goto(f"{self.page.url.partition('/admin/')[0]}/admin/tasks_app/task/{self.id}/change/")
        if field == "lane":
            self.records.get_by_label("Lane").select_option(value)
        else:
            self.records.get_by_label(self.RECORDS[field]).fill(value)
        return self.records.get_by_role("button", name="Save", exact=True).click


def test_interleaved_edits_lose_nothing_of_either_side(worker, visit, maiterm):
    duel = Duel(worker, visit, seed=7)
    rounds = list(itertools.product(Duel.CROSSES, [False, True], [False, True]))
    for field, crossed, in_records in duel.random.sample(rounds, len(rounds)):
        duel.play(field, crossed, in_records)
    history = maiterm.rows(f"tasks/{duel.id}/history/")
    kept = {pair[1] for entry in history for pair in entry["changed"].values()}
    kept |= {note["text"] for note in worker.task(duel.id)["notes"]}
    assert set(duel.written) <= kept


def test_repeated_clicks_act_on_no_row_that_slides_under_the_pointer(worker, visit):
    stuck = worker.create(*({"title": f"Stuck {number}", "status": "blocked"} for number in range(3)))
    [held] = worker.create({"title": "Held", "block_on": [str(task) for task in stuck]})
    # The page's clock is the test's, so "just now" does not depend on how busy the machine is.
    page = visit("/admin/", prepare=lambda page: page.add_init_script("window.at = 0; performance.now = () => at"))
    root, writes = page.url.removesuffix("/admin/"), []
    page.on("request", lambda request: request.method != "GET" and writes.append(request.url))

    def hammer(path, selector, settled):
        page.goto(root + path)
        button = page.locator(selector).first
        expect(page.locator("html")).to_have_attribute("data-link", "live")
        page.wait_for_function("button => (at += 1000) && button.ariaDisabled !== 'true'", arg=button.element_handle())
        box, count = button.bounding_box(), len(writes)
        for click in range(6):
            page.mouse.click(box["x"] + 5, box["y"] + 5)
            if click == 0:
                expect(page.locator(settled[0])).to_have_count(settled[1])
            page.evaluate("at += 300")
        assert len(writes) == count + 1

    hammer("/admin/", "#unattended button", ("#unattended .item", 2))
    hammer(f"{worker.board}&task={held}", "[data-key=blockers] .square", ("[data-key=blockers] .square", 2))
    hammer(worker.page, ".task-row .lane:enabled", (".lane[data-tone=review]", 1))
    hammer(f"{worker.board}&task={stuck[0]}", "#drawer [data-key=park]", ("#drawer [data-key=unpark]", 1))


def test_words_typed_beside_a_choice_go_with_it(worker, visit):
    choice, login = worker.create("Choose a scale", "Sign in")
    worker.ask(choice, "Which one?", options=["Spring", f"As in #{login}"])
    worker.ask(login, "Please sign in.", kind="action")
    page = visit("/admin/decisions/")
    for name, words, left in [("As in", f"but see #{login}", 1), ("I've done it", "as root", 0)]:
        page.get_by_label("Your answer").first.fill(words)
        press_guarded(page.get_by_role("button", name=name))
        expect(page.locator(".decision")).to_have_count(left)
    expect(page.locator("#answered .quoted")).to_have_text(
        ["I've done it — as root", f"As in “Sign in” — but see #{login}"]
    )
