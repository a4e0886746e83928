"""What kind of failure stopped a turn: one that passes, one that needs a human, or a usage limit."""

import logging
import re
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from maiterm.common.stalls import UNKNOWN_LIMIT_SECONDS
from maiterm.host import receipts
from maiterm.host.runtimes import files
from maiterm.host.runtimes.base import EntryKind, Fault, Reading
from maiterm.host.tabs import Tab
from maiterm.host.turns import Prompt

logger = logging.getLogger(__name__)

LOG_SECONDS = 5  # a CLI may write its log only after its hook has run
_RESET_SLACK_SECONDS = 5
_PASSES = re.compile(r"(?i)rate.limit|overloaded")  # these often advise on keys and billing too
_NEEDS_HUMAN = re.compile(
    r"""(?ix) \b(?:error|status|code)\W{1,4}40[123]\b | unauthori[sz]ed | unauthenticated | authentication | /login
    | api.key | (?:log|sign).?in\b | billing | credit.balance | insufficient.(?:quota|credit|balance) | payment
    | (?:prompt|input).is.too.long | context.(?:length|window) | exceeds.the.maximum.number.of.tokens"""
)


def notice(tab: Tab, reading: Reading) -> None:
    """For an idle agent, whose turn may have failed with no hook to say so. The log goes before the screen."""
    turn = tab.turn
    if turn.fault and turn.fault.waits:  # Esc has ended the wait
        turn.fault = None
    if turn.fault or not (turn.prompt and turn.state_at):  # an error on a resumed screen is an earlier run's
        return
    if text := _logged(tab, turn.prompt) if tab.runtime.logs_failures else reading.failure:
        turn.fail(Fault(text), at=time.monotonic())
        turn.save(tab.files)


def current(tab: Tab) -> Fault | None:
    """The log is read again whenever it has grown."""
    turn = tab.turn
    if turn.fault and (size := _log_size(turn.prompt)) != turn.diagnosed_at:
        turn.fault, turn.diagnosed_at = _diagnosed(tab, turn.fault), size
    return turn.fault


def at_its_limit(tab: Tab) -> bool:
    """Whether a message would be wasted on it."""
    if (fault := current(tab)) is None or not fault.limit:
        return False
    if fault.resets_at:
        return time.time() < fault.resets_at + _RESET_SLACK_SECONDS
    return time.time() < tab.turn.fault_on + UNKNOWN_LIMIT_SECONDS


def _log_size(prompt: Prompt | None) -> int:
    with suppress(OSError, ValueError):
        return Path(prompt.log).stat().st_size if prompt and prompt.log else 0
    return 0


def _logged(tab: Tab, prompt: Prompt) -> str:
    """A night's turn logs megabytes, and only its end matters."""
    prompt = replace(prompt, offset=max(prompt.offset, _log_size(prompt) - files.TAIL_BYTES))
    last = deque(receipts.entries_since(tab, prompt), maxlen=1)
    return next((entry.text for entry in last if entry.kind is EntryKind.ENDED), "")


def _diagnosed(tab: Tab, fault: Fault) -> Fault:
    log = tab.turn.prompt.log if tab.turn.prompt else ""
    try:
        fault = tab.runtime.diagnose(fault, log=log, environment=tab.record.variables)
    except Exception:  # the log is the agent's, and the runtime may be a user's
        logger.exception("The %s runtime could not read a failure.", tab.record.runtime)
    by_its_words = bool(_NEEDS_HUMAN.search(fault.text)) and not _PASSES.search(fault.text)
    return replace(fault, needs_human=fault.needs_human or (by_its_words and not fault.limit))
