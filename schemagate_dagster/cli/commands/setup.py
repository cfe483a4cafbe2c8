"""`init` and `feed add`."""

import shlex
from pathlib import Path

import click

from schemagate_dagster.cli import options
from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.printing.terminal import print_json, say
from schemagate_dagster.config.environment import dotenv_loaded
from schemagate_dagster.domain.feed import Feed
from schemagate_dagster.domain.spec import LoadMode
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.pipeline.upkeep import setup
from schemagate_dagster.remotes import urls


@click.command()
@click.option("--schema", "schemas", multiple=True, type=options.PATH, help="A schema file to copy in.")
@options.json
@click.pass_obj
def init(call: Invocation, schemas: tuple[Path, ...], as_json: bool) -> None:
    """Create a project, and its folder if necessary."""
    root = call.folder or Path.cwd()
    call.ctx.with_resource(dotenv_loaded(root))
    files = setup.init(root, call.actor, schemas)
    names = list(files.schema_paths())
    if as_json:
        return print_json({"project": files.root, "schemas": names})
    say(f"The project is in {files.root}.")
    if feeds := files.feed_names():
        return call.suggest(
            [
                Suggestion("dev", "to start Dagster, which watches the landing folders"),
                Suggestion(f"run --feed {shlex.quote(feeds[0])} FILE", "to take a file by hand"),
            ]
        )
    if names:
        return call.suggest([Suggestion(f"feed add NAME --schema {names[0]}", "to add a sender")])
    draft = shlex.quote(str((call.folder or Path()) / "schemas" / "NAME.yaml"))
    return call.suggest(
        [
            Suggestion(f"schema infer FILE --out {draft}", "to draft a target schema from a sender's file"),
            Suggestion("init --schema FILE", "to copy in a schema that you have"),
        ]
    )


@click.group()
def feed() -> None:
    """Add a sender to the project."""


@feed.command("add")
@click.argument("name")
@click.option("--schema", required=True, metavar="S", help="The schema that its files are mapped to.")
@options.load
@click.option("--landing", metavar="DIR", help="The folder or URL where its files arrive.")
@options.json
@click.pass_obj
def add_feed(
    call: Invocation, name: str, schema: str, load: LoadMode | None, landing: str | None, as_json: bool
) -> None:
    """Create a feed's YAML file and its landing folder."""
    files = call.files
    if landing and not urls.is_url(landing):
        folder = Path(landing).expanduser().resolve()
        landing = str(folder.relative_to(files.root) if folder.is_relative_to(files.root) else folder)
    config = Feed(schema_name=files.schema(schema).name, load=load, landing=landing)
    files.add_feed(name, config)
    where = "its landing URL" if landing and urls.is_url(landing) else files.landing(name, config)
    if as_json:
        return print_json({"feed": name, "file": files.feed_path(name), "landing": where})
    say(f"Added {files.feed_path(name)}. Drop its files in {where}.")
    return call.suggest([Suggestion(f"run --feed {name}", "once a file is there")])
