"""A tab's row as text for tmux.

That text is only ever the value of an option that the status format names, so tmux does not expand it: `#(...)` and
`#{...}` in it are never run. It still reads `#[...]` as a style, so every `#` in a name is doubled.
"""

from dataclasses import dataclass
from datetime import datetime

from maiterm.common.text import plural, shorten
from maiterm.host.link import Row
from maiterm.host.terminal_preferences import TerminalPreferences
from maiterm.host.tmux import literal

LINE_OPTION, WIDTH_OPTION, PILL_OPTION = "@maiterm_line", "@maiterm_line_width", "@maiterm_pill"
AWAY_OPTION = "@maiterm_away"
STATE_OPTION, SINCE_OPTION, MARK_OPTION = "@maiterm_state", "@maiterm_since", "@maiterm_mark"
STATE_COLUMNS = 26
REDRAW_SECONDS = 20  # tmux works out the minutes itself, and only for a terminal that is attached
BASE_STYLE = "bg=colour235,fg=colour250"
BADGE_STYLES = {
    "waiting": "fg=colour246",
    "due": "fg=colour81,bold",
    "approval": "fg=colour220,bold",
    "off": "fg=colour240",
}
# tmux before 3.4 tells clicks apart only by these three ranges.
BADGE_RANGE, PILL_RANGE, KEYS_RANGE = "range=left", "range=window|0", "range=right"

_NAME_COLUMNS = 24
_QUESTION_STYLE, _SCRIPT_STYLE = "bg=colour176,fg=colour16", "bg=colour220,fg=colour16"
_STUCK_STYLE = "bg=colour209,fg=colour16"


@dataclass(frozen=True)
class Line:
    text: str
    width: int
    has_pill: bool

    @property
    def options(self) -> dict[str, str]:
        return {LINE_OPTION: self.text, WIDTH_OPTION: str(self.width), PILL_OPTION: str(int(self.has_pill))}


def line(row: Row, preferences: TerminalPreferences, *, unrecognised: str) -> Line:
    """`unrecognised` names the agent and its version, while a screen of its holds a message back."""
    pill = _stuck_pill(unrecognised, preferences) if unrecognised else _waiting_pill(row, preferences)
    name = shorten(row["name"], _NAME_COLUMNS // 2 if unrecognised else _NAME_COLUMNS)
    parts = [(f"{BADGE_RANGE},bold", f" {name} "), *_badge(row["badge"]), *pill, *_stall(row.get("stall"))]
    text = "".join(f"#[{style}]{literal(words)}#[norange,default]" for style, words in parts)
    return Line(text, sum(len(words) for _, words in parts), bool(pill))


def state_options(status: str, since: float, *, unread: bool) -> dict[str, str]:
    return {STATE_OPTION: status, SINCE_OPTION: str(int(since)), MARK_OPTION: " · unread" * unread}


def _stall(stall: Row | None) -> list[tuple[str, str]]:
    if not stall:
        return []
    return [(_SCRIPT_STYLE, " recovering ") if stall["recovering"] else (_STUCK_STYLE, " stalled ")]


def _badge(badge: Row | None) -> list[tuple[str, str]]:
    if not badge:
        return []
    words = {"due": "due", "off": "off", "waiting": _next(badge["next_due_at"])}.get(badge["state"], "")
    text = " · ".join(filter(None, [f"◷ {badge['count']}", words]))
    return [(f"{BADGE_RANGE},{BADGE_STYLES[badge['state']]}", f" {text}  ")]


def _next(due_at: str | None) -> str:
    """A clock time stays true, where "in 12m" would have to be redrawn every minute."""
    if due_at is None:
        return ""
    due = datetime.fromisoformat(due_at).astimezone()
    return due.strftime("%H:%M" if due.date() == datetime.now().astimezone().date() else "%a %H:%M")


def _waiting_pill(row: Row, preferences: TerminalPreferences) -> list[tuple[str, str]]:
    counts = {"question": row["questions"], "script": row["waiting_scripts"]}
    if not (what := ", ".join(plural(count, noun) for noun, count in counts.items() if count)):
        return []
    text = " · ".join(filter(None, [f"{what} for you", preferences.label("waiting")]))
    return [(f"{PILL_RANGE},{_SCRIPT_STYLE if counts['script'] else _QUESTION_STYLE}", f" {text} ")]


def _stuck_pill(agent: str, preferences: TerminalPreferences) -> list[tuple[str, str]]:
    text = f" Unknown {shorten(agent, 24)} screen · {preferences.label('paste') or 'a click'} pastes "
    return [(f"{PILL_RANGE},{_STUCK_STYLE}", text)]


def status_format(preferences: TerminalPreferences) -> str:
    """The same for every tab. Each hint is left out where it does not fit whole."""
    hints, columns = "", 1
    for action, words, where in (("panel", "tasks", KEYS_RANGE), ("waiting", "follow-ups", BADGE_RANGE)):
        key = preferences.label(action)
        columns += len(f" {key} {words} ")
        # A comma would end the branch of the condition that this goes in.
        hint = f"#[{where}] #[bold]{key.replace(',', '#,')}#[nobold] {words} #[norange]"
        if action == "waiting":  # with a pill, that key is the pill's
            hint = f"#{{?#{{{PILL_OPTION}}},,{hint}}}"
        hints = f"#{{?#{{e|>=:#{{client_width}},#{{e|+:#{{{WIDTH_OPTION}}},{columns}}}}},{hint},}}{hints}"
    minutes = f"#{{e|/:#{{e|-:%s,#{{{SINCE_OPTION}}}}},60}}"
    lasted = f"#{{?#{{e|<:{minutes},120}},{minutes}m,#{{e|/:{minutes},60}}h}}"
    state = f"#{{?#{{{STATE_OPTION}}}, #{{{STATE_OPTION}}} {lasted}#{{{MARK_OPTION}}} ,}}"
    fits = f"#{{e|>=:#{{client_width}},#{{e|+:#{{{WIDTH_OPTION}}},{columns + STATE_COLUMNS}}}}}"
    hints = f"#{{?{fits},{state},}}{hints}"
    away = "#[fg=colour209] maiterm is not running or out of reach: follow-ups wait. Try: maiterm doctor"
    return f"#{{?#{{{AWAY_OPTION}}},{away},#{{{LINE_OPTION}}}#[align=right]{hints}}}"
