"""A request as a card shows it: every field of its input, and no character that a reader could miss."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from approvals_app.permissions.models import PermissionRequest
from maiterm.common.hidden import made_visible
from maiterm.common.protocol import PLAN_TOOL, QUESTION_TOOL
from maiterm.core.controls import Part, part


@dataclass(frozen=True)
class Asked:
    text: str
    options: dict[str, str]  # each one's label, and what it says of itself
    several: bool


@dataclass(frozen=True)
class Shown:
    request: PermissionRequest

    @cached_property
    def input(self) -> Any:
        return json.loads(self.request.input or "null")

    @cached_property
    def questions(self) -> list[Asked]:
        """Empty if the input has not the shape of questions, and is then shown as any other."""
        try:
            return list(map(_asked, self.input["questions"])) if self.request.tool == QUESTION_TOOL else []
        except (KeyError, TypeError, AttributeError):
            return []

    @property
    def question(self) -> Asked | None:
        return self.questions[len(self.request.answers)] if self.questions else None

    @property
    def title(self) -> str:
        if len(self.questions) > 1:
            return f"Question {len(self.request.answers) + 1} of {len(self.questions)}"
        if self.questions:
            return "The agent asks"
        return "Approve the plan?" if self.request.tool == PLAN_TOOL else "Allow this?"

    @property
    def text(self) -> str:
        return made_visible(self.question.text if self.question else self.request.tool)

    @property
    def parts(self) -> list[Part]:
        if asked := self.question:
            described = "\n".join(f"{label}: {about}" for label, about in asked.options.items() if about)
            several = "To choose several, write them with commas between." * asked.several
            return part("text", made_visible(described)) + part("fine", several)
        return [Part(style="code", label=made_visible(name), text=made_visible(text)) for name, text in self._fields]

    @cached_property
    def why_not_truthful(self) -> str:
        if not self.request.input:
            return "Its input is too large to show here"
        hidden = any(made_visible(text) != text for field in self._fields for text in (*field, self.request.tool))
        return "It holds characters that cannot be seen, written here as ⟨U+…⟩" * (hidden and not self.questions)

    @cached_property
    def _fields(self) -> list[tuple[str, str]]:
        fields = self.input if isinstance(self.input, dict) else {"input": self.input} if self.request.input else {}
        return [
            (name, value if isinstance(value, str) and value else json.dumps(value, indent=2, ensure_ascii=False))
            for name, value in fields.items()
        ]


def _asked(raw: dict[str, Any]) -> Asked:
    options = {str(each["label"]): str(each.get("description", "")) for each in raw.get("options", [])}
    return Asked(str(raw["question"]), options, bool(raw.get("multiSelect") or raw.get("multiple")))
