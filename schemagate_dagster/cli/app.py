"""The command group."""

import ast
import atexit
import gc
import importlib
import os
from collections.abc import Sequence
from pathlib import Path

import click

from schemagate_dagster.cli import exits

SECTIONS = {
    "Set up": {"init": "setup", "feed": "setup", "schema": "schemas", "validate": "validate"},
    "Load": {"status": "status", "run": "loading", "ingest": "loading", "materialize": "loading", "export": "export"},
    "Run in Dagster": {"demo": "demo", "dev": "dev"},
    "Review": {
        **dict.fromkeys(["propose", "review", "answer", "accept", "override", "demote"], "reviewing"),
        "rule": "rules",
        "preview": "preview",
        **dict.fromkeys(["approve", "reject", "switch"], "approving"),
    },
    "Resolve and repair": {
        "drift": "drift",
        **dict.fromkeys(["release", "dismiss", "retract", "restore"], "resolving"),
        "correct": "correct",
        "revoke": "approving",
        "backfill": "backfill",
        **dict.fromkeys(["rebuild", "contract"], "tables"),
        "purge": "purge",
        "backup": "copying",
        "report": "report",
        "excuse": "excuse",
        "alerts": "alerts",
    },
    "Run as a team": {"doctor": "doctor", "move": "copying", "worker": "worker"},
    "People": {"serve": "serve", "user": "users"},
    "Investigate": {**dict.fromkeys(["history", "diff", "trace"], "investigating"), "audit": "audit"},
    "Without a project": {"inspect": "inspect", "match": "match", "check": "check", "completion": "completion"},
}
"""Each command's module, which is imported only when the command runs."""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in SECTIONS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for section in SECTIONS.values():
            if cmd_name in section:
                module = importlib.import_module(f"schemagate_dagster.cli.commands.{section[cmd_name]}")
                found = (value for value in vars(module).values() if isinstance(value, click.Command))
                return next(command for command in found if command.name == cmd_name)
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in SECTIONS.items():
            docstrings = {module: _docstrings(module) for module in set(section.values())}
            commands = [click.Command(name, help=docstrings[module][name]) for name, module in section.items()]
            with formatter.section(title):
                formatter.write_dl([(str(command.name), command.get_short_help_str(90)) for command in commands])


def _docstrings(module: str) -> dict[str, str | None]:
    """By the command's name. They are read from the source, since importing every command takes a second."""
    source = Path(__file__).with_name("commands").joinpath(f"{module}.py").read_bytes()
    functions = (node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef))
    return {function.name.removesuffix("_command"): ast.get_docstring(function) for function in functions}


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("-C", "--project", "folder", type=click.Path(path_type=Path), metavar="DIR", help="The project's folder.")
@click.option("--actor", metavar="NAME", help="Who is acting. Defaults to $SCHEMAGATE_ACTOR, then the OS user.")
@click.version_option(package_name="schemagate-dagster", prog_name="schemagate")
@click.pass_context
def schemagate(ctx: click.Context, folder: Path | None, actor: str | None) -> None:
    """Load senders' files into typed tables, only under mappings that people have approved."""
    from schemagate_dagster.cli.invocation import Invocation

    ctx.obj = Invocation(ctx, folder, actor)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command in this process, and returns its exit code."""
    if argv is None:
        # The process is ours. Imports and workbooks make millions of lasting objects, which are not worth scanning.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        # To look for plug-ins, pydantic would read the metadata of every installed package.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    return exits.run(schemagate, argv)
