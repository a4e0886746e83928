"""The private launch record of a tab: all that a restart needs, and none of the caller's secrets."""

import json
import logging
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from maiterm.common.home import write_private

logger = logging.getLogger(__name__)

FILE_NAME = "record.json"


@dataclass
class Record:
    tab: int
    token: str
    runtime: str
    executable: str
    folder: str
    flags: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)  # HOME, PATH and the runtime's config folders
    variable_names: list[str] = field(default_factory=list)  # the rest, without their values
    umask: int = 0o022
    session_id: str = ""
    prompted: bool = False  # if not, the agent may never have saved the session
    launch: str = ""  # names the running agent's start; empty once its exit has been dealt with
    briefing_owed: bool = False
    session_folder: str = ""  # where the session was last seen: a worktree, say. Empty until it has been
    worktree_flags: list[str] = field(default_factory=list)
    recipe: str = ""  # the key of the launch that this one repeats, or began
    stopped: str = ""  # the `launch` that the human ended while no host ran

    @property
    def working_folder(self) -> str:
        return self.session_folder or self.folder

    def save(self, files: Path) -> None:
        write_private(files / FILE_NAME, json.dumps(asdict(self), indent=1))

    @classmethod
    def load(cls, files: Path) -> "Record | None":
        try:
            stored = json.loads((files / FILE_NAME).read_text())
            return cls(**{known.name: stored[known.name] for known in fields(cls) if known.name in stored})
        except FileNotFoundError:
            return None
        except (OSError, ValueError, TypeError) as error:
            logger.warning("Skipping the unreadable launch record in %s: %s", files, error)
            return None
