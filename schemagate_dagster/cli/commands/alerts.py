"""`alerts`."""

from datetime import UTC, datetime

import click

from schemagate_dagster.cli import exits, options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import complain, print_json, say
from schemagate_dagster.domain.errors import Invalid, NotFound, SchemagateError
from schemagate_dagster.domain.wording import counted

_NO_ROUTE = "No route is configured. Add one under `alerts` in schemagate.yaml."


@click.group()
def alerts() -> None:
    """Send alerts to Slack, Teams, e-mail or a webhook."""


@alerts.command()
@click.option("--verify", is_flag=True, help="Also run `audit verify`, and send an alert if it fails.")
@options.json
@click.pass_obj
def send(call: Invocation, verify: bool, as_json: bool) -> int:
    """Look for late feeds, and send the alerts that are due. `run` and `materialize` do this too."""
    from schemagate_dagster.pipeline.alerting.dispatch import send_due

    result = send_due(call.files, datetime.now(UTC), verify=verify)
    if as_json:
        print_json(result)
    else:
        for route, count in result.sent.items():
            say(f"Sent {counted(count, 'alert')} to {route}.")
        if not (result.sent or result.problems):
            say("Nothing is due." if call.project.settings.alerts.routes else _NO_ROUTE)
    for problem in result.problems:
        complain(problem)
    return exits.REFUSED if result.problems else 0


@alerts.command()
@click.argument("names", nargs=-1, metavar="[ROUTE]...")
@options.json
@click.pass_obj
def test(call: Invocation, names: tuple[str, ...], as_json: bool) -> int:
    """Send a test message to these routes, or to all."""
    from schemagate_dagster.pipeline.alerting.dispatch import send_test

    routes = {route.name: route for route in call.project.settings.alerts.routes}
    if not routes:
        raise Invalid(_NO_ROUTE)
    if unknown := [name for name in names if name not in routes]:
        raise NotFound(f"There is no route '{unknown[0]}'. The routes are: {', '.join(routes)}.")
    errors: dict[str, str | None] = dict.fromkeys(names or routes)
    for name in errors:
        try:
            send_test(call.project, routes[name])
        except SchemagateError as error:
            errors[name] = str(error)
            complain(f"{name}: {error}")
        else:
            if not as_json:
                say(f"{name}: sent.")
    if as_json:
        print_json({"routes": [{"name": name, "sent": not error, "error": error} for name, error in errors.items()]})
    return exits.REFUSED if any(errors.values()) else 0
