"""Characters that a reader could miss, or take for others."""

import re
import unicodedata

_NOT_PLAIN = re.compile(r"[^\t\n -~]")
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


def why_hidden(character: str) -> str:
    """What kind it is, or "" if it is plainly seen."""
    if " " <= character <= "~" or character == "\t":
        return ""
    if any(first <= ord(character) <= last for first, last in _BLANK_RANGES):
        return "an invisible character"
    return _BY_CATEGORY.get(unicodedata.category(character), "")


def made_visible(text: str) -> str:
    """With each of them written out. The mark that makes a symbol an emoji is seen."""

    def shown(found: re.Match[str]) -> str:
        colours_a_symbol = (
            found[0] == "\ufe0f" and found.start() and unicodedata.category(text[found.start() - 1]) == "So"
        )
        return f"⟨U+{ord(found[0]):04X}⟩" if why_hidden(found[0]) and not colours_a_symbol else found[0]

    return _NOT_PLAIN.sub(shown, text)
