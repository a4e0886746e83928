import click

from maiterm.cli.server import exec_manage


@click.command("backup")
@click.argument("path", required=False, type=click.Path())
def command(path: str | None) -> None:
    """Copy all data to one file, while the server runs or not.

    PATH is a new file or a folder. The default is backups/ in the data folder.
    """
    exec_manage("backup", *(["--", path] if path else []))
