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
def launch(environment, tmp_path):
    def build(name, *arguments, **options):
        (tmp_path / "tab").mkdir(exist_ok=True)
        url, hook = "http://127.0.0.1:1/mcp", ["/my python", "hook.py"]
        return Launch(name, arguments, tmp_path, environment, url, hook, tmp_path / "tab", **options)

    return build


@pytest.fixture
def command(runtime, launch):
    return lambda name, *arguments, **options: runtime(name).command(launch(name, *arguments, **options))


@pytest.fixture
def users_file(environment):
    """Writes one under their home folder: text, JSON, or with `lines` a JSON Lines file."""

    def write(name, content="", *, lines=()):
        path = Path(environment["HOME"], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        path.write_text(text + "".join(json.dumps(line) + "\n" for line in lines))
        return path

    return write


@pytest.fixture(scope="session")
def payloads():
    """Recorded from the real CLIs, and named `runtime-event-detail`."""
    return json.loads(Path(__file__).with_name("hook_payloads.json").read_text())
