"""What the server asks this machine for on the operator's word: a service's log, or a Procfile."""

from pathlib import Path
from typing import Any

from maiterm.common import wire
from maiterm.common.limits import KB
from maiterm.host.services.log import read_log

_PROCFILE_BYTES = 64 * KB


def look_up(row: wire.LookupRow, *, services: Path) -> dict[str, Any]:
    """The answer, or `{"problem": a sentence}`."""
    asked = row["arguments"]
    try:
        if row["kind"] == "procfile":
            return _procfile(Path(asked["path"]))
        text, end, cut = read_log(services / str(int(asked["service"])), size=asked["size"], after=asked["after"])
    except OSError as error:
        return {"problem": f"Cannot read {error.filename}: {error.strerror}."}
    return {"text": text, "end": end, "shortened": cut}


def _procfile(path: Path) -> dict[str, Any]:
    if path.is_dir():
        path /= "Procfile"
    if not path.name.startswith("Procfile"):
        return {"problem": f"{path} is not a Procfile. Give a folder, or a file whose name starts with Procfile."}
    if not path.is_file():  # reading a pipe would never end
        return {"problem": f"There is no file {path}."}
    with path.open("rb") as file:
        content = file.read(_PROCFILE_BYTES + 1)
    if len(content) > _PROCFILE_BYTES:
        return {"problem": f"{path} is over the limit of {_PROCFILE_BYTES // KB} kB."}
    try:
        return {"text": content.decode("utf-8-sig"), "folder": str(path.parent.resolve())}
    except UnicodeDecodeError:
        return {"problem": f"{path} is not UTF-8 text."}
