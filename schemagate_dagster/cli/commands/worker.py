"""`worker`."""

import os

import click

from schemagate_dagster.cli.invocation import Invocation


@click.command()
@click.option(
    "--concurrency", type=click.IntRange(1), default=1, show_default=True, help="How many steps to run at once."
)
@click.option("--name", metavar="NAME", help="Its name in Dagster's log. Defaults to its process id and host.")
@click.pass_obj
def worker(call: Invocation, concurrency: int, name: str | None) -> None:
    """Run Dagster's steps from the broker, until stopped."""
    from schemagate_dagster.orchestration.hosting.standalone import PROJECT_VARIABLE
    from schemagate_dagster.orchestration.hosting.workers import work

    files = call.files
    os.environ[PROJECT_VARIABLE] = str(files.root)
    work(files, concurrency, name)
