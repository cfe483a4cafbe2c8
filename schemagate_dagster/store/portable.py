"""The log and its head as files, which verify anywhere with the public key alone."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pydantic

from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.model import Model
from schemagate_dagster.store.keys import is_signed
from schemagate_dagster.store.log import Log
from schemagate_dagster.store.rows import LogFault, Row
from schemagate_dagster.store.verification import Chain, Verified, first_key


class SignedHead(Model):
    format: Literal[1] = 1
    seq: int
    head: str
    signature: str
    public_key: str


def signed_head(log: Log) -> SignedHead:
    key, newest = log.key(), log.search(1)
    if not newest:
        raise NotFound("The log is empty, so it has no head yet.")
    stream = log.read(newest[0].stream)  # never sign what has not been verified
    head = stream.tip or ""
    return SignedHead(seq=stream.entries[-1].seq, head=head, signature=key.sign(head), public_key=key.public)


def read_head(path: Path) -> str:
    try:
        saved = SignedHead.model_validate_json(path.read_bytes())
    except pydantic.ValidationError:
        raise Invalid(f"{path} is not a head that this version of `audit head` writes.") from None
    if not is_signed(saved.public_key, saved.head, saved.signature):
        raise Invalid(f"The head in {path} does not match its signature. Use an unchanged copy.")
    return saved.head


def export_log(log: Log, out: Path) -> int:
    """JSON Lines, one row of the log each."""
    count = 0
    with out.open("w", encoding="utf-8") as file:
        for row in log.rows():
            file.write(json.dumps(row._asdict()) + "\n")
            count += 1
    return count


def verify_export(path: Path, public_key: str, expect_head: str | None = None) -> Verified:
    """Any key that the project has had will do: each vouches for the one before it and the one after it."""
    try:
        chain = Chain([first_key(_rows(path), public_key)])
    except LogFault:
        chain = Chain([public_key])
    result = chain.check(_rows(path), (), expect_head)
    if not result.fault and not result.entries:
        result = chain.result("The file holds no entry.")
    return replace(result, files=0)


def _rows(path: Path) -> Iterator[Row]:
    row_type = pydantic.TypeAdapter(Row)
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                yield row_type.validate_json(line)
            except pydantic.ValidationError:
                raise LogFault(number, "it is not a row of an exported log") from None
