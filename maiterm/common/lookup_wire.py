"""What the server can ask a host while someone waits. docs/reference/host-protocol.md explains each."""

# mypy: disable-error-code="empty-body"

from typing_extensions import TypedDict

from maiterm.common.declarations import lookup


class LogText(TypedDict):
    text: str
    end: int
    shortened: bool


class Procfile(TypedDict):
    text: str
    folder: str


@lookup("log")
def log(*, service: int, after: int | None, size: int) -> LogText: ...
@lookup("procfile")
def procfile(*, path: str) -> Procfile: ...
