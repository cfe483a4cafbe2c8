"""The `schema` commands that turn something into a schema, or a schema into something."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import emit, print_json, say
from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.domain.schema import NAME_PATTERN
from schemagate_dagster.domain.wording import visible

_out = click.option("--out", type=options.FILE, metavar="FILE", help="Write to this file. By default, it is printed.")
_force = click.option("--force", is_flag=True, help="Overwrite the file, if it exists.")


@click.command()
@click.argument("file", type=options.FILE)
@click.option("--name", metavar="NAME", help="The schema's name. Defaults to the name of --out, or else of FILE.")
@options.sheets
@options.header_row
@_out
@_force
@options.json
def infer(
    file: Path,
    name: str | None,
    sheets: tuple[str, ...],
    header_row: int | None,
    out: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Draft a schema from a file. It needs no project."""
    from schemagate_dagster.pipeline.sandbox import inference

    if name is not None and not re.fullmatch(NAME_PATTERN, name):
        raise Invalid(f"'{name}' cannot name a schema. Use up to 100 letters, digits, '_' and '-'.")
    _require_free(out, force, file)
    if not name and out and re.fullmatch(NAME_PATTERN, out.stem):
        name = out.stem
    draft = inference.infer(file, name, ReadOptions(sheets=sheets, header_row=header_row))
    _deliver(draft.text, draft.schema.model_dump(exclude_defaults=True), [], out, as_json)
    if out and not as_json:
        say("Read its comments, and edit what you know better.")


@click.command("import")
@click.argument("contract", type=options.FILE)
@click.option("--table", metavar="NAME", help="One of the contract's tables, if it has several.")
@_out
@_force
@options.json
def import_contract(contract: Path, table: str | None, out: Path | None, force: bool, as_json: bool) -> None:
    """Turn an Open Data Contract into a schema, and say what did not carry over."""
    from open_data_contract_standard.model import OpenDataContractStandard
    from pydantic import RootModel, ValidationError

    from schemagate_dagster import exchange, values
    from schemagate_dagster.config.parsing import explain, parse
    from schemagate_dagster.domain.schema import Schema

    _require_free(out, force, contract)
    parse(contract, OpenDataContractStandard)
    imported = exchange.from_odcs(parse(contract, RootModel[dict[str, Any]]).root, table)
    try:
        values.check_schema(Schema.model_validate(imported.document))
    except ValidationError as error:
        faults = " ".join(explain(fault, Schema) for fault in error.errors()[:1])
        raise Invalid(f"{contract} makes no valid schema: {faults} Mend that in the contract.") from error
    _deliver(imported.text, imported.document, imported.lost, out, as_json)


@click.command("export")
@click.argument("names", nargs=-1, metavar="[SCHEMA]...")
@click.option(
    "--to",
    "form",
    required=True,
    type=click.Choice(["odcs", "dbt"]),
    help="An Open Data Contract, or dbt's sources.yml.",
)
@_out
@options.json
@click.pass_obj
def export_schemas(call: Invocation, names: tuple[str, ...], form: str, out: Path | None, as_json: bool) -> None:
    """Write schemas as an Open Data Contract or as dbt sources.

    A SCHEMA is a name in the project, or a file. By default, all schemas are written.
    """
    from schemagate_dagster import exchange, values
    from schemagate_dagster.config import load_schema, load_settings

    is_file = {name: not re.fullmatch(NAME_PATTERN, name) for name in names}
    files = None if names and all(is_file.values()) else call.files
    sources = files.schema_paths() if files else {}
    schemas = [files.schema(n) if files and not is_file.get(n) else load_schema(Path(n)) for n in is_file or sources]
    if not schemas:
        raise NotFound(f"The project has no schema yet. Add one: {call.command('init --schema FILE')}")
    for source in (*sources.values(), *map(Path, names)):
        _require_free(out, True, source)
    for schema in schemas:
        values.check_schema(schema)
    if form == "dbt":
        warehouse = load_settings(files.root if files else None).warehouse or ""
        exported = exchange.to_dbt(schemas, "public" if warehouse.startswith("postgres") else "main")
    elif len(schemas) == 1:
        exported = exchange.to_odcs(schemas[0])
    else:
        raise Invalid(f"A contract holds one schema. Name one of: {', '.join(schema.name for schema in schemas)}.")
    _deliver(exported.text, exported.document, exported.lost, out, as_json)


@click.command("json-schema")
@click.argument("folder", default=".vscode", type=click.Path(path_type=Path, file_okay=False))
def json_schema(folder: Path) -> None:
    """Write JSON Schemas of the YAML files for an editor. FOLDER defaults to .vscode."""
    from schemagate_dagster.exchange.json_schemas import FILES, json_schemas

    folder.mkdir(parents=True, exist_ok=True)
    globs = {}
    for kind, document in json_schemas().items():
        path = folder / f"schemagate-{kind}.json"
        path.write_text(json.dumps(document, indent=2) + "\n", "utf-8")
        globs[path.as_posix() if path.is_absolute() else f"./{path.as_posix()}"] = FILES[kind][1]
    say("Wrote the files. Tell your editor's YAML language server about them, as in .vscode/settings.json:")
    print_json({"yaml.schemas": globs})


COMMANDS = (infer, import_contract, export_schemas, json_schema)


def _require_free(out: Path | None, force: bool, source: Path) -> None:
    if out and out.exists() and source.exists() and out.samefile(source):
        raise Invalid(f"--out would overwrite {source}. Choose another name.")
    if out and out.exists() and not force:
        raise Invalid(f"{out} exists. Choose another name, or pass --force to overwrite it.")


def _deliver(text: str, document: dict[str, Any], lost: Sequence[str], out: Path | None, as_json: bool) -> None:
    """What was lost goes to standard error, so that standard output can be saved as it is."""
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text, "utf-8")
    if as_json:
        return print_json({"document": document, "lost": lost, "out": out})
    if out:
        say(f"Wrote {out}.")
    else:
        emit(text)
    if lost:
        click.echo("Did not carry over:" + "".join(f"\n- {visible(line)}" for line in lost), err=True)
    return None
