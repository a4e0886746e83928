import pytest

from maiterm.host.services.lookups import look_up
from maiterm.stack import signals
from maiterm.stack.actions import lookups
from maiterm.stack.actions.definitions import add_service


@pytest.fixture
def web(human, project, host):
    return add_service(
        actor=human, project=project, host=host, name="web", command="make serve", folder="/srv", port=8000
    )


@pytest.fixture
def report(host_end):
    """Report on the first service's current run, as its host."""

    def report(event, **more):
        row = host_end.section("services")[0]
        ending = {"crashed": False, "exit_code": None, "detail": "was told to stop"} if event == "ended" else {}
        host_end.request(f"service.{event}", **{"id": row["id"], "run": row["run"]} | ending | more)

    return report


@pytest.fixture
def events():
    heard, names = [], {getattr(signals, f"service_{name}"): name for name in ("ready", "stopped", "removed")}

    def hear(signal, service, **_):
        heard.append(f"{service.name} {names[signal]}")

    for signal in names:
        signal.connect(hear)
    yield heard
    for signal in names:
        signal.disconnect(hear)


@pytest.fixture
def answering_host(host_end, tmp_path, monkeypatch):
    """The host answers each lookup as it is woken, from the files under tmp_path."""

    def answer(_):
        for row in host_end.section("lookups"):
            host_end.request("lookup.answer", id=row["id"], answer=look_up(row, services=tmp_path))

    monkeypatch.setattr(lookups.wakeups, "wake_host", answer)
