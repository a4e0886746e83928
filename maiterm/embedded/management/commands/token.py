from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand

from maiterm.common.client import refuse_inside_agent
from maiterm.common.errors import NotFound
from maiterm.core.actions.hosts import add_host
from maiterm.core.actions.operators import first_operator
from maiterm.core.actions.tokens import issue_operator_token
from maiterm.core.actors import SYSTEM
from maiterm.embedded.schema import prepare_for_command


class Command(BaseCommand):
    help = "Print a new operator token, or the token of a new host."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="what the token is for")
        parser.add_argument("--user", help="whose it is; by default, the first operator's")
        parser.add_argument("--host", action="store_true", help="add a host of that name, and print its token")

    def handle(self, *args: Any, name: str, user: str | None, host: bool, **options: Any) -> str:
        refuse_inside_agent()
        prepare_for_command()
        owner = User.objects.filter(username=user, is_staff=True).first() if user else first_operator()
        if owner is None:
            raise NotFound(f"No staff user is named {user}. Add one in the console, under Users.")
        if host:
            return add_host(owner=owner, name=name)[1]
        return issue_operator_token(actor=SYSTEM, user=owner, name=name)[1]
