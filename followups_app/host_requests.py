"""A host's requests about the watch scripts that it runs."""

from followups_app.actions import runs
from followups_app.models import ScriptRun
from followups_app.queries.runs import run_on, runs_for, watches_for
from maiterm.common import wire
from maiterm.common.errors import Invalid, Refused
from maiterm.common.text import one_line, printable
from maiterm.core.actors import Actor
from maiterm.core.models import Host
from maiterm.delivery import link

link.section(wire.RUNS)(runs_for)
link.section(wire.WATCHES)(watches_for)


@link.handles(wire.run_claim)
def claim(host: Host, id: int) -> None:
    if (run := run_on(host, id)) is None:
        raise Refused("gone", f"There is no run {id}.")
    runs.claim_run(actor=Actor.host(host), run=run)


@link.handles(wire.run_done)
def done(
    host: Host,
    id: int,
    result: str,
    exit_code: int | None = None,
    output: str = "",
    detail: str = "",
    seconds: float | None = None,
    **_: bool,
) -> None:
    if result not in ScriptRun.Result.values:
        raise Invalid("invalid", f"run.done: result must be one of {', '.join(ScriptRun.Result.values)}.")
    if run := run_on(host, id):  # it may have been pruned, or deleted with its tab
        report = {"exit_code": exit_code, "output": printable(output), "detail": one_line(detail), "seconds": seconds}
        runs.finish_run(actor=Actor.host(host), run=run, result=ScriptRun.Result(result), **report)
