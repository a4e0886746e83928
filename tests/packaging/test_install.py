"""A wheel and a git URL each give a whole maiterm, with no checkout in reach. This needs a package index."""

import http.client
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support import installation
from tests.support.installation import Installation
from tests.support.main_job import do_the_main_job

pytestmark = [pytest.mark.processes, pytest.mark.timeout(900)]

ROOT = Path(__file__).resolve().parents[2]
NOT_SOURCE = shutil.ignore_patterns(".*", "__pycache__", "node_modules", "dist")


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """A Python with what users get, and none of the development tools."""
    python = tmp_path_factory.mktemp("venv") / "bin/python"
    run(sys.executable, "-I", "-m", "venv", python.parents[1])
    uv = ["uv", "pip", "install", "--python", python, "--compile-bytecode"]
    run(*(uv if shutil.which("uv") else [python, "-I", "-m", "pip", "install"]), "-r", ROOT / "requirements/base.txt")
    return python


def wheel(python, source):
    run(python, "-I", "-m", "pip", "wheel", "--no-deps", "--wheel-dir", source / "dist", source)
    return next((source / "dist").glob("maiterm-*.whl"))


def git_url(python, source):
    identity = ["-c", "user.name=tests", "-c", "user.email=tests@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--no-verify", "-m", "All of it"]):
        run("git", *arguments, cwd=source)
    return f"git+{source.as_uri()}"


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


class Browser:
    def __init__(self, link):
        self.address, self.cookies = urlsplit(link), {}
        self.get(self.address.path)

    def get(self, path):
        connection = http.client.HTTPConnection("127.0.0.1", self.address.port, timeout=60)
        connection.request(
            "GET", path, headers={"Host": self.address.netloc, "Cookie": "; ".join(self.cookies.values())}
        )
        response = connection.getresponse()
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies[cookie.partition("=")[0]] = cookie.partition(";")[0]
        text = response.read().decode(errors="replace")
        connection.close()
        return response.status, text


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_maiterm_does_the_main_job_and_serves_its_pages(package, python, tmp_path, monkeypatch):
    source = Path(shutil.copytree(ROOT, tmp_path / "source", ignore=NOT_SOURCE))
    shutil.copy(ROOT / ".gitignore", source)
    run(python, "-I", "-m", "pip", "uninstall", "--yes", "maiterm")
    run(python, "-I", "-m", "pip", "install", package(python, source))
    (installed,) = python.parents[1].glob("lib/python3*/site-packages")
    places = {name: name for name in ("maiterm", "tasks_app", "followups_app", "approvals_app")}
    for name, place in (places | {"templates": "maiterm/templates"}).items():
        assert files_under(source / name) - files_under(installed / place) == set()
    shutil.rmtree(source)
    monkeypatch.setattr(installation, "MAITERM", str(python.with_name("maiterm")))

    with Installation(tmp_path) as maiterm:
        do_the_main_job(maiterm)
        browser = Browser(maiterm.cli("open", "--print").stdout.split()[-1])
        assets = set()
        for path in {"/admin/stack/service/import/", *re.findall(r'href="(/admin/[^"#]*)"', browser.get("/admin/")[1])}:
            status, page = browser.get(path)
            assert status in (200, 302), path
            assets.update(re.findall(r'"(/static/[^"#]+)', page))
        assert assets
        assert {asset: browser.get(asset)[0] for asset in assets} == dict.fromkeys(assets, 200)
