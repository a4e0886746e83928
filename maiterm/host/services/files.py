"""The folder through which a service's keeper tells any host, present or future, how its run is going."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from maiterm.common.home import ProcessLock, write_private

# Set for the service and all that it starts, to find them by if their keeper is killed.
MARK_VARIABLE = "MAITERM_SERVICE_FOLDER"


@dataclass
class Status:
    run: str
    was_ready: bool = False
    ended: bool = False
    crashed: bool = False
    exit_code: int | None = None
    detail: str = ""


@dataclass(frozen=True)
class ServiceFiles:
    folder: Path

    @property
    def lock(self) -> ProcessLock:
        return ProcessLock(self.folder / "keeper.lock")

    @property
    def stopped_by_hand(self) -> Path:
        """Exists if the human ended the last run while no host ran."""
        return self.folder / "stopped"

    def status(self, run: str) -> Status | None:
        """None if this run was never begun here."""
        try:
            status = Status(**json.loads((self.folder / "status.json").read_text()))
        except (OSError, ValueError, TypeError):
            return None
        return status if status.run == run else None

    def save(self, status: Status) -> None:
        write_private(self.folder / "status.json", json.dumps(asdict(status)))
