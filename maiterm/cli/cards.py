"""A task, its history and a decision as plain lines, in the server's words."""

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
    lines += ["", *_work(row["work"])] if row.get("work") else []
    lines += ["", quoted(row["detail"])] * bool(row["detail"])
    lines += ["", *question(row["question"])] if row["question"] else []
    notes = [
        one_line(f"{local_time(note['at'])} {note['author'] or note['by']}: {note['text']}") for note in row["notes"]
    ]
    return lines + ["", *notes] * bool(notes)


def _work(work: Row) -> list[str]:
    return [work["words"], *(f"  {each['sha'][:7]} {each['subject']}" for each in work["commits"])]


def question(row: Row) -> list[str]:
    return card(row | {"title": f"{row['label']} (question {row['id']})"})


def script(card: Row) -> list[str]:
    return [card["title"], quoted(card["name"]), *_parts(card)]


def card(row: Row) -> list[str]:
    """Any kind of decision."""
    options = [each for each in row["actions"] + row["unavailable"] if each["style"] in ("option", "recommended")]
    numbered = [
        f"  {number}. {one_line(option['label'])}{' (recommended)' * (option['style'] == 'recommended')}"
        for number, option in enumerate(options, 1)
    ]
    return [one_line(row["title"]), quoted(row["text"]), *_parts(row), *numbered]


def _parts(row: Row) -> list[str]:
    lines = []
    for part in row["parts"]:
        text = f"$ {part['text']}" if part["style"] == "command" else part["text"]
        lines += [f"{one_line(part['label'])}:"] * bool(part["label"])
        lines.append(one_line(text) if part["style"] == "fine" else quoted(text))
    return lines


def history(entries: list[Row]) -> list[str]:
    return [one_line(f"{local_time(each['at'])} {each['by']}: {words}") for each in entries for words in each["words"]]
