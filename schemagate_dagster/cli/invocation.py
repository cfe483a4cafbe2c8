"""What the global options say: which project, and who is acting."""

import shlex
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import click

from schemagate_dagster.cli.printing.terminal import say
from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.config.environment import dotenv_loaded
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import NotFound
from schemagate_dagster.domain.wording import visible

if TYPE_CHECKING:
    from schemagate_dagster.domain.suggestions import Suggestion
    from schemagate_dagster.pipeline.project import Project


@dataclass
class Invocation:
    ctx: click.Context
    folder: Path | None
    actor_name: str | None

    @cached_property
    def files(self) -> ProjectFiles:
        """The project's `.env` holds until the command ends."""
        files = ProjectFiles.find(self.folder)
        self.ctx.with_resource(dotenv_loaded(files.root))
        return files

    @cached_property
    def project(self) -> "Project":
        """Closed when the command ends."""
        from schemagate_dagster.pipeline.upkeep.reporting import ReportingProject

        return self.ctx.with_resource(ReportingProject(self.files, progress))

    @cached_property
    def actor(self) -> Actor:
        from schemagate_dagster.pipeline.people.identity import identify

        try:
            project = self.project
        except NotFound:
            return identify(None, self.actor_name)  # `init` acts before there is a project
        return identify(project, self.actor_name)

    def schema_file(self, given: Path) -> Path:
        """A schema's file, or its name in the project."""
        return given if given.suffix or given.exists() else self.files.schema_paths().get(str(given), given)

    def use_provider(self, provider: str | None) -> None:
        if provider:
            self.project.settings = self.project.settings.but(provider=provider)

    @property
    def program(self) -> str:
        """As the user would type it next."""
        return f"schemagate -C {shlex.quote(str(self.folder))}" if self.folder else "schemagate"

    def command(self, words: str) -> str:
        return f"{self.program} {words}"

    def suggest(self, suggestions: Iterable["Suggestion"], lead: str = "Next:") -> None:
        for at, suggestion in enumerate(suggestions):
            say(f"{' ' * len(lead) if at else lead} {suggestion.line(self.program)}", color="cyan")


def progress(what: str) -> AbstractContextManager[object]:
    """A spinner with the time so far on a terminal, and nothing in a pipe."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    progress = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    progress.add_task(visible(what), total=None)
    return progress
