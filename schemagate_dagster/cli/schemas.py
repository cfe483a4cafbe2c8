"""`schema`: commands on a target schema."""

import click

from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.output import json_option, print_json, say
from schemagate_dagster.pipeline.learning import new_aliases


@click.group()
def schema() -> None:
    """Work on a target schema."""


@schema.command()
@click.argument("name")
@click.option("--dry-run", is_flag=True, help="Show the aliases, and leave the file alone.")
@json_option
@click.pass_obj
def learn(call: Invocation, name: str, dry_run: bool, as_json: bool) -> None:
    """Write the headers that people confirmed into the schema file, as aliases."""
    aliases = new_aliases(call.project, name)
    if aliases and not dry_run:
        call.project.files.add_aliases(name, aliases)
    if as_json:
        return print_json({"schema": name, "aliases": aliases, "written": bool(aliases) and not dry_run})
    for field, headers in aliases.items():
        say(f"{field}: {', '.join(headers)}")
    written = f"{'Would add' if dry_run else 'Added'} these aliases to {call.project.files.schema_paths()[name]}."
    return say(written if aliases else "The schema already knows every header that people have confirmed.")
