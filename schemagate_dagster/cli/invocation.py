"""What the global options say: which project, and who is acting."""

import getpass
import os
import shlex
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import click

from schemagate_dagster.cli.output import printable, say
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import NotFound, Refused

if TYPE_CHECKING:
    from schemagate_dagster.pipeline.project import Project
    from schemagate_dagster.pipeline.views import Step


@dataclass
class Invocation:
    ctx: click.Context
    folder: Path | None
    actor_name: str | None

    @cached_property
    def project(self) -> "Project":
        """Closed when the command ends."""
        from schemagate_dagster.config import ProjectFiles
        from schemagate_dagster.pipeline.project import Project

        return self.ctx.with_resource(Project(ProjectFiles.find(self.folder), _progress))

    @cached_property
    def actor(self) -> Actor:
        """The holder of $SCHEMAGATE_TOKEN, or else a name that nobody has checked."""
        from schemagate_dagster.pipeline import access, credentials

        name = self.actor_name if self.actor_name is not None else os.environ.get("SCHEMAGATE_ACTOR") or None
        claimed = Actor(getpass.getuser(), "os-user") if name is None else Actor(" ".join(name.split()), "typed")
        try:
            project = self.project
        except NotFound:
            return claimed  # `init` acts before there is a project
        token = os.environ.get("SCHEMAGATE_TOKEN", "").strip()
        was_typed = self.actor_name is not None if token else name is not None
        if was_typed and access.is_required(project, access.accounts(project)):
            raise Refused(f"This project requires identity, so --actor is refused. {access.USE_A_TOKEN}")
        holder = credentials.token_holder(project, token) if token else claimed
        if was_typed and holder.person != claimed.person:
            raise Refused(f"SCHEMAGATE_TOKEN is {holder.name}'s, and --actor names someone else. Leave one out.")
        return holder

    def use_provider(self, provider: str | None) -> None:
        if provider:
            self.project.settings = self.project.settings.but(provider=provider)

    def command(self, words: str) -> str:
        """As the user would type it next."""
        return f"schemagate {f'-C {shlex.quote(str(self.folder))} ' if self.folder else ''}{words}"

    def suggest(self, steps: Iterable["Step"], lead: str = "Next:") -> None:
        for at, step in enumerate(steps):
            purpose = f"   # {step.purpose}" if step.purpose else ""
            say(f"{' ' * len(lead) if at else lead} {self.command(step.command)}{purpose}", color="cyan")


def _progress(what: str) -> AbstractContextManager[object]:
    """A spinner with the time so far on a terminal, and nothing in a pipe."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    progress = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    progress.add_task(printable(what), total=None)
    return progress
