"""`alerts`, and the sending that ends `run` and `materialize`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

import click

from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.output import complain, json_option, print_json, say
from schemagate_dagster.domain.errors import Invalid, NotFound, Refused, SchemagateError
from schemagate_dagster.domain.wording import counted, visible

EXIT_UNSENT = 2
_NO_ROUTE = "No route is configured. Add one under `alerts` in schemagate.yaml."


@click.group()
def alerts() -> None:
    """Send what needs a person to Slack, Teams, e-mail or a webhook."""


@alerts.command()
@click.option("--verify", is_flag=True, help="Also verify the whole record, and alert on a fault.")
@json_option
@click.pass_obj
def send(call: Invocation, verify: bool, as_json: bool) -> int:
    """Notice late feeds, and send what is due. `run` and `materialize` do this too."""
    from schemagate_dagster.pipeline.alerting.dispatch import send_due

    result = send_due(call.project.files, datetime.now(UTC), verify=verify)
    if as_json:
        print_json(result)
    else:
        for route, count in result.sent.items():
            say(f"Sent {counted(count, 'alert')} to {route}.")
        if not (result.sent or result.problems):
            say("Nothing is due." if call.project.settings.alerts.routes else _NO_ROUTE)
    for problem in result.problems:
        complain(problem)
    return EXIT_UNSENT if result.problems else 0


@alerts.command()
@click.argument("names", nargs=-1, metavar="[ROUTE]...")
@json_option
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
    return EXIT_UNSENT if any(errors.values()) else 0


@dataclass
class Runs:
    """How each feed's run has ended."""

    is_by_hand: bool
    """The command names a file, spec or delivery, so its user sees a mistake in that at once."""
    errors: dict[str, Exception | None] = field(default_factory=dict)

    @contextmanager
    def of(self, feed: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not (self.is_by_hand and isinstance(error, Invalid | NotFound | Refused)):
                self.errors[feed] = error
            raise
        self.errors[feed] = None


@contextmanager
def alerting(call: Invocation, is_by_hand: bool) -> Iterator[Runs]:
    """Sends what is due when the block ends, however it ends. Nothing that goes wrong in that changes the outcome."""
    runs, routes = Runs(is_by_hand), call.project.settings.alerts.routes
    try:
        yield runs
    except Exception:
        _warn(_send(call, runs) if routes else ())
        raise
    _warn(_send(call, runs) if routes else ())


def _send(call: Invocation, runs: Runs) -> Sequence[str]:
    from schemagate_dagster.pipeline.alerting.dispatch import send_due
    from schemagate_dagster.pipeline.alerting.failures import RunEnd

    try:
        known = set(call.project.files.feed_names())
        ends = [RunEnd.failed(feed, e) if e else RunEnd(feed) for feed, e in runs.errors.items() if feed in known]
        return send_due(call.project.files, datetime.now(UTC), ends).problems
    except Exception as error:
        return [f"Alerts are still due, after a {type(error).__name__}. To see it: {call.command('alerts send')}"]


def _warn(problems: Sequence[str]) -> None:
    for problem in problems:
        click.secho(f"Warning: {visible(problem)}", fg="yellow", err=True)
