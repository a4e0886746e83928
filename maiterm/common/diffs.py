"""git's diff as text: its files, and how much of it is shown."""

import re

from maiterm.common.limits import KB
from maiterm.common.text import plural

SHOWN_BYTES = 1024 * KB
SHORTENED = "\\ Shortened"  # a line of a diff that begins with a backslash is a remark

_SHARE_BYTES = 32 * KB
_FILE = re.compile(r"^(?=diff --git )", re.MULTILINE)


def by_file(text: str) -> list[str]:
    return [each for each in _FILE.split(text) if each]


def fitted(text: str) -> tuple[str, list[str]]:
    """Within the limit, and a remark if that cut it. Large files give way first, so that one cannot hide the rest."""
    if len(text.encode()) <= SHOWN_BYTES:
        return text, []
    files, kept, room = by_file(text), [], SHOWN_BYTES - KB
    for file in files:
        if len(whole := file.encode()) > _SHARE_BYTES:
            start = whole[:_SHARE_BYTES].rpartition(b"\n")[0].decode()
            file = f"{start}\n{SHORTENED}: the rest of this file is not shown.\n"
        if (room := room - len(file.encode())) < 0:
            break
        kept.append(file)
    left = len(files) - len(kept)
    cut = f"{plural(left, 'more file')} not shown" if left else "large files are cut"
    remark = f"This diff is over the limit of 1 MB: {cut}."
    return f"{''.join(kept)}{SHORTENED}. {remark}\n", [remark]
