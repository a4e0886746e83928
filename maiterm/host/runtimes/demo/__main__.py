"""Starts the demo agent in this terminal."""

import argparse
import asyncio
import codecs
import os
import re
import signal
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from maiterm.host.runtimes.demo.agent import Agent
from maiterm.host.runtimes.demo.keys import KeyReader
from maiterm.host.runtimes.demo.link import Link
from maiterm.host.runtimes.demo.play import TOUR, Play
from maiterm.host.runtimes.demo.session import Session, Transcript
from maiterm.host.runtimes.demo.steps import perform


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="maiterm run demo --", description="A scripted agent.", allow_abbrev=False)
    parser.add_argument("prompt", nargs="?", default="", help="a first prompt, in place of the tour")
    parser.add_argument("--quiet", action="store_true", help="skip the tour")
    parser.add_argument("--play", type=Path, metavar="FILE", help="follow this script in place of the tour")
    parser.add_argument("--transcript", type=Path, metavar="FILE", help="append all that reaches the agent, as JSON")
    parser.add_argument("--slow-start", type=float, metavar="SECONDS", help="wait, then ask to trust the folder")
    parser.add_argument("--resume", metavar="SESSION", help="continue a session")
    parser.add_argument("--fork", action="store_true", help="with --resume, continue a copy")
    return parser.parse_args()


def _play(options: argparse.Namespace) -> Play:
    try:
        play = Play() if options.quiet and not options.play else Play.read(options.play or TOUR)
    except (OSError, UnicodeError, re.error) as error:
        sys.exit(f"Cannot read the play {options.play}: {error}")
    return Play(scenes=play.scenes) if options.prompt and not options.play else play


def _session(options: argparse.Namespace, home: Path) -> tuple[Session, str]:
    if not options.resume:
        return Session(), "startup"
    try:
        session = Session.load(home, options.resume)
    except OSError:
        sys.exit(f"There is no demo session {options.resume}.")
    return (session.fork(), "fork") if options.fork else (session, "resume")


@contextmanager
def _full_screen() -> Iterator[None]:
    before = termios.tcgetattr(0)
    tty.setraw(0)
    os.write(1, b"\x1b[?1049h\x1b[?2004h")  # the alternate screen, and bracketed paste
    try:
        yield
    finally:
        os.write(1, b"\x1b[?2004l\x1b[?1049l\x1b[?25h")
        termios.tcsetattr(0, termios.TCSADRAIN, before)


def _listen(agent: Agent) -> None:
    decoder, reader = codecs.getincrementaldecoder("utf-8")("replace"), KeyReader()

    def read() -> None:
        if not (received := os.read(0, 65536)):
            agent.finish()
        for key in reader.feed(decoder.decode(received)):
            agent.press(key)

    asyncio.get_running_loop().add_reader(0, read)
    asyncio.get_running_loop().add_signal_handler(signal.SIGWINCH, agent.paint)


async def _main(options: argparse.Namespace) -> None:
    if not (os.isatty(0) and os.isatty(1)):
        sys.exit("The demo agent needs a terminal. Start it with `maiterm run demo`.")
    link = Link.from_environment()
    session, source = _session(options, link.home)
    slow_start = options.slow_start if session.slow_start is None else session.slow_start
    session.slow_start = None
    agent = Agent(link, session, _play(options), Transcript(options.transcript), perform)
    with _full_screen():
        _listen(agent)
        agent.spawn(agent.run(source=source, slow_start=slow_start, prompt=options.prompt))
        await agent.finished
        await agent.hook("session_ended")
    agent.record("exit")


if __name__ == "__main__":
    asyncio.run(_main(_options()))
