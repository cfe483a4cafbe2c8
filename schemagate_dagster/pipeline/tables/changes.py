"""The rows and sums that come and go between two states of a table. It reads the typed files, not the warehouse."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Context, Decimal

from schemagate_dagster.domain.loads import Load
from schemagate_dagster.domain.masking import shape
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.state import Delivery, FeedState
from schemagate_dagster.engine import Engine, identifier, session_of
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.tables.implied import implied_loads
from schemagate_dagster.warehouse import implied_rows

Tables = Mapping[str, Sequence[Load]]
"""The loads that each table holds."""

_EXAMPLES = 10
_LONGEST_EXAMPLE = 100
_PLACE = ("_delivery_id", "_sheet", "_row_number")
_EXACT = Context(prec=400)
"""Room for any sum, even of doubles."""
_DOUBLE = Context(prec=15)


@dataclass(frozen=True)
class Keys:
    count: int = 0
    examples: tuple[tuple[str, ...], ...] = ()
    """The first few, each with one value for each field of the key."""

    def __str__(self) -> str:
        shown = "; ".join(", ".join(key) for key in self.examples)
        more = self.count - len(self.examples)
        return f"{shown} and {more:,} more" if more else shown


@dataclass(frozen=True)
class Rows:
    by_delivery: Mapping[int, int] = field(default_factory=dict)
    sums: Mapping[str, Decimal] = field(default_factory=dict)
    """By field, money first. Sensitive fields have none."""

    @property
    def count(self) -> int:
        return sum(self.by_delivery.values())


@dataclass(frozen=True)
class TableChange:
    """A row that is overwritten or corrected both goes and comes."""

    table: str
    come: Rows
    go: Rows
    key: tuple[str, ...]
    vanish: Keys
    """The keys that go, and for which no row comes."""


def tables_of(project: Project, states: Sequence[FeedState]) -> Tables:
    """With the loads of these feeds, and of the feeds that share their keys."""
    shared, own = project.project_state(), {state.name: state for state in states}
    specs = [spec for state in states for spec in state.specs.values() if spec.in_use]
    tables = {}
    for table in {spec.table for spec in specs if spec.table.lower() not in shared.dropped_tables}:
        feeds = list(states)
        if any(project.spec(spec).contract.key_scope == "table" for spec in specs if spec.table == table):
            feeds += map(project.state, sorted(shared.feeds_of(table) - own.keys()))
        tables[table] = [load for state in feeds for load in implied_loads(project, state, table)]
    return tables


def table_changes(project: Project, before: Tables, after: Tables) -> list[TableChange]:
    changes = []
    for table in sorted({*before, *after}):
        old, new = _affected(before.get(table, ()), after.get(table, ()))
        if old or new:
            with project.working(f"Counting the rows of {table}"), session_of(project.db) as db:
                changes.append(_change(project, db, old, new))
    return [change for change in changes if change.come.count or change.go.count]


def rows_in_table(project: Project, state: FeedState, delivery: Delivery) -> int:
    """Those of its rows that no later delivery hides or has overwritten."""
    if not delivery.is_live:
        return 0
    table, spec = next(reversed(delivery.loads.items()))
    loads = tables_of(project, [state]).get(table, ())
    own = next((load for load in loads if load.delivery == delivery.number), None)
    if own is None:
        return 0
    later = [load for load in loads if _overwrites(load) and load.rank > own.rank]
    if not (_overwrites(own) and later):
        return delivery.verdicts[spec].counts.loaded
    with project.working(f"Counting the rows of {table}"):
        rows = implied_rows(project.db, [own, *later], project.archive.path)
        [(count,)] = project.db.execute(f"SELECT count(*) FROM ({rows}) WHERE _delivery_id = {own.delivery}").fetchall()
    return int(count)


def keys_of(rows: str, key: Sequence[str]) -> str:
    """SQL for each row's key, as a list of texts."""
    texts = ", ".join(f"{identifier(name)}::VARCHAR" for name in key)
    return f"SELECT [{texts}] AS key FROM {rows}"


def count_keys(db: Engine, query: str, key: Sequence[str], sensitive: Collection[str]) -> Keys:
    def shown(name: str, value: str) -> str:
        return shape(value[:_LONGEST_EXAMPLE]) if name in sensitive else value[:_LONGEST_EXAMPLE]

    [(count, first)] = db.execute(f"SELECT count(*), min(key, {_EXAMPLES}) FROM ({query})").fetchall()
    return Keys(count, tuple(tuple(map(shown, key, example)) for example in first or ()))


def sensitive_fields(project: Project, loads: Sequence[Load]) -> set[str]:
    masks = [project.mask(project.state(feed)) for feed in {load.feed for load in loads}]
    contracts = {load.spec: load.contract for load in loads}.values()
    fields = [(name, contract) for contract in contracts for name in contract.by_name]
    return {name for name, contract in fields if any(mask.hides_published(name, contract) for mask in masks)}


def _overwrites(load: Load) -> bool:
    return bool(load.contract.key) and load.key_scope != "delivery"


def _affected(before: Sequence[Load], after: Sequence[Load]) -> tuple[list[Load], list[Load]]:
    """The loads that differ, and those whose rows they can overwrite or uncover."""
    old = {(load.delivery, load.typed) for load in before}
    new = {(load.delivery, load.typed) for load in after}
    differing = {number for number, _ in old ^ new}
    if any(_overwrites(load) for load in (*before, *after) if load.delivery in differing):
        differing |= {load.delivery for load in (*before, *after) if _overwrites(load)}
    return (
        [load for load in before if load.delivery in differing],
        [load for load in after if load.delivery in differing],
    )


def _change(project: Project, db: Engine, old: Sequence[Load], new: Sequence[Load]) -> TableChange:
    loads = [*old, *new]
    newest = max(loads, key=lambda load: load.spec).contract
    key, sensitive = newest.key, sensitive_fields(project, loads)
    summed = [each for each in _summed(loads) if each.name not in sensitive]

    # A row is known by its place in its file. Only a correction can change what stands in that place.
    compared = [*key, *(each.name for each in summed)]
    if len({(load.delivery, load.typed) for load in loads}) > len({load.delivery for load in loads}):
        compared += [name for load in loads for name in load.contract.by_name]
    columns = list(dict.fromkeys([*_PLACE, *compared]))

    before, after = (_select(project, db, side, columns) for side in (old, new))
    if {load.delivery for load in old} & {load.delivery for load in new}:
        db.execute(f"CREATE TEMP TABLE rows_before AS {before}")
        db.execute(f"CREATE TEMP TABLE rows_after AS {after}")
        db.execute("CREATE TEMP TABLE going AS FROM rows_before EXCEPT ALL FROM rows_after")
        db.execute("CREATE TEMP TABLE coming AS FROM rows_after EXCEPT ALL FROM rows_before")
        go, come = "going", "coming"
    else:
        go, come = f"({before})", f"({after})"

    going, coming = _count(db, go, summed), _count(db, come, summed)
    vanish = Keys()
    if key and going.count:
        names = ", ".join(map(identifier, key))
        lost = f"SELECT DISTINCT {names} FROM {go}"
        if coming.count:
            lost = f"SELECT {names} FROM {go} EXCEPT SELECT {names} FROM {come}"
        vanish = count_keys(db, keys_of(f"({lost})", key), key, sensitive)
    return TableChange(newest.table, coming, going, key, vanish)


def _select(project: Project, db: Engine, loads: Sequence[Load], columns: Sequence[str]) -> str:
    """The loads' rows in these columns, some of which an older spec may lack."""
    no_rows = f"SELECT {', '.join(f'NULL AS {identifier(name)}' for name in columns)} WHERE false"
    if not loads:
        return no_rows
    rows = implied_rows(db, loads, project.archive.path)
    return f"SELECT {', '.join(map(identifier, columns))} FROM ({rows} UNION ALL BY NAME {no_rows})"


def _summed(loads: Iterable[Load]) -> list[Field]:
    """The fields that are quantities under every spec. A key or a reference is none, even if it is a number."""
    contracts = {load.spec: load.contract for load in sorted(loads, key=lambda load: load.spec)}.values()
    fields: dict[str, Field] = {}
    others = set()
    for contract in contracts:
        fields |= contract.by_name
        others |= {*contract.key, *(f.name for f in contract.fields if f.type not in ("number", "integer"))}
    quantities = [each for each in fields.values() if each.name not in others and not each.references]
    return sorted(quantities, key=lambda each: (not each.currency, each.type == "integer"))


def _count(db: Engine, rows: str, summed: Sequence[Field]) -> Rows:
    sums = "".join(f", {_sum(each)}" for each in summed)
    found = db.execute(f"SELECT _delivery_id, count(*){sums} FROM {rows} GROUP BY 1 ORDER BY 1").fetchall()
    totals = {}
    for at, each in enumerate(summed, start=2):
        if parts := [row[at] for row in found if row[at] is not None]:
            totals[each.name] = _total(parts, each)
    return Rows({row[0]: row[1] for row in found}, totals)


def _sum(of: Field) -> str:
    is_double = of.type == "number" and not of.is_exact
    return f"{'fsum' if is_double else 'sum'}({identifier(of.name)})"


def _total(parts: Iterable[Decimal | float | int], of: Field) -> Decimal:
    """With the field's decimal places. A double is good for 15 digits, and the rest is noise."""
    total = Decimal(0)
    for part in parts:
        total = _EXACT.add(total, Decimal(part))
    if of.type == "number" and not of.is_exact:
        total = _DOUBLE.plus(total)
    places = of.scale if of.scale is not None else 2 * bool(of.currency)
    return _EXACT.add(_EXACT.normalize(total), Decimal(0).scaleb(-places))
