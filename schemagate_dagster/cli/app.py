"""The command group, and the way from an error to an exit code."""

import atexit
import gc
import importlib
from collections.abc import Sequence
from pathlib import Path

import click

from schemagate_dagster.cli.invocation import Invocation
from schemagate_dagster.cli.output import complain
from schemagate_dagster.domain.errors import SchemagateError

SECTIONS = {
    "Set up": {"init": "setup", "feed": "setup", "schema": "schemas", "validate": "validate"},
    "Load": {"status": "status", "run": "loading", "ingest": "loading", "materialize": "loading", "export": "export"},
    "Run in Dagster": {"demo": "demo", "dev": "dev"},
    "Review": {
        **dict.fromkeys(["propose", "review", "accept", "override", "demote"], "reviewing"),
        **dict.fromkeys(["rule", "preview"], "rules"),
        **dict.fromkeys(["approve", "reject", "switch"], "approving"),
    },
    "Resolve and repair": {
        **dict.fromkeys(["drift", "release", "dismiss", "retract", "restore"], "holds"),
        "revoke": "approving",
        **dict.fromkeys(["backfill", "rebuild", "contract", "purge", "backup"], "repairs"),
        "report": "report",
        "excuse": "excuse",
        "alerts": "alerts",
    },
    "Run as a team": dict.fromkeys(["doctor", "move", "worker"], "team"),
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
                module = importlib.import_module(f"schemagate_dagster.cli.{section[cmd_name]}")
                found = (value for value in vars(module).values() if isinstance(value, click.Command))
                return next(command for command in found if command.name == cmd_name)
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in SECTIONS.items():
            commands = [(name, command) for name in section if (command := self.get_command(ctx, name))]
            with formatter.section(title):
                formatter.write_dl([(name, command.get_short_help_str(90)) for name, command in commands])


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("-C", "--project", "folder", type=click.Path(path_type=Path), metavar="DIR", help="The project's folder.")
@click.option("--actor", metavar="NAME", help="Who is acting. Defaults to $SCHEMAGATE_ACTOR, then the OS user.")
@click.version_option(package_name="schemagate-dagster", prog_name="schemagate")
@click.pass_context
def schemagate(ctx: click.Context, folder: Path | None, actor: str | None) -> None:
    """Senders' files into typed tables, only under mappings that people approved."""
    ctx.obj = Invocation(ctx, folder, actor)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command in this process, and returns its exit code."""
    if argv is None:
        # The process is ours. Imports and workbooks make millions of lasting objects, which are not worth scanning.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    try:
        code = schemagate.main(argv, prog_name="schemagate", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        complain("Stopped. Run the command again to finish its work.")
        return 130
    except SchemagateError as error:
        complain(str(error))
        return error.exit_code
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        complain(f"{place}{error.strerror or error}. Mend that, then run the command again.")
        return 2
    return code if isinstance(code, int) else 0
