"""YAML as Backlog.md writes it: its settings, and the block at the top of each task."""

import re
from collections import Counter

import yaml

from tasks_app.transfer.files import at_line
from tasks_app.transfer.records import BadFile, quoted

# The base loader builds only strings, lists and dicts: no tag can run code, and TASK 1.10 does not become 1.1.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DEEPEST = 20
_FRONT_MATTER = re.compile(r"(\s*---[ \t]*\n)(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
# Backlog.md accepts `assignee: @alex`, though YAML reserves a leading @.
_PEOPLE_LINE = re.compile(r"^(?:assignee:|reporter:|\s*- @).*$", re.MULTILINE)
_BARE_HANDLE = re.compile(r"(?<=[\s\[,])@[\w.-]+(?=\s*(?:[,\]]|$))")


def has_front_matter(text: str) -> bool:
    return _FRONT_MATTER.match(text) is not None


def split(file: str, text: str) -> tuple[object, str]:
    """The front matter's values, and the text below it."""
    found = _FRONT_MATTER.match(text)
    if not found:
        raise BadFile(at_line(file, 1), "The file must start with front matter between two --- lines. Add it.")
    return load(file, "\n" * found[1].count("\n") + found[2]), text[found.end() :]


def load(file: str, text: str) -> object:
    try:
        return _load(file, text)
    except yaml.YAMLError:
        pass
    try:
        return _load(file, _PEOPLE_LINE.sub(lambda line: _BARE_HANDLE.sub(r"'\g<0>'", line[0]), text))
    except yaml.MarkedYAMLError as error:
        place = at_line(file, error.problem_mark.line + 1) if error.problem_mark else file
        raise BadFile(place, f"This is not valid YAML ({error.problem}). Correct it.") from None
    except yaml.YAMLError as error:
        raise BadFile(file, f"This is not valid YAML ({str(error).splitlines()[0]}). Correct it.") from None


def _load(file: str, text: str) -> object:
    _refuse_expanding_values(file, text)
    loader = _LOADER(text)
    node = loader.get_single_node()
    if isinstance(node, yaml.MappingNode):
        names = Counter(str(name.value) for name, _ in node.value)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise BadFile(file, f"{quoted(repeated[0])} is given twice. Remove one.")
    return loader.construct_document(node) if node else {}


def _refuse_expanding_values(file: str, text: str) -> None:
    """Nested aliases can fill the memory, and deep nesting overflows the C parser's stack."""
    depth = 0
    for event in yaml.parse(text, Loader=_LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent) or depth > _DEEPEST:
            place = at_line(file, event.start_mark.line + 1) if event.start_mark else file
            raise BadFile(place, "YAML aliases and deeply nested values are not read. Write the value out plainly.")
