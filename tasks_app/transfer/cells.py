"""Text that a spreadsheet shows and does not run."""

import re

# Apostrophes count as part of the start, so that text which begins with one of its own still comes back whole.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def defuse(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def restore(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
