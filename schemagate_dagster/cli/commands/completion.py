"""`completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print a shell's script for completing commands and options.

    For bash, add this to ~/.bashrc: eval "$(schemagate completion bash)"
    """
    click.echo(_SHELLS[shell](ctx.find_root().command, {}, "schemagate", "_SCHEMAGATE_COMPLETE").source())
