"""What a script printed, kept in a fixed amount of memory."""

import os
import re
from collections.abc import Mapping

from maiterm.common.limits import SCRIPT_OUTPUT_BYTES
from maiterm.common.text import printable

_SHORTEST_MASKED_LINE = 8
_CUT = "\n[… output shortened: {total:,} bytes in all …]\n"
_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B])")


def plain_text(output: bytes) -> str:
    """A program's output without its colours and cursor movements."""
    return printable(_ESCAPE_SEQUENCE.sub("", output.decode(errors="replace")))


class Mask:
    """Writes `[$NAME]` for each variable's value. It works on the stream, so that no cut leaves half a secret."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        names = {
            os.fsencode(form): f"[${name}]".encode() for name, value in variables.items() for form in _forms(value)
        }
        self._marks = {mark: mark for mark in names.values()} | names  # so that masking twice does no harm
        longest_first = sorted(self._marks, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, longest_first)) or b"(?!)")
        self._reach = max(map(len, self._marks), default=1) - 1
        self._held = b""

    def feed(self, data: bytes) -> bytes:
        """What can be let out so far. The rest may be the start of a value."""
        if not self._marks:
            return data
        data = self._held + data
        end = max(0, len(data) - self._reach)
        end = max([end, *(found.end() for found in self._pattern.finditer(data) if found.start() < end)])
        self._held = data[end:]
        return self.whole(data[:end])

    def rest(self) -> bytes:
        held, self._held = self._held, b""
        return self.whole(held)

    def whole(self, data: bytes) -> bytes:
        return self._pattern.sub(lambda found: self._marks[found[0]], data)


def _forms(value: str) -> set[str]:
    """A key of several lines is often printed a line at a time."""
    lines = (line.strip() for line in value.splitlines())
    return {value.strip(), *(line for line in lines if len(line) >= _SHORTEST_MASKED_LINE)} - {""}


class Capture:
    """The start and the end of a stream: the first says what was found, the second how it went."""

    def __init__(self) -> None:
        self._head = b""
        self._tail = b""
        self._total = 0

    def add(self, data: bytes) -> None:
        self._head += data[: SCRIPT_OUTPUT_BYTES - len(self._head)]
        self._tail = (self._tail + data[-SCRIPT_OUTPUT_BYTES:])[-SCRIPT_OUTPUT_BYTES:]
        self._total += len(data)

    def text(self) -> tuple[str, bool]:
        """Printable text within the limit, and whether its middle was cut out."""
        # Measured after decoding, which makes three bytes of each one that is not UTF-8.
        head, tail = plain_text(self._head).encode(), plain_text(self._tail).encode()
        if max(self._total, len(head)) <= SCRIPT_OUTPUT_BYTES:
            return head.decode(), False
        cut = _CUT.format(total=self._total)
        half = (SCRIPT_OUTPUT_BYTES - len(cut.encode())) // 2
        return head[:half].decode(errors="ignore") + cut + tail[-half:].decode(errors="ignore"), True
