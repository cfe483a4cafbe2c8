"""Finds the table in a sender's file, and stages it as text."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from schemagate_dagster.domain.corrections import Edit
from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.layout import Layout, Limits, Reading
from schemagate_dagster.engine import Engine
from schemagate_dagster.reading.job import Guesser, Job

__all__ = ["stage"]


def stage(
    db: Engine,
    file: Path,
    options: Reading,
    limits: Limits,
    out: Path,
    name: str,
    guesser: Guesser | None = None,
    *,
    edits: Sequence[Edit] = (),
) -> Layout:
    """Writes the staged Parquet file that `domain.layout` describes. `name` is only for the message of `Unreadable`."""
    # Imported here, so that a command which reads no file does not load Arrow.
    from schemagate_dagster.reading import staging
    from schemagate_dagster.reading.formats import detection

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".reading-") as scratch:
        job = Job(db, options, limits, Path(scratch), guesser, edits)
        try:
            job.check_limit("file_bytes", file.stat().st_size, "its size in bytes")
            layout = staging.write(job, detection.read(job, file), job.scratch / "staged")
        except Unreadable as error:
            raise Unreadable(f"Cannot read {name}: {error}") from None
        (job.scratch / "staged").replace(out)
    return layout
