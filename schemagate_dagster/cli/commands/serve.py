"""`serve`: the review site alone."""

import click

from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import say
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.people import access


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=3001, show_default=True, help="The port. 0 picks any free one."
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but loopback needs the setting site.url.",
)
@click.pass_obj
def serve(call: Invocation, port: int, host: str) -> None:
    """Start the review site."""
    from schemagate_dagster.web import Server

    server = Server(call.project, host, port)
    say(f"The review site is at {server.url}. Stop it with Ctrl-C.")
    if not access.accounts(call.project).by_person:
        call.suggest([Suggestion("user add NAME")], "Nobody can sign in yet. In another terminal:")
    call.project.close()
    server.run()
