"""`schemagate match`."""

from pathlib import Path

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.documents import proposal_json
from schemagate_dagster.cli.printing.proposals import print_proposals
from schemagate_dagster.cli.printing.terminal import print_json, say


@click.command("match")
@click.argument("file", type=options.PATH)
@click.option(
    "--schema", "schema_file", type=options.FILE, metavar="FILE", help="The target schema's file, or its name."
)
@click.option("--like", type=options.FILE, metavar="FILE", help="An example table, whose columns are the targets.")
@click.option("--provider", metavar="NAME", help="The matcher for columns that no name or alias matches.")
@click.option("--model", metavar="ID", help="The provider's model.")
@click.option("-v", "--verbose", is_flag=True, help="Show all the evidence.")
@options.json
@click.pass_obj
def match(
    call: Invocation,
    file: Path,
    schema_file: Path | None,
    like: Path | None,
    provider: str | None,
    model: str | None,
    verbose: bool,
    as_json: bool,
) -> None:
    """Show the mapping that would be proposed for a file."""
    from schemagate_dagster.config import load_schema, load_settings
    from schemagate_dagster.pipeline.sandbox.match import match_like, match_schema, profile_file

    settings = load_settings(None)
    settings = settings.but(provider=provider or settings.provider, model_id=model)
    if schema_file and not like:
        schema = load_schema(call.schema_file(schema_file))
        profile = profile_file(file)
        matched = match_schema(profile, schema, settings)
    elif like and not schema_file:
        profile = profile_file(file)
        matched = match_like(profile, profile_file(like), settings)
    else:
        raise click.UsageError("Give either --schema FILE or --like FILE.")
    if as_json:
        proposals = [proposal_json(proposal, number, profile) for number, proposal in enumerate(matched.proposals, 1)]
        print_json({"proposals": proposals, "rules": matched.rules, "notes": matched.notes})
        return
    print_proposals(matched.proposals, profile, verbose=verbose)
    for note in matched.notes:
        say(note, color="yellow")
