"""A control is one thing that a human can do to a row. It is defined once, and every front end draws it from that.

The same `why_not` decides whether a control is offered and whether its request is carried out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypedDict, TypeVar

from maiterm.common.errors import Refused
from maiterm.core import access
from maiterm.core.actors import Actor
from maiterm.core.models import Host

Row = TypeVar("Row")
Rule: TypeAlias = Callable[[Actor, Row], None]  # raises Refused
Words: TypeAlias = str | Callable[[Row], str]
Style = Literal["", "primary", "quiet", "danger", "option", "recommended"]


class Hosted(Protocol):
    @property
    def host(self) -> Host: ...


class Moot(Refused):
    """The control makes no sense for a row in this state, so nobody needs to be told why it is missing."""


class Already(Moot):
    """The row is as the control would leave it. A repeated request succeeds, and changes nothing."""

    def __init__(self) -> None:
        super().__init__("already", "That is already so.")


class Action(TypedDict):
    name: str
    label: str
    method: str
    path: str
    body: dict[str, Any]
    asks: str | None
    optional: bool
    confirm: str | None
    done: str | None
    hint: str | None
    style: Style


class Unavailable(TypedDict):
    name: str
    label: str
    style: Style
    why: str


class Offer(TypedDict):
    reference: str
    actions: list[Action]
    unavailable: list[Unavailable]


class Part(TypedDict):
    """A piece of a card's body. `code` is shown whole with numbered lines, and `folded` opens under its label."""

    style: Literal["text", "fine", "code", "command", "folded"]
    label: str
    text: str


def part(style: Literal["text", "fine", "code", "command", "folded"], text: str, label: str = "") -> list[Part]:
    """A list, to be joined with others, that is empty if there is no text."""
    return [Part(style=style, label=label, text=text)] if text else []


@dataclass(frozen=True)
class Control(Generic[Row]):
    name: str
    label: str
    request: str  # such as "POST tasks/{id}/start/"
    rules: Sequence[Rule[Row]]
    body: Callable[[Row], dict[str, Any]] = lambda row: {}
    asks: str | None = None  # the field of the body that the human types
    optional: bool = False  # they may leave that out
    confirm: Words[Row] = ""  # what is lost; the human is asked first
    done: str = ""
    hint: str = ""  # what it does, or what to type
    style: Style = ""

    def why_not(self, actor: Actor, row: Row) -> Refused | None:
        """The first rule that is broken, or None."""
        for rule in self.rules:
            try:
                rule(actor, row)
            except Refused as refusal:
                return refusal
        return None

    def check(self, actor: Actor, row: Row) -> None:
        """Call this under the lock, with the row as it is there."""
        if (refusal := self.why_not(actor, row)) and not isinstance(refusal, Already):
            raise refusal

    def is_moot(self, actor: Actor, row: Row) -> bool:
        """Whatever else may be against it."""
        for rule in self.rules:
            try:
                rule(actor, row)
            except Moot:
                return True
            except Refused:
                continue
        return False

    def action(self, row: Row, row_id: int) -> Action:
        method, path = self.request.format(id=row_id).split()
        return Action(
            name=self.name,
            label=self.label,
            method=method,
            path=path,
            body=self.body(row),
            asks=self.asks,
            optional=self.optional,
            confirm=(self.confirm if isinstance(self.confirm, str) else self.confirm(row)) or None,
            done=self.done or None,
            hint=self.hint or None,
            style=self.style,
        )


def offer(controls: Sequence[Control[Row]], actor: Actor, row: Row, row_id: int, *, letter: str = "#") -> Offer:
    """The fields that tell a front end what `actor` can do to a row, and why not the rest."""
    found = Offer(reference=f"{letter}{row_id}", actions=[], unavailable=[])
    for control in controls:
        if (refusal := control.why_not(actor, row)) is None:
            found["actions"].append(control.action(row, row_id))
        elif not (isinstance(refusal, Moot) or control.is_moot(actor, row)):
            missing = Unavailable(name=control.name, label=control.label, style=control.style, why=refusal.message)
            found["unavailable"].append(missing)
    return found


def allowed(controls: Sequence[Control[Row]], actor: Actor, row: Row) -> list[str]:
    return [control.name for control in controls if control.why_not(actor, row) is None]


def operates(actor: Actor, row: object) -> None:
    """The rule against view-only staff."""
    if actor.user:
        access.check_can_change(actor.user, None)


def owns_host(actor: Actor, row: Hosted) -> None:
    operates(actor, row)
    access.check_may_act_on(actor, row.host)
