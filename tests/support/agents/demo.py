"""Reads the file that the demo agent writes with `--transcript FILE`."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Transcript:
    path: Path

    def entries(self, kind=None):
        lines = self.path.read_text().split("\n")[:-1] if self.path.exists() else []
        return [entry for entry in map(json.loads, lines) if kind in (None, entry["kind"])]

    def texts(self, kind):
        return [entry["text"] for entry in self.entries(kind)]

    def prompts(self, containing=""):
        return [text for text in self.texts("prompt") if containing in text]

    def misplaced_pastes(self):
        """Pastes that landed on a draft, a dialog, a picker or an agent that was still starting."""
        return [entry for entry in self.entries("paste") if entry["where"] != "box" or entry["draft"]]
