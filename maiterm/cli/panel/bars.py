"""The header, and the keys that apply to the chosen row."""

from rich.console import Group, RenderableType
from rich.text import Text

from maiterm.cli.panel.controls import controls_of
from maiterm.cli.panel.items import Item
from maiterm.cli.panel.look import ACCENT, DIM, INK, Flow, beside, hint, pressable
from maiterm.cli.panel.source import FOLLOW_UPS, TASKS, Snapshot

VIEW = "view:"  # a control that names a view begins with this


def header(snapshot: Snapshot) -> RenderableType:
    def link(words: str, view: str) -> Text:
        return pressable(words, VIEW + view, f"bold underline {INK}" if view == snapshot.view else DIM)

    badge = snapshot.tab["badge"]
    views = link("Tasks", TASKS) + "   " + link(f"Follow-ups {badge['count']}" if badge else "Follow-ups", FOLLOW_UPS)
    top = beside(views, pressable(" + ", "add_anywhere", f"bold {ACCENT}") + pressable(" × ", "close", DIM))
    counts = [link(count["label"], count["key"]) for count in snapshot.board["counts"] if count["count"]]
    return Group(top, Flow(counts)) if counts and snapshot.view != FOLLOW_UPS else top


def keys(snapshot: Snapshot, item: Item | None) -> RenderableType:
    controls = controls_of(item, snapshot.board["labels"]) if item else []
    of_row = [hint(control.key, control.label, control.name) for control in controls]
    if item and ("parts" in item.row or item.row.get("question")):
        of_row.insert(0, hint("Enter", "Open", "card"))
    of_row += [hint("m", "More", "more")] * bool(item and item.kind in ("task", "follow_up"))
    add = hint("a", "Schedule one" if snapshot.view == FOLLOW_UPS else "Add", "add")
    leave = hint("Esc", "Agent" if snapshot.view in (TASKS, FOLLOW_UPS) else "Tasks", "leave")
    return Flow([*of_row, add, leave, hint("?", "Keys", "help")])
