import os

import click

from maiterm.cli import terminal
from maiterm.cli.stdio.identity import tab_for
from maiterm.common.client import refuse_inside_agent
from maiterm.common.home import Home


@click.command()
@click.option("--name", default="", help="The tab's name. The same name in the same folder is the same tab.")
@click.option("--project", default="", help="A project's name or id. Default: this folder's repository.")
@click.option("--folder", help="Start as if in this folder, for a client that has no folder of its own.")
def command(name: str, project: str, folder: str | None) -> None:
    """Serve the tools over standard input and output, for a client that starts its MCP servers itself."""
    refuse_inside_agent()
    home = Home.find()
    if folder:
        os.chdir(os.path.expanduser(folder))  # noqa: PTH111 (Path.expanduser can raise)
    upstream, instructions = tab_for(home, name=name, project=project, folder=terminal.current_folder())
    from maiterm.cli.stdio.serving import serve  # the SDK takes most of a second to import

    serve(upstream, instructions)
