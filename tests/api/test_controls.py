"""Every control is offered exactly when its request does something, for every kind of row and of person."""

import pytest
from django.db import transaction

from approvals_app import controls as of_approvals
from followups_app.controls import FOLLOW_UP_CONTROLS, GAVE_UP_CONTROLS
from maiterm.core.models import Change, Tab
from maiterm.core.tab_controls import LIFECYCLE
from maiterm.delivery.controls import MESSAGE_CONTROLS
from maiterm.shifts.controls import FAILURE_CONTROLS, SHIFT_CONTROLS
from tasks_app import controls as of_tasks
from tests.factories import HostFactory, TabFactory, UserFactory, operator_of
from tests.support.clients import Api
from tests.support.follow_ups import SCRIPT, Desk
from tests.support.shifts import Night

# Each makes a row, and gives the path that shows it and the controls of its kind.
SCENES = {}
PEOPLE = ("owner", "member", "viewer", "removed member", "removed owner", "member, once the owner is removed")
# For a control that nobody is offered, whose body therefore cannot be taken from an offer.
BODIES = {"drop": {"lane": "dropped"}, "unassign": {"tab": None}}


def scene(name, controls, make):
    SCENES[name] = lambda desk: (make(desk), controls)


def repeat_after(*verbs, undelivered=0):
    def make(desk):
        path = f"follow-ups/{desk.post(f'tabs/{desk.tab.pk}/follow-ups/', prompt='Triage', repeat='@hourly')['id']}/"
        for verb in verbs:
            desk.post(f"{path}{verb}/")
        for _ in range(undelivered):
            desk.wait(hours=1)
        return path

    return make


def tab_after(*verbs, **fields):
    def make(desk):
        Tab.objects.filter(pk=desk.tab.pk).update(**fields)
        for verb in verbs:
            desk.do(verb)
        return f"tabs/{desk.tab.pk}/"

    return make


def task_with(**fields):
    return lambda desk: f"tasks/{desk.agent.add(**fields)}/"


def held(status):
    return lambda desk: f"tasks/{desk.agent.add(status=status, block_on=[desk.agent.add('First')])}/"


def asking(desk):
    desk.agent.update(task := desk.agent.add(), ask={"text": "Which?", "options": ["This", "That"]})
    return f"tasks/{task}/"


def archived(desk):
    path = task_with()(desk)
    desk.do("archive")
    return path


def follow_up_in(state):
    def make(desk):
        follow_up = desk.schedule() if state == "waiting" else desk.due()
        for offer in desk.host.section("messages") if state in ("sending", "unconfirmed", "unconfirmed, of 11") else ():
            desk.host.request("message.claim", id=offer["id"], attempt=1)
            if state != "sending":
                desk.host.request("message.unconfirmed", id=offer["id"], attempt=1, detail="Left in the box.")
        for _ in range(10 * state.endswith("11")):
            desk.schedule()
        if state == "delivered":
            desk.host.deliver()
        if state == "expired":
            desk.wait(days=8)
        if state == "cancelled":
            desk.api.delete(f"follow-ups/{follow_up}/")
        return f"follow-ups/{follow_up}/"

    return make


def message_in(state):
    def make(desk):
        follow_up_in(state)(desk)
        return f"messages/{desk.tab.messages.get().pk}/"

    return make


def decision(prepare):
    def make(desk):
        prepare(desk)
        return "decisions/"

    return make


def hand_off(desk, **fields):
    peer = TabFactory(project=desk.tab.project, host=desk.tab.host)
    desk.agent.add(assign_to=peer.name, **fields)


def shift_after(*verbs, failing=False):
    def make(desk):
        night = Night(desk.tab, desk.clock)
        task, _ = night.board.add("First"), night.board.add("Second")
        night.start(first_check="error" if "failed check" in verbs else "ok")
        if failing:
            night.report(task, "error", detail="The set-up failed.")
        for verb in set(verbs) - {"failed check"}:
            night.press(night.shift(), verb)
        return "decisions/" if failing else f"shifts/{night.id}/"

    return make


def allowed_script(desk):
    desk.watch()
    return "approved-scripts/"


for name, make in {
    "open": tab_after(),
    "with no session": tab_after(session_id=""),
    "with no terminal": tab_after(runtime=""),
    **{verb: tab_after(verb) for verb in ("suspend", "archive", "close")},
}.items():
    scene(f"tab {name}", LIFECYCLE.values(), make)
for name, make in {
    **{lane: task_with(status=lane) for lane in ("backlog", "todo", "active", "review", "done", "dropped")},
    "unclaimed": task_with(assign_to="none"),
    "held": held("todo"),
    "held and parked": held("backlog"),
    "asking": asking,
    "archived": archived,
}.items():
    scene(f"task {name}", [each for each in of_tasks.TASK_CONTROLS if each is not of_tasks.CLAIM], make)
for state in ("waiting", "due", "sending", "delivered", "unconfirmed", "unconfirmed, of 11", "expired", "cancelled"):
    scene(f"follow-up {state}", FOLLOW_UP_CONTROLS, follow_up_in(state))
    if state != "waiting":
        scene(f"message {state}", MESSAGE_CONTROLS, message_in(state))
for verbs in ((), ("pause",), ("stop",), ("failed check",)):
    scene(f"shift after {verbs}", SHIFT_CONTROLS, shift_after(*verbs))
scene("a shift's failed task", FAILURE_CONTROLS, shift_after(failing=True))
scene("repeat", FOLLOW_UP_CONTROLS, repeat_after())
scene("repeat paused", FOLLOW_UP_CONTROLS, repeat_after("pause"))
scene("repeat's card", GAVE_UP_CONTROLS, decision(repeat_after(undelivered=3)))
scene("question", [of_tasks.ANSWER, of_tasks.DISMISS], decision(asking))
scene("review card", [of_tasks.ACCEPT, of_tasks.SEND_BACK], decision(task_with(status="review")))
scene("script card", of_approvals.CARD_CONTROLS, decision(lambda desk: desk.schedule(script=SCRIPT)))
scene("allowed script", [of_approvals.REVOKE], allowed_script)
scene("hand-off", of_approvals.HAND_OFF_CONTROLS, decision(hand_off))
scene(
    "held hand-off",
    of_approvals.HAND_OFF_CONTROLS,
    decision(lambda desk: hand_off(desk, block_on=[desk.agent.add("First")])),
)


def row_at(api, path):
    found = api.get(path).json()
    return next(iter(found["results"]), {}) if "results" in found else found


def person(role, desk):
    project, owner = desk.tab.project, desk.tab.host.owner
    user = owner if role in ("owner", "removed owner") else UserFactory() if role == "viewer" else operator_of()
    user.projects.add(project)
    if "removed" in role:
        project.members.remove(owner if "owner" in role else user)
    return Api(user)


def takes_effect(api, action):
    body = action["body"] | ({action["asks"]: "Some words"} if action["asks"] else {})
    with transaction.atomic():
        before = Change.objects.count()
        status = getattr(api, action["method"].lower())(action["path"], body).status_code
        changed = Change.objects.count() > before
        transaction.set_rollback(True)
    assert status < 500
    return status < 300 and changed


@pytest.mark.schema
@pytest.mark.parametrize("name", SCENES)
def test_a_control_is_offered_exactly_when_its_request_succeeds(clock, project, name):
    desk = Desk(TabFactory(project=project, host=HostFactory(owner=operator_of(project))), clock)
    path, controls = SCENES[name](desk)
    row = row_at(desk.api, path)
    requests = {}
    for control in controls:
        method, target = control.request.format(id=row["id"]).split()
        body = BODIES.get(control.name, {})
        requests[control.name] = {"method": method, "path": target, "body": body, "asks": control.asks}
    requests |= {action["name"]: action for action in row["actions"] if action["method"] != "GET"}
    for role in PEOPLE:
        with transaction.atomic():
            api = person(role, desk)
            offered = {action["name"]: action for action in row_at(api, path).get("actions", [])}
            working = {name for name, action in (requests | offered).items() if takes_effect(api, action)}
            assert working == set(offered), role
            transaction.set_rollback(True)


def test_a_missing_control_says_why(clock, tab):
    desk = Desk(tab, clock)
    path = held("todo")(desk)
    assert {each["name"]: each["why"][:29] for each in desk.get(path)["unavailable"]} == dict.fromkeys(
        ("start", "advance", "back", "park"), "Waiting on “First” (To-do). F"
    )
    asking(desk)
    [card] = Api(operator_of(tab.project)).get("decisions/").json()["results"]
    assert (card["reference"], card["actions"]) == (f"q{card['id']}", [])
    assert {each["why"] for each in card["unavailable"]} == {
        "Only operator, who owns laptop, can do this there. Ask them."
    }
