"""`schema`: commands on a target schema."""

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.commands import translating
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.outcomes import report_outcomes
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline.decisions import schema_change
from schemagate_dagster.pipeline.running import materialize
from schemagate_dagster.pipeline.steps.learning import new_aliases


@click.group(commands=translating.COMMANDS)
def schema() -> None:
    """Draft, import, export or change a target schema."""


@schema.command()
@click.argument("name")
@click.option("--dry-run", is_flag=True, help="Show the aliases, and leave the file alone.")
@options.json
@click.pass_obj
def learn(call: Invocation, name: str, dry_run: bool, as_json: bool) -> None:
    """Write the headers that people confirmed into the schema file, as aliases."""
    aliases = new_aliases(call.project, name)
    if aliases and not dry_run:
        call.files.add_aliases(name, aliases)
    if as_json:
        return print_json({"schema": name, "aliases": aliases, "written": bool(aliases) and not dry_run})
    for field, headers in aliases.items():
        say(f"{field}: {', '.join(headers)}")
    written = f"{'Would add' if dry_run else 'Added'} these aliases to {call.files.schema_paths()[name]}."
    return say(written if aliases else "The schema already knows every header that people have confirmed.")


@schema.command()
@click.argument("name")
@options.json
@click.pass_obj
def propose(call: Invocation, name: str, as_json: bool) -> None:
    """After an edit to the schema, propose it to all its feeds as one change."""
    _show(call, schema_change.propose(call.project, call.actor, name), as_json)


@schema.command()
@click.argument("name")
@options.json
@click.pass_obj
def review(call: Invocation, name: str, as_json: bool) -> None:
    """Show the proposed change as one diff."""
    _show(call, schema_change.review(call.project, name), as_json)


@schema.command()
@click.argument("name")
@options.comment
@click.option("--digest", metavar="D", help="Refuse unless the change's digest still starts with this.")
@options.json
@click.pass_obj
def approve(call: Invocation, name: str, comment: str, digest: str | None, as_json: bool) -> None:
    """Approve the change for all of the schema's feeds."""
    _show(call, schema_change.approve(call.project, call.actor, name, comment, digest), as_json)


@schema.command()
@click.argument("name")
@options.comment
@options.json
@click.pass_obj
def backfill(call: Invocation, name: str, comment: str, as_json: bool) -> int:
    """Load every feed's past deliveries under the approved change. Run it again to resume."""
    project = call.project
    feeds = schema_change.order_backfill(project, call.actor, name, comment)
    outcomes = [materialize(project, call.actor, feed) for feed in feeds if project.state(feed).reloading()]
    code = report_outcomes(call, outcomes, as_json, "No delivery is left to load again.")
    for feed, numbers in ({} if as_json else schema_change.left_behind(project, name)).items():
        say(f"{feed}: no approved spec carries on the mapping of deliveries {', '.join(map(str, numbers))}.")
        call.suggest([Suggestion(f"propose --feed {feed} --delivery {numbers[-1]} --force", "then backfill that spec")])
    if not as_json and schema_change.review(project, name).specs:
        call.suggest([Suggestion(f"schema switch {name}", "to load new deliveries in the same way")])
    return code


@schema.command()
@click.argument("name")
@options.json
@click.pass_obj
def switch(call: Invocation, name: str, as_json: bool) -> None:
    """Switch all of the schema's feeds to the approved change."""
    feeds = list(dict(schema_change.switch(call.project, call.actor, name).specs))
    if as_json:
        return print_json({"schema": name, "feeds": feeds})
    say(f"Switched: {', '.join(feeds)}.")
    suggestions = [Suggestion(f"schema backfill {name}", "if past deliveries are to follow too")]
    return call.suggest(suggestions if schema_change.left_behind(call.project, name) else [])


def _show(call: Invocation, change: schema_change.SchemaChange, as_json: bool) -> None:
    feeds, name = list(dict(change.specs)), change.schema
    if as_json:
        specs = [{"feed": feed, "spec": spec.number, "status": spec.status} for feed, spec in change.specs]
        unusable = [{"feed": feed, "spec": spec} for feed, spec in change.unusable]
        document = {"schema": name, "digest": change.digest, "diff": change.diff, "specs": specs, "apart": change.apart}
        print_json(document | {"new_fields": change.new_fields, "unusable": unusable})
        return
    suggestions = [
        Suggestion(f"propose --feed {feed}", "the change needs a review of its own there") for feed in change.apart
    ]
    if not feeds:
        say(f"No change to {name} waits for its feeds together.")
        call.suggest(suggestions)
        return
    say(f"One change to {name}, for {counted(len(feeds), 'feed')}. Digest {change.digest[:12]}.", bold=True)
    for line, where in change.diff.items():
        say(f"  {line}" + (f" (in {', '.join(where)})" if len(where) < len(feeds) else ""))
    _show_layouts(change)
    if change.pending:
        so_far = ", ".join(change.pending[0].approvers.values()) or "nobody yet"
        say(f"Proposed by {change.pending[0].proposer}, and approved by {so_far}.")
        call.suggest([Suggestion(f"--actor NAME schema approve {name}", "as someone else"), *suggestions])
    else:
        say("It is approved.")
        first = Suggestion(f"schema backfill {name}", "to load past deliveries under it, as a new table needs")
        call.suggest([first, Suggestion(f"schema switch {name}", "to load new ones under it"), *suggestions])


def _show_layouts(change: schema_change.SchemaChange) -> None:
    for field in dict.fromkeys(new.field for new in change.new_fields):
        layouts = [new for new in change.new_fields if new.field == field]
        empty = [new for new in layouts if not new.source]
        filled = f"{field} is filled in {len(layouts) - len(empty)} of {counted(len(layouts), 'layout')}."
        if empty:
            say(f"{filled} It will be empty in:", color="yellow")
        else:
            say(filled)
        for new in empty:
            say(f"  {new.feed}: the layout of spec {new.layout}, as in {new.file}")
    if any(not new.source for new in change.new_fields):
        say("If a column there holds it, add its header to the field's aliases, and propose again.")
    for feed, spec in change.unusable:
        say(f"{feed}: the layout of spec {spec} needs a review of its own. A file in it will be held.", color="yellow")
