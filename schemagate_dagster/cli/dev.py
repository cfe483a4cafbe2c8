"""`dev`: Dagster's UI and sensors on this machine."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.output import say


@click.command()
@click.option(
    "--port", type=click.IntRange(1, 65535), default=3000, metavar="N", show_default=True, help="The UI's port."
)
@click.option("-v", "--verbose", is_flag=True, help="Show all of Dagster's messages.")
@click.pass_obj
def dev(call: Invocation, port: int, verbose: bool) -> None:
    """Run Dagster's UI and the sensors that take dropped files."""
    files = call.project.files
    say("Starting Dagster...")
    from schemagate_dagster.orchestration.server import serving

    with suppress(KeyboardInterrupt), _interruptible(), serving(files, port, say, verbose) as server:
        server.wait_until_ready()
        say(f"Dagster is at {server.url}", bold=True)
        say("Files dropped in the feeds' landing folders are taken by themselves. Stop with Ctrl-C.")
        say(f"To see what needs you: {call.command('status')}")
        server.watch()
    say("Stopped.")


@contextmanager
def _interruptible() -> Iterator[None]:
    """A `kill` or a closed terminal stops the servers as Ctrl-C does."""
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before = {number: signal.getsignal(number) for number in numbers}
    for number, handler in before.items():
        if handler is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
