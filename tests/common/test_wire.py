import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

from maiterm.common import lookup_wire, wire
from maiterm.common.declarations import HostLookup, Report, Request
from maiterm.common.errors import Invalid
from maiterm.delivery import link
from tests.factories import TabFactory
from tests.support import protocol
from tests.support.duties import FakeLink

ROOT = Path(__file__).parents[2]
TABLES = {
    "Requests": protocol.declared(wire, Request),
    "Reports": protocol.declared(wire, Report),
    "Sections": protocol.SECTIONS,
    "Lookups": protocol.declared(lookup_wire, HostLookup),
    "The local socket": protocol.LOCAL_CALLS,
}


def documented(heading):
    text = (ROOT / "docs/reference/host-protocol.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `([^`]+)` \|(.*?)\|(.*)\|$", text, re.MULTILINE)
    return {name: (quoted(re.sub(r"\(.*?\)", "", given)), quoted(rest)) for name, given, rest in rows}


def quoted(cell):
    return set(re.findall(r"`(\w+)`", cell))


@pytest.mark.parametrize("heading", TABLES)
def test_the_reference_has_every_declaration_with_its_fields(heading):
    rows = documented(heading)
    assert rows.keys() == TABLES[heading].keys()
    for name, declared in TABLES[heading].items():
        if heading == "Sections":
            assert rows[name][0] == set(declared.row.__annotations__), name
        else:
            assert rows[name][0] == set(inspect.signature(declared.shape).parameters), name
            assert rows[name][1] >= set(getattr(protocol.result_type(declared), "__annotations__", ())), name


def test_the_server_handles_exactly_what_is_declared():
    assert {wire.hello.name, wire.join.name, *link._declarations} == protocol.CALLS.keys()
    assert link._handlers.keys() == link._declarations.keys()
    assert link._sections.keys() == protocol.SECTIONS.keys()


def test_no_caller_escapes_mypy_by_a_bare_name():
    bare = re.compile(r'(link\.\w+|local\.handle)\(\s*"|(ask_host|terminal\.ask\w*)\(\s*[\w.]+(\(\))?,\s*"')
    sources = [path for package in ("maiterm", "*_app") for path in ROOT.glob(f"{package}/**/*.py")]
    assert [path for path in sources if "demo" not in path.parts and bare.search(path.read_text())] == []


def test_the_host_runs_without_pydantic():
    code = "import sys, maiterm.host.__main__, maiterm.cli.terminal; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("request_", "arguments", "named"),
    [
        ("message.claim", {"id": "first", "attempt": 1}, "id"),
        ("message.typed", {"id": 1}, "attempt"),
        ("message.received", {"tab": 1, "references": "mt-3f9c0a17b2e4"}, "references"),
        ("tab.report", {"tab": 1, "agent": "asleep"}, "agent"),
        ("tab.todos", {"tab": 1, "session_id": "s", "items": [{"title": "No id"}]}, "items.0.id"),
    ],
)
def test_arguments_that_do_not_fit_are_refused_by_name(request_, arguments, named):
    with pytest.raises(Invalid, match=f"{request_}: {named}: "):
        link.answer(None, request_, arguments)


def test_what_only_a_newer_host_says_is_ignored(db):
    tab = TabFactory()
    link.answer(tab.host, "tab.report", {"tab": tab.pk, "agent": "busy", "mood": "fine"})
    tab.refresh_from_db()
    assert tab.agent == "busy"


def test_a_program_can_still_add_to_the_protocol_by_name(monkeypatch):
    monkeypatch.setattr(link, "_handlers", {})
    monkeypatch.setattr(link, "_sections", {})
    link.handles("echo")(lambda host, word: {"word": word})
    link.section("words")(lambda host: [{"word": "pear"}])
    assert link.answer(None, "echo", {"word": "fig", "unknown": 1}) == {"word": "fig"}
    assert link.read_sections(None) == {"words": [{"word": "pear"}]}


@pytest.mark.parametrize(
    "slip",
    [
        lambda fake: fake.report("run.finished", id=1),
        lambda fake: fake.report("run.claim", id=1),
        lambda fake: fake.report("service.ready", id=1),
        lambda fake: fake.report("service.ready", id="1", run="a"),
        lambda fake: fake.report("service.ready", id=1, run="a", port=80),
        lambda fake: fake.send("watches", [{"id": 1}]),
    ],
)
def test_the_fake_link_takes_only_what_is_declared(slip):
    with pytest.raises(AssertionError):
        slip(FakeLink())
