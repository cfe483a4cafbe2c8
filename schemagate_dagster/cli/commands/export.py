"""`export`: a published table as a file."""

from pathlib import Path

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.pipeline.views.export import export as export_table


@click.command()
@click.argument("table")
@click.option("--out", required=True, type=options.PATH, help="The file to write. Its suffix picks the format.")
@click.option("--raw", is_flag=True, help="In CSV, do not escape text that looks like a formula.")
@options.json
@click.pass_obj
def export(call: Invocation, table: str, out: Path, raw: bool, as_json: bool) -> None:
    """Write a table, with its lineage, as CSV, JSON Lines, Parquet or GeoPackage."""
    rows = export_table(call.project, table, out, raw)
    if as_json:
        print_json({"table": table, "out": out, "rows": rows})
    else:
        say(f"Wrote {rows:,} rows to {out}.")
