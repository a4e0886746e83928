"""A task, a question and a script card as plain lines, in the server's words."""

from datetime import datetime
from textwrap import indent

from maiterm.cli.output import Row
from maiterm.common.text import one_line


def local_time(moment: str) -> str:
    return datetime.fromisoformat(moment).astimezone().strftime("%b %d %H:%M")


def quoted(text: str) -> str:
    """An agent's own lines, set off so that none can pass for one of ours."""
    return indent(text.rstrip("\n"), "  │ ", lambda line: True)


def task(row: Row) -> list[str]:
    priority = "" if row["priority"] is None else f"priority {row['priority']}"
    facts = [row["lane_label"], row["workstream"], row["tab_name"] or "unclaimed", row["project_name"], priority]
    lines = [f"#{row['id']} {row['title']}", " · ".join(filter(None, facts))]
    lines += [row["hold"]] * bool(row["hold"])
    lines += [f"Blocks #{other['id']} {other['title']}" for other in row["blocking"]]
    lines += [row["message"]["progress"]] if row["message"] else []
    lines += ["", quoted(row["detail"])] * bool(row["detail"])
    lines += ["", *question(row["question"])] if row["question"] else []
    notes = [
        one_line(f"{local_time(note['at'])} {note['author'] or note['by']}: {note['text']}") for note in row["notes"]
    ]
    return lines + ["", *notes] * bool(notes)


def question(row: Row) -> list[str]:
    lines = [f"{row['label']} (question {row['id']})", quoted(row["text"])]
    lines += [quoted(f"$ {row['command']}")] if row["command"] else []
    for index, option in enumerate(row["options"]):
        lines.append(f"  {index + 1}. {one_line(option)}{' (recommended)' * (index == row['recommended'])}")
    return lines


def script(card: Row) -> list[str]:
    heading = [card["title"], f"{card['name']} · {card['schedule']}"]
    ending = [card["footer"], *[card["also"]] * bool(card["also"]), "When it passes, the agent is told:"]
    return [*heading, quoted(card["script"]), *ending, quoted(card["prompt"])]
