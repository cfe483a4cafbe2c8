"""Exit codes, and the way from an error to one."""

from collections.abc import Sequence

import click

from schemagate_dagster.cli.printing.terminal import complain
from schemagate_dagster.domain.errors import SchemagateError

FOUND = 1
"""The command worked, and found a break or a fault."""
REFUSED = SchemagateError.exit_code
BLOCKED = 3
"""Something waits for a person."""
_INTERRUPTED = 130
"""What a shell reports after Ctrl-C."""


def run(command: click.Command, argv: Sequence[str] | None) -> int:
    try:
        code = command.main(argv, prog_name="schemagate", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return REFUSED
    except click.Abort:
        complain("Stopped. Run the command again to finish its work.")
        return _INTERRUPTED
    except SchemagateError as error:
        complain(str(error))
        return error.exit_code
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        complain(f"{place}{error.strerror or error}. Mend that, then run the command again.")
        return REFUSED
    return code if isinstance(code, int) else 0
