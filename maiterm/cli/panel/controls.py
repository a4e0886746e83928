"""Carrying out a row's actions. Which it has, and all their words, are for the server to say."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from maiterm.cli import cards
from maiterm.cli.output import Row
from maiterm.cli.panel.cards import ActionCard, Confirmation, question_as_card
from maiterm.cli.panel.dialogs import Dialog, Field, Form
from maiterm.cli.panel.items import Item
from maiterm.cli.panel.source import FOLLOW_UPS, Snapshot, Source
from maiterm.common.errors import Invalid, Refused
from maiterm.common.text import shorten

# By kind of row: each control's key, in the order in which the bar lists them. A row's card has all its actions.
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


@dataclass(frozen=True)
class Control:
    name: str
    key: str
    label: str


def actions_of(row: Row) -> dict[str, Row]:
    return {action["name"]: action for action in row.get("actions", [])}


def controls_of(item: Item, labels: dict[str, str]) -> list[Control]:
    actions = actions_of(item.row)
    return [
        Control(name, key, actions[name]["label"]) for name, key in KEYS.get(item.kind, {}).items() if name in actions
    ]


class Controls:
    def __init__(self, source: Source, *, say: Callable[[str], None]) -> None:
        # By task: why its agent could not be told, or "" if a message is on its way.
        self.told: dict[int, str] = {}
        self._source = source
        self._say = say
        self._post = partial(source.call, "post")
        self._undoing: Row | None = None

    async def apply(self, control: str, item: Item) -> Dialog | None:
        """Do it, or return the dialog that will."""
        row, action = item.row, actions_of(item.row)[control]
        perform = partial(self._perform, row, action)
        if (item.kind, control) == ("task", "edit"):
            fields = [Field("title", "Title", row["title"]), Field("detail", "Description", row["detail"], long=True)]
            return Form(f"Edit {row['reference']}", fields, partial(self._save_edit, action["path"], row, dict(row)))
        if action["asks"]:
            return Form(str(row.get("title", action["label"])), [Field("text", action["label"])], perform, verb="Send")
        if action["confirm"]:
            return Confirmation(f"{action['label']}?", action["confirm"], verb=action["label"], work=perform)
        await perform()
        return None

    async def _perform(self, row: Row, action: Row, text: str = "") -> None:
        reply = await self._source.perform(action, text) or {}
        said = action["done"] or ""
        if "told" in reply and reply.get("task"):
            self.told[reply["task"]["id"]] = "" if reply["message"] else reply["told"]
        elif "told" in reply:
            said = reply["told"]
        elif "lane" in row and reply.get("lane", row["lane"]) != row["lane"] and not (row["question"] or row["held"]):
            self._undoing = {"path": f"tasks/{row['id']}/", "lane": row["lane"], "was": {"lane": reply["lane"]}}
            verb = said.rstrip(".") or (reply["lane_label"] if reply["lane"] == "done" else "Moved")
            said = f"{verb}: {shorten(reply['title'], 60)} (U undoes it)"
        elif said and "lane" in row:
            said = f"{said.rstrip('.')}: {shorten(row['title'], 60)}"
        if said:
            self._say(said)

    async def undo(self) -> None:
        if self._undoing:
            body, self._undoing = self._undoing, None
            task = await self._source.call("patch", body.pop("path"), **body)
            self._say(f"Back in {task['lane_label']}: {shorten(task['title'], 60)}")

    async def _save_edit(self, path: str, shown: Row, seen: Row, **values: str) -> None:
        """Sends only what the human changed, and stops once before it overwrites a change that they have not seen."""
        if not (changed := {name: value for name, value in values.items() if value != shown[name]}):
            return
        try:
            await self._source.call("patch", path, was={name: seen[name] for name in changed}, **changed)
        except Refused as refusal:
            if not isinstance(overtaken := refusal.details.get("changed"), dict):
                raise
            seen.update({name: now for name, (_, now) in overtaken.items()})
            raise Refused("changed", f"{refusal.message} Save again to overwrite that.") from None

    async def history(self, task: Row) -> Dialog:
        lines = cards.history((await self._source.call("get", f"tasks/{task['id']}/history/"))["results"])
        shown = {"title": f"History of {task['reference']}", "text": "\n".join(lines) or "It has not been changed."}
        return ActionCard(shown | {"actions": [], "unavailable": []}, self._perform)

    def everything(self, row: Row, title: str, text: str) -> Dialog:
        """A card with all of a row's actions, those that have no key among them."""
        actions = [action for action in row["actions"] if action["name"] not in ("edit", "note")]
        return ActionCard(row | {"title": title, "text": text, "actions": actions}, partial(self._perform, row))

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
        if "parts" in row:
            return ActionCard(row, partial(self._perform, row), subject=(row["kind"], row["id"]))
        if question := row.get("question"):
            perform = partial(self._perform, question)
            return ActionCard(question_as_card(question), perform, subject=("question", question["id"]))
        return None
