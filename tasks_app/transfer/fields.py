"""One row of a foreign file. A reader takes the fields that it knows, and the rest goes into the detail."""

import re
from datetime import datetime
from functools import lru_cache

from tasks_app.transfer import dates, words
from tasks_app.transfer.records import BadFile, Report, quoted

_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")


class Fields:
    """Named values, found whatever the letter case and punctuation of their names. Numbers arrive as text."""

    def __init__(self, place: str, row: object, report: Report, *, day_first: bool | None = None) -> None:
        if not isinstance(row, dict):
            raise BadFile(place, f"Expected named fields, but found {quoted(as_text(row))}.")
        self.place = place
        self._report, self._day_first = report, day_first
        self._values: dict[str, tuple[str, object]] = {}
        for name, value in row.items():
            folded = words.fold(name) or name
            if folded in self._values:
                report.move(place, f"{quoted(name)} is given in two spellings. The first counts.")
                folded, name = f"{folded} {len(self._values)}", f"other {name}"
            self._values[folded] = (name, value)

    def take(self, name: str) -> object:
        return self._values.pop(words.fold(name), ("", None))[1]

    def peek(self, name: str) -> str:
        """Read a field, and leave it for the detail."""
        return as_text(self._values.get(words.fold(name), ("", None))[1])

    def discard(self, *names: str) -> None:
        """Forget fields that only repeat what is kept some other way, such as counts."""
        for name in names:
            self.take(name)

    def exact(self, name: str) -> str:
        value = self.take(name)
        if isinstance(value, (list, dict)) and len(value) > 1:
            self._report.guess(self.place, f"{quoted(name)} holds several values, which were joined.")
        return value if isinstance(value, str) else as_text(value)

    def text(self, name: str) -> str:
        return self.exact(name).strip()

    def required(self, name: str) -> str:
        if value := self.text(name):
            return value
        raise BadFile(self.place, f"There is no {name}. Add one, or remove this entry.")

    def items(self, name: str) -> list[object]:
        value = self.take(name)
        if isinstance(value, list):
            return value
        return [] if value in (None, "") else [value]

    def texts(self, name: str) -> list[str]:
        return [text for item in self.items(name) if (text := as_text(item))]

    def rows(self, name: str, *, bare: str = "") -> list["Fields"]:
        """`bare` is the field that an entry stands for when it is only a text."""
        rows = []
        for number, item in enumerate(self.items(name), 1):
            with self._report.skipping():
                row = {bare: item} if bare and isinstance(item, str) else item
                rows.append(Fields(f"{self.place}, {name} entry {number}", row, self._report))
        return rows

    def section(self, name: str, heading: str) -> str:
        return section(heading, as_text(self.take(name)))

    def lane(self, name: str) -> str:
        word = self.text(name)
        if lane := words.status_named(word):
            return lane
        if not words.means_nothing(word):
            self._report.guess(self.place, f"Status {quoted(word)} is unknown: To-do, with the status in the detail.")
            self.keep("status", word)
        return "todo"

    def priority(self) -> int | None:
        word = self.text("priority")
        priority = words.priority_named(word)
        if priority is None and not words.means_nothing(word):
            self._report.leave_out(self.place, f"Priority {quoted(word)} is not 0 to 4: it is in the detail only.")
            self.keep("priority", word)
        return priority

    def time(self, name: str) -> datetime | None:
        """In UTC unless it says otherwise. One that is unreadable or ambiguous also stays as text, for the detail."""
        text = self.text(name)
        if words.means_nothing(text):
            return None
        moment = self.moment(text)
        if moment is None or (self._day_first is None and dates.is_ambiguous(text)):
            self.keep(name, text)
        return moment

    def moment(self, text: str) -> datetime | None:
        if (moment := dates.read(text, day_first=self._day_first)) is None:
            instead = "The task's other date, or else that of the import, stands in."
            self._report.leave_out(self.place, f"{quoted(text)} is not a whole date with a clear zone. {instead}")
        elif dates.is_ambiguous(text):
            order = "day" if dates.is_day_first(text, self._day_first) else "month"
            if self._day_first is None:
                sentence = f"{quoted(text)} is ambiguous, and was read {order} first. Write YYYY-MM-DD to be sure."
            else:
                sentence = f"Dates were read {order} first, as the board has them."
            self._report.guess(self.place, sentence)
        return moment

    def keep(self, name: str, value: str) -> None:
        self._values[words.fold(name)] = (name, value)

    def rest(self) -> str:
        """What nobody took, a line for each."""
        values = ((name, as_text(value)) for _, (name, value) in sorted(self._values.items()))
        return "\n".join(f"{_label(name)}: {text}" for name, text in values if text)


def section(heading: str, text: str) -> str:
    return f"## {heading}\n\n{text}" if text else ""


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dict):
        return "; ".join(f"{name}: {text}" for name, item in value.items() if (text := as_text(item)))
    if isinstance(value, list):
        return ", ".join(filter(None, map(as_text, value)))
    return "" if value is None else str(value).lower()


@lru_cache(maxsize=1024)
def _label(name: str) -> str:
    return " ".join(_WORD_BREAK.sub(" ", name).split()).capitalize()
