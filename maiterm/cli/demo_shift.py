"""The shift in `maiterm demo`: a repository, a small plan, and scripted agents."""

from pathlib import Path

from maiterm.cli import terminal
from maiterm.common import local_wire, wire
from maiterm.common.client import Client
from maiterm.common.environment import scrubbed
from maiterm.common.home import Home
from maiterm.host import repository
from maiterm.host.git import merging
from maiterm.host.git.running import git

_PLAY = Path(__file__).parent / "plays" / "shift" / "agent.play"
_WORKSTREAM = "Growers’ ledger"
# Title, the file and its text, and the places in this list of the prerequisites.
_PLAN: list[tuple[str, str, str, list[int]]] = [
    ("Record who grew each crate", "columns.txt", "grower", []),
    ("Record each crate’s weight", "columns.txt", "grams", []),
    ("Set the price of a kilo", "price.txt", "0.80", []),
    ("Round to the cent", "rounding.txt", "half-even", [2]),
    ("Total each grower’s day", "totals.txt", "sum by grower", [0, 1]),
    ("Print the weekly statement", "statement.txt", "every Friday", [3, 4]),
]


def start(home: Home, folder: Path) -> None:
    git(folder, "init", "--quiet")
    git(folder, *merging.identity(folder), "commit", "--quiet", "--allow-empty", "-m", "Begin")
    place = local_wire.service_place(project="", create=True, **repository.locate(folder))
    project = terminal.ask(home, place)["project"]
    client, ids = Client.connect(home), list[int]()
    for title, name, text, after in _PLAN:
        fields = {"detail": f"Write `{text}` to `ledger/{name}`.", "block_on": [ids[place] for place in after]}
        ids.append(client.post(f"projects/{project}/tasks/", title=title, workstream=_WORKSTREAM, **fields)["id"])
    launch = local_wire.ShiftLaunch(
        runtime="demo",
        arguments=["--play", str(_PLAY)],
        agents=3,
        folder=str(folder),
        environment=scrubbed(),
        umask=0o077,
    )
    settings = wire.ShiftSettings(
        workstream=_WORKSTREAM,
        until="",
        max_tasks=None,
        setup="",
        check="sleep 1; ! grep -rq TODO ledger",
        timeout_seconds=60,
        pass_env=[],
        review=False,
        new_tasks=False,
        take_assigned=False,
    )
    terminal.ask(home, local_wire.shift_open(project=project, launch=launch, settings=settings, dry_run=False))
