from dataclasses import replace

from approvals_app.permissions.showing import Shown
from maiterm.common.errors import Refused
from maiterm.common.hidden import made_visible
from maiterm.core.actors import Actor
from maiterm.core.controls import Control, Moot
from maiterm.core.tab_controls import owns_tab


def _owns(actor: Actor, shown: Shown) -> None:
    owns_tab(actor, shown.request.tab)


def _no_question(actor: Actor, shown: Shown) -> None:
    if shown.questions:
        raise Moot("is_a_question", "This is a question. Answer it, or deny it.")


def _a_question(actor: Actor, shown: Shown) -> None:
    if not shown.questions:
        raise Moot("no_question", "This is no question. Allow it, or deny it.")


def _truthful(actor: Actor, shown: Shown) -> None:
    if shown.why_not_truthful:
        raise Refused("not_legible", f"{shown.why_not_truthful}, so it can be allowed only in its terminal.")


def _digest(shown: Shown) -> dict[str, str]:
    return {"digest": shown.request.digest}


ALLOW = Control[Shown](
    "allow",
    "Allow",
    "POST permissions/{id}/allow/",
    [_owns, _no_question, _truthful],
    _digest,
    hint="For this one call.",
    style="primary",
)
ANSWER = Control[Shown](
    "answer",
    "Answer",
    "POST permissions/{id}/answer/",
    [_owns, _a_question],
    _digest,
    asks="text",
    hint="Your own answer",
    style="primary",
)
DENY = Control[Shown](
    "deny",
    "Deny",
    "POST permissions/{id}/deny/",
    [_owns],
    _digest,
    asks="text",
    optional=True,
    hint="Why not, or what to do instead",
    style="danger",
)


def controls_of(shown: Shown) -> list[Control[Shown]]:
    labels = shown.question.options if shown.question else {}
    return [*(_option(number, label) for number, label in enumerate(labels, 1)), ALLOW, ANSWER, DENY]


def _option(number: int, label: str) -> Control[Shown]:
    def body(shown: Shown) -> dict[str, str]:
        return _digest(shown) | {"text": label}

    name = f"option_{number}"
    return replace(ANSWER, name=name, label=made_visible(label), body=body, asks=None, hint="", style="option")
