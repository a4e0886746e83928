"""What a script printed, kept in a fixed amount of memory."""

import re

from maiterm.common.limits import SCRIPT_OUTPUT_BYTES
from maiterm.common.text import printable

_CUT = "\n[… output shortened: {total:,} bytes in all …]\n"
_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B])")


def plain_text(output: bytes) -> str:
    """A program's output without its colours and cursor movements."""
    return printable(_ESCAPE_SEQUENCE.sub("", output.decode(errors="replace")))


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
