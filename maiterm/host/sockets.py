"""Where the host's Unix sockets are."""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path

from maiterm.common.errors import Refused
from maiterm.common.home import Home

# A socket's whole path must fit in 104 bytes on macOS.
_LONGEST_FOLDER_BYTES = 88


def socket_path(home: Home, name: str) -> Path:
    """The socket always lives in the data folder. When that path is too long, it is reached through a link."""
    folder = home.folder("host")
    return (folder if len(bytes(folder)) <= _LONGEST_FOLDER_BYTES else _short_link_to(folder)) / name


def _short_link_to(folder: Path) -> Path:
    # Not TMPDIR, which differs between the processes that must agree on this, and can itself be long.
    links = Path(f"/tmp/maiterm-{os.getuid()}")
    links.mkdir(mode=0o700, exist_ok=True)
    found = links.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise Refused("bad_home", f"{links} is not a private folder of yours. Remove it, or shorten MAITERM_HOME.")
    link = links / hashlib.sha256(bytes(folder)).hexdigest()[:16]
    with suppress(FileExistsError):
        link.symlink_to(folder)
    return link
