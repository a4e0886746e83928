"""Where Backlog.md keeps a board and its settings."""

from pathlib import Path

from tasks_app.transfer import files
from tasks_app.transfer.fields import Fields
from tasks_app.transfer.readers import front_matter
from tasks_app.transfer.records import Report

ROOT_SETTINGS = "backlog.config.yml"
SETTINGS = ("config.yml", "config.yaml")
_USUAL_FOLDERS = ("backlog", ".backlog")


def folders_in(repository: Path) -> list[Path]:
    """The places where a repository's board may be."""
    named = ""
    if (repository / ROOT_SETTINGS).is_file():
        named = read_settings(repository / ROOT_SETTINGS, Report()).text("backlog_directory")
    inside = named and (repository / named).resolve().is_relative_to(repository.resolve())
    return [repository / name for name in ([named] if inside else _USUAL_FOLDERS)]


def settings_of(folder: Path) -> Path | None:
    """A file at the repository's root comes before one in the board's folder."""
    real = folder.resolve()
    for root in real.parents:
        if (root / ROOT_SETTINGS).is_file() and real in map(Path.resolve, folders_in(root)):
            return root / ROOT_SETTINGS
    return next((folder / name for name in SETTINGS if (folder / name).is_file()), None)


def read_settings(path: Path, report: Report) -> Fields:
    with report.skipping():
        return Fields(str(path), front_matter.load(str(path), files.read_text(path, report), report), report)
    return Fields(str(path), {}, report)
