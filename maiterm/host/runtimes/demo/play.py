"""The demo agent's script: steps, written in a prompt after `do:` or in a play file."""

import re
from dataclasses import dataclass, field
from pathlib import Path

TOUR = Path(__file__).with_name("tour.play")

_IN_PROMPT = re.compile(r"\bdo:([a-z][a-z-]*)(.*?)(?=\s+do:[a-z]|$)", re.MULTILINE)
_TO_END_OF_LINE = re.compile(r"\bdo:(tool) (.*)")
_SCENE = re.compile(r"\[on (.+)\]")


@dataclass(frozen=True)
class Step:
    verb: str
    argument: str = ""


@dataclass
class Play:
    opening: list[Step] = field(default_factory=list)
    scenes: list[tuple[re.Pattern[str], list[Step]]] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> "Play":
        """One step a line; an indented line continues the one above; `[on PATTERN]` starts a scene."""
        play = cls()
        steps = play.opening
        for line in re.sub(r"\n[ \t]+(?=\S)", " ", path.read_text(encoding="utf-8")).splitlines():
            if scene := _SCENE.fullmatch(line.strip()):
                steps = []
                play.scenes.append((re.compile(scene[1], re.DOTALL), steps))
            elif line.strip() and not line.startswith("#"):
                verb, _, argument = line.strip().partition(" ")
                steps.append(Step(verb, argument))
        return play

    def respond(self, prompt: str) -> tuple[list[Step], dict[str, str]]:
        """The prompt's own steps, or else the first scene that it matches, with the pattern's named groups."""
        if steps := [step for line in prompt.splitlines() for step in _steps_in(line)]:
            return steps, {}
        for pattern, steps in self.scenes:
            if found := pattern.search(prompt):
                return steps, found.groupdict(default="")
        return [Step("say", "Noted.")], {}


def _steps_in(line: str) -> list[Step]:
    # A tool's arguments may hold steps for later, such as a follow-up's prompt, so they run to the line's end.
    tool = _TO_END_OF_LINE.search(line)
    found = _IN_PROMPT.findall(line[: tool.start()] if tool else line) + ([tool.groups()] if tool else [])
    return [Step(verb, argument.strip()) for verb, argument in found]
