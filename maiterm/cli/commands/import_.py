import click

from maiterm.cli.server import exec_manage
from maiterm.common.client import refuse_inside_agent


@click.command("import")
@click.argument("path", type=click.Path(allow_dash=True))
@click.option("--project", default="", help="A name or id. By default, the project of the current folder.")
@click.option("--dry-run", is_flag=True, help="Report what would be imported, and save nothing.")
def command(path: str, project: str, dry_run: bool) -> None:
    """Import tasks from another board, a checklist, a sheet or an export.

    PATH is a Beads, Backlog.md or Task Master board or the repository that holds one, a Markdown checklist, a CSV
    file or a maiterm export; - is standard input. Tasks that were imported before are skipped.
    """
    if not dry_run:
        refuse_inside_agent()
    exec_manage("import_tasks", f"--project={project}", *(["--dry-run"] if dry_run else []), "--", path)
