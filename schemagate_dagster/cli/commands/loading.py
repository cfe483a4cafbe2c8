"""`ingest`, `materialize` and `run`: the way from a file to the table."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from schemagate_dagster.cli import exits, options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.documents import delivery_json
from schemagate_dagster.cli.printing.outcomes import print_receipt, report_outcomes
from schemagate_dagster.cli.printing.terminal import complain, emit, print_json, say, warn
from schemagate_dagster.domain.dating import Period
from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.domain.spec import LoadMode
from schemagate_dagster.domain.state import DeliveryStatus
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline import running
from schemagate_dagster.pipeline.alerting.failures import RunEnd
from schemagate_dagster.pipeline.alerting.watching import watching
from schemagate_dagster.pipeline.steps import receive
from schemagate_dagster.pipeline.steps.propose import is_due
from schemagate_dagster.pipeline.steps.scripting import script as write_script
from schemagate_dagster.pipeline.tables.masters import masters_first
from schemagate_dagster.pipeline.upkeep.setup import ensure_feed
from schemagate_dagster.pipeline.views.deliveries import delivery_view
from schemagate_dagster.remotes import urls
from schemagate_dagster.warehouse import DIALECTS

_verbose = click.option("-v", "--verbose", is_flag=True, help="Show each delivery, however many there are.")


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.PATH)
@options.feed
@click.option("--schema", metavar="S", help="The schema, if the feed is new.")
@options.load
@click.option("--sheet", "sheets", multiple=True, metavar="S", help="Read only this sheet, from now on.")
@click.option("--header-row", type=click.IntRange(0), metavar="N", help="The header's row from now on, counted from 0.")
@options.as_of
@options.replaces
@options.json
@click.pass_obj
def ingest(
    call: Invocation,
    files: tuple[Path, ...],
    feed: str,
    schema: str | None,
    load: LoadMode | None,
    sheets: tuple[str, ...],
    header_row: int | None,
    as_of: Period | None,
    replaces: int | None,
    as_json: bool,
) -> int:
    """Archive and read files, without loading them yet."""
    project = call.project
    receive.require_files(files)
    ensure_feed(project, feed, schema, load, ReadOptions(sheets=sheets, header_row=header_row))
    with project.journal(feed) as journal:
        receipts = running.ingest(project, call.actor, feed, files, receive.Placement(as_of, replaces))
    views = [delivery_view(project, journal.state, receipt.delivery.number) for receipt in receipts]
    unreadable = [view for view in views if view.status is DeliveryStatus.UNREADABLE]
    if as_json:
        documents = [delivery_json(view) | {"repeat": r.is_repeat} for view, r in zip(views, receipts, strict=True)]
        print_json({"deliveries": documents})
    else:
        for view, receipt in zip(views, receipts, strict=True):
            print_receipt(call, view, receipt.is_repeat)
        if is_due(project, journal.state):
            _say_spec_is_due(call, feed)
        else:
            call.suggest(next((view.suggestions for view in views if view.suggestions and view not in unreadable), []))
    for view in unreadable:
        complain(f"{view.findings[0].summary} It is on record as delivery {view.delivery.number}.")
    return exits.REFUSED if unreadable else 0


def _say_spec_is_due(call: Invocation, feed: str) -> None:
    say(f"The YAML of {feed} differs from its active spec, which decides until a new one is approved.")
    call.suggest([Suggestion(f"propose --feed {feed}")])


@click.command()
@options.feed
@click.option("--spec", type=options.NUMBER, metavar="N", help="Only the deliveries that use this spec.")
@options.delivery
@click.option("--force", is_flag=True, help="Reload deliveries that are already loaded. No check is skipped.")
@click.option(
    "--dialect", type=click.Choice(DIALECTS), help="Instead of loading, write an SQL script and its Parquet file."
)
@click.option("--sql-only", is_flag=True, help="Like --dialect, for this project's warehouse.")
@click.option(
    "--out", type=options.FILE, help="The script's file. By default it is printed, and the Parquet goes to sql/."
)
@_verbose
@options.json
@click.pass_obj
def materialize(
    call: Invocation,
    feed: str,
    spec: int | None,
    delivery: int | None,
    force: bool,
    dialect: str | None,
    sql_only: bool,
    out: Path | None,
    verbose: bool,
    as_json: bool,
) -> int:
    """Check waiting deliveries for drift, and load those that pass under an approved spec."""
    if dialect or sql_only or out:
        if delivery is not None:
            warn("A script replaces all of the feed's rows, so it holds its other deliveries too.")
        return _write_script(call, feed, spec, dialect, out, as_json)
    with watching(call.project, warn, is_by_hand=spec is not None or delivery is not None) as runs, runs.of(feed):
        outcome = running.materialize(call.project, call.actor, feed, delivery=delivery, spec=spec, force=force)
    return report_outcomes(call, [outcome], as_json, f"Nothing waits in {feed}.", verbose=verbose)


def _write_script(
    call: Invocation, feed: str, spec: int | None, dialect: str | None, out: Path | None, as_json: bool
) -> int:
    project = call.project
    dialect = dialect or project.warehouse_url.partition(":")[0].partition("+")[0].replace("postgresql", "postgres")
    script = write_script(project, call.actor, feed, dialect, out.parent if out else project.root / "sql", spec)
    if out:
        out.write_bytes(script.sql.encode())
    held = [delivery.number for delivery in project.state(feed).with_status(DeliveryStatus.HELD)]
    if as_json:
        print_json(
            {"dialect": dialect, "sql": script.sql, "parquet": script.parquet, "rows": script.rows, "blocked": held}
        )
    else:
        if out:
            say(f"Wrote {out}, which loads {counted(script.rows, 'row')} from {script.parquet}.")
        else:
            emit(script.sql)
        if held:
            complain(f"Held, and so left out: deliveries {', '.join(map(str, held))}. See: {call.command('status')}")
    return exits.BLOCKED if held else 0


@click.command()
@click.argument("files", nargs=-1, type=options.PATH)
@options.any_feed
@_verbose
@options.json
@click.pass_obj
def run(call: Invocation, files: tuple[Path, ...], feed: str | None, verbose: bool, as_json: bool) -> int:
    """Check and load new files, and propose a spec for any that need one.

    Without FILES, it takes the files in the landing folders.
    """
    names = [feed] if feed else call.files.feed_names()
    if files and len(names) != 1:
        raise click.UsageError("Say whose files these are with --feed.")
    outcomes, errors = [], {}
    with watching(call.project, warn, is_by_hand=bool(files)) as runs:
        # Masters go first, and so do local folders, so that they wait for no server.
        for name in masters_first(call.files, names, lambda name: _is_remote(call, name)):
            try:
                with runs.of(name):
                    outcome = running.run(call.project, call.actor, name, files)
            except Exception as error:  # whatever is wrong with one feed, the others go on
                if feed or files:
                    raise
                faults = [str(error) if isinstance(error, OSError) else RunEnd.failed(name, error).message]
            else:
                outcome, faults = (outcome, []) if files else _with_untaken(outcome)
                outcomes.append(outcome)
            if faults:
                errors[name] = "\n".join(faults)
            for fault in faults:
                complain(f"{name}: {fault}")
    outcomes.sort(key=lambda outcome: outcome.state.name)
    nothing = (
        "Nothing is new." if names else f"There is no feed yet. Add one: {call.command('feed add NAME --schema S')}"
    )
    code = report_outcomes(call, outcomes, as_json, nothing, errors, verbose)
    if not as_json:
        for outcome in outcomes:
            with suppress(SchemagateError):  # `status` and `validate` name YAML that is broken
                if is_due(call.project, outcome.state):
                    _say_spec_is_due(call, outcome.state.name)
    given = [outcome.state.status(receipt.delivery) for outcome in outcomes for receipt in outcome.received if files]
    return exits.REFUSED if DeliveryStatus.UNREADABLE in given else code


def _is_remote(call: Invocation, feed: str) -> bool:
    try:
        return urls.is_url(call.files.landing(feed, call.files.feed(feed)))
    except (SchemagateError, OSError):
        return False  # its run will say what is wrong


def _with_untaken(outcome: running.Outcome) -> tuple[running.Outcome, list[str]]:
    """The outcome with the files that were left in the landing folder, and the faults among those."""
    untaken = outcome.state.untaken.values()
    left_out = [*outcome.left_out, *((file.file, file.cause) for file in untaken if file.kind != "fault")]
    return replace(outcome, left_out=left_out), [file.summary for file in untaken if file.kind == "fault"]
