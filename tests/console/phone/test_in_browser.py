"""The phone page in Chromium, against a real server and the demo agent."""

import json
import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support import nginx
from tests.support.browser import Windows, chromium, press_guarded
from tests.support.installation import Installation
from tests.support.phone import button, handset, pair
from tests.support.push_service import PushService

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=alert(1)> {id} **bold**"
# The browser's own subscription would be with its maker's push service, so this one names the mock instead.
SUBSCRIBE_WITH_MOCK = """
const made = { toJSON: () => (%s), unsubscribe: async () => delete localStorage.pushKey };
PushManager.prototype.getSubscription = async () => (localStorage.pushKey ? made : null);
PushManager.prototype.subscribe = async (options) => ((localStorage.pushKey = options.applicationServerKey), made);
"""


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("phone"))
    with nginx.Nginx(installation.port) as proxy:
        installation.environment["MAITERM_PUBLIC_URL"] = proxy.url
        with installation:
            yield installation, proxy


@pytest.fixture(scope="module")
def browser():
    with chromium(nginx.TRUST_FLAG) as running:
        yield running


@pytest.fixture
def proxy(proxied):
    return proxied[1]


@pytest.fixture
def maiterm(proxied):
    """Each test leaves Decisions empty for the next."""
    installation = proxied[0]
    yield installation
    for question in installation.rows("questions/"):
        installation.post(f"questions/{question['id']}/dismiss/")
    for tab in installation.rows("tabs/"):
        installation.post(f"tabs/{tab['id']}/close/")


@pytest.fixture
def windows(browser, maiterm):
    with Windows(browser) as opened:
        yield opened


@pytest.fixture
def tab(maiterm, request):
    return maiterm.demo(name="builder", project=request.node.name[:60])


def add_task(tab, title):
    return int(re.search(r"#(\d+)", tab.mcp("createTasks", tasks=[{"title": title}]))[1])


def ask(tab, text, *, kind="decision", **more):
    task = add_task(tab, f"About: {text}")
    tab.mcp("updateTasks", updates=[{"id": task, "ask": {"kind": kind, "text": text, **more}}])
    return task


def card(page, text):
    return page.locator("article", has_text=text)


def open_tab(page, tab):
    page.get_by_role("link", name="Tabs", exact=True).tap()
    page.locator(f'a[href="#/tabs/{tab.id}"]').tap()
    expect(page.get_by_role("heading", name="builder")).to_be_visible()


@contextmanager
def unreachable(windows, proxy):
    for words in ("net::ERR_", "WebSocket connection"):
        windows.expect_error(words)
    proxy.stop()
    try:
        yield
    finally:
        proxy.start()


@pytest.mark.parametrize("route", ["directly", "through nginx"])
def test_it_pairs_sees_a_question_arrive_and_the_agent_gets_the_answer(windows, maiterm, proxy, tab, route):
    origin = maiterm.url if route == "directly" else proxy.url
    page, frames = handset(windows), []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(json.loads(frame))))
    pair(page, maiterm, origin=maiterm.url if route == "directly" else "")
    assert page.url == f"{origin}/phone/"
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()

    ask(tab, question := f"Which database, {route}?", options=["SQLite", "PostgreSQL"], recommended="SQLite")
    expect(button(page, "SQLite Recommended")).to_be_visible()
    press_guarded(button(page, "PostgreSQL"))

    tab.wait_for(lambda: tab.transcript.prompts("PostgreSQL"), "the answer")
    expect(page.locator("#answered .item", has_text=question)).to_contain_text("The agent received it")
    assert len(tab.transcript.prompts("PostgreSQL")) == 1
    assert "question" in {frame["kind"] for frame in frames}
    assert not re.search("maiterm_(pair|operator)_", proxy.log())


def test_own_words_outlive_updates_and_reloads_and_agents_text_stays_text(windows, maiterm, tab):
    ask(tab, MARKUP)
    page = pair(handset(windows), maiterm)
    expect(page.locator("p.question")).to_have_text(MARKUP)
    answer = card(page, MARKUP).get_by_label("Your answer")
    answer.fill("Use the blue one")

    handled = ask(tab, "Log in to the registry", kind="action", command="npm login")
    expect(button(page, "I've done it")).to_be_visible()
    expect(answer).to_be_focused()
    page.reload()
    expect(answer).to_have_value("Use the blue one")

    press_guarded(button(card(page, "Log in"), "Already handled"))
    expect(card(page, "Log in")).to_have_count(0)
    press_guarded(button(page, "Send"))
    expect(page.locator("article")).to_have_count(0)
    tab.wait_for(lambda: tab.transcript.prompts("Use the blue one"), "the answer")
    assert maiterm.get(f"tasks/{handled}/")["lane"] == "active"
    assert not tab.transcript.prompts("Log in")


def test_text_for_a_question_that_was_settled_elsewhere_is_kept(windows, maiterm, tab):
    task = ask(tab, "Ship today?")
    page = pair(handset(windows), maiterm)
    page.get_by_label("Your answer").fill("Not before the review")
    maiterm.patch(f"tasks/{task}/", lane="active")
    expect(page.get_by_text("settled or changed elsewhere")).to_be_visible()
    expect(page.get_by_label("Your answer")).to_have_value("Not before the review")
    press_guarded(button(page, "Discard"))
    expect(page.locator("article")).to_have_count(0)


def test_a_script_is_shown_whole_and_a_tap_as_it_appears_does_nothing(windows, maiterm, tab):
    script = "\n".join([f"# {'long' * 60}", *(f"  test -e {number} ||" for number in range(3)), "exit 1"])
    page = pair(handset(windows), maiterm)
    page.evaluate(
        """() => new MutationObserver((_, watch) => {
          const allow = document.querySelector("[data-api$='/allow/']");
          if (!allow) return;
          watch.disconnect();
          allow.click();
          window.tookTheTap = allow.closest("article").hasAttribute("aria-busy");
        }).observe(document.body, { childList: true, subtree: true })"""
    )
    tab.mcp("createFollowUp", prompt="The export is in.", script=script, name="Export")
    source = card(page, "Allow this watch script?").locator("pre")
    assert source.text_content() == script
    assert source.evaluate("(pre) => pre.scrollWidth <= pre.clientWidth && pre.scrollHeight <= pre.clientHeight")
    assert page.evaluate("tookTheTap") is False
    press_guarded(button(page, "Allow"))
    expect(page.locator("article")).to_have_count(0)
    assert [each["script"] for each in maiterm.rows("approved-scripts/")] == [script]


def test_a_hand_off_and_an_unconfirmed_message_are_settled_from_the_phone(windows, maiterm, tab):
    other = maiterm.connect(name="planner", project=tab.project)
    other.mcp("createTasks", tasks=[{"title": "Write the importer", "assign_to": "builder"}])
    page = pair(handset(windows), maiterm)
    tab.prompt("do:ignore-enter")
    tab.wait_for(lambda: tab.transcript.entries("turn_over"), "the end of the turn")
    press_guarded(button(page, "Do it"))
    press_guarded(button(page, "Withdraw"))
    button(page.get_by_role("dialog"), "Withdraw").tap()
    expect(page.locator("article")).to_have_count(0)
    [task] = maiterm.rows(f"projects/{tab.project}/tasks/")
    assert (task["lane"], task["message"]["state"]) == ("active", "cancelled")


def test_tasks_are_added_retitled_moved_and_reassigned(windows, maiterm, tab):
    other = maiterm.connect(name="planner", project=tab.project)
    page = pair(handset(windows), maiterm)
    open_tab(page, tab)
    page.get_by_text("Add a task").tap()
    page.get_by_label("Title").fill("Draft the schema")
    button(page, "Add").tap()
    row = page.locator(".task")
    row.locator("summary").first.tap()
    row.get_by_label("Title").fill("Design the schema")
    press_guarded(button(row, "Review"))  # the task's version moves on, but not its title
    expect(row.locator("summary").first).to_contain_text("Review")
    button(row, "Save").tap()
    expect(row.locator("summary").first).to_contain_text("Design the schema")
    expect(row).not_to_have_attribute("aria-busy", "true")
    row.get_by_label("Assigned to").select_option(label="planner")
    expect(page.get_by_text("1 task in flight on other tabs")).to_be_visible()
    [task] = maiterm.rows(f"projects/{tab.project}/tasks/")
    assert (task["title"], task["lane"], task["tab"]) == ("Design the schema", "review", other.id)


def test_a_title_that_was_changed_under_an_edit_is_not_overwritten_unseen(windows, maiterm, tab):
    windows.expect_error("status of 409")
    task = add_task(tab, "First")
    page = pair(handset(windows), maiterm)
    open_tab(page, tab)
    row = page.locator(".task")
    row.locator("summary").first.tap()
    row.get_by_label("Title").fill("Mine")
    tab.mcp("updateTasks", updates=[{"id": task, "title": "Theirs"}])
    expect(row.locator("summary").first).to_contain_text("Theirs")
    button(row, "Save").tap()
    expect(row.locator("form .failure").first).to_be_visible()
    expect(row.get_by_label("Title")).to_have_value("Mine")
    expect(page.locator("[aria-busy]")).to_have_count(0)
    button(row, "Save").dispatch_event("click", {"detail": 2})  # the second half of a double tap
    page.wait_for_timeout(600)  # long enough for the next tap to be one of its own
    assert maiterm.get(f"tasks/{task}/")["title"] == "Theirs"
    button(row, "Save").tap()
    expect(row.locator("summary").first).to_contain_text("Mine")


def test_edits_on_a_slow_network_all_land_beside_an_agents(windows, maiterm, tab):
    other, first, task = maiterm.connect(name="planner", project=tab.project), *(add_task(tab, t) for t in "AB")
    page = pair(handset(windows, service_workers="block"), maiterm, origin=maiterm.url)
    open_tab(page, tab)
    row, held = page.locator(f'.task[data-key="task-{task}"]'), []
    row.locator("summary").first.tap()
    page.route(f"**/tasks/{task}/**", lambda route: held.append(route))
    row.get_by_label("Title").fill("Retitled")
    button(row, "Save").tap()
    press_guarded(button(row, "Review"))
    row.get_by_label("Priority").select_option("1")
    row.get_by_label("Tasks to wait on").fill(f"#{first}")
    button(row, "Wait on it").tap()
    row.get_by_label("Note").fill("From the train")
    button(row, "Add note").tap()
    row.get_by_label("Assigned to").select_option(label="planner")
    maiterm.wait_for(lambda: page.title() and len(held) == 6, "the six requests")
    tab.mcp("updateTasks", updates=[{"id": task, "note": "From the agent"}])
    for route in held:
        route.fulfill(response=route.fetch())
    saved = maiterm.get(f"tasks/{task}/")
    assert [saved[name] for name in ("title", "stored_lane", "priority", "tab")] == ["Retitled", "review", 1, other.id]
    assert ([each["id"] for each in saved["blockers"]], len(saved["notes"])) == ([first], 2)


def test_a_move_can_be_undone_shows_in_the_history_and_asks_before_it_clears_a_question(windows, maiterm, tab):
    windows.expect_error("status of 409")
    task = add_task(tab, "Prune")
    page = pair(handset(windows), maiterm)
    open_tab(page, tab)
    row = page.locator(".task")
    row.locator("summary").first.tap()
    press_guarded(button(row, "Done"))
    button(page, "Undo").tap()
    expect(row.locator("summary").first).to_contain_text("To-do")
    tab.mcp("updateTasks", updates=[{"id": task, "ask": {"text": "How hard?"}}])
    expect(row.locator("summary").first).to_contain_text("Blocked")
    row.evaluate("row => row.open = true")
    press_guarded(button(row, "Review"))
    expect(page.get_by_role("dialog")).to_contain_text("How hard?")
    assert maiterm.get(f"tasks/{task}/")["question"]
    button(page.get_by_role("dialog"), "Review").tap()
    row.get_by_text("History").tap()
    expect(row).to_contain_text("Blocked → Review")


def test_words_typed_beside_an_option_go_with_it(windows, maiterm, tab):
    ask(tab, "Which?", options=["Red", "Green"])
    page = pair(handset(windows), maiterm)
    page.get_by_label("Your answer").fill("but only the ripe ones")
    press_guarded(button(page, "Red"))
    tab.wait_for(lambda: tab.transcript.prompts("Red\nbut only the ripe ones"), "the answer")
    expect(page.locator("article")).to_have_count(0)


def test_a_drafts_key_outlives_a_reload_and_goes_with_the_draft(windows, maiterm, tab):
    page = pair(handset(windows, service_workers="block"), maiterm, origin=maiterm.url)
    path = f"tabs/{tab.id}/follow-ups/"
    page.goto(f"{maiterm.url}/phone/#/{path[:-1]}")
    page.get_by_text("Schedule one yourself").tap()
    page.get_by_label("Prompt").fill("Check the deploy")
    page.locator("[name=in_minutes]").fill("45")
    page.evaluate("() => { const send = fetch; fetch = (...all) => send(...all).then(() => new Promise(() => {})) }")
    button(page, "Schedule").tap()
    maiterm.wait_for(lambda: maiterm.rows(path), "the follow-up")
    page.goto("about:blank")
    page.goto(f"{maiterm.url}/phone/#/{path[:-1]}")
    button(page, "Schedule").tap()
    expect(page.get_by_text("Your earlier try had got through")).to_be_visible()
    assert len(maiterm.rows(path)) == 1
    page.get_by_text("Schedule one yourself").tap()
    page.get_by_label("Prompt").fill("Check the deploy")
    button(page, "Schedule").tap()
    expect(page.locator("article.follow-up")).to_have_count(2)


def test_a_second_tap_after_no_answer_is_the_same_write(windows, maiterm, tab):
    windows.expect_error("net::ERR_FAILED")
    path = f"tabs/{tab.id}/follow-ups/"
    maiterm.post(path, prompt="Triage", repeat="0 9 * * *")
    page, keys = pair(handset(windows, service_workers="block"), maiterm, origin=maiterm.url), []
    page.goto(f"{maiterm.url}/phone/#/{path[:-1]}")
    page.route("**/send/", lambda route: (keys.append(route.request.headers["idempotency-key"]), route.abort()))
    press_guarded(button(page, "Send now"))
    expect(page.get_by_text("It is safe to try again").last).to_be_visible(timeout=30_000)
    page.unroute_all()
    with page.expect_request("**/send/") as again:
        press_guarded(button(page, "Send now"))
    assert {again.value.headers["idempotency-key"]} == set(keys)


def test_a_notifications_address_shows_its_card(windows, maiterm, tab):
    for number in range(6):
        ask(tab, f"Question {number}?")
    page = pair(handset(windows), maiterm, origin=maiterm.url)
    page.goto(f"{maiterm.url}/phone/#/cards/question-{maiterm.rows('questions/')[-1]['id']}")
    expect(card(page, "Question 5?")).to_be_in_viewport()


def test_a_long_list_is_read_page_by_page(windows, maiterm, tab):
    tab.mcp("createTasks", tasks=[{"title": f"Chore {number}", "assign_to": "none"} for number in range(101)])
    page = pair(handset(windows), maiterm)
    open_tab(page, tab)
    page.get_by_role("link", name="101 unclaimed").tap()
    expect(page.locator(".task")).to_have_count(100)
    button(page, "Show more").tap()
    expect(page.locator(".task")).to_have_count(101)


def test_a_follow_up_whose_reply_was_lost_is_scheduled_once_and_can_be_sent(windows, maiterm, tab):
    windows.expect_error("net::ERR_FAILED")
    page = pair(handset(windows, service_workers="block"), maiterm, origin=maiterm.url)
    keys = []

    def lose_the_first_reply(route):
        if route.request.method == "POST":
            keys.append(route.request.headers["idempotency-key"])
            if len(keys) == 1:
                assert route.fetch().status == 201
                return route.abort()
        return route.fallback()

    page.route(f"**/tabs/{tab.id}/follow-ups/", lose_the_first_reply)
    open_tab(page, tab)
    page.get_by_role("link", name="Follow-ups").tap()
    page.get_by_text("Schedule one yourself").tap()
    page.get_by_label("Prompt").fill("Check the deploy")
    button(page, "Schedule").tap()
    expect(page.get_by_label("Prompt")).to_be_hidden()
    assert keys == [keys[0]] * 2
    assert len(maiterm.rows(f"tabs/{tab.id}/follow-ups/")) == 1
    press_guarded(button(page, "Send now"))
    expect(page.locator("article")).to_have_count(0)
    assert len(tab.transcript.prompts("Check the deploy")) == 1


def test_it_opens_while_the_server_is_out_of_reach_and_then_catches_up(windows, maiterm, proxy, tab):
    page = pair(handset(windows), maiterm)
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    with unreachable(windows, proxy):
        expect(page.get_by_text("Offline.")).to_be_visible()
        page.reload()
        expect(page.get_by_text("The server is out of reach")).to_be_visible()
        ask(tab, "Asked while you were away")
    expect(card(page, "Asked while you were away")).to_be_visible()
    expect(page.get_by_text("Offline.")).to_be_hidden()


def test_a_link_from_the_console_is_pasted_and_revoking_there_clears_the_phone(windows, maiterm, proxy, tab):
    for words in ("status of 401", "status of 403", "WebSocket connection"):
        windows.expect_error(words)
    ask(tab, "A private matter")
    console = windows.open(maiterm.post("sign-in-links/", page="/admin/pair/")["url"])
    button(console, "Show a pairing code").click()
    link = console.locator("#code pre").text_content()
    page = handset(windows)
    page.goto(f"{proxy.url}/phone/")
    page.get_by_label("Pairing link").fill(link)
    page.get_by_label("Name of this device").fill("Lost phone")
    button(page, "Pair this device").tap()
    expect(card(page, "A private matter")).to_be_visible()
    expect(console.locator("#code")).to_have_count(0)
    page.get_by_label("Your answer").fill("A private reply")

    button(console.locator(".item", has_text="Lost phone"), "Revoke").click()
    button(console.get_by_role("dialog"), "Revoke").click()
    expect(page.get_by_text("access was revoked")).to_be_visible()
    expect(page.locator("article")).to_have_count(0)
    assert "private" not in page.evaluate("JSON.stringify(localStorage)")
    page.get_by_label("Pairing link").fill(link)
    button(page, "Pair this device").tap()
    expect(page.get_by_text("was used or has expired")).to_be_visible()


def test_a_push_reaches_the_mock_service_and_the_worker_shows_it_until_it_is_settled(windows, maiterm, proxy, tab):
    def shown():
        return page.evaluate(
            "navigator.serviceWorker.ready.then((r) => r.getNotifications()).then((all) => all.map((n) => n.body))"
        )

    for words in ("status of 401", "WebSocket connection"):  # what is under way as it unpairs
        windows.expect_error(words)
    page = handset(windows, permissions=["notifications"])
    with PushService() as service:
        page.add_init_script(SUBSCRIBE_WITH_MOCK % json.dumps(service.subscription()))
        pair(page, maiterm, name="Ringing phone")
        page.evaluate("navigator.serviceWorker.ready.then(() => {})")
        button(page, "Notify me").tap()
        expect(button(page, "Notify me")).to_have_count(0)
        task = ask(tab, "Which region?")
        [notice] = maiterm.wait_for(service.notices, "the push")
        assert notice["body"] == "About: Which region?: Which region?"
        assert service.posts[0].claims(page.evaluate("localStorage.pushKey"))["sub"] == f"https://{nginx.NAME}"

        tools, registrations = page.context.new_cdp_session(page), []
        tools.on("ServiceWorker.workerRegistrationUpdated", lambda event: registrations.extend(event["registrations"]))
        tools.send("ServiceWorker.enable")
        maiterm.wait_for(lambda: page.title() and registrations, "the worker")
        to = {"origin": proxy.url, "registrationId": registrations[0]["registrationId"]}
        tools.send("ServiceWorker.deliverPushMessage", {**to, "data": json.dumps(notice)})
        maiterm.wait_for(lambda: shown() == [notice["body"]], "the notification")
        maiterm.patch(f"tasks/{task}/", lane="active")
        maiterm.wait_for(lambda: not shown(), "the notification to be taken down")

        page.get_by_role("link", name="Device").tap()
        button(page, "Unpair this device").tap()
        button(page.get_by_role("dialog"), "Unpair this device").tap()
        expect(page.get_by_label("Pairing link")).to_be_visible()
    assert maiterm.rows("push/destinations/") == []
    assert "Ringing phone" not in [token["name"] for token in maiterm.rows("tokens/")]
