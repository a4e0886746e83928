"""Parents and their subtasks. Here they are all plain tasks, so a subtask takes over what held it up."""

from collections.abc import Collection, Iterator

from maiterm.common.text import match_key
from tasks_app import lanes
from tasks_app.transfer.records import Record, Report

# Or a long line of blocked parents would make edges by the square of its length.
MOST_INHERITED = 20


class Families:
    def __init__(self, records: list[Record], report: Report, *, met: Collection[str] = lanes.FINISHED) -> None:
        """`met` has the lanes in which a prerequisite holds nothing up, in the tool that the records come from."""
        self._records, self._report, self._met = records, report, met
        self._by_name = {match_key(record.title): record for record in reversed(records)}
        self._by_name |= {match_key(record.source_id): record for record in records}
        self._by_name.pop("", None)
        self._unmet: dict[int, list[str]] = {}

    def find(self, name: str) -> Record | None:
        return self._by_name.get(match_key(name)) if name else None

    def parents_first(self) -> Iterator[tuple[Record, Record | None]]:
        """Each record with its parent, if that is in the file. A ring of parents is cut."""
        seen: set[int] = set()
        for start in self._records:
            line: dict[int, Record] = {}
            above: Record | None = start
            while above and id(above) not in seen:
                seen.add(id(above))
                line[id(above)] = above
                above = self.find(above.parent)
            if id(above) in line:
                top = next(reversed(line.values()))
                self._report.leave_out(top.place, f"The parent of {top.label}, which is also below it.")
                top.parent, above = "", None
            for record in reversed(line.values()):
                yield record, above
                above = record

    def pass_down_prerequisites(self, parent: Record, child: Record) -> None:
        if parent.lane in lanes.FINISHED or child.lane in lanes.FINISHED:
            return
        if id(parent) not in self._unmet:
            unmet = [name for name in dict.fromkeys(parent.waits_on) if self._holds_up(parent, self.find(name))]
            self._unmet[id(parent)] = unmet[:MOST_INHERITED]
            if len(unmet) > MOST_INHERITED:
                self._report.leave_out(parent.place, f"A subtask takes over {MOST_INHERITED} prerequisites at most.")
        if inherited := self._unmet[id(parent)]:
            child.waits_on += inherited
            self._report.guess(child.place, "A subtask waits on what its parent waits on.")

    def _holds_up(self, parent: Record, prerequisite: Record | None) -> bool:
        """A parent that waits on its own subtasks does not make them wait on each other."""
        if prerequisite is None or prerequisite.lane in self._met:
            return False
        return self.find(prerequisite.parent) is not parent
