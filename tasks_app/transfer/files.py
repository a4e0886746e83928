"""From a file as somebody saved it to text with plain newlines."""

import codecs
import re
import sys
from pathlib import Path
from typing import BinaryIO

from maiterm.common.errors import TooLarge
from maiterm.common.limits import IMPORT_BYTES, MB
from tasks_app.transfer.records import BadFile, Report

STANDARD_INPUT = Path("-")

# UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NOT_TEXT = {
    b"PK\x03\x04": "This is a workbook or a zip archive. Save the sheet as CSV, or unpack the archive.",
    b"\xd0\xcf\x11\xe0": "This is an Excel workbook. Save the sheet as CSV.",
    b"\x1f\x8b": "This file is compressed. Unpack it with gunzip.",
    b"SQLite format 3\x00": "This is a database. Use `maiterm restore` for a backup, or `bd export` for Beads.",
}
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_FENCED = re.compile(r"(\s*)```\w*[ \t]*(\n.*\n)```\s*", re.DOTALL)
_CONFLICT = re.compile(r"^<{7} .*\n(?=(?:(?!<{7} ).*\n)*?={7}$)", re.MULTILINE)


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def at_line(file: str, line: int) -> str:
    return f"{file}, line {line}"


def at_offset(file: str, text: str, offset: int) -> str:
    return at_line(file, text.count("\n", 0, offset) + 1)


def check_size(file: str, size: int) -> None:
    if size > IMPORT_BYTES:
        raise TooLarge(f"{file}: This is over the limit of {IMPORT_BYTES // MB} MB for one import. Split it.")


def read_text(path: Path, report: Report) -> str:
    file = name_of(path)
    text = _decode(file, _read_bytes(path), report)
    # Files that were joined end to end have a byte-order mark at the start of each part.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")
    text = text.lstrip("\ufeff").rstrip("\x1a")
    if "\x00" in text:
        raise BadFile(at_offset(file, text, text.index("\x00")), "There is a NUL byte here, so this is not text.")
    return _unfenced(without_colours(text))


def without_colours(text: str) -> str:
    """What was copied from a terminal may still hold its colour codes."""
    return _COLOUR_CODE.sub("", text)


def _unfenced(text: str) -> str:
    """An agent's answer, saved as it came, is one code block. Line numbers stay as they were."""
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced and "\n```" not in fenced[2] else text


def refuse_merge_conflict(file: str, text: str) -> None:
    if "<<<<<<< " in text and (found := _CONFLICT.search(text)):
        raise BadFile(at_offset(file, text, found.start()), "A merge conflict starts here. Resolve it.")


def _read_bytes(path: Path) -> bytes:
    if path == STANDARD_INPUT:
        return _read_to_limit(name_of(path), sys.stdin.buffer)
    try:
        check_size(str(path), path.stat().st_size)
        with path.open("rb") as stream:
            return _read_to_limit(str(path), stream)
    except OSError as error:
        raise BadFile(str(path), f"{error.strerror}. Check the path.") from error


def _read_to_limit(file: str, stream: BinaryIO) -> bytes:
    """A pipe has no size to ask for, and may never end."""
    content = bytearray()
    while chunk := stream.read(MB):
        content += chunk
        check_size(file, len(content))
    return bytes(content)


def _decode(file: str, content: bytes, report: Report) -> str:
    for start, advice in _NOT_TEXT.items():
        if content.startswith(start):
            raise BadFile(file, advice)
    declared = _evident_encoding(content)
    try:
        return content.decode(declared or "utf-8")
    except UnicodeDecodeError as error:
        # Any valid sequence beyond ASCII means damaged or mixed UTF-8, which Windows-1252 would garble.
        if declared or not content.decode("utf-8", "ignore").isascii():
            raise _undecodable(file, content, declared or "utf-8", error) from None
    try:
        text = content.decode("windows-1252")
    except UnicodeDecodeError as error:
        raise _undecodable(file, content, "windows-1252", error) from None
    report.guess(file, "The file is not UTF-8, and was read as Windows-1252.")
    return text


def _evident_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows by the zero half of each ASCII character.
    head = content[:400]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 20:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _undecodable(file: str, content: bytes, encoding: str, error: UnicodeDecodeError) -> BadFile:
    before = content[: error.start].decode(encoding, "replace")
    cause = f"Byte 0x{content[error.start]:02X} is not valid {encoding.upper()}. Save the file as UTF-8."
    return BadFile(at_offset(file, before, len(before)), cause)
