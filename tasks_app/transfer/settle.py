"""What every board needs once it is read: unique keys, dependencies that resolve, no loops, and values that fit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from maiterm.common.text import match_key
from tasks_app.transfer import words
from tasks_app.transfer.fit import fit, fit_detail
from tasks_app.transfer.records import BadFile, Board, Record, Report, quoted

_LOOP_NAMES_SHOWN = 8
_MOST_NAMESAKES = 5


def settle(board: Board, report: Report) -> None:
    by_key = {}
    for record in _without_repeats(board.records, report):
        with report.skipping():
            fit(record, report)
            by_key[record.key] = record
    board.records = list(by_key.values())
    if report.skipped and not board.records:
        cause, places = next(iter(report.skipped.items()))
        raise BadFile(places[0], cause)
    _resolve(board.records, report)
    _break_loops(by_key, report)
    for record in board.records:
        fit_detail(record, report)


def _without_repeats(records: list[Record], report: Report) -> Iterable[Record]:
    """Of two versions of a task, as a merge leaves them, the one that was updated last counts."""
    by_key: dict[str, Record] = {}
    for record in records:
        first = by_key.setdefault(record.key, record)
        if first is record:
            continue
        if first == record:
            report.leave_out(record.place, "An exact repeat of an earlier task.")
            continue
        is_older = record.updated_at and first.updated_at and record.updated_at < first.updated_at
        older, newer = (record, first) if is_older else (first, record)
        by_key[record.key] = newer
        report.leave_out(older.place, f"An earlier version of {newer.label}, which was taken from {newer.place}.")
    return by_key.values()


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
        for name in dict.fromkeys(record.waits_on):
            matches = by_id.get(_id_key(name)) or by_title.get(match_key(name), [])
            if 0 < len(matches) <= _MOST_NAMESAKES:
                keys += [match.key for match in _choose(record, name, matches, report)]
            else:
                why = f"which could be any of {len(matches):,} tasks" if matches else "which is not in the file"
                report.leave_out(record.place, f"{record.label} waits on {quoted(name)}, {why}.")
                record.add_detail(f"Waited on a task that was not {'identified' if matches else 'imported'}: {name}")
        record.waits_on = list(dict.fromkeys(keys))


def _id_key(source_id: str) -> str:
    return words.plain_id(match_key(source_id).removeprefix("#"))


def _choose(record: Record, name: str, matches: list[Record], report: Report) -> list[Record]:
    if len(matches) == 1:
        return matches
    # Backlog.md hands the id of an archived task out again.
    live = [match for match in matches if match.lane != "dropped"] or matches
    if len(live) == 1:
        report.guess(record.place, f"{record.label} waits on the {quoted(name)} that was not dropped.")
    else:
        report.guess(record.place, f"{record.label} waits on all {len(live)} tasks that are called {quoted(name)}.")
    return live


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
