"""YAML as Backlog.md writes it: its settings, and the block at the top of each task."""

import json
import re
from collections import Counter, deque
from contextlib import suppress

import yaml

from tasks_app.transfer.files import at_line
from tasks_app.transfer.records import BadFile, Report, quoted

# The base loader builds only strings, lists and dicts: no tag can run code, and TASK 1.10 does not become 1.1.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DEEPEST = 20
_MOST_ALIASES = 4  # its YAML library writes one when two fields hold the same list
_ONE_LINE_VALUE = re.compile(r"^(\w+): +(\S.*)$(?!\n[ \t])", re.MULTILINE)
_FRONT_MATTER = re.compile(r"(\s*---[ \t]*\n)(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
# Backlog.md accepts `assignee: @alex`, though YAML reserves a leading @.
_PEOPLE_LINE = re.compile(r"^(?:assignee:|reporter:|\s*- @).*$", re.MULTILINE)
_BARE_HANDLE = re.compile(r"(?<=[\s\[,])@[\w.-]+(?=\s*(?:[,\]]|$))")


def has_front_matter(text: str) -> bool:
    return _FRONT_MATTER.match(text) is not None


def split(file: str, text: str, report: Report | None = None) -> tuple[object, str]:
    """The front matter's values, and the text below it."""
    found = _FRONT_MATTER.match(text)
    if not found:
        raise BadFile(at_line(file, 1), "The file must start with front matter between two --- lines. Add it.")
    return load(file, "\n" * found[1].count("\n") + found[2], report), text[found.end() :]


def load(file: str, text: str, report: Report | None = None) -> object:
    report = report or Report()
    with suppress(yaml.YAMLError):
        return _load(file, text, report)
    text = _PEOPLE_LINE.sub(lambda line: _BARE_HANDLE.sub(r"'\g<0>'", line[0]), text)
    with suppress(yaml.YAMLError):
        return _load(file, text, report)
    try:
        values = _load(file, _ONE_LINE_VALUE.sub(_quoted_if_invalid, text), report)
    except yaml.MarkedYAMLError as error:
        place = at_line(file, error.problem_mark.line + 1) if error.problem_mark else file
        raise BadFile(place, f"This is not valid YAML ({error.problem}). Correct it.") from None
    except yaml.YAMLError as error:
        raise BadFile(file, f"This is not valid YAML ({str(error).splitlines()[0]}). Correct it.") from None
    report.guess(file, "A value that YAML wants in quotes was read as plain text.")
    return values


def _quoted_if_invalid(line: re.Match[str]) -> str:
    try:
        deque(yaml.parse(line[0], Loader=_LOADER), maxlen=0)
    except yaml.YAMLError:
        return f"{line[1]}: {json.dumps(line[2].strip(), ensure_ascii=False)}"
    return line[0]


def _load(file: str, text: str, report: Report) -> object:
    _refuse_expanding_values(file, text)
    loader = _LOADER(text)
    node = loader.get_single_node()
    if isinstance(node, yaml.MappingNode):
        names = Counter(str(name.value) for name, _ in node.value)
        for name in (name for name, count in names.items() if count > 1):
            report.leave_out(file, f"{quoted(name)} is given twice. The last counts.")
    return loader.construct_document(node) if node else {}


def _refuse_expanding_values(file: str, text: str) -> None:
    """Nested aliases can fill the memory, and deep nesting overflows the C parser's stack."""
    depth = aliases = 0
    for event in yaml.parse(text, Loader=_LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if aliases > _MOST_ALIASES or depth > _DEEPEST:
            place = at_line(file, event.start_mark.line + 1) if event.start_mark else file
            raise BadFile(place, "Too many YAML aliases, or values nested too deeply. Write the value out plainly.")
