"""What the server can ask a host while someone waits. docs/reference/host-protocol.md explains each."""

# mypy: disable-error-code="empty-body"

from typing import NotRequired

from typing_extensions import TypedDict

from maiterm.common.declarations import lookup
from maiterm.common.wire import ConditionInput, WorkReading, WorkTrail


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


# Steering. `at` is when it was asked for, by the server's clock.


class Turn(TypedDict):
    prompt: str
    reply: str
    at: str | None


class Conversation(TypedDict):
    turns: list[Turn]
    shortened: bool
    tokens: int
    window: int


class ScreenText(TypedDict):
    text: str
    digest: str
    shows: str


class Interruption(TypedDict):
    stopped: bool


class Taken(TypedDict):
    taken: bool
    contested: NotRequired[bool]  # a key in the terminal may have been first


@lookup("conversation")
def conversation(*, tab: int) -> Conversation: ...
@lookup("screen")
def screen(*, tab: int) -> ScreenText: ...
@lookup("key")
def key(*, tab: int, key: str, digest: str, at: float) -> ScreenText: ...
@lookup("interrupt")
def interrupt(*, tab: int, at: float, click: str = "") -> Interruption: ...
@lookup("verdict")
def verdict(*, key: str, allow: bool, reason: str, answers: list[str]) -> Taken: ...


class Changes(TypedDict):
    reading: WorkReading
    text: str
    remarks: list[str]


@lookup("work")
def work(*, trail: WorkTrail, diff: bool) -> Changes: ...


class Trial(TypedDict):
    result: str
    exit_code: int | None
    detail: str
    output: str
    seconds: float


@lookup("condition")
def condition(*, script: str, folder: str, timeout_seconds: int, given: ConditionInput) -> Trial: ...
