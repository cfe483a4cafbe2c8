"""Typed rows as the table may have them: with a keyed hash for some fields, and null for others."""

from pathlib import Path
from typing import Any

from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.engine import Engine, identifier, literal, parquet

_BLOCK = 64
"""SHA-256's, to which HMAC pads its key."""
_DIGITS = 32
"""Of the hash in hexadecimal: 128 bits, so that no two people meet."""


def withholds(schema: Schema) -> bool:
    return any(field.publish != "plain" for field in schema.fields)


def write_published(db: Engine, schema: Schema, key: bytes | None, rows: Path, out: Path) -> None:
    hashed = [identifier(field.name) for field in schema.fields if field.publish == "pseudonym"]
    withheld = [identifier(field.name) for field in schema.fields if field.publish == "never"]
    replacements = [f"{pseudonym_sql(column)} AS {column}" for column in hashed]
    replacements += [f"CASE WHEN false THEN {column} END AS {column}" for column in withheld]  # a null of its type
    replaced = ", ".join(replacements)
    published = f"SELECT * REPLACE ({replaced}) FROM {parquet(rows)}"
    db.execute(f"COPY ({published}) TO {literal(out)} (FORMAT parquet)", parameters(key) if hashed else {})


def pseudonym_sql(text: str) -> str:
    """HMAC-SHA256, as RFC 2104 builds it, since DuckDB has none. Run it with `parameters`."""
    inner = f"unhex(sha256($inner_key || encode({text})))"
    return f"left(sha256($outer_key || {inner}), {_DIGITS})"


def parameters(key: bytes | None) -> dict[str, Any]:
    """The key is never written into SQL, which an error would quote."""
    if not key:
        raise ValueError("a pseudonym needs the project's key")
    padded = key.ljust(_BLOCK, b"\0")
    return {"inner_key": bytes(byte ^ 0x36 for byte in padded), "outer_key": bytes(byte ^ 0x5C for byte in padded)}
