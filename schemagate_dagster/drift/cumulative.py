"""Judges by themselves the rows that a cumulative file adds. Among all its rows, they are too few to show."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from schemagate_dagster.domain.findings import Finding
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.drift.baseline import Baseline, ComparedField, Observed
from schemagate_dagster.drift.measures import DATES, FieldMeasures
from schemagate_dagster.drift.measuring import measure_fields
from schemagate_dagster.engine import Engine, identifier, parquet, session_of

_REPEATED = 0.5
"""A file is cumulative if at least this share of its rows were in the one before."""
_EARLIER_DELIVERIES = 10
"""More than a week of daily files, so that a figure which is never given at weekends is asked about once."""


def in_added_rows(
    fields: Sequence[ComparedField], earlier: Sequence[Observed], breaks: Callable[[ComparedField], list[Finding]]
) -> Iterator[Finding]:
    """A break must show against the earlier files, and against the rows that they added when those were new.

    The newest rows often differ from the rest as a matter of course: their figures come late, or have grown.
    """
    if not fields or not earlier or not _may_be_cumulative(fields[0], earlier[-1]):
        return
    with session_of(fields[0].db) as db:
        added = _added(db, fields, fields[0].delivery, earlier[-1])
        suspects = [field for field in added.values() if breaks(field)]
        if not suspects:
            return
        steps = pairwise(earlier[-_EARLIER_DELIVERIES - 1 :])
        history = [(seen, _added(db, fields, seen, before)) for before, seen in steps]
        for field in suspects:
            past = [(seen, found[field.name]) for seen, found in history if field.name in found]
            if not past or any(breaks(each) for _, each in past):
                continue
            usual = Baseline([(seen, each.now) for seen, each in past[-field.limits.history :]])
            for finding in breaks(replace(field, baseline=usual)):
                summary = f"In the {counted(field.now.rows, 'row')} that the last delivery lacked, {finding.summary}"
                expected = f"{finding.expected}, in the rows that earlier deliveries added"
                yield finding.but(summary=summary, expected=expected, seen=f"{finding.seen}, in the new rows")


def _may_be_cumulative(field: ComparedField, last: Observed) -> bool:
    """A snapshot of a moving window keeps its size. A file of changes to upsert does too, and is not worth opening."""
    load, rows = field.spec.terms.load, field.delivery.rows
    if load == "append" or last.rows < _REPEATED * rows:
        return False
    return load == "snapshot" or rows > last.rows


def _added(db: Engine, fields: Sequence[ComparedField], seen: Observed, before: Observed) -> dict[str, ComparedField]:
    """The fields, as they are in the rows of `seen` that `before` lacked. Empty unless `seen` is cumulative."""
    contract, known = fields[0].spec.contract, seen.measured.fields
    shared = {name: each for name, each in known.items() if _same_type(each, before.measured.fields.get(name))}
    # Numbers are revised, so without a key a row is known by its texts and dates.
    identity = contract.key or [name for name, each in shared.items() if each.type in ("string", *DATES)]
    if not identity or not shared.keys() >= set(identity):
        return {}
    row = f"hash({', '.join(map(identifier, identity))})"
    now, last = parquet(seen.typed()), parquet(before.typed())
    table = f"added_by_{seen.delivery}"
    is_new = f"{row} NOT IN (SELECT {row} FROM {last})"
    [(rows,)] = db.execute(f"SELECT count(*) FROM {now} WHERE {is_new}").fetchall()
    if not 0 < rows <= (1 - _REPEATED) * seen.rows:
        return {}
    db.execute(f"CREATE TEMP TABLE {table} AS FROM {now} WHERE {is_new}")
    fields = [field for field in fields if _same_type(field.now, known.get(field.name))]
    fields = [field for field in fields if contract.by_name[field.name].publish == "plain"]
    if not fields:
        return {}
    measured = measure_fields(db, table, rows, [contract.by_name[field.name] for field in fields], fields[0].spec, {})
    return {field.name: replace(field, db=db, now=measured[field.name], table=table) for field in fields}


def _same_type(one: FieldMeasures, other: FieldMeasures | None) -> bool:
    return other is not None and one.type == other.type
