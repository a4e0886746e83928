import asyncio
from contextlib import asynccontextmanager

import pytest

from maiterm.common.errors import Refused, Unavailable
from maiterm.common.home import Home
from maiterm.host import link as link_module
from maiterm.host.link import Link
from tests.support.duties import eventually
from tests.support.link_server import Cut, LinkServer


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(link_module, "LONGEST_RETRY_SECONDS", 0.01)
    return Home(tmp_path)


@asynccontextmanager
async def connected(link, server, home):
    async with server.serving(home):
        running = asyncio.create_task(link.run())
        try:
            await link.online.wait()
            yield
        finally:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)


def in_turn(*answers):
    remaining = list(answers)

    def answer(**_):
        if (next_answer := remaining.pop(0) if remaining else {"result": {}}) is Cut:
            raise Cut
        return next_answer

    return answer


def refusal(*, retry):
    return {"error": {"code": "no", "message": "Not that.", "retry": retry}}


def numbers(server):
    return [args["n"] for args in server.all("note")]


async def test_reports_outlive_the_host_and_arrive_in_order(home):
    first = Link(home)
    for n in range(12):
        first.report("note", n=n)
    link, server = Link(home), LinkServer(checked=False)
    link.report("note", n=12)
    async with connected(link, server, home):
        await link.request("ping")
    assert numbers(server) == list(range(13))
    assert not list((home.path / "host" / "spool").iterdir())


async def test_a_report_is_repeated_until_answered_and_a_refused_one_is_dropped(home):
    link, server = Link(home), LinkServer(checked=False)
    server.answers["note"] = in_turn(Cut, refusal(retry=True), refusal(retry=False))
    link.report("note", n=1)
    link.report("note", n=2)
    async with connected(link, server, home):
        await server.hears("note", n=2)
    assert numbers(server) == [1, 1, 1, 2]


async def test_a_request_never_overtakes_an_earlier_report(home):
    link, server = Link(home), LinkServer(checked=False)
    server.answers["message.release"] = in_turn(refusal(retry=True))
    async with connected(link, server, home):
        link.report("message.release", id=1)
        await link.request("message.claim", id=1)
    assert [name for name, _ in server.heard] == ["hello", "message.release", "message.release", "message.claim"]


async def test_a_report_cut_short_by_a_crash_does_not_stop_the_others(home):
    earlier = Link(home)
    earlier.report("note", n=1)
    earlier.report("note", n=2)
    min((home.path / "host" / "spool").iterdir()).write_text('["note", {"n"')
    link, server = Link(home), LinkServer(checked=False)
    async with connected(link, server, home):
        await link.request("ping")
    assert numbers(server) == [2]


async def test_a_request_behind_a_report_that_cannot_be_saved_gives_the_servers_reason(home, monkeypatch):
    link, server = Link(home), LinkServer(checked=False)
    server.answers["note"] = lambda **_: refusal(retry=True)
    link.report("note", n=1)
    async with connected(link, server, home):
        await eventually(lambda: len(numbers(server)) > 1)
        monkeypatch.setattr(link_module, "SPOOL_SECONDS", 0.01)
        with pytest.raises(Unavailable, match="Not that"):
            await link.request("tab.open")


async def test_a_host_whose_hello_cannot_be_saved_gives_the_servers_reason(home):
    link, server = Link(home), LinkServer(checked=False)
    server.answers["hello"] = lambda **_: refusal(retry=True)
    async with server.serving(home):
        running = asyncio.create_task(link.run())
        await eventually(lambda: len(server.all("hello")) > 1)
        with pytest.raises(Unavailable, match="Not that"):
            await link.request("tab.open")
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)


async def test_a_request_says_whether_it_was_refused_or_lost(home):
    link, server = Link(home), LinkServer(checked=False)
    with pytest.raises(Unavailable):
        await link.request("ask")
    server.answers["ask"] = in_turn(refusal(retry=False), Cut)
    async with connected(link, server, home):
        with pytest.raises(Refused, match="Not that") as refused:
            await link.request("ask")
        assert not isinstance(refused.value, Unavailable)
        with pytest.raises(Unavailable):
            await link.request("ask")
        await eventually(lambda: len(server.all("hello")) == 2)


async def test_hello_names_the_messages_whose_outcome_is_still_to_come(home):
    link, server = Link(home), LinkServer(checked=False)
    link.in_flight = lambda: [7]
    link.report("message.release", id=3, attempt=0)
    link.report("message.unconfirmed", id=4, attempt=0, detail="A dialog opened.")
    link.report("message.received", tab=1, references=["mt-000000000005"])
    async with connected(link, server, home):
        hello = server.all("hello")[0]
        assert (hello["in_flight"], hello["receipts"]) == ([3, 4, 7], ["mt-000000000005"])


async def test_a_section_gives_its_newest_rows_and_the_servers_clock(home):
    link, server = Link(home), LinkServer(checked=False)
    async with connected(link, server, home):
        before = link.server_now()
        await server.send("tabs", [{"id": 1}])
        await server.send("tabs", [], ahead=3600)
        await link.request("ping")
        assert await anext(link.section("tabs")) == []
        assert link.server_now() - before > 3500


async def test_proxy_variables_do_not_steer_the_link(home, monkeypatch):
    decoy = await asyncio.start_server(lambda reader, writer: writer.close(), "127.0.0.1", 0)
    for name in ("http_proxy", "https_proxy", "ws_proxy", "all_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{decoy.sockets[0].getsockname()[1]}")
    monkeypatch.setenv("no_proxy", "")
    link, server = Link(home), LinkServer(checked=False)
    async with decoy, asyncio.timeout(30), connected(link, server, home):
        assert server.all("hello")


async def test_the_link_starts_afresh_after_the_machine_has_slept(home, monkeypatch, time_machine):
    monkeypatch.setattr(link_module, "PING_SECONDS", 0.5)
    time_machine.move_to(1_800_000_000, tick=False)
    link, server = Link(home), LinkServer(checked=False)
    async with connected(link, server, home):
        await server.hears("ping")
        assert len(server.all("hello")) == 1
        await eventually(lambda: time_machine.shift(3600) or len(server.all("hello")) > 1)
