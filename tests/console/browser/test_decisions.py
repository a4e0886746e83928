import pytest
from playwright.sync_api import expect

from tests.support.browser import press_guarded

pytestmark = pytest.mark.browser

DECISIONS = "/admin/decisions/"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def lag_until_it_writes(page):
    """The page goes on showing what it has, as it does in the moment before an update arrives."""
    writes = []
    page.on("request", lambda request: request.method == "POST" and writes.append(request))
    page.route(f"**{DECISIONS}", lambda route: route.fallback() if writes else route.fulfill(body=""))


def test_an_answer_reaches_the_agent_and_the_page_says_so(start, visit):
    worker = start(terminal=True)
    page = visit(DECISIONS)
    choice, login = worker.create("Choose a scale", "Sign in")
    worker.ask(choice, "Which one?", options=["Spring", "Beam"], recommended="Beam")
    worker.ask(login, "Please sign in.", kind="action", command="orchard login")
    expect(page.locator(".decision")).to_have_count(2)
    press_guarded(button(page, "Beam Recommended"))
    expect(page.locator("#answered")).to_contain_text("The agent received it")
    worker.tab.wait_for(lambda: worker.tab.transcript.prompts("Beam"))
    press_guarded(button(page, "I've done it"))
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()
    assert [worker.task(task)["lane"] for task in (choice, login)] == ["active", "active"]


def test_an_answer_to_a_question_that_changed_is_refused_and_its_text_kept(worker, visit, windows):
    [task] = worker.create("Choose a scale")
    worker.ask(task, "Spring or beam?")
    page = visit(DECISIONS)
    page.get_by_label("Your answer").fill("Beam, of course")
    worker.ask(task, "Delete the orchard?")
    expect(page.get_by_text("Delete the orchard?")).to_be_visible()
    old = page.locator(".decision[data-gone]")
    windows.expect_error("status of 409")
    press_guarded(button(old, "Send"))
    expect(old.locator("form .failure")).to_contain_text("changed")
    expect(old.get_by_label("Your answer")).to_have_value("Beam, of course")
    assert worker.task(task)["question"]["text"] == "Delete the orchard?"
    press_guarded(button(old, "Discard"))
    expect(page.locator(".decision")).to_have_count(1)


def test_a_card_ignores_clicks_when_it_is_new_and_when_it_has_just_moved(worker, visit, maiterm):
    # The page's clock is the test's, so "just now" does not depend on how busy the machine is.
    page = visit(DECISIONS, prepare=lambda page: page.add_init_script("window.at = 0; performance.now = () => at"))
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    [task] = worker.create("Choose a scale")
    worker.ask(task, "Which one?")
    worker.watch("exit 1")
    allow = button(page, "Allow")
    allow.click(force=True)
    page.evaluate("at += 1000")
    expect(allow).to_have_attribute("aria-disabled", "false")

    worker.update(task, status="active")  # the card above it goes
    expect(page.locator(".decision")).to_have_count(1)
    allow.click(force=True)
    assert len(maiterm.rows("script-approvals/")) == 1

    page.evaluate("at += 1000")
    press_guarded(allow)
    expect(page.locator(".decision")).to_have_count(0)
    assert len(posts) == 1


def test_a_new_button_never_looks_ready_while_it_ignores_clicks(worker, visit):
    page = visit(DECISIONS, prepare=lambda page: page.add_init_script("window.setInterval = () => {}"))
    worker.watch("exit 1 # never allowed")
    assert button(page, "Allow").get_attribute("aria-disabled") == "true"


def test_the_first_answer_to_a_script_stands_and_the_second_browser_is_told(worker, visit, windows, maiterm):
    worker.watch("exit 1 # " + "long " * 300 + "\n" * 60 + "# the end")
    first, second = visit(worker.page), visit(DECISIONS)
    lag_until_it_writes(second)
    elsewhere = visit("/admin/core/tab/")
    expect(elsewhere.locator("#script-notice")).to_contain_text("Allow a watch script?")
    whole = "pre => pre.scrollWidth <= pre.clientWidth && pre.scrollHeight <= pre.clientHeight"
    assert first.locator("#panel .source").evaluate(whole)

    press_guarded(button(first, "Allow"))
    expect(elsewhere.locator("#script-notice")).to_have_count(0)
    windows.expect_error("status of 409")
    press_guarded(button(second, "Don’t allow"))
    expect(second.locator(".toast")).to_contain_text("already")
    for page in (first, second):
        expect(page.locator(".decision")).to_have_count(0)
    assert any("the end" in row["script"] for row in maiterm.rows("approved-scripts/"))


def test_markup_in_all_that_an_agent_writes_stays_text(start, visit):
    def hostile(field):
        return f"\"'><img src=x class=planted onerror=alert(1)></textarea></pre><b class=planted>{field}</b>"

    worker = start(name=hostile("tab"), project=hostile("project"))
    task, _ = worker.create(
        {"title": hostile("title"), "detail": f"{hostile('detail')} ![](/pixel.png) [x](javascript:alert(1))"},
        {"title": "Held", "block_on": [hostile("title")]},
        workstream=hostile("workstream"),
    )
    [login] = worker.create("Sign in")
    worker.update(task, note=hostile("note"))
    worker.ask(task, hostile("question"), options=[hostile("option")])
    worker.ask(login, "Run it", kind="action", command=hostile("command"))
    worker.watch(f"# {hostile('script')}", name=hostile("name"), prompt=hostile("prompt"))
    worker.tab.mcp("createFollowUp", prompt=hostile("reminder"), in_minutes=30)

    page, seen = visit("/admin/"), ""
    root = page.url.removesuffix("/admin/")
    for path in ["/admin/", f"{worker.board}&task={task}", DECISIONS, "/admin/weave/", worker.page]:
        page.goto(root + path)
        expect(page.locator("html")).to_have_attribute("data-link", "live")
        expect(page.locator(".planted, main img, #drawer img, [href^=javascript]")).to_have_count(0)
        seen += page.locator("body").text_content()
    fields = "tab project title detail workstream note question option command script name prompt reminder"
    assert [field for field in fields.split() if hostile(field) not in seen] == []
