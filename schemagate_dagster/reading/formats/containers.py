"""gzip, and zips of one table or of several with one layout."""

import gzip
import re
from dataclasses import replace
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import IO
from zipfile import ZipFile, ZipInfo

from schemagate_dagster.domain.corrections import inside
from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.reading.formats import detection
from schemagate_dagster.reading.formats.sheets import Sheet, choose
from schemagate_dagster.reading.job import Job, NoTable
from schemagate_dagster.reading.table import Table

_DEEPEST = 3
"""A gzip in a zip in a zip. An archive can be made to hold itself."""
_PROSE = re.compile(r"(.*/)?(read[-_ ]?me|liesmich|lisez-?moi|licen[cs]e|changelog)(\.(txt|md|html?))?", re.IGNORECASE)


def read_gzip(job: Job, file: Path) -> list[Table]:
    with gzip.open(file) as packed:
        return _read_packed(job, packed)


def read_zip(job: Job, file: Path) -> list[Table]:
    with ZipFile(file) as archive:
        members = sorted((m for m in archive.infolist() if not m.is_dir()), key=lambda member: member.filename)
        # The names that are asked for are those of members, or else of sheets in them.
        by_name = {member.filename.casefold() for member in members} >= {s.casefold() for s in job.options.sheets}
        inner = replace(job, options=job.options.but(sheets=())) if by_name else job
        left = job.limits.unpacked_bytes - sum(member.file_size for member in members)
        # Shared out, so that archives inside an archive cannot multiply the limit.
        share = left // max(len(members), 1)

        def tables(member: ZipInfo) -> list[Table]:
            if _PROSE.fullmatch(member.filename) and not job.options.sheets:
                raise NoTable("it is prose.")
            limits = job.limits.but(unpacked_bytes=max(share, member.file_size))
            with archive.open(member) as packed:
                found = _read_packed(replace(inner, limits=limits, edits=inside(member.filename, job.edits)), packed)
            for table in found:
                table.sheet = member.filename if table.sheet is None else f"{member.filename}/{table.sheet}"
            return found

        sheets = [Sheet(m.filename, partial(tables, m), is_hidden(m.filename)) for m in members]
        return choose(job, sheets, job.options.sheets if by_name else (), "member")


def is_hidden(member: str) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) and part.strip(".") for part in member.split("/"))


def _read_packed(job: Job, packed: IO[bytes] | BufferedIOBase) -> list[Table]:
    if job.depth >= _DEEPEST:
        raise Unreadable(f"it has archives more than {_DEEPEST} deep. Unpack it first.")
    file = job.folder() / "unpacked"
    with file.open("wb") as copy:
        while chunk := packed.read(2**20):
            job.check_limit("unpacked_bytes", copy.tell() + len(chunk), "its unpacked size in bytes")
            copy.write(chunk)
    tables = detection.read(replace(job, depth=job.depth + 1), file)
    file.unlink()
    return tables
