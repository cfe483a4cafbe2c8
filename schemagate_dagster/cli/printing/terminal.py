"""Printing. All that reaches a terminal passes through `visible`, so that a sender's text cannot steer it."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

from schemagate_dagster.domain.wording import visible

_PIPE_WIDTH = 220
"""A pipe has no width. With this one, few cells wrap."""


def say(text: object = "", *, color: str | None = None, bold: bool = False) -> None:
    click.secho(visible(text), fg=color, bold=bold or None)


def emit(document: str) -> None:
    """For text that another program will read. Only a terminal gets it with anything spelled out."""
    if sys.stdout.isatty():
        say(document.removesuffix("\n"))
    else:
        sys.stdout.write(document)


def complain(text: object) -> None:
    click.echo(click.style("Error: ", fg="red") + visible(text), err=True)


def warn(text: object) -> None:
    click.secho(f"Warning: {visible(text)}", fg="yellow", err=True)


def print_json(document: Any) -> None:
    """Takes models, dataclasses, dates and paths as well as plain values."""
    import pydantic_core

    click.echo(json.dumps(pydantic_core.to_jsonable_python(document, inf_nan_mode="null"), indent=2))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        table.add_column(Text(visible(header)), overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else visible(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else max(_PIPE_WIDTH, 12 * len(headers)))
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def shorten(text: str, width: int = 30) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"
