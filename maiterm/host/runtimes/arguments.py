"""Reads another program's command line well enough to tell its flags from its first prompt."""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from os.path import lexists
from pathlib import Path


@dataclass(frozen=True)
class Argument:
    """An option with its values, or a bare word, which has no `name`. `words` is how it was written."""

    name: str
    values: tuple[str, ...]
    words: tuple[str, ...]

    @property
    def value(self) -> str:
        return self.values[0] if self.values else ""


@dataclass(frozen=True)
class Syntax:
    """A program's options by how many values they take, each a string of names with spaces between."""

    switches: str = ""
    one: str = ""
    optional: str = ""
    many: str = ""

    def parse(self, words: Sequence[str]) -> list[Argument]:
        rest = deque(words)
        found: list[Argument] = []
        while rest:
            word = rest.popleft()
            if word == "--":
                return [*found, Argument("", tuple(rest), (word, *rest))]
            if not word.startswith("-"):
                found.append(Argument("", (word,), (word,)))
            elif attached := self._attached(word):
                found.append(attached)
            else:
                values = self._take_values(word, rest)
                found.append(Argument(word, values, (word, *values)))
        return found

    def _attached(self, word: str) -> Argument | None:
        if not word.startswith("--") and len(word) > 2 and word[:2] in f"{self.one} {self.optional}".split():
            return Argument(word[:2], (word[2:].removeprefix("="),), (word,))
        name, equals, value = word.partition("=")
        return Argument(name, (value,), (word,)) if equals else None

    def _take_values(self, name: str, rest: deque[str]) -> tuple[str, ...]:
        if not rest or name in self.switches.split():
            return ()
        if name in self.one.split():
            return (rest.popleft(),)
        values = []
        while rest and not rest[0].startswith("-") and name in self.many.split():
            values.append(rest.popleft())
        if values or rest[0].startswith("-"):
            return tuple(values)
        # An option newer than these lists: a value seldom holds a space, and a prompt nearly always does.
        return (rest.popleft(),) if name in self.optional.split() or len(rest[0].split()) == 1 else ()


def flags(arguments: Iterable[Argument], *, without: Collection[str] = ()) -> tuple[str, ...]:
    """The options as they were written, with no bare words."""
    return tuple(word for each in arguments if each.name and each.name not in without for word in each.words)


def only(arguments: Iterable[Argument], *names: str) -> tuple[str, ...]:
    return flags(each for each in arguments if each.name in names)


def anchored(arguments: Iterable[Argument], names: str, folder: Path | None) -> list[str]:
    """The words, with the paths that these options name made to hold in another folder than `folder`."""
    words: list[str] = []
    for each in arguments:
        if folder and each.name in names.split():
            values = [str(folder / value) if value and lexists(folder / value) else value for value in each.values]
            words += [f"{each.name}={values[0]}"] if len(values) == 1 else [each.name, *values]
        else:
            words += each.words
    return words


def last_value(arguments: Iterable[Argument], *names: str) -> str:
    return next((each.value for each in reversed(list(arguments)) if each.name in names), "")
