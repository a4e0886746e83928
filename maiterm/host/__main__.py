"""`python -m maiterm.host [--stop-with-stdin]`"""

import asyncio
import logging
import os
import signal
import sys
import time
from contextlib import suppress

from maiterm.common import open_files
from maiterm.common.home import Home
from maiterm.common.logs import NoSecrets
from maiterm.host.daemon import Host

LOCK_SECONDS = 5


def main() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s host: %(message)s")
    logging.getLogger().handlers[0].addFilter(NoSecrets())
    home = Home.find().create()
    open_files.raise_limit()
    # The host of a server that was just killed may still be on its way out.
    deadline = time.monotonic() + LOCK_SECONDS
    while not home.host_lock.acquire():
        if time.monotonic() > deadline:
            sys.exit(f"A terminal host already runs for {home.path}.")
        time.sleep(0.05)
    asyncio.run(_serve(home, stop_with_stdin="--stop-with-stdin" in sys.argv))


async def _serve(home: Home, *, stop_with_stdin: bool) -> None:
    loop = asyncio.get_running_loop()
    working = asyncio.create_task(Host(home).run())

    def stop_at_end_of_input() -> None:
        if not os.read(0, 4096):
            loop.remove_reader(0)
            working.cancel()

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        loop.add_signal_handler(number, working.cancel)
    if stop_with_stdin:
        loop.add_reader(0, stop_at_end_of_input)
    with suppress(asyncio.CancelledError):
        await working


if __name__ == "__main__":
    main()
