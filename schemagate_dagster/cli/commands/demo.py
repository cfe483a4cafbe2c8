"""`demo`: the example project, and its story."""

import shlex
from pathlib import Path

import click

from schemagate_dagster.cli import exits
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import say


class _Terminal:
    def __init__(self, program: click.Command, folder: Path) -> None:
        self._program, self._folder = program, folder

    def heading(self, text: str) -> None:
        say(f"\n== {text}", color="magenta", bold=True)

    def tell(self, text: str) -> None:
        say(text)

    def command(self, *words: str) -> int:
        say(f"\n$ schemagate {shlex.join(words)}", bold=True)
        return exits.run(self._program, ["-C", str(self._folder), *words])


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path, file_okay=False), metavar="[DIR]")
@click.pass_obj
def demo(call: Invocation, folder: Path | None) -> None:
    """Create the example project, and run its files through Dagster.

    DIR is ./demo unless it is given. It must be new, empty, or left by an earlier demo.
    """
    from schemagate_dagster.demo import play

    folder = call.folder = folder or call.folder or Path("demo")
    passwords = play(folder, _Terminal(call.ctx.find_root().command, folder))
    say(f"\nSign-ins for the review site, shown only now (for a new one: {call.command('user password NAME')}):")
    for name, password in passwords.items():
        say(f"  {name:5} {password}", bold=True)
    say(f"\nThe project is in {folder.resolve()}. To see it in Dagster's UI and the site, and to send files:")
    say(f"  {call.command('dev')}   # in a clone of schemagate: make dev", color="cyan")
