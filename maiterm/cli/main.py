import importlib
import io
import os
import pkgutil
import sys

import click

from maiterm import __version__
from maiterm.cli import commands
from maiterm.common.errors import Refused
from maiterm.common.text import one_line


class Commands(click.Group):
    """Imports only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (module := self._modules().get(cmd_name)) is None:
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{module}").command
        return command

    @staticmethod
    def _modules() -> dict[str, str]:
        names = (module.name for module in pkgutil.iter_modules(commands.__path__))
        return {name.rstrip("_").replace("_", "-"): name for name in names}


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="maiterm %(version)s")
def maiterm() -> None:
    """One task list for you and your coding agents, and follow-ups typed back into their terminals.

    Start with `maiterm run claude`, or with `maiterm run demo`, which needs no account.
    """


def main() -> None:
    """Any failure is one line on standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for what the locale's character set lacks
    try:
        status = maiterm.main(prog_name="maiterm", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        status = 0
    except click.UsageError as error:
        where = error.ctx.command_path if error.ctx else "maiterm"
        status = _fail(f"{error.format_message()} See: {where} --help", error.exit_code)
    except click.ClickException as error:
        status = _fail(error.format_message(), error.exit_code)
    except Refused as refusal:
        status = _fail(refusal.message, 1)
    except click.Abort:
        status = 130
    except OSError as error:
        status = _fail(f"{error.strerror or error}{f': {os.fsdecode(error.filename)}' if error.filename else ''}.", 1)
    sys.exit(status if isinstance(status, int) else 0)


def _fail(message: str, status: int) -> int:
    click.echo(f"maiterm: {one_line(message)}", err=True)
    return status
