"""Tells a file's format from its bytes, and hands it to its reader. Each reader is imported when it is needed."""

from pathlib import Path

from schemagate_dagster.reading.table import Job, Table


def read(job: Job, file: Path) -> list[Table]:
    with file.open("rb") as stream:
        start = stream.read(4096)
    if start.startswith(b"PK\x03\x04"):
        from schemagate_dagster.reading import xlsx

        return xlsx.read(job, file)
    from schemagate_dagster.reading import delimited

    return [delimited.read(job, file)]
