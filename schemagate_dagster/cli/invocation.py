"""What the global options say: which project, and who is acting."""

from dataclasses import dataclass
from pathlib import Path

import click


@dataclass
class Invocation:
    ctx: click.Context
    folder: Path | None
    actor_name: str | None
