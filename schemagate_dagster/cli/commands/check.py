"""`check`: whether a file, or a folder of them, would load."""

from pathlib import Path

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation, progress
from schemagate_dagster.cli.printing.terminal import print_json, warn
from schemagate_dagster.domain.feed import Feed
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.domain.spec import LoadMode


@click.command()
@click.argument("file", type=options.PATH, metavar="FILE|FOLDER")
@click.option(
    "--schema", "schema_file", required=True, type=options.FILE, metavar="S", help="The schema's file, or its name."
)
@click.option(
    "--feed",
    "feed_file",
    type=options.FILE,
    metavar="FILE",
    help="A feed.yaml whose reading options and tolerance to use.",
)
@options.load
@options.sheets
@options.header_row
@options.json
@click.pass_obj
def check(
    call: Invocation,
    file: Path,
    schema_file: Path,
    feed_file: Path | None,
    load: LoadMode | None,
    sheets: tuple[str, ...],
    header_row: int | None,
    as_json: bool,
) -> int:
    """Say whether a file, or each file of a folder, would load under a schema.

    Exits with 0 if it would, 1 if it would not, 2 if it is unreadable, and 3 if a person would be asked first.
    A folder is grouped by layout, and is taken in period mode unless --load or --feed is given. It exits with 1 if any
    file would not load, and with 2 only if none can be read.
    """
    from schemagate_dagster.cli.printing.dry_runs import VERDICTS, dry_run_json, print_dry_run
    from schemagate_dagster.cli.printing.surveys import print_survey, survey_json
    from schemagate_dagster.config.files import load_schema
    from schemagate_dagster.config.parsing import parse
    from schemagate_dagster.pipeline.sandbox.dry_run import dry_run
    from schemagate_dagster.pipeline.sandbox.survey import survey

    feed = Feed(schema_name="any", load="period" if file.is_dir() else None)
    if feed_file:
        feed = parse(feed_file, Feed)
    given = ReadOptions(sheets=sheets, header_row=header_row).model_dump(exclude_defaults=True)
    feed = feed.but(reading=feed.reading.but(**given), load=load or feed.load)
    schema_file = call.schema_file(schema_file)
    unchecked = {field.name: field.references for field in load_schema(schema_file).fields if field.references}
    for name, target in unchecked.items():
        warn(f"`check` cannot check references, since it reads no project's tables: {name} must be in {target}.")
    more = {"unchecked_references": unchecked}
    if file.is_dir():
        surveyed = survey(file, schema_file, feed, progress)
        if as_json:
            print_json(survey_json(file, surveyed) | more)
        else:
            print_survey(file, surveyed)
        return VERDICTS[surveyed.verdict].exit_code
    found = dry_run(file, schema_file, feed)
    if as_json:
        print_json(dry_run_json(file, found) | more)
    else:
        print_dry_run(file, found)
    return VERDICTS[found.verdict].exit_code
