"""A card must show a script truthfully, so a script may hold only characters that a reader can see."""

import unicodedata

from maiterm.common.errors import Invalid
from maiterm.common.hidden import why_hidden


def check_legible(field: str, text: str) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        for character in line:
            if fault := why_hidden(character):
                name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()
                raise Invalid(
                    "hidden_character",
                    f"{field} has {fault} ({name}) on line {number}, which the user could not see when approving it. "
                    "Remove it, or write it as an escape.",
                )
