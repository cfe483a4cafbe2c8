"""Lists the names that users' scripts and programs rely on, one a line."""

import dataclasses
import inspect
import io
import json
import shlex
from pathlib import Path
from unittest import mock

import click

import schemagate_dagster
from schemagate_dagster import matching, orchestration
from schemagate_dagster.cli.app import schemagate
from schemagate_dagster.exchange.json_schemas import FILES
from tests.pipeline.people.support import PASSWORD
from tests.support import Desk, sales
from tests.web.support import app_of

SENT = {
    "s_2026-01.csv": sales(("A", 100), ("B", 200)),
    "s_2026-02.csv": sales(("B", 300), ("C", 400), ("D", "TBD")),
    "s_2026-03.csv": sales(("G", 200), ("H", 300), header="Ref,Bought By,Amount,Sold On"),
    "payroll.csv": "Name,Salary\nX,1\nY,2\n",
}
# Each line is who acts, and a command that is run with --json. `{}` is the folder that holds the files.
STORY = """
dana init
dana feed add shop --schema sales
dana validate
dana inspect {}/s_2026-01.csv
dana match {}/s_2026-01.csv --schema sales
dana check {}/s_2026-01.csv --schema sales
dana schema infer {}/s_2026-01.csv
dana schema export sales --to odcs --out {}/sales.odcs.yaml
dana schema import {}/sales.odcs.yaml
dana ingest --feed shop {}/s_2026-01.csv
dana propose --feed shop
dana review
dana rule scale 1 amount 0.01
dana rule list 1
dana preview 1
omar demote 2 --reason unsure
omar override 2 customer --reason sure
omar accept 1
omar review --spec 1
omar approve 1
dana materialize --feed shop
dana run --feed shop {}/s_2026-02.csv
dana status
dana drift --feed shop
dana report 2 --out {}/report.xlsx
lee release 2 --reason void
dana diff 1 2
lee retract 2 --reason wrong
lee restore 2 --reason right
dana run --feed shop {}/s_2026-03.csv
dana drift --feed shop --remediate
omar override 6 customer --reason sure
omar approve 2
lee switch 2
dana backfill 2
dana ingest --feed shop {}/payroll.csv
lee dismiss 4 --reason stray
omar purge 4 --reason stray
lee excuse --feed shop --period 2025-12 --reason closed
dana status --period 2026-01
dana history --feed shop
dana trace sales ref=A
dana export sales --out {}/sales.csv
dana rebuild
dana schema learn sales
dana alerts send
dana audit show
dana audit head
dana audit export --out {}/log.jsonl
dana audit verify --tables
dana doctor
dana backup {}/backup
lee revoke 2 --reason wrong
dana user add kim --role viewer --password-stdin
dana user list
"""


def interface(folder: Path) -> set[str]:
    desk = Desk(folder)
    return {
        *commands(click.Context(schemagate, info_name="schemagate")),
        *json_keys(desk),
        *routes(desk),
        *assets(desk),
        *settings(),
        *python_names(),
    }


def commands(ctx):
    yield ctx.command_path
    for option in ctx.command.params:
        if isinstance(option, click.Option):
            yield from (f"{ctx.command_path} {flag}" for flag in [*option.opts, *option.secondary_opts])
    if isinstance(ctx.command, click.Group):
        for name in ctx.command.list_commands(ctx):
            yield from commands(click.Context(ctx.command.get_command(ctx, name), ctx, name))


def json_keys(desk):
    for name, text in SENT.items():
        folder = desk.file(name, text).parent
    for line in STORY.strip().splitlines():
        actor, *words = shlex.split(line)
        with mock.patch("sys.stdin", io.StringIO(PASSWORD)):
            reply = desk.do(*(word.replace("{}", str(folder)) for word in words), "--json", actor=actor)
        assert reply.out, f"{line}: {reply.err}"
        yield from (f"json of `{' '.join(words[:2])}`: {path}" for path in paths(json.loads(reply.out)))


def paths(document, prefix=""):
    if isinstance(document, list):
        for item in document:
            yield from paths(item, f"{prefix}[]")
    elif isinstance(document, dict):
        for key, value in document.items():
            yield f"{prefix}.{key}"
            yield from paths(value, f"{prefix}.{key}")


def routes(desk):
    for route in app_of(desk).routes:
        yield from (f"route {method} {route.path_format}" for method in getattr(route, "methods", None) or ["GET"])


def assets(desk):
    definitions = schemagate_dagster.build_definitions(desk.root)
    graph = definitions.resolve_asset_graph()
    yield from (f"asset {key.to_user_string()}" for key in graph.get_all_asset_keys())
    yield from (f"check {key.to_user_string()}" for key in graph.asset_check_keys)
    yield from (f"sensor {sensor.name}" for sensor in definitions.sensors)


def settings():
    for model, place in FILES.values():
        yield from (f"setting {place}: {path}" for path in keys_of(model.model_json_schema()))


def keys_of(whole, part=None, prefix=""):
    part = whole if part is None else part
    if "$ref" in part:
        yield from keys_of(whole, whole["$defs"][part["$ref"].rpartition("/")[2]], prefix)
    for inner in [*part.get("anyOf", []), part.get("items"), part.get("additionalProperties")]:
        if isinstance(inner, dict):
            yield from keys_of(whole, inner, prefix)
    for key, inner in part.get("properties", {}).items():
        yield f"{prefix}.{key}"
        yield from keys_of(whole, inner, f"{prefix}.{key}")


def python_names():
    modules = {
        schemagate_dagster: schemagate_dagster.__all__,
        orchestration: orchestration.__all__,
        matching: ["Answer", "Guess", "Provider", "Question"],
    }
    for module, names in modules.items():
        for name in names:
            yield from members(f"python {module.__name__}.{name}", getattr(module, name))


def members(name, thing):
    yield name
    if inspect.isfunction(thing):
        yield from (f"{name}({parameter})" for parameter in inspect.signature(thing).parameters)
    elif inspect.isclass(thing):
        if dataclasses.is_dataclass(thing):
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(thing))
        for key, member in vars(thing).items():
            is_public = not key.startswith(("_", "model_"))
            if is_public or (key == "__init__" and not dataclasses.is_dataclass(thing)):
                yield from members(f"{name}.{key}", member)
