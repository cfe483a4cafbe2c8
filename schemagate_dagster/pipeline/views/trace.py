"""From a published row back to its file, its raw text, its spec and its approvers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from schemagate_dagster.domain.changes import describe_rule
from schemagate_dagster.domain.corrections import Edit, Place
from schemagate_dagster.domain.errors import NotFound
from schemagate_dagster.domain.events import DeliveryEvent, Entry, SpecEvent
from schemagate_dagster.domain.layout import Unpivot, header_key
from schemagate_dagster.domain.masking import Mask, shape
from schemagate_dagster.domain.state import Delivery
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.engine import identifier, literal, parquet, plain_decimal
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging
from schemagate_dagster.warehouse import Column

_VERIFY = Suggestion("audit verify --tables", "to compare the tables with the log")


@dataclass(frozen=True)
class Cell:
    column: str
    published: str | None
    header: str | None
    raw: str | None
    rules: Sequence[str]
    corrected: str | None = None
    """The text that a correction has put in the place of `raw`."""


@dataclass(frozen=True)
class Mended:
    """A correction that has changed the row."""

    digest: str
    authors: Sequence[str]
    approver: str | None
    reasons: Sequence[str]
    edit: Edit | None


@dataclass(frozen=True)
class Trace:
    feed: str
    delivery: int
    file: str
    archived_as: str
    sheet: str | None
    row: int
    spec: int
    proposer: str
    approvers: Sequence[str]
    cells: Sequence[Cell]
    raw: Sequence[dict[str, str | None]]
    """The sender's whole row, by column. An unpivoted row stands here once for each of its cells."""
    entries: Sequence[Entry]
    corrections: Sequence[Mended] = ()


def trace(project: Project, table: str, where: Mapping[str, str], limit: int) -> tuple[int, list[Trace]]:
    """How many published rows have these values, and the traces of the first few."""
    with project.working(f"Searching {table}"), project.warehouse() as warehouse, warehouse.content(table) as content:
        columns = {column.name: column for column in content.columns}
        if unknown := set(where) - set(columns):
            raise NotFound(f"The table {table} has no column '{min(unknown)}'. It has: {', '.join(columns)}.")
        test = " AND ".join(
            f"{identifier(name)} = TRY_CAST({literal(value)} AS {_comparable(columns[name])})"
            for name, value in where.items()
        )
        found = content.engine.execute(
            f"SELECT count(*) OVER (), {', '.join(map(_text, content.columns))} FROM {content.rows} WHERE {test} "
            f"ORDER BY _delivery_id, _sheet, _row_number LIMIT {limit}"
        ).fetchall()
    if not found:
        raise NotFound(f"No row of {table} has {' and '.join(f'{name} = {value}' for name, value in where.items())}.")
    return found[0][0], [_trace(project, dict(zip(columns, row[1:], strict=True))) for row in found]


def _comparable(column: Column) -> str:
    return "DOUBLE" if column.kind == "DECIMAL" else column.engine_type


def _text(column: Column) -> str:
    name = identifier(column.name)
    if column.kind == "DECIMAL":
        return plain_decimal(name)
    return f"ST_AsText(ST_GeomFromWKB({name}))" if column.type == "GEOMETRY" else f"{name}::VARCHAR"


def _trace(project: Project, row: dict[str, str]) -> Trace:
    if not (row["_delivery_id"] and row["_spec_id"] and row["_row_number"]):
        raise NotFound("That row has no lineage, so it was added by hand.", _VERIFY)
    feed = project.feed_of_delivery(int(row["_delivery_id"]))
    state = project.state(feed)
    delivery = state.delivery(int(row["_delivery_id"]))
    if not (delivery.is_live and int(row["_spec_id"]) in delivery.loads.values()):
        raise NotFound("That row's lineage is not on record.", _VERIFY)
    approved = state.spec(int(row["_spec_id"]))
    spec, raws = project.spec(approved), []
    if staged := staging.stored(project, delivery, spec.reading):
        place = f"_row_number = {int(row['_row_number'])} AND coalesce(_sheet, '') = {literal(row['_sheet'] or '')}"
        cells = project.db.execute(rf"SELECT COLUMNS('^c\d+$') FROM {parquet(staged.path)} WHERE {place}").fetchall()
        raws = [dict(zip((column.name for column in staged.profile.columns), each, strict=True)) for each in cells]
    mask = project.mask(state).knowing(staged.profile.layout if staged else None)
    mended = list(_mended(project, delivery, (row["_sheet"], int(row["_row_number"]))))
    edit = mended[-1].edit if mended else None
    if edit:
        raws = [_as_sent(each, edit, spec.reading.unpivot) for each in raws]
    mended = [replace(each, edit=each.edit and _masked(each.edit, mask)) for each in mended]
    as_sent = mask.closed() if mask and edit and edit.was_broken else mask
    raws = [{name: as_sent.cell(text, name) for name, text in each.items()} for each in raws]
    edited = {header_key(name): mask.cell(text, name) or "" for name, text in edit.cells.items()} if edit else {}
    headers = raws[0] if raws else ()
    by_key = {header_key(name): {each[name] for each in raws} for name in headers}
    sources = {p.target or p.extension: p.source for p in spec.proposals}

    def cell(name: str) -> Cell:
        texts = by_key.get(header_key(sources.get(name, "")), set())
        rules = [describe_rule(rule) for rule in spec.rules_of(name)]
        raw = next(iter(texts)) if len(texts) == 1 else None
        published = shape(row[name]) if row[name] and mask.hides_published(name, spec.contract) else row[name]
        return Cell(name, published, sources.get(name), raw, rules, edited.get(header_key(sources.get(name, ""))))

    return Trace(
        feed=feed,
        delivery=delivery.number,
        file=delivery.file,
        archived_as=delivery.content_hash,
        sheet=row["_sheet"],
        row=int(row["_row_number"]),
        spec=approved.number,
        proposer=approved.proposer,
        approvers=list(approved.approvers.values()),
        cells=[cell(name) for name in row if name in sources or name in spec.contract.by_name],
        raw=raws,
        corrections=mended,
        entries=[
            entry
            for entry in project.read(feed).stream.entries
            if (isinstance(entry.event, DeliveryEvent) and entry.event.delivery == delivery.number)
            or (isinstance(entry.event, SpecEvent) and entry.event.spec == approved.number)
        ],
    )


def _mended(project: Project, delivery: Delivery, place: Place) -> Iterator[Mended]:
    before = None
    for each in delivery.corrections.approved:
        edit = next((edit for edit in staging.edits_of(project, each.digest) if edit.place == place), None)
        if edit != before:
            yield Mended(each.digest, each.authors, each.approver, each.reasons, edit)
        before = edit


def _masked(edit: Edit, mask: Mask) -> Edit:
    if not mask:
        return edit
    as_sent = mask.closed() if edit.was_broken else mask  # its cells may have slipped into other columns
    return edit.but(
        cells={name: mask.cell(text, name) for name, text in edit.cells.items()},
        was={name: as_sent.cell(text, name) for name, text in edit.was.items()},
        overflow=tuple(map(shape, edit.overflow)),
        unplaced=tuple(map(shape, edit.unplaced)),
    )


def _as_sent(row: dict[str, str | None], edit: Edit, unpivot: Unpivot | None) -> dict[str, str | None]:
    sent = {name: edit.was.get(name) if name in edit.cells else text for name, text in row.items()}
    if unpivot:
        *_, period, value = row
        sent[value] = edit.was.get(row[period] or "") if row[period] in edit.cells else row[value]
    return sent
