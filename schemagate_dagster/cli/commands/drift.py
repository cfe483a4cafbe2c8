"""`drift`."""

import click

from schemagate_dagster.cli import exits, options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.deliveries import print_consequences, print_delivery
from schemagate_dagster.cli.printing.documents import consequences_json, delivery_json, spec_json
from schemagate_dagster.cli.printing.specs import print_spec
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.state import DeliveryStatus
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.steps.checking import check
from schemagate_dagster.pipeline.steps.propose import remediate as propose_remedy
from schemagate_dagster.pipeline.views.consequences import consequences
from schemagate_dagster.pipeline.views.deliveries import delivery_view
from schemagate_dagster.pipeline.views.specs import spec_view


@click.command()
@options.feed
@options.delivery
@click.option("--remediate", is_flag=True, help="Propose a new spec that fits the delivery.")
@options.provider
@options.json
@click.pass_obj
def drift(
    call: Invocation, feed: str, delivery: int | None, remediate: bool, provider: str | None, as_json: bool
) -> int:
    """Report how the latest delivery differs from what was approved."""
    project = call.project
    project.files.require_feed(feed)
    call.use_provider(provider)
    with project.journal(feed) as journal:
        number = journal.state.delivery(delivery).number
        check(project, call.actor, feed, number)
        remedy = propose_remedy(project, call.actor, feed, number) if remediate else None
    view = delivery_view(project, journal.state, number)
    spec = spec_view(project, journal.state, remedy.number) if remedy else None
    if_released = consequences(project, journal.state, number)
    document = delivery_json(view) | consequences_json(if_released)
    if as_json and remediate:
        print_json((spec_json(spec) if spec else {"spec": None, "proposals": []}) | {"report": document})
    elif as_json:
        print_json(document)
    else:
        print_delivery(call, view, details=True)
        print_consequences(if_released)
        if view.verdict and not view.findings:
            say(f"No drift against spec {view.verdict.spec}.")
        if spec:
            say()
            print_spec(call, spec)
        else:
            if remediate:
                say("A new spec would change nothing.")
            adds = not remediate and any(finding.severity is Severity.ADDITIVE for finding in view.findings)
            expand = Suggestion(f"drift --feed {feed} --delivery {number} --remediate", "to publish the new column")
            call.suggest(
                [*view.suggestions, expand] if adds and view.status is not DeliveryStatus.HELD else view.suggestions
            )
    return exits.FOUND if view.status is DeliveryStatus.HELD and not spec else 0
