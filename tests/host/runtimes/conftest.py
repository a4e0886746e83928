import json
from pathlib import Path

import pytest

from maiterm.common.home import Home
from maiterm.host.runtimes.base import Launch
from maiterm.host.runtimes.registry import find_runtime


@pytest.fixture
def runtime(tmp_path):
    return lambda name: find_runtime(Home(tmp_path / "data"), name)


@pytest.fixture
def environment(tmp_path):
    (tmp_path / "user").mkdir()
    return {"HOME": str(tmp_path / "user"), "MAITERM_TAB_TOKEN": "the-secret-token"}


@pytest.fixture
def command(runtime, environment, tmp_path):
    def build(name, *arguments, **options):
        (tmp_path / "tab").mkdir(exist_ok=True)
        url, hook = "http://127.0.0.1:1/mcp", ["/my python", "hook.py"]
        launch = Launch(name, arguments, tmp_path, environment, url, hook, tmp_path / "tab", **options)
        return runtime(name).command(launch)

    return build


@pytest.fixture(scope="session")
def payloads():
    """Recorded from the real CLIs, and named `runtime-event-detail`."""
    return json.loads(Path(__file__).with_name("hook_payloads.json").read_text())
