"""`dev`: Dagster's UI and sensors on this machine, and the review site beside them."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import say
from schemagate_dagster.domain.errors import Unavailable


@click.command()
@click.option(
    "--port", type=click.IntRange(1, 65535), default=3000, metavar="N", show_default=True, help="Dagster's port."
)
@click.option(
    "--site-port",
    type=click.IntRange(1, 65535),
    metavar="N",
    help="The review site's port. Defaults to one above --port.",
)
@click.option("-v", "--verbose", is_flag=True, help="Show all of Dagster's messages.")
@click.pass_obj
def dev(call: Invocation, port: int, site_port: int | None, verbose: bool) -> None:
    """Run Dagster's UI, the sensors that take dropped files, and the review site."""
    project = call.project
    say("Starting Dagster...")
    from schemagate_dagster import web
    from schemagate_dagster.orchestration.hosting.server import HOST, serving

    dagster_url = f"http://{HOST}:{port}"
    try:
        site = web.Server(project, HOST, site_port or (port + 1) % 65536, dagster_url)
    except Unavailable:
        if site_port:
            raise
        site = web.Server(project, HOST, 0, dagster_url)
    with (
        suppress(KeyboardInterrupt),
        _interruptible(),
        site.in_background(),
        serving(project.files, port, site.url, say, verbose) as server,
    ):
        say(f"The review site is at {site.url}", bold=True)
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
        if handler is not signal.SIG_IGN or number.name != "SIGHUP":  # nohup is respected
            signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
