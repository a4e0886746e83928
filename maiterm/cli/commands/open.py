import click

from maiterm.common.browser import open_in_browser
from maiterm.common.client import Client
from maiterm.common.home import Home

PAGES = {"home": "", "board": "/admin/board/", "decisions": "/admin/decisions/", "weave": "/admin/weave/"}


@click.command("open")
@click.argument("page", type=click.Choice(list(PAGES)), default="home")
@click.option("--print", "only_print", is_flag=True, help="Print the link, and open no browser.")
def command(page: str, only_print: bool) -> None:
    """Sign in to the console, by a link that works once."""
    body = {"page": PAGES[page]} if PAGES[page] else {}
    link = Client.connect(Home.find()).post("sign-in-links/", **body)["url"]
    if only_print or not open_in_browser(link):
        click.echo(link)
