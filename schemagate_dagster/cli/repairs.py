"""`backfill`, `rebuild`, `contract`, `purge` and `backup`."""

from datetime import UTC, datetime
from pathlib import Path

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.outcomes import report_outcomes
from schemagate_dagster.cli.output import json_option, print_json, print_table, say
from schemagate_dagster.cli.row_changes import print_changes
from schemagate_dagster.cli.showing import view_spec
from schemagate_dagster.domain import approval
from schemagate_dagster.pipeline.decisions import backfill as backfilling
from schemagate_dagster.pipeline.decisions import backfill_plan, dropping
from schemagate_dagster.pipeline.decisions.purge import purge as purge_delivery
from schemagate_dagster.pipeline.running import materialize
from schemagate_dagster.pipeline.tables import syncing
from schemagate_dagster.pipeline.tables.implied import recorded_tables
from schemagate_dagster.pipeline.upkeep.backup import backup as back_up
from schemagate_dagster.pipeline.views.suggestions import Suggestion


@click.command()
@click.argument("spec", type=options.NUMBER)
@click.option("--delivery", "only", multiple=True, type=options.NUMBER, metavar="N", help="Only these deliveries.")
@click.option("--apply", is_flag=True, help="Load them again now. Run it again to resume.")
@click.option("--queue", is_flag=True, help="Order it, and leave the work to Dagster or the next `run`.")
@click.option("--cancel", is_flag=True, help="Call off what has not loaded again yet.")
@options.comment
@json_option
@click.pass_obj
def backfill(
    call: Invocation,
    spec: int,
    only: tuple[int, ...],
    apply: bool,
    queue: bool,
    cancel: bool,
    comment: str,
    as_json: bool,
) -> int:
    """Show what loading past deliveries under a spec would change, or do it."""
    project = call.project
    if apply + queue + cancel > 1:
        raise click.UsageError("Pass one of --apply, --queue and --cancel.")
    if not (apply or queue or cancel):
        plan = backfill_plan.plan(project, call.actor, spec, only)
        if as_json:
            print_json(plan)
        else:
            _print_plan(call, plan, "".join(f" --delivery {number}" for number in only))
        return 0
    if cancel:
        numbers = backfilling.cancel(project, call.actor, spec)
    else:
        numbers = backfilling.order(project, call.actor, spec, only, comment)
    if apply:
        outcome = materialize(project, call.actor, project.feed_of_spec(spec)) if numbers else None
        code = report_outcomes(call, [outcome] if outcome else [], as_json, "No delivery is left to load again.")
        if not (as_json or code):
            call.suggest(view_spec(call, spec).suggestions)
        return code
    if as_json:
        print_json({"spec": spec, "deliveries": numbers})
    else:
        say(f"{'Called off' if cancel else 'Ordered'} for deliveries: {', '.join(map(str, numbers)) or 'none'}.")
    return 0


def _print_plan(call: Invocation, plan: backfill_plan.Plan, only: str) -> None:
    if not plan.deliveries:
        return say(f"No delivery is left to load into {plan.table} under spec {plan.spec}.")
    print_table(
        ["delivery", "file", "loaded under", "rows", "rejected", f"under spec {plan.spec}"],
        (
            [
                each.delivery,
                each.file,
                f"spec {each.loaded_under}",
                each.counts and f"{each.counts.loaded:,}",
                each.counts and f"{each.counts.rejected:,}",
                f"does not fit: {each.misfit}"
                if each.misfit
                else f"would be held: {each.hold}"
                if each.hold
                else "fits",
            ]
            for each in plan.deliveries
        ),
    )
    view = view_spec(call, plan.spec)
    suggestions = [Suggestion(f"backfill {plan.spec}{only} --apply", "nothing has changed yet")]
    if not approval.is_approved(view.state):
        say(view.summary)
        suggestions = view.suggestions
    if plan.changes:
        say()
        print_changes(plan.changes)
    misfits = [each.delivery for each in plan.deliveries if each.misfit]
    other = [
        Suggestion(f"propose --feed {view.feed.name} --delivery {n} --force", "for the other layout")
        for n in misfits[:1]
    ]
    return call.suggest([*(suggestions if plan.changes else []), *other])


@click.command()
@click.argument("table", required=False)
@json_option
@click.pass_obj
def rebuild(call: Invocation, table: str | None, as_json: bool) -> None:
    """Make a table, or all of them, again from the archive and the record."""
    names = [table] if table else recorded_tables(call.project)
    rows = {name: syncing.rebuild(call.project, call.actor, name) for name in names}
    if as_json:
        return print_json({"tables": rows})
    return say(
        "\n".join(f"Rebuilt {name}: {count:,} rows." for name, count in rows.items()) or "There is no table yet."
    )


@click.command()
@click.argument("table")
@click.option("--column", "columns", multiple=True, metavar="C", help="Drop only these retired columns.")
@options.reason
@json_option
@click.pass_obj
def contract(call: Invocation, table: str, columns: tuple[str, ...], reason: str, as_json: bool) -> None:
    """Drop a superseded table, or retired columns. Each of the table's approvers runs it."""
    drop = dropping.drop(call.project, call.actor, table, columns, reason, datetime.now(UTC).date())
    what = f"{', '.join(drop.columns)} of {table}" if columns else f"the table {table}"
    if as_json:
        print_json(drop)
    elif drop.done:
        say(f"Dropped {what}. The senders' files stay in the archive.")
    else:
        say(f"{len(drop.approvers)} of {drop.required} have approved dropping {what}. Someone else must run this too.")


@click.command()
@click.argument("number", type=options.NUMBER, metavar="ID")
@options.reason
@json_option
@click.pass_obj
def purge(call: Invocation, number: int, reason: str, as_json: bool) -> None:
    """Erase a dismissed or retracted delivery's files and samples. Two people run it."""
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


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), metavar="DIR")
@json_option
@click.pass_obj
def backup(call: Invocation, folder: Path, as_json: bool) -> None:
    """Copy the YAML, the log, the archive and the key into a new folder, while the project is in use."""
    result = back_up(call.project, folder)
    if as_json:
        return print_json({"folder": folder, "entries": result.entries, "files": result.files, "head": result.head})
    say(f"Backed up and verified {result.entries:,} entries and {result.files:,} files in {folder}.")
    return say("It holds the signing key, so guard it. To restore: copy it into place, then run `schemagate rebuild`.")
