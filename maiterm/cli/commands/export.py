import click

from maiterm.cli.server import exec_manage


@click.command("export")
@click.option("--project", default="", help="A name or id. By default, the project of the current folder.")
@click.option("--format", "file_format", type=click.Choice(["json", "csv"], case_sensitive=False), default="json")
def command(project: str, file_format: str) -> None:
    """Print a project's tasks as JSON or CSV, either of which imports back."""
    exec_manage("export_tasks", f"--project={project}", f"--format={file_format}")
