"""The release that today's code must stay compatible with, taken from git history."""

import subprocess
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path

COMMIT = "0e38600"
ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Copy:
    """A source tree, with an interpreter that imports from it and borrows this clone's libraries."""

    folder: Path

    @property
    def source(self):
        return self.folder / "source"

    @property
    def python(self):
        return self.folder / "venv" / "bin" / "python"

    @property
    def maiterm(self):
        return self.python.with_name("maiterm")


def check_out(folder):
    copy = Copy(Path(folder))
    copy.source.mkdir(parents=True)
    archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise RuntimeError(f"This clone lacks the release, {COMMIT}. If it is shallow, run: git fetch --unshallow")
    subprocess.run(["tar", "-x", "-C", copy.source], input=archive.stdout, check=True)
    venv.create(copy.folder / "venv", symlinks=True)
    (packages,) = copy.folder.glob("venv/lib/python*/site-packages")
    (packages / "release.pth").write_text(f"{copy.source}\n{sysconfig.get_path('purelib')}\n")
    copy.maiterm.write_text('#!/bin/sh\nexec "${0%/*}/python" -I -m maiterm.cli "$@"\n')
    copy.maiterm.chmod(0o755)
    return copy


if __name__ == "__main__":
    print(COMMIT)
