"""A min-hash of a delivery's rows: eight hex digits of each of the lowest MD5 hashes."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from schemagate_dagster.domain.schema import Field
from schemagate_dagster.engine import Engine, identifier, parquet

_HASHES, _DIGITS = 24, 8
"""A sketch then takes under 200 characters of the audit log. Stored sketches depend on all these constants."""
_SPARE_HASHES = 20 * _HASHES
"""Equal rows take several of the lowest places. Asking for spare ones costs less than DISTINCT."""
_TIER_FIELDS, _TIER_ONE_IN = 20, 31
"""So many fields choose the first tier, which holds one row in so many. A prime does not favour round amounts."""


def row_hash(fields: Iterable[str]) -> str:
    """SQL. DuckDB's own `hash` is faster, but may change between its versions."""
    cells = ", ".join(f"{identifier(name)}::VARCHAR" for name in sorted(fields))
    return f"md5_number_lower(concat_ws(chr(31), {cells}))"


def short(row_hash: str) -> str:
    """SQL for the part of a row's hash that a sketch keeps."""
    return f"printf('%0{_DIGITS}x', {row_hash} % {16**_DIGITS})"


def sketch(db: Engine, typed: Path, fields: Sequence[Field]) -> str:
    """Rows rank by tier, then hash. Both follow from a row's values, and a long file hashes only its first tier."""
    lowest = f"SELECT min({row_hash(field.name for field in fields)}, {_SPARE_HASHES}) FROM {parquet(typed)}"
    first_tier, found = _first_tier(fields), list[int]()
    for tier in (first_tier, f"NOT {first_tier}"):
        if len(found) < _HASHES:
            [(values,)] = db.execute(f"{lowest} WHERE {tier}").fetchall()
            found += sorted(set(values or ()))
    return "".join(f"{value % 16**_DIGITS:0{_DIGITS}x}" for value in found[:_HASHES])


def _first_tier(fields: Sequence[Field]) -> str:
    """SQL that is true of a few of the rows, by arithmetic that costs far less than a hash."""
    terms = []
    for field in sorted(fields, key=lambda field: field.name):
        name = identifier(field.name)
        if field.type in ("integer", "number"):
            terms.append(f"TRY_CAST(round({name}::DOUBLE * 100) AS INTEGER)")
        elif field.type == "date":
            terms.append(f"{name} - DATE '1970-01-01'")
        elif field.type == "string":
            terms.append(f"strlen({name})")
    total = " + ".join(f"coalesce({term}, 0)::BIGINT" for term in terms[:_TIER_FIELDS]) or "0"
    return f"(({total}) % {_TIER_ONE_IN} = 0)"


def hashes(sketch: str) -> set[str]:
    return {sketch[at : at + _DIGITS] for at in range(0, len(sketch), _DIGITS)}
