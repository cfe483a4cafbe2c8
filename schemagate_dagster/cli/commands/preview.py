"""`preview`."""

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.deliveries import print_finding
from schemagate_dagster.cli.printing.previews import print_rows
from schemagate_dagster.cli.printing.specs import view_spec
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.pipeline.views.preview import sample_rows, trial


@click.command()
@options.spec
@click.option("--rows", type=click.IntRange(1, 100), default=3, show_default=True, help="How many sample rows.")
@options.json
@click.pass_obj
def preview(call: Invocation, spec: int, rows: int, as_json: bool) -> None:
    """Show what a spec would load and reject, with sample rows as they would be published."""
    view = view_spec(call, spec)
    delivery = view.delivery
    result, samples = trial(call.project, view.spec, delivery), sample_rows(call.project, view.spec, delivery, rows)
    if as_json:
        return print_json({"spec": spec, "counts": result.counts, "findings": result.findings, "rows": samples})
    print_rows(samples)
    n = result.counts
    say(f"\nOf {n.read:,} rows, {n.loaded:,} would load, {n.rejected:,} be rejected and {n.skipped:,} skipped.")
    for finding in result.findings:
        print_finding(finding, details=True, is_held=True)
    return call.suggest(view.suggestions)
