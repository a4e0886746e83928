"""What every board needs once it is read: unique keys, dependencies that resolve, no loops, and values that fit."""

from collections import defaultdict
from collections.abc import Iterator

from maiterm.common.text import match_key
from tasks_app.transfer import words
from tasks_app.transfer.fit import fit
from tasks_app.transfer.records import BadFile, Board, Record, Report, quoted

_LOOP_NAMES_SHOWN = 8


def settle(board: Board, report: Report) -> None:
    by_key = _without_repeats(board.records, report)
    board.records = list(by_key.values())
    _resolve(board.records, report)
    _break_loops(by_key, report)
    for record in board.records:
        fit(record, report)


def _without_repeats(records: list[Record], report: Report) -> dict[str, Record]:
    by_key: dict[str, Record] = {}
    for record in records:
        first = by_key.setdefault(record.key, record)
        if first != record:
            raise BadFile(record.place, f"{record.label} is also at {first.place}, and the two differ. Keep one.")
        if first is not record:
            report.leave_out(record.place, "An exact repeat of an earlier task.")
    return by_key


def _resolve(records: list[Record], report: Report) -> None:
    """Replace the ids and titles in `waits_on` with keys."""
    by_id, by_title = defaultdict(list), defaultdict(list)
    for record in records:
        by_id[_id_key(record.source_id)].append(record)
        by_title[match_key(record.title)].append(record)
    by_id.pop("", None)
    for first, *others in by_id.values():
        for other in others:
            report.guess(
                other.place, f"{other.label} shares the id {other.source_id} with {first.label}: both are kept."
            )
    for record in records:
        keys = []
        for name in record.waits_on:
            if matches := by_id.get(_id_key(name)) or by_title.get(match_key(name)):
                keys.append(_choose(record, name, matches, report).key)
            else:
                report.leave_out(record.place, f"{record.label} waits on {quoted(name)}, which is not in the file.")
                record.add_detail(f"Waited on a task that was not imported: {name}")
        record.waits_on = list(dict.fromkeys(keys))


def _id_key(source_id: str) -> str:
    return words.plain_id(match_key(source_id).removeprefix("#"))


def _choose(record: Record, name: str, matches: list[Record], report: Report) -> Record:
    if len(matches) == 1:
        return matches[0]
    # Backlog.md hands the id of an archived task out again.
    live = [match for match in matches if match.lane != "dropped"]
    if len(live) != 1:
        places = " and ".join(match.place for match in (live or matches)[:2])
        raise BadFile(record.place, f"{record.label} waits on {quoted(name)}, which is both {places}. Rename one.")
    report.guess(record.place, f"{record.label} waits on the {quoted(name)} that was not dropped.")
    return live[0]


def _break_loops(by_key: dict[str, Record], report: Report) -> None:
    """Walk depth first, without recursion since a chain may be as long as the file, and cut each edge back."""
    finished: set[str] = set()
    for start in by_key.values():
        path: list[Record] = [start]
        pending: list[Iterator[str]] = [iter(tuple(start.waits_on))]
        depth_of = {start.key: 0}
        while path:
            key = next(pending[-1], None)
            if key is None:
                pending.pop()
                finished.add(path[-1].key)
                del depth_of[path.pop().key]
            elif key in depth_of:
                _cut(path, depth_of[key], report)
            elif key not in finished:
                depth_of[key] = len(path)
                path.append(by_key[key])
                pending.append(iter(tuple(by_key[key].waits_on)))


def _cut(path: list[Record], start: int, report: Report) -> None:
    first, last = path[start], path[-1]
    names = [record.label for record in path[start : start + _LOOP_NAMES_SHOWN]]
    if len(path) - start > _LOOP_NAMES_SHOWN:
        names.append("…")
    loop = " → ".join([*names, first.label])
    report.leave_out(last.place, f"{last.label} does not wait on {first.label}, which would close a loop: {loop}.")
    last.waits_on.remove(first.key)
    last.add_detail(f"Waited on {first.label}, which made a loop.")
