"""`backfill`."""

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.outcomes import report_outcomes
from schemagate_dagster.cli.printing.row_changes import print_changes
from schemagate_dagster.cli.printing.specs import view_spec
from schemagate_dagster.cli.printing.terminal import print_json, print_table, say
from schemagate_dagster.domain import approval
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.decisions import backfill as backfilling
from schemagate_dagster.pipeline.decisions import backfill_plan
from schemagate_dagster.pipeline.running import materialize


@click.command()
@options.spec
@click.option("--delivery", "only", multiple=True, type=options.NUMBER, metavar="N", help="Only these deliveries.")
@click.option("--apply", is_flag=True, help="Reload them now. Run it again to resume.")
@click.option("--queue", is_flag=True, help="Leave the reloading to Dagster or the next `run`.")
@click.option("--cancel", is_flag=True, help="Cancel the reloads that have not happened yet.")
@options.comment
@options.json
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


def _fate(misfit: str | None, hold: str | None) -> str:
    if misfit:
        return f"does not fit: {misfit}"
    return f"would be held: {hold}" if hold else "fits"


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
                _fate(each.misfit, each.hold),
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
