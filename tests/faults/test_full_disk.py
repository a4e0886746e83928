import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.cluster


def test_a_full_disk_is_refused_in_words_and_damages_nothing(tmp_path):
    command = ["unshare", "--map-root-user", "--mount", sys.executable, "-m", "tests.faults.full_disk", tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
