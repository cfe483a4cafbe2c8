"""`purge`."""

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.decisions.purge import purge as purge_delivery


@click.command()
@options.number
@options.reason
@options.json
@click.pass_obj
def purge(call: Invocation, number: int, reason: str, as_json: bool) -> None:
    """Erase a dismissed or retracted delivery's files and samples. Two people must run it."""
    result = purge_delivery(call.project, call.actor, number, reason)
    delivery = result.delivery
    if as_json:
        return print_json({"delivery": number, "purged": bool(delivery.purged), "same_bytes": result.twins})
    if not delivery.purged:
        say(f"On record. Delivery {number} ({delivery.file}) is erased once a second person runs this.")
        return call.suggest([Suggestion(f"--actor NAME purge {number} --reason TEXT")])
    say(f"Purged delivery {number}. Its name and hash stay on record.")
    if result.twins:
        twins = ", ".join(map(str, result.twins))
        say(f"The same bytes stay in the archive for deliveries {twins}. Purge those too.", color="yellow")
    return say(f"Delete any copy of {delivery.file} in the landing folder, in backups and in exports yourself.")
