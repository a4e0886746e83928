import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@click.command()
@click.argument("shell", type=click.Choice(list(SHELLS)))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    It completes commands, options, runtimes and tab names.

    \b
    bash, in ~/.bashrc:                   eval "$(maiterm completion bash)"
    zsh, in ~/.zshrc after compinit:      eval "$(maiterm completion zsh)"
    fish, in ~/.config/fish/config.fish:  maiterm completion fish | source
    """
    click.echo(SHELLS[shell](context.find_root().command, {}, "maiterm", "_MAITERM_COMPLETE").source())
