"""Decisions on a whole spec."""

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.documents import delivery_json, spec_json
from schemagate_dagster.cli.printing.specs import report_spec, view_spec
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.decisions import approve as approving
from schemagate_dagster.pipeline.views.deliveries import delivery_view


@click.command()
@options.spec
@options.comment
@click.option("--digest", metavar="D", help="Refuse unless the spec's digest still starts with this.")
@click.option("--switch", "switches", is_flag=True, help="Also make it active, if this approval is the last it needs.")
@options.json
@click.pass_obj
def approve(call: Invocation, spec: int, comment: str, digest: str | None, switches: bool, as_json: bool) -> None:
    """Approve a spec in its current form."""
    decide = approving.approve_and_switch if switches else approving.approve
    state = decide(call.project, call.actor, spec, comment, digest)
    report_spec(call, spec, f"{call.actor.name} approved digest {state.digest[:12]}.", as_json)


@click.command()
@options.spec
@click.option("--comment", "--reason", required=True, metavar="TEXT", help="The reason, which goes into the audit log.")
@options.json
@click.pass_obj
def reject(call: Invocation, spec: int, comment: str, as_json: bool) -> None:
    """Reject a pending spec."""
    approving.reject(call.project, call.actor, spec, comment)
    report_spec(call, spec, "", as_json)
    if not as_json:
        call.suggest([Suggestion(f"propose --feed {call.project.feed_of_spec(spec)}", "to try again")])


@click.command()
@options.spec
@options.json
@click.pass_obj
def switch(call: Invocation, spec: int, as_json: bool) -> None:
    """Make an approved spec the feed's active one."""
    approving.switch(call.project, call.actor, spec)
    report_spec(call, spec, "", as_json)


@click.command()
@options.spec
@options.reason
@options.json
@click.pass_obj
def revoke(call: Invocation, spec: int, reason: str, as_json: bool) -> None:
    """Withdraw an approved spec, and list the published rows that came from it."""
    approving.revoke(call.project, call.actor, spec, reason)
    view = view_spec(call, spec)
    live = [d for d in view.feed.deliveries.values() if d.is_live and spec in d.loads.values()]
    published = [delivery_view(call.project, view.feed, delivery.number) for delivery in live]
    if as_json:
        return print_json(spec_json(view) | {"published": [delivery_json(delivery) for delivery in published]})
    say(f"Spec {spec} is revoked, and nothing more loads under it.")
    say("These stay published until they are backfilled or retracted:" if live else "No published row came from it.")
    for delivery in published:
        say(f"  {delivery.summary}")
    if view.feed.active:
        backfill = Suggestion(f"backfill {view.feed.active.number}", "to see them under the active spec")
        return call.suggest([backfill] if live else [])
    return call.suggest([Suggestion(f"propose --feed {view.feed.name}", "to map the feed anew")])
