"""A diff laid out for reading: by file, with numbered lines whose words say how to colour them."""

import ast
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from pathlib import PurePosixPath
from typing import TypedDict

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

from maiterm.common import diffs
from maiterm.common.hidden import made_visible

Words = list[tuple[str, str]]  # a colour's name, and text
Line = tuple[str, int | None, int | None, Words]  # its mark, and its number before and after

LARGE_LINES = 500
_OPEN_LINES = 3000  # in all; later files are folded, since drawing them costs the reader's browser
_HEADING_LINES = 10  # what a file costs beyond its lines
_COLOURED_CHARACTERS = 150_000  # in all; highlighting is the slow part
_LONGEST_COLOURED = 500
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_GENERATED_ENDINGS = (".lock", "-lock.json", "-lock.yaml", "/go.sum", ".min.js", ".min.css", ".map", "_pb2.py")
_GENERATED_TEXT = re.compile(r"@generated|DO NOT EDIT")
_COLOURS = (
    (Token.Comment, "comment"),
    (Token.Literal.String, "string"),
    (Token.Literal.Number, "number"),
    *((kind, "keyword") for kind in (Token.Keyword, Token.Operator.Word, Token.Name.Tag, Token.Generic.Heading)),
    *((kind, "name") for kind in (Token.Name.Function, Token.Name.Class, Token.Name.Decorator, Token.Name.Builtin)),
)


class File(TypedDict):
    path: str
    status: str
    added: int
    removed: int
    folded: str  # why, or empty
    lines: list[Line]


def laid_out(text: str) -> list[File]:
    files, lines_left, characters_left = [], _OPEN_LINES, _COLOURED_CHARACTERS
    for section in diffs.by_file(text):
        file = _file(section)
        if not file["folded"] and (lines_left := lines_left - len(file["lines"]) - _HEADING_LINES) < 0:
            file["folded"] = "folded"
        elif not file["folded"] and (characters_left := characters_left - len(section)) >= 0:
            _colour(file)
        files.append(file)
    return files


def _file(section: str) -> File:
    head, found, body = section.partition("\n@@")
    lines = list(_lines(f"@@{body}".removesuffix("\n").split("\n"))) if found else []
    path, status = _named(head.split("\n"))
    marks = [line[0] for line in lines]
    reasons = {
        "binary": "\nBinary files " in head,
        "generated": f"/{path}".endswith(_GENERATED_ENDINGS)
        or (bool(lines) and lines[1:] and 1 in lines[1][1:3] and _GENERATED_TEXT.search(body[:500])),
        "large": len(lines) > LARGE_LINES or len(body) > 100 * LARGE_LINES,
    }
    folded = next((reason for reason, holds in reasons.items() if holds), "")
    return File(
        path=made_visible(path),
        status=status,
        added=marks.count("+"),
        removed=marks.count("-"),
        folded=folded,
        lines=lines,
    )


def _named(head: list[str]) -> tuple[str, str]:
    facts = {" ".join(words[:2]): words[2] for line in head[1:] if len(words := line.split(" ", 2)) == 3}
    if "rename to" in facts:
        return _unquoted(facts["rename to"]), f"renamed from {made_visible(_unquoted(facts['rename from']))}"
    both = head[0].removeprefix("diff --git ")  # the same name twice, which may hold spaces
    states = {"new file": "new", "deleted file": "deleted", "new mode": f"mode {facts.get('new mode')}"}
    return _unquoted(both[: len(both) // 2])[2:], next((states[key] for key in states if key in facts), "")


def _unquoted(name: str) -> str:
    """git quotes an awkward name as C does."""
    return str(ast.literal_eval(name)) if re.fullmatch(r'"([^"\\]|\\[abfnrtv"\\]|\\[0-3][0-7]{2})*"', name) else name


def _lines(texts: list[str]) -> Iterator[Line]:
    old = new = 0
    for text in texts:
        mark = text[:1] or " "
        if hunk := _HUNK.match(text):
            old, new = int(hunk[1]) - 1, int(hunk[2]) - 1
        if mark not in "+- ":
            yield "@", None, None, [("", made_visible(text.removeprefix("\\ ")))]
            continue
        old, new = old + (mark != "+"), new + (mark != "-")
        yield (
            mark,
            None if mark == "+" else old,
            None if mark == "-" else new,
            [("", made_visible(text[1:].rstrip("\r")))],
        )


def _colour(file: File) -> None:
    """Each side of a hunk is read as one text, so that a string or comment can span lines."""
    name = PurePosixPath(file["path"])
    lexer = _lexer(f"x{name.suffix}" if name.suffix else name.name)
    for is_remark, found in groupby(file["lines"], lambda line: line[0] == "@"):
        hunk = [(mark, words, words[0][1]) for mark, _, _, words in found]
        if lexer and not is_remark and all(len(text) <= _LONGEST_COLOURED for _, _, text in hunk):
            for other in "+-" if any(mark == "-" for mark, _, _ in hunk) else "-":
                side = [(words, text) for mark, words, text in hunk if mark != other]
                for (words, text), coloured in zip(side, _words(lexer, [text for _, text in side]), strict=False):
                    if "".join(part for _, part in coloured) == text:  # no lexer may change what is read
                        words[:] = coloured


def _words(lexer: Lexer, texts: list[str]) -> list[Words]:
    lines: list[Words] = [[]]
    for kind, text in lexer.get_tokens("\n".join(texts)):
        colour = _colour_of(kind)
        for index, part in enumerate(text.split("\n")):
            lines += [[]] * bool(index)
            if lines[-1] and lines[-1][-1][0] == colour:
                part = lines[-1].pop()[1] + part
            lines[-1] += [(colour, part)] * bool(part)
    return lines


@cache
def _colour_of(kind: tuple[str, ...]) -> str:
    return next((colour for parent, colour in _COLOURS if kind[: len(parent)] == parent), "")


@lru_cache(maxsize=256)
def _lexer(name: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return None
