"""`validate`."""

import click

from schemagate_dagster.cli import exits, options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import complain, print_json, say
from schemagate_dagster.domain.wording import counted


@click.command()
@click.option("--against", metavar="REV", help="A git revision or a project's folder to compare with.")
@options.json
@click.pass_obj
def validate(call: Invocation, against: str | None, as_json: bool) -> int:
    """Check the project's YAML, and name the feeds that need a new spec.

    Exits with 2 for an error in the YAML, and 1 for a change that published rows could not follow.
    """
    from schemagate_dagster.pipeline.upkeep import validation

    found = validation.validate(call.files, against)
    code = exits.FOUND if found.breaking else 0
    if found.errors:
        code = exits.REFUSED
    if as_json:
        print_json(vars(found) | {"schemas": list(found.schemas), "feeds": list(found.feeds)})
        return code
    for error in found.errors:
        complain(error)
    if not found.errors:
        say(f"The YAML is valid: {counted(len(found.schemas), 'schema')} and {counted(len(found.feeds), 'feed')}.")
    feeds_by_change: dict[tuple[str, ...], list[str]] = {}
    for due in found.due:
        label = f"{due.feed} (after spec {due.spec})" if due.spec else due.feed
        feeds_by_change.setdefault(tuple(due.changes), []).append(label)
    for changes, labels in feeds_by_change.items():
        say(f"A new spec is due for {', '.join(labels)}:", color="yellow")
        say("\n".join(f"  {change}" for change in changes))
    for change in found.breaking:
        say(f"Breaking: {change}", color="red")
    for note in found.notes:
        say(note)
    if found.compared_with is None and not found.errors:
        say("There is no record here. To see which specs an edit makes due, pass --against with a git revision.")
    elif not (found.due or found.errors):
        say(f"No spec is due, compared with {found.compared_with}.")
    return code
