"""What an import tells the person who ran it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from maiterm.common.text import one_line, plural
from tasks_app.transfer.records import Report

_PLACES_SHOWN = 5  # of one finding; what concerns a single task names it, so is a finding of its own


@dataclass(frozen=True)
class Added:
    lanes: Mapping[str, int]  # by the label of the lane that the board shows
    workstreams: int
    dependencies: int
    already_there: int


def summary(added: Added, report: Report, *, source: str, project: str, dry_run: bool) -> Iterator[str]:
    for heading, findings in (
        ("Guessed", report.guessed),
        ("Moved into the detail", report.moved),
        ("Left out", report.left_out),
        ("Blocked by an abandoned task, until you remove the dependency", report.stuck),
        ("Skipped, because it could not be read", report.skipped),
    ):
        if findings:
            yield f"{heading}:"
            for sentence, places in findings.items():
                most = len(places) if findings is report.skipped else _PLACES_SHOWN
                yield f"  {one_line(_finding(sentence, places, most))}"
            yield ""
    total = sum(added.lanes.values())
    yield f"{'Would import' if dry_run else 'Imported'} {plural(total, 'task')} from {source} into “{project}”."
    if total:
        yield "  " + ", ".join(f"{count:,} {lane}" for lane, count in added.lanes.items() if count)
        edges = plural(added.dependencies, "dependency", "dependencies")
        yield f"  {plural(added.workstreams, 'new workstream')}, {edges}"
    if added.already_there:
        yield f"  {added.already_there:,} already there, and left unchanged"
    if skipped := sum(map(len, report.skipped.values())):
        yield f"  {skipped:,} skipped, as listed above"
    if dry_run:
        yield "This was a dry run: nothing was saved."


def _finding(sentence: str, places: list[str], most: int) -> str:
    first, *others = list(dict.fromkeys(places))
    file = f"{first.partition(', ')[0]}, "
    shown = [first, *(place.removeprefix(file) for place in others[: most - 1])]
    if hidden := len(others) + 1 - len(shown):
        shown.append(f"and {hidden:,} more")
    return f"{sentence} ({'; '.join(shown)})"
