import click

from maiterm.cli.server import exec_manage
from maiterm.common.client import refuse_inside_agent


@click.command("move-to-postgres")
def command() -> None:
    """Move all data from SQLite into PostgreSQL.

    Stop the server first, and set MAITERM_DATABASE_URL to an empty database.
    """
    refuse_inside_agent()
    exec_manage("move_to_postgres")
