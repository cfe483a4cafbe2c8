"""GeoPackages, zipped shapefiles and zipped File Geodatabases, through GDAL.

GDAL is shown only files of these formats under names of our own, since it would follow the links in some others.
"""

import re
import shutil
import warnings
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZipFile

from schemagate_dagster import geo
from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.reading.formats import encoding, mistyped
from schemagate_dagster.reading.formats.columnar import arrow_table
from schemagate_dagster.reading.formats.containers import is_hidden
from schemagate_dagster.reading.formats.geojson import crs_name
from schemagate_dagster.reading.formats.sheets import Sheet, choose
from schemagate_dagster.reading.job import Job, NoTable
from schemagate_dagster.reading.table import Table

_SHAPEFILE = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_MOST_WARNINGS = 3
"""GDAL may warn of every row."""

# Places in the headers of the formats, from their specifications.
_GEOPACKAGE_APPLICATION_ID = slice(68, 70)
_SHP_FILE_CODE = b"\0\0\x27\x0a"
_SHP_LENGTH_IN_WORDS = slice(24, 28)
_SHX_HEADER_BYTES, _SHX_BYTES_A_SHAPE = 100, 8
_DBF_ROW_COUNT, _DBF_HEADER_LENGTH, _DBF_CODE_PAGE = slice(4, 8), slice(8, 10), 29

_NO_CODE_PAGE = (0, 0x57)
"""0x57 means whatever code page the writer's Windows had."""
_ALTERED = re.compile("parsed incompletely|Invalid content for record")
"""What GDAL says of values that are staged as they were written."""
_GEODATABASE = (".gdbtable", ".gdbtablx", ".gdbindexes")


def read_geopackage(job: Job, file: Path) -> list[Table]:
    copy = Path(shutil.copyfile(file, job.folder() / "layers.gpkg"))
    if _header(file)[_GEOPACKAGE_APPLICATION_ID] != b"GP":
        raise NoTable("it is an SQLite database, and not a GeoPackage. Ask for the table as CSV or Parquet.")
    return _choose(job, _layers(job, "geopackage", copy))


def read_zip(job: Job, file: Path) -> list[Table]:
    sources: dict[PurePosixPath, Path] = {}
    with ZipFile(file) as archive:
        for member in archive.infolist():
            path = PurePosixPath(member.filename.replace("\\", "/"))
            suffix = path.suffix.lower()
            if suffix not in _SHAPEFILE + _GEODATABASE or is_hidden(str(path)):
                continue
            whole = path.with_suffix(".shp") if suffix in _SHAPEFILE else path.parent
            if whole not in sources:
                sources[whole] = job.folder() / ("layer.shp" if suffix in _SHAPEFILE else "layers.gdb")
            target = sources[whole].with_suffix(suffix) if suffix in _SHAPEFILE else sources[whole] / path.name
            target.parent.mkdir(exist_ok=True)
            with archive.open(member) as packed, target.open("wb") as copy:
                shutil.copyfileobj(packed, copy)
    layers = []
    for whole, source in sorted(sources.items()):
        if source.suffix == ".gdb":
            layers += _layers(job, "geodatabase", source)
        elif source.exists():
            _check_shapefile(whole.stem, source)
            layers.append(Sheet(whole.stem, partial(_table, job, "shapefile", source, None, whole.stem)))
    return _choose(job, layers)


def _check_shapefile(name: str, source: Path) -> None:
    if missing := [suffix for suffix in _SHAPEFILE[:3] if not source.with_suffix(suffix).exists()]:
        raise Unreadable(f"the shapefile '{name}' lacks its {' and '.join(missing)}. Ask for all of its parts.")
    # GDAL would give empty geometries, or fewer rows, without an error.
    shp = _header(source)
    stated_bytes = int.from_bytes(shp[_SHP_LENGTH_IN_WORDS]) * 2
    is_whole = shp.startswith(_SHP_FILE_CODE) and stated_bytes <= source.stat().st_size
    shapes = (source.with_suffix(".shx").stat().st_size - _SHX_HEADER_BYTES) // _SHX_BYTES_A_SHAPE
    rows = int.from_bytes(_header(source.with_suffix(".dbf"))[_DBF_ROW_COUNT], "little")
    if not is_whole or rows != shapes:
        raise Unreadable(f"the shapefile '{name}' is cut off, or its parts do not belong together. Ask for it again.")


def _unstated_encoding(job: Job, source: Path) -> str | None:
    """Without a .cpg or a code page in the .dbf, GDAL passes the bytes on as they are."""
    if source.with_suffix(".cpg").exists():
        return None
    dbf, rows = source.with_suffix(".dbf"), source.with_name("rows")
    header = _header(dbf)
    if header[_DBF_CODE_PAGE] not in _NO_CODE_PAGE:
        return None
    with dbf.open("rb") as attributes, rows.open("wb") as copy:
        attributes.seek(int.from_bytes(header[_DBF_HEADER_LENGTH], "little"))
        shutil.copyfileobj(attributes, copy)
    found = encoding.of(job, rows)
    if found.startswith("utf-16"):  # The rows are padded with zero bytes.
        return None
    return found.replace("mac-roman", "macintosh").replace("iso8859", "iso-8859").upper()  # as GDAL names them


def _header(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(_SHX_HEADER_BYTES)  # the longest of the headers


def _pyogrio() -> Any:
    return geo.library("pyogrio", "Reading a GeoPackage, shapefile or File Geodatabase")


def _layers(job: Job, format: str, source: Path) -> list[Sheet]:
    with warnings.catch_warnings(action="ignore"):
        names = [str(name) for name, _ in _pyogrio().list_layers(source) if name != "layer_styles"]
    return [Sheet(name, partial(_table, job, format, source, name, name)) for name in names]


def _choose(job: Job, layers: list[Sheet]) -> list[Table]:
    tables = choose(job, layers, [job.options.layer] if job.options.layer else job.options.sheets, "layer")
    if len({tuple(sorted(str(column.crs) for column in table.columns.values())) for table in tables}) > 1:
        raise Unreadable("its layers have the same columns but different CRSs. Name the feed's layer.")
    if len(tables) == 1:
        tables[0].detected = tables[0].detected.but(layer=tables[0].sheet)
    return tables


def _mistyped(format: str, source: Path, layer: str, columns: list[str]) -> mistyped.Mistyped:
    if format == "shapefile":
        return mistyped.in_dbf(source.with_suffix(".dbf"))
    return mistyped.in_geopackage(source, layer, columns) if format == "geopackage" else {}


def _table(job: Job, format: str, source: Path, layer: str | None, name: str) -> list[Table]:
    recode = (job.options.encoding or _unstated_encoding(job, source)) if format == "shapefile" else None
    with (
        warnings.catch_warnings(record=True, action="always") as complaints,
        _pyogrio().raw.open_arrow(source, layer=layer, encoding=recode, use_pyarrow=True, batch_size=4096) as opened,
    ):
        meta, reader = opened
        geometry = meta["geometry_name"] or "wkb_geometry"
        crs = crs_name(meta["crs"]) if meta["crs"] else None
        written = _mistyped(format, source, name, reader.schema.names)
        table = arrow_table(job, format, reader.schema, reader, {geometry: crs}, written)
    table.sheet = name
    names = {column.name.lower() for column in table.columns.values() if column.header != geometry}
    for at, column in table.columns.items():
        if column.header == geometry:
            # Formats name it `geom`, `SHAPE` or nothing: one name lets a sender change format.
            if "geometry" not in names:
                table.columns[at] = column.but(name="geometry", header="geometry")
            table.detected = table.detected.but(crs=column.crs)
            if not column.crs:
                summary = f"The layer '{name}' names no CRS, so its coordinates could be anywhere."
                table.report("crs-unknown", Severity.VALUES, summary, cause="Ask for the .prj, or set the feed's crs.")
    said = (str(each.message).replace(str(source), name) for each in complaints if each.category is RuntimeWarning)
    for message in [text for text in dict.fromkeys(said) if not _ALTERED.search(text)][:_MOST_WARNINGS]:
        table.report("gis-warning", Severity.WARNING, f"GDAL warns of the layer '{name}': {message}")
    return [table]
