"""The rows of each view. Their words and their controls are the server's."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from rich.console import Group, RenderableType
from rich.text import Text

from maiterm.cli.cards import local_time
from maiterm.cli.output import Row
from maiterm.cli.panel import look
from maiterm.cli.panel.look import ACCENT, DIM, FAINT, INK, beside, pressable
from maiterm.cli.panel.source import FOLLOW_UPS, TASKS, Snapshot
from maiterm.common.text import shorten

_CHIP_COLUMNS = 8
_FOLDED_CHARACTERS = 120


@dataclass(frozen=True)
class Item:
    kind: str  # task, follow_up, heading, or a kind of decision; empty for a line that cannot be chosen
    drawing: RenderableType
    row: Row = field(default_factory=dict)

    @property
    def key(self) -> str:
        return _key(self.kind, self.row)


def _key(kind: str, row: Row) -> str:
    return f"{kind} {row.get('id', row.get('workstream'))}"


def items_of(snapshot: Snapshot, *, unfolded: Collection[str], told: Mapping[int, str]) -> list[Item]:
    """`told` holds, by task, what the server said when this panel last sent that task's agent something."""

    def tasks(rows: list[Row]) -> Iterator[Item]:
        for row in rows:
            opened = _key("task", row) in unfolded
            yield Item("task", _task(row, snapshot.board, opened=opened, told=told.get(row["id"])), row)

    # A question is drawn on its task.
    items = [Item(each["kind"], _decision(each), each) for each in snapshot.decisions if not each["question"]]
    if snapshot.view == FOLLOW_UPS:
        rows = [row for row in snapshot.rows if not row["approval"]]
        items += [Item("follow_up", _follow_up(row, opened=_key("follow_up", row) in unfolded), row) for row in rows]
        return items or [_remark("No follow-ups. Schedule one yourself with a.")]
    if snapshot.view != TASKS:
        count = next((count for count in snapshot.board["counts"] if count["key"] == snapshot.view), {"count": 0})
        return [*tasks(snapshot.rows), *_rest(count["count"] > len(snapshot.rows))] or [_remark("None.")]
    for group in snapshot.board["groups"]:
        items += [*[_remark("")] * bool(items), Item("heading", _heading(group), group), *tasks(group["tasks"])]
    if not snapshot.board["groups"]:
        items.append(_remark("No tasks on this tab yet. Add one with a."))
    elsewhere = snapshot.board["elsewhere"]
    return [*items, *_rest(snapshot.board["more"]), *[_remark(f"\n{elsewhere['words']}")] * bool(elsewhere["count"])]


def _remark(words: str) -> Item:
    return Item("", Text(words, DIM))


def _rest(more: object) -> list[Item]:
    return [_remark("There are more: see `maiterm tasks`, or the Board.")] if more else []


def _heading(group: Row) -> RenderableType:
    name = Text.assemble((group["label"], f"bold {INK if group['workstream'] else DIM}"), (f" {group['count']}", FAINT))
    return beside(name, pressable(" +", "add", ACCENT))


def _task(task: Row, board: Row, *, opened: bool, told: str | None) -> RenderableType:
    # The panel has its own name for the backlog.
    labels = {task["lane"]: task["lane_label"]} | {lane["lane"]: lane["label"] for lane in board["add_lanes"]}
    finished = task["lane"] in ("done", "dropped")
    marks = [" imported"] * task["imported"]
    marks += [f" @{task['tab_name']}"] * (task["tab"] not in (None, board["tab"]))
    title = Text.assemble((task["title"], DIM if finished else INK), ("".join(marks), FAINT))
    chip = pressable(labels[task["lane"]], "advance", look.LANES.get(task["lane"], FAINT))
    below = [Text(task["hold"], DIM)] if task["hold"] and (opened or not task["question"]) else []
    if question := task["question"]:
        colour = look.QUESTIONS.get(question["kind"], look.PINK)
        below.append(pressable(f" {question['label']} ", "card", f"{look.DARK} on {colour}"))
        below.append(pressable(shorten(question["text"], _FOLDED_CHARACTERS), "card", colour))
    below += filter(None, [_progress(task["message"], told, opened=opened)])
    below += _task_details(task) if opened else []
    more = Text(" ≡", FAINT) if not opened and (task["detail"] or task["notes"]) else None
    summary = beside(chip, beside(title, more) if more else title, left_width=_CHIP_COLUMNS)
    return Group(summary, beside("", Group(*below), left_width=2)) if below else summary


def _progress(message: Row | None, told: str | None, *, opened: bool) -> Text | None:
    if told:
        return Text(told, look.YELLOW)
    if message is None:
        return None
    if message["state"] in ("delivered", "cancelled"):
        return Text(message["progress"], DIM) if opened or told is not None else None
    return Text(message["progress"], look.YELLOW)


def _task_details(task: Row) -> Iterator[Text]:
    yield Text(f"#{task['id']}{'' if task['priority'] is None else ' · priority ' + str(task['priority'])}", FAINT)
    if task["detail"]:
        yield Text(task["detail"].rstrip(), INK)
    if work := task.get("work"):
        yield Text(work["words"], DIM)
    for other in task["blocking"]:
        yield Text(f"Blocks “{other['title']}”", DIM)
    for note in task["notes"]:
        yield Text.assemble((f"{local_time(note['at'])} {note['author'] or note['by']}\n", FAINT), (note["text"], DIM))
    yield Text()


def _follow_up(row: Row, *, opened: bool) -> RenderableType:
    colour = {"waiting": INK, "due": ACCENT, "sending": ACCENT}.get(row["state"], look.ORANGE)
    lines = [Text(row["prompt"].rstrip() if opened else shorten(row["prompt"], _FOLDED_CHARACTERS), INK)]
    lines.append(Text(f"Added by {row['added_by']}", FAINT))
    lines += [Text(f"Held: {row['held_by']}", look.YELLOW)] * bool(row["held_by"])
    lines += [Text(row["outcome"] or "", DIM)] * bool(row["outcome"])
    if script := row["script"]:
        lines.append(Text(f"{'▾' if opened else '▸'} {script['name']}: {script['summary']}", DIM))
        lines += [Text(script["text"].rstrip("\n"), look.GREEN)] * opened
    return Group(Text(f"◷ {row['waits_for']}", f"bold {colour}"), beside("", Group(*lines), left_width=2), Text())


def _decision(decision: Row) -> RenderableType:
    colour = look.tone(decision["tone"])
    title = pressable(f" {decision['title']} ", "card", f"{look.DARK} on {colour}")
    return Group(title, pressable(shorten(decision["text"], 2 * _FOLDED_CHARACTERS), "card", colour))
