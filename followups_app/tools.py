"""The follow-up tools, and their part of the briefing."""

from datetime import datetime
from itertools import product
from typing import Any

from django.utils import timezone

from followups_app import values
from followups_app.actions import scheduling
from followups_app.models import FollowUp
from followups_app.queries import follow_ups, named, words
from followups_app.queries.rows import in_order
from followups_app.times import time_words_with_utc
from maiterm.common.text import shorten
from maiterm.core.actors import Actor
from maiterm.core.models import Tab
from maiterm.mcp.arguments import record, typed
from maiterm.mcp.briefing import Part
from maiterm.mcp.tools import Tool

_LAPSED_SHOWN = 20
_IN_THE_OUTBOX = ("due", "sending", "unconfirmed")
_LISTED_WIDTH, _BRIEFED_WIDTH = 300, 100


def create(tab: Tab, **arguments: Any) -> str:
    follow_up = scheduling.schedule(tab=tab, **arguments)
    lines = [_line(follow_up, timezone.now(), width=0)]
    if follow_ups.awaits_approval(follow_up):
        lines.append("It runs once the user allows it. If they decline, you are told.")
    if not tab.has_terminal:
        lines.append(
            "This tab has no terminal, so nothing can wake you: once due, it is added to your next tool reply."
        )
    return "\n".join(lines)


def list_own(tab: Tab, *, width: int = _LISTED_WIDTH, unasked: bool = False) -> str:
    """An agent that has not asked gets no prompt that is on its way or was typed: it must come once, in its frame."""
    found, now = in_order(_listed(tab)), timezone.now()
    lapsed = sorted((each for each in found if each.state in follow_ups.LAPSED), key=lambda each: -each.pk)
    shown = [each for each in found if each.state in follow_ups.PENDING] + lapsed[:_LAPSED_SHOWN]
    lines = [_line(each, now, width=0 if unasked and _comes_framed(each) else width) for each in shown]
    if hidden := len(found) - len(shown):
        lines.append(f"{hidden} older ones also lapsed. Cancel those above to see them.")
    return "\n".join(lines) or "No follow-ups."


def cancel(tab: Tab, id: int) -> str:
    scheduling.cancel_follow_up(actor=Actor.agent(tab), follow_up=follow_ups.follow_up_of(tab, id))
    return f"#{id} cancelled"


def _comes_framed(follow_up: FollowUp) -> bool:
    return follow_up.state in _IN_THE_OUTBOX or follow_up.trigger == FollowUp.Trigger.REPEAT


def _listed(tab: Tab) -> list[FollowUp]:
    return [each for each in follow_ups.listed(tab) if not follow_ups.untracked(each)]


def _line(follow_up: FollowUp, now: datetime, *, width: int) -> str:
    """With no width, it leaves out the prompt."""
    notes = []
    if follow_up.stage == FollowUp.Stage.WAITING:
        if follow_up.due_at:
            notes.append(time_words_with_utc(follow_up.due_at, follow_up.tab.host))
        if follow_up.trigger in FollowUp.SCRIPT_TRIGGERS:
            notes.append(words.script_summary(follow_up, now))
    if held := words.held_by(follow_up, now):
        notes.append(f"held: {held}")
    if outcome := words.outcome(follow_up):
        notes.append(shorten(outcome, _LISTED_WIDTH))
    if follow_up.author or follow_up.recovers:
        notes.append(f"added by {'the user' if follow_up.author else follow_up.added_by}")
    line = f"#{follow_up.pk} {words.waits_for(follow_up, now)}" + f" [{'; '.join(notes)}]" * bool(notes)
    return f"{line}: {shorten(follow_up.prompt, width)}" if width else line


def _on(tab: Tab) -> bool:
    return tab.preferences.follow_ups_on


def _instruction(tab: Tab) -> str:
    if not _on(tab):
        return ""
    arrival = "a prompt in this tab" if tab.has_terminal else "part of your next tool reply"
    return (
        "To come back to something later, call createFollowUp and end your turn; never sleep or poll. "
        "Wait for CI that way too, not with a question. "
        f"It returns as {arrival}, marked ⟦FOLLOW-UP⟧. For a condition use its script, not a repeated timer."
    )


def _state(tab: Tab) -> str:
    if not _on(tab):
        return ""
    lines = []
    if conditions := [f"- {each}: {values.takes(each)}" for each in named.conditions_of(tab)]:
        lines += ["Conditions for createFollowUp, each with its value. Prefer one to a script:", *conditions]
    if webhooks := ", ".join(map(str, named.webhooks_of(tab))):
        lines.append(f"Webhooks for createFollowUp: {webhooks}.")
    if _listed(tab):
        lines += ["This tab's follow-ups:", list_own(tab, width=_BRIEFED_WIDTH, unasked=True)]
    return "\n".join(lines)


BRIEFING = Part(20, _instruction, _state)

_TASK_TRIGGERS = {
    "task_done": typed("integer", "Task id: when done or dropped"),
    "task_ready": typed("integer", "Task id: when its prerequisites are met, or one is dropped"),
}


def _create_tool(tasks: bool, conditions: bool, webhooks: bool) -> Tool:
    """An agent must read no word of what is off for it, or of what its project does not have."""
    added = {"condition": typed("string", "Name: the user's script; needs no approval")} if conditions else {}
    added |= {"webhook": typed("string", "Name: when it is called")} if webhooks else {}
    others = ", ".join([*added, "script, service_* or task_*" if tasks else "script or service_*"])
    if added:
        uses = ["The condition's value"] * conditions + ["Text the webhook's body must hold"] * webhooks
        added["value"] = typed("string", ". ".join(uses))
    return Tool(
        "createFollowUp",
        "Schedule a prompt back to yourself, then end your turn. It is typed into this tab once, between turns, even "
        f"if you exit. Give exactly one trigger: in_minutes, at, {others}. Events fire on their next "
        "change. Waits 7 days at most; 10 pending per tab. To await a condition use script, never a re-armed timer: "
        "it costs no turn until it passes.",
        record(
            "prompt",
            prompt=typed("string", "What to do then; make it stand alone"),
            in_minutes=typed("number", "1-10080"),
            at=typed("string", "HH:MM or ISO 8601; local time if no offset"),
            script=typed(
                "string",
                "sh (or shebang), run on a schedule in this tab's folder once the user approves it. Exit 0: met, and "
                "its output (4 kB) is delivered. Exit 1: not yet. Else or timeout: broken; you are told after 3 in a "
                "row. Gets PATH and HOME but no tokens or other env; all it starts is killed. Keep state in the file "
                "$MAITERM_WATCH_STATE (absent at first). Identical text needs no new approval",
            ),
            name=typed("string", "Script's label"),
            every_seconds=typed("integer", "15-86400, default 60"),
            timeout_seconds=typed("integer", "1-60, default 60"),
            service_ready=typed("string", "Service name: when it comes up"),
            service_stopped=typed("string", "Service name: when it stops or crashes"),
            **(_TASK_TRIGGERS if tasks else {}),
            **added,
            deadline_minutes=typed("number", "With script or event: fire anyway after this long"),
        ),
        create,
        lambda tab: (
            _on(tab) and tab.preferences.task_tracking == tasks and named.on_offer(tab) == (conditions, webhooks)
        ),
    )


TOOLS = (
    *(_create_tool(*form) for form in product((True, False), repeat=3)),
    Tool("listFollowUps", "This tab's pending and expired follow-ups.", record(), list_own, _on, read_only=True),
    Tool("cancelFollowUp", "Remove a follow-up from this tab.", record("id", id=typed("integer")), cancel, _on),
)
