"""Options and argument types that several commands share."""

from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import click

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.domain.dating import Period, parse_period
from schemagate_dagster.domain.errors import NotFound
from schemagate_dagster.domain.spec import LoadMode


class _Path(click.Path):
    """Whichever command has an `--out`, it is kept off the project's state."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = super().convert(value, param, ctx)
        if ctx and param and "--out" in param.opts:
            from schemagate_dagster.pipeline.upkeep.outputs import require_outside_state

            files = None
            with suppress(NotFound):
                files = ProjectFiles.find(ctx.find_root().params["folder"])
            require_outside_state(Path(value), files)
        return path


def _number(value: Any) -> int:
    """Of a spec or a delivery. The bound keeps it within a database's integers, and would only clutter the help."""
    return click.IntRange(0, 2**62).convert(value, None, None)


NUMBER = _number
PATH = _Path(path_type=Path)
FILE = _Path(path_type=Path, dir_okay=False)


def _period(ctx: click.Context, option: click.Parameter, text: str | None) -> Period | None:
    period = None if text is None else parse_period(text)
    if text is not None and period is None:
        raise click.BadParameter(f"'{text}' is not a date or period such as 2026-07-31, 2026-07, 2026-Q3 or 2026-W31.")
    return period


def _not_blank(ctx: click.Context, option: click.Parameter, text: str) -> str:
    if not text.strip():
        raise click.BadParameter("it goes into the audit log, so it cannot be empty.")
    return text


def _feed_names(ctx: click.Context, option: click.Parameter, start: str) -> list[str]:
    with suppress(NotFound):
        names = ProjectFiles.find(ctx.find_root().params["folder"]).feed_names()
        return [name for name in names if name.startswith(start)]
    return []


spec = click.argument("spec", type=NUMBER)
number = click.argument("number", type=NUMBER, metavar="ID")
json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")
sheets = click.option("--sheet", "sheets", multiple=True, metavar="NAME", help="Read only this sheet. Repeatable.")
header_row = click.option("--header-row", type=click.IntRange(0), metavar="N", help="The header's row, counted from 0.")
feed = click.option("--feed", required=True, metavar="F", shell_complete=_feed_names, help="The feed's name.")
any_feed = click.option("--feed", metavar="F", shell_complete=_feed_names, help="Only this feed.")
delivery = click.option(
    "--delivery", "--object", "delivery", type=NUMBER, metavar="N", help="The number of the delivery to use."
)
provider = click.option(
    "--provider", metavar="P", help="The matcher: heuristic, embedding, anthropic, openai, none or a plug-in."
)
load = click.option("--load", type=click.Choice(get_args(LoadMode)), help="How a delivery changes the table.")
reason = click.option(
    "--reason", required=True, metavar="TEXT", callback=_not_blank, help="The reason, which goes into the audit log."
)
comment = click.option("--comment", default="", metavar="TEXT", help="A note for the audit log.")
as_of = click.option("--as-of", metavar="DATE", callback=_period, help="The date or period that the file is for.")
period = click.option("--period", metavar="PERIOD", callback=_period, help="Such as 2026-07, 2026-Q3 or 2026-07-31.")
replaces = click.option(
    "--replaces", type=NUMBER, metavar="ID", help="Retract this other delivery as the new one loads."
)
