"""A card must show a script truthfully, so a script may hold only characters that a reader can see."""

import unicodedata
from itertools import pairwise

from maiterm.common.errors import Invalid

_BY_CATEGORY = {
    "Cc": "a control character",
    "Cf": "an invisible or bidirectional character",
    "Cn": "an unassigned character",
    "Co": "a private-use character",
    "Zl": "a look-alike line break",
    "Zp": "a look-alike line break",
    "Zs": "a look-alike space",
}
# Letters, marks and symbols by category, which are drawn as nothing or as a blank all the same.
_BLANK_RANGES = (
    (0x034F, 0x034F),  # combining grapheme joiner
    (0x115F, 0x1160),  # Hangul fillers
    (0x17B4, 0x17B5),  # Khmer inherent vowels
    (0x180B, 0x180F),  # Mongolian variation selectors
    (0x2800, 0x2800),  # blank Braille pattern
    (0x3164, 0x3164),  # Hangul filler
    (0xFE00, 0xFE0F),  # variation selectors
    (0xFFA0, 0xFFA0),  # half-width Hangul filler
    (0xFFFC, 0xFFFC),  # object replacement
    (0x13441, 0x13442),  # hieroglyph blanks
    (0x16FE4, 0x16FE4),  # Khitan filler
    (0x1D159, 0x1D159),  # null note head
    (0xE0100, 0xE01EF),  # more variation selectors
)


def check_legible(field: str, text: str) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        for character in line:
            if fault := _fault(character):
                name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()
                raise Invalid(
                    "hidden_character",
                    f"{field} has {fault} ({name}) on line {number}, which the user could not see when approving it. "
                    "Remove it, or write it as an escape.",
                )


def made_visible(text: str) -> str:
    """With each character that a reader could miss written out. The mark that makes a symbol an emoji is seen."""
    return "".join(
        f"⟨U+{ord(character):04X}⟩" if _is_hidden(character, after=before) else character
        for before, character in pairwise(f" {text}")
    )


def _is_hidden(character: str, *, after: str) -> bool:
    colours_a_symbol = character == "\ufe0f" and unicodedata.category(after) == "So"
    return character != "\n" and not colours_a_symbol and bool(_fault(character))


def _fault(character: str) -> str:
    if " " <= character <= "~" or character == "\t":
        return ""
    if any(first <= ord(character) <= last for first, last in _BLANK_RANGES):
        return "an invisible character"
    return _BY_CATEGORY.get(unicodedata.category(character), "")
