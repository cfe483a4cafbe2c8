"""A min-hash of a delivery's rows: eight hex digits of each of the lowest MD5 hashes."""

from collections.abc import Iterable
from pathlib import Path

from schemagate_dagster.engine import Engine, identifier, parquet

_HASHES, _DIGITS = 24, 8


def row_hash(fields: Iterable[str]) -> str:
    """SQL. DuckDB's own `hash` is faster, but may change between its versions."""
    cells = ", ".join(f"{identifier(name)}::VARCHAR" for name in sorted(fields))
    return f"md5_number_lower(concat_ws(chr(31), {cells}))"


def short(row_hash: str) -> str:
    """SQL for the part of a row's hash that a sketch keeps."""
    return f"printf('%0{_DIGITS}x', {row_hash} % {16**_DIGITS})"


def sketch(db: Engine, typed: Path, fields: Iterable[str]) -> str:
    # Equal rows take several of the lowest places. Asking for spare ones costs less than DISTINCT.
    [(lowest,)] = db.execute(f"SELECT min({row_hash(fields)}, {_HASHES * 20}) FROM {parquet(typed)}").fetchall()
    return "".join(f"{value % 16**_DIGITS:0{_DIGITS}x}" for value in sorted(set(lowest or ()))[:_HASHES])


def hashes(sketch: str) -> set[str]:
    return {sketch[at : at + _DIGITS] for at in range(0, len(sketch), _DIGITS)}
