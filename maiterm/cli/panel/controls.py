"""What each control does. Whether a row has it is for the server to say."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from maiterm.cli.output import DECISION_ROUTES, Row
from maiterm.cli.panel.cards import Confirmation, QuestionCard, ScriptCard
from maiterm.cli.panel.dialogs import Dialog, Field, Form
from maiterm.cli.panel.items import Item
from maiterm.cli.panel.source import FOLLOW_UPS, Snapshot, Source
from maiterm.common.errors import Invalid, Refused
from maiterm.common.text import shorten

# By kind of row: each control's key, in the order in which the bar lists them.
KEYS = {
    "task": {
        "advance": "→",
        "back": "←",
        "start": "d",
        "claim": "c",
        "park": "p",
        "unpark": "p",
        "edit": "e",
        "note": "n",
        "unassign": "u",
        "drop": "x",
        "delete": "X",
    },
    "follow_up": {"send": "s", "remove": "x"},
    "hand_off": {"start": "d", "dismiss": "x"},
    "alert": {"resend": "s", "cancel": "X", "dismiss": "x"},
}
_LEAVES_THE_LIST = {"park": "Parked", "drop": "Dropped", "unassign": "Unassigned"}
_WORDS = {"send": "Send now", "resend": "Send again", "cancel": "Cancel it"}


@dataclass(frozen=True)
class Control:
    name: str
    key: str
    label: str


def controls_of(item: Item, labels: dict[str, str]) -> list[Control]:
    return [
        Control(name, key, _WORDS.get(name) or labels.get(name, name.capitalize()))
        for name, key in KEYS.get(item.kind, {}).items()
        if name in item.row["controls"]
    ]


class Controls:
    def __init__(self, source: Source, *, say: Callable[[str], None]) -> None:
        # By task: why its agent could not be told, or "" if a message is on its way.
        self.told: dict[int, str] = {}
        self._source = source
        self._say = say
        self._post = partial(source.call, "post")

    async def apply(self, control: str, item: Item) -> Dialog | None:
        """Do it, or return the dialog that will."""
        row = item.row
        if item.kind == "task":
            return await self._on_task(control, row)
        if item.kind != "follow_up":
            await self._post(f"{DECISION_ROUTES[item.kind]}/{row['id']}/{control}/")
        elif control == "send":
            await self._post(f"follow-ups/{row['id']}/send/")
        else:
            remove = partial(self._source.call, "delete", f"follow-ups/{row['id']}/")
            return Confirmation("Remove this follow-up?", row["prompt"], verb="Remove", work=remove)
        return None

    async def _on_task(self, control: str, task: Row) -> Dialog | None:
        path = f"tasks/{task['id']}/"
        edits: Row = {"claim": {"tab": self._source.tab}, "unassign": {"tab": None}, "drop": {"lane": "dropped"}}
        if control == "edit":
            fields = [Field("title", "Title", task["title"]), Field("detail", "Description", task["detail"], long=True)]
            return Form(f"Edit #{task['id']}", fields, partial(self._save_edit, path, task, dict(task)))
        if control == "note":
            return Form(task["title"], [Field("text", "Note")], partial(self._post, f"{path}notes/"), verb="Add")
        if control == "delete":
            delete = partial(self._source.call, "delete", path)
            return Confirmation("Delete this task for good?", task["title"], verb="Delete", work=delete)
        if control == "start":
            self._note_told(await self._post(f"{path}start/", tab=task["tab"] or self._source.tab))
            return None
        edit = edits.get(control)
        after = await (self._source.call("patch", path, **edit) if edit else self._post(f"{path}{control}/"))
        if done := _LEAVES_THE_LIST.get(control) or (after["lane"] == "done" and after["lane_label"]):
            self._say(f"{done}: {shorten(after['title'], 60)}")
        return None

    async def _save_edit(self, path: str, shown: Row, seen: Row, **values: str) -> None:
        """Sends only what the human changed, and stops once before it overwrites a change that they have not seen."""
        if not (changed := {name: value for name, value in values.items() if value != shown[name]}):
            return
        now = await self._source.call("get", path)
        if overtaken := [name for name in changed if now[name] != seen[name]]:
            seen.update(now)
            raise Refused("overtaken", f"Its {overtaken[0]} was changed meanwhile. Save again to overwrite that.")
        await self._source.call("patch", path, version=now["version"], **changed)

    def _note_told(self, reply: Row) -> None:
        self.told[reply["task"]["id"]] = "" if reply["message"] else reply["told"]

    def add_form(self, snapshot: Snapshot, workstream: str | None) -> Form:
        if snapshot.view == FOLLOW_UPS:
            fields = [Field("prompt", "Prompt", long=True), Field("minutes", "In how many minutes", "20")]
            return Form("Schedule a follow-up", fields, self._schedule, verb="Schedule")
        lanes = [(lane["lane"], lane["label"]) for lane in snapshot.board["add_lanes"]]
        fields = [
            Field("title", "Title"),
            Field("detail", "Description", long=True),
            Field("lane", "Lane", choices=lanes),
        ]
        place = {"tab": snapshot.tab["id"]} | ({"workstream": workstream} if workstream else {})
        add = partial(self._post, f"projects/{snapshot.tab['project']}/tasks/", **place)
        return Form(f"Add to {workstream}" if workstream else "Add a task", fields, add, verb="Add")

    async def _schedule(self, *, prompt: str, minutes: str) -> None:
        if not minutes.strip().isdecimal():
            raise Invalid("invalid", "Give the minutes as a whole number.")
        await self._post(f"tabs/{self._source.tab}/follow-ups/", prompt=prompt, in_minutes=int(minutes))

    def card(self, row: Row) -> Dialog | None:
        """For a task or a decision that has one."""
        if question := row.get("question"):
            path = f"questions/{question['id']}/"
            answer, dismiss = partial(self._answer, f"{path}answer/"), partial(self._post, f"{path}dismiss/")
            return QuestionCard(question, answer=answer, dismiss=dismiss)
        if row.get("kind") == "script":
            return ScriptCard(row["script"], decide=partial(self._decide, row["script"]))
        return None

    async def _answer(self, path: str, **answer: object) -> None:
        self._note_told(await self._post(path, **answer))

    async def _decide(self, card: Row, verb: str) -> None:
        await self._post(f"script-approvals/{card['id']}/{verb}/", digest=card["digest"])
        self._say(f"{'Allowed' if verb == 'allow' else 'Declined'} {card['name']}.")
