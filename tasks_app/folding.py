"""Text as a search compares it: whatever its letter case and accents."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")
_STROKED = str.maketrans("øłđħı", "oldhi")  # these decompose into nothing plainer


def fold(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed)).translate(_STROKED)


def folded_copy(title: str, detail: str) -> str | None:
    """None where a database's own folding, which is of ASCII letters alone, gives the same."""
    if (text := f"{title}\n{detail}").isascii():
        return None
    return None if (folded := fold(text)) == text.encode().lower().decode() else folded
