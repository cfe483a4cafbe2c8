"""`drift`, and decisions on a delivery."""

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.documents import consequences_json, delivery_json, spec_json
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.output import json_option, print_json, say
from schemagate_dagster.cli.showing import print_delivery, print_spec, report_delivery
from schemagate_dagster.domain.dating import Period
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.state import DeliveryStatus
from schemagate_dagster.pipeline.decisions import resolve
from schemagate_dagster.pipeline.steps.judge import judge
from schemagate_dagster.pipeline.steps.propose import remediate as propose_remedy
from schemagate_dagster.pipeline.steps.receive import Placement
from schemagate_dagster.pipeline.views.consequences import Consequences, consequences
from schemagate_dagster.pipeline.views.deliveries import delivery_view
from schemagate_dagster.pipeline.views.specs import spec_view
from schemagate_dagster.pipeline.views.suggestions import Suggestion

EXIT_BREAK = 1
delivery_argument = click.argument("number", type=options.NUMBER, metavar="ID")


@click.command()
@options.feed
@options.delivery
@click.option("--remediate", is_flag=True, help="Propose an expand spec for the delivery.")
@options.provider
@json_option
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
        judge(project, call.actor, feed, number)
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
    return EXIT_BREAK if view.status is DeliveryStatus.HELD and not spec else 0


def print_consequences(found: Consequences | None) -> None:
    if found:
        say("\n  ".join(["If it is released:", *found.sentences]))


@click.command()
@delivery_argument
@options.reason
@options.as_of
@options.replaces
@click.option("--part", is_flag=True, help="It adds to the file that has the same date.")
@json_option
@click.pass_obj
def release(
    call: Invocation, number: int, reason: str, as_of: Period | None, replaces: int | None, part: bool, as_json: bool
) -> None:
    """Load the good rows of a delivery that is held for its values."""
    resolve.release(call.project, call.actor, number, reason, Placement(as_of, replaces), part)
    report_delivery(call, number, as_json)


@click.command()
@delivery_argument
@options.reason
@json_option
@click.pass_obj
def dismiss(call: Invocation, number: int, reason: str, as_json: bool) -> None:
    """Give up a delivery that has not loaded."""
    resolve.dismiss(call.project, call.actor, number, reason)
    report_delivery(call, number, as_json)


@click.command()
@delivery_argument
@options.reason
@json_option
@click.pass_obj
def retract(call: Invocation, number: int, reason: str, as_json: bool) -> None:
    """Take a delivery out of the table, and bring back the rows that it replaced."""
    resolve.retract(call.project, call.actor, number, reason)
    report_delivery(call, number, as_json)
    if not as_json:
        call.suggest([Suggestion(f"restore {number} --reason TEXT")], "To undo:")


@click.command()
@delivery_argument
@options.reason
@json_option
@click.pass_obj
def restore(call: Invocation, number: int, reason: str, as_json: bool) -> None:
    """Undo a retraction."""
    resolve.restore(call.project, call.actor, number, reason)
    report_delivery(call, number, as_json)
