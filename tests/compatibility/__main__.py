"""Fails if this clone, or the copy in the folder that is named, breaks a program written against the release."""

import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from tests.compatibility import breaks, release

clone = SimpleNamespace(source=release.ROOT, python=sys.executable)
with tempfile.TemporaryDirectory() as scratch:
    found = breaks.find(release.check_out(scratch), release.Copy(Path(sys.argv[1])) if sys.argv[1:] else clone)
if found:
    sys.exit("\n".join([f"These would break a program that was written against {release.COMMIT}:", *found]))
print(f"Every Python name, command, flag, tool and route of {release.COMMIT} is still there.")
