from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from maiterm.embedded.memory import hiding

with hiding("OpenSSL"):  # 6 MB that Twisted would load, though this server never speaks TLS
    from maiterm.embedded.runner import serve


class Command(BaseCommand):
    help = "Run Daphne, the Celery worker, beat and this machine's terminal host."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int)
        parser.add_argument("--any-port", action="store_true", help="on a first start, take another if it is in use")
        parser.add_argument("--no-browser", action="store_true")
        parser.add_argument("--quiet", action="store_true", help="make no sign-in link")

    def handle(self, *args: Any, port: int | None, any_port: bool, no_browser: bool, quiet: bool, **_: Any) -> None:
        serve(port=port, any_port=any_port, sign_in=not quiet, browser=not no_browser)
