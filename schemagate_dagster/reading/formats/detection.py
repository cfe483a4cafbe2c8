"""Tells a file's format from its bytes, and hands it to its reader. Each reader is imported when it is needed."""

import errno
import re
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from zipfile import ZipFile

import duckdb

from schemagate_dagster.domain.errors import SchemagateError, Unreadable
from schemagate_dagster.reading.formats.encoding import wide_encoding
from schemagate_dagster.reading.formats.package import Package
from schemagate_dagster.reading.job import Job, NoTable
from schemagate_dagster.reading.table import Table


class Reader(StrEnum):
    """A module's function, by what the user would call the format."""

    TEXT = "delimited.read"
    XLSX = "xlsx.read"
    XLSB = "xlsb.read"
    XLS = "xls.read"
    ODS = "ods.read"
    XML = "excel_xml.read"
    HTML = "webpage.read"
    JSON = "json_records.read"
    PARQUET = "columnar.read"
    GEOPACKAGE = "gis.read_geopackage"
    GIS = "gis.read_zip"
    ZIP = "containers.read_zip"
    GZIP = "containers.read_gzip"


_SIGNATURES = {
    b"\x1f\x8b": Reader.GZIP,
    b"PAR1": Reader.PARQUET,
    b"\xd0\xcf\x11\xe0": Reader.XLS,
    b"\x09\x08\x10\0\0\x06": Reader.XLS,  # without its container, as some exports write it
    b"SQLite format 3\0": Reader.GEOPACKAGE,
}
_NOT_READ = {
    b"%PDF-": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"{\\rtf": "an RTF document",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a zstd archive",
    b"BZh91AY&SY": "a bzip2 archive",
    b"MIME-Version:": "a web archive or an email",
    b"-----BEGIN PGP": "encrypted",
    b"\0\0\x27\x0a": "one part of a shapefile",
}
_JSON = re.compile(r'\x1e?\{\s*["}]|\[\s*(\{|\[|\]\s*$|("[^"]*"|[-\d.]+)\s*(,|\]\s*$))')
_HTML = re.compile(r"<(!doctype html|html|head|body|table|meta|style|div)\b", re.IGNORECASE)
_COMMENTS = re.compile(r"(?:(?:```|//|/\*|#).*\s+)+")
_START_BYTES = 8192
"""Enough to get past an XML prolog or some comments."""


def read(job: Job, file: Path) -> list[Table]:
    reader = Reader.ZIP
    try:
        reader = _reader(job, file)
        module, function = reader.split(".")
        tables: list[Table] = getattr(import_module(f"{__package__}.{module}"), function)(job, file)
    except BaseException as error:
        if not _is_damage(error):
            raise
        problem = " ".join(str(error).replace(str(file), "the file").split())[:200] or type(error).__name__
        raise Unreadable(f"it is damaged or incomplete as {reader.name} ({problem}). Ask for it again.") from error
    return tables


def _is_damage(error: BaseException) -> bool:
    """Damage shows as any exception of a parser, even a Rust panic. A full disk is not the file's fault."""
    if isinstance(
        error, SchemagateError | ImportError | MemoryError | duckdb.OperationalError | duckdb.InterruptException
    ):
        return False
    if isinstance(error, OSError):
        return error.errno in (None, errno.EINVAL)
    return isinstance(error, Exception) or type(error).__name__ == "PanicException"


def _reader(job: Job, file: Path) -> Reader:
    with file.open("rb") as stream:
        start = stream.read(_START_BYTES)
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zipped(job, file)
    if found := next((reader for mark, reader in _SIGNATURES.items() if start.startswith(mark)), None):
        return found
    if what := next((what for mark, what in _NOT_READ.items() if start.startswith(mark)), None):
        raise NoTable(f"it is {what}. Ask for the table as CSV, XLSX or a zip.")
    text = start.decode(wide_encoding(start) or "utf-8-sig", "replace").lstrip()
    if job.options.delimiter:
        return Reader.TEXT
    if text.startswith("<"):
        if "urn:schemas-microsoft-com:office:spreadsheet" in text and re.search(r"<(\w+:)?Workbook\b", text):
            return Reader.XML
        if _HTML.search(text):
            return Reader.HTML
        if text.startswith("<?xml"):
            raise NoTable("it is XML that is not a spreadsheet. Ask for the table as CSV, XLSX or JSON.")
    if (comments := _COMMENTS.match(text)) and _JSON.match(text, comments.end()):
        raise Unreadable("it is JSON under a comment or a code fence, which JSON does not allow. Remove those lines.")
    return Reader.JSON if _JSON.match(text) else Reader.TEXT


def _zipped(job: Job, file: Path) -> Reader:
    with ZipFile(file) as archive:
        members = archive.infolist()
    # zipfile stops at a member's stated size, so the statement can be relied on.
    job.check_limit("unpacked_bytes", sum(member.file_size for member in members), "its unpacked size in bytes")
    if any(member.flag_bits & 1 for member in members):
        raise Unreadable("it is protected by a password. Ask for a copy without one.")
    names = {member.filename.replace("\\", "/").lower() for member in members}
    with ZipFile(file) as archive:
        package = Package(archive)
    if package.is_workbook:
        return Reader.XLSB if package.main.lower().endswith(".bin") else Reader.XLSX
    if "[content_types].xml" in names:
        raise NoTable("it is an Office document that is not a workbook. Ask for the table as CSV or XLSX.")
    if {"content.xml", "meta-inf/manifest.xml"} <= names or {"content.xml", "mimetype"} <= names:
        return Reader.ODS
    return Reader.GIS if any(name.endswith((".shp", ".gdbtable")) for name in names) else Reader.ZIP
