"""A first schema from one file. What the file cannot prove is offered as a comment, and not set."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from schemagate_dagster import engine, matching, values
from schemagate_dagster.config.drafts import FieldDraft, SchemaDraft, quoted
from schemagate_dagster.domain.layout import ReadOptions
from schemagate_dagster.domain.masking import Mask
from schemagate_dagster.domain.profile import ColumnProfile, Profile
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.domain.spec import Proposal, Spec, Terms
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.engine import identifier, parquet
from schemagate_dagster.pipeline.sandbox import guessing, scratch

KEY_ROWS = 20
"""In fewer rows, a column's values may all differ by chance."""
REQUIRED_ROWS = 100
"""With no blank in so many, blanks are under 3% of the sender's cells, at 95% confidence."""
LIST_LENGTH = 12
"""A longer list of values is more likely to grow."""
LIST_ROWS = 200
LIST_RAREST = 10
"""In so many rows, and with the rarest value seen this often, a value that has not been seen is unlikely."""
_ROWS_PER_VALUE = 3
_LONGEST_VALUE = 40
"""Values that repeat less, or are longer, are free text and no list."""
_KEY_CANDIDATES = 6
"""Each combination of them costs a query."""
_PADDED = r"^\s*(0\d+|\+\d{8,}|\d{16,})\s*$"
"""A leading zero, a telephone's plus, or more digits than a double holds."""


def infer(file: Path, name: str | None, options: ReadOptions) -> SchemaDraft:
    with scratch.staged(file, options) as staged:
        if not _is_numeric_cross_tab(staged.profile):
            return _draft(staged, name)
    with scratch.staged(file, options.but(unpivot=staged.layout.cross_tab)) as staged:
        return _draft(staged, name, "Its headers are periods, so each of their cells becomes a row.")


def _draft(staged: scratch.LooseFile, name: str | None, *notes: str) -> SchemaDraft:
    fields, typed = _widened_to_fit(staged, guessing.first_fields(staged.profile, _padded(staged)))
    fields = list(_with_questions(fields, staged.profile))
    fields = list(map(_with_sensitivity, fields, staged.profile.columns))
    key, is_sure = _key(staged.db, typed, fields)
    for at, draft in enumerate(fields):
        if not (is_sure and draft.field.name in key):  # A key is required and unique already.
            fields[at] = _with_constraints(staged.db, typed, draft)
    holds = [f"This file would be held. {finding.summary}" for finding in typed.findings if finding.severity.holds]
    return SchemaDraft(
        name=name or guessing.schema_name(staged.file),
        notes=(f"Drafted from {quoted(staged.file)} ({counted(staged.layout.records, 'row')}).", *notes, *holds),
        fields=tuple(fields),
        key=key,
        key_is_set=is_sure,
    )


def _is_numeric_cross_tab(profile: Profile) -> bool:
    cross_tab = profile.layout.cross_tab
    periods = [column for column in profile.columns if cross_tab and column.name not in cross_tab.keep]
    return bool(periods) and all(column.parse_rates["number"] == 1 for column in periods)


def _padded(staged: scratch.LooseFile) -> list[bool]:
    """Whether each column has a number that typing would shorten. A profile's sample could miss the only one."""
    tests = ", ".join(f"bool_or(regexp_matches(c{at}, '{_PADDED}'))" for at in range(len(staged.profile.columns)))
    [found] = staged.db.execute(f"SELECT {tests} FROM {parquet(staged.path)} WHERE _skip IS NULL").fetchall()
    return [bool(padded) for padded in found]


def _widened_to_fit(staged: scratch.LooseFile, fields: list[FieldDraft]) -> tuple[list[FieldDraft], values.Typed]:
    """Types the whole file, and widens each field that rejects a row, until none does."""
    while True:
        spec = _spec(staged.profile, fields)
        typed = values.type_rows(staged.db, staged.path, staged.profile, spec, staged.file, staged.path.parent)
        misfits = values.misfits(staged.db, typed.left_out)
        widened = []
        for draft in fields:
            misfit = misfits.get(draft.field.name)
            widened.append(guessing.widened(draft, misfit) if misfit else draft)
        if widened == fields:
            return fields, typed
        fields = widened


def _spec(profile: Profile, fields: Sequence[FieldDraft]) -> Spec:
    """Maps each column to the field that was drafted from it."""
    schema = Schema(name="draft", fields=tuple(draft.field for draft in fields))
    proposals = []
    for column, field in zip(profile.columns, schema.fields, strict=True):
        proposal = Proposal(source=column.name, header=column.header, target=field.name)
        proposals.append(values.settle(proposal, schema, profile, None))
    return Spec(feed="draft", terms=Terms(contract=schema), proposals=tuple(proposals)).answered()


def _with_sensitivity(draft: FieldDraft, column: ColumnProfile) -> FieldDraft:
    if not (held := matching.personal_data(column)):
        return draft
    note = f"It seems to hold {held}, so it is masked. To keep it out of the table, add publish: pseudonym or never."
    notes = tuple(Mask().closed().sentence(each) for each in draft.notes)
    return replace(draft, notes=(*notes, note)).with_key("sensitive", True, is_sure=True)


def _with_constraints(db: engine.Engine, typed: values.Typed, draft: FieldDraft) -> FieldDraft:
    column, rows = identifier(draft.field.name), parquet(typed.rows)
    [(filled,)] = db.execute(f"SELECT count({column}) FROM {rows}").fetchall()
    if filled == typed.counts.loaded > 0:
        draft = draft.with_key("required", True, is_sure=draft.is_matched and filled >= REQUIRED_ROWS)
    if draft.field.type != "string" or draft.field.sensitive or guessing.is_identifier(draft.field.name):
        return draft
    commonest = f"SELECT {column}, count(*) FROM {rows} WHERE {column} IS NOT NULL GROUP BY 1 LIMIT {LIST_LENGTH + 1}"
    counts = dict(db.execute(commonest).fetchall())
    has_few_values = 1 < len(counts) <= min(LIST_LENGTH, filled / _ROWS_PER_VALUE)
    if has_few_values and max(map(len, counts)) <= _LONGEST_VALUE:
        is_sure = filled >= LIST_ROWS and min(counts.values()) >= LIST_RAREST and guessing.is_category(draft.field.name)
        draft = draft.with_key("allowed_values", tuple(sorted(counts)), is_sure=is_sure)
    return draft


def _key(db: engine.Engine, typed: values.Typed, fields: Sequence[FieldDraft]) -> tuple[tuple[str, ...], bool]:
    """The likely key, and whether to set it. A wrong one would let a later file overwrite other rows."""
    rounded = {finding.field for finding in typed.findings if finding.kind == "identifier-rounded"}
    usable = [draft.field for draft in fields if draft.is_matched and draft.field.name not in rounded]
    named = [field.name for field in usable if guessing.is_identifier(field.name)]
    dated = [field.name for field in usable if field.type in ("date", "datetime")]
    leading_text = [field.name for field in usable[:1] if field.type == "string"]
    candidates = list(dict.fromkeys([*named, *leading_text, *dated]))[:_KEY_CANDIDATES]
    for key in (*combinations(candidates, 1), *combinations(candidates, 2)):
        columns, rows = [identifier(name) for name in key], parquet(typed.rows)
        whole = " AND ".join(f"{column} IS NOT NULL" for column in columns)
        number = f"max(TRY_CAST({columns[0]}::VARCHAR AS BIGINT))"
        query = f"SELECT count(DISTINCT ({', '.join(columns)})), {number} FROM {rows} WHERE {whole}"
        [(distinct, highest)] = db.execute(query).fetchall()
        if distinct == typed.counts.loaded > 1:
            counts_rows = highest is not None and highest <= 2 * distinct  # It may start again in the next file.
            is_first_identifier = list(key) == named[:1]
            return key, is_first_identifier and distinct >= KEY_ROWS and not counts_rows
    return (), False


def _with_questions(fields: Sequence[FieldDraft], profile: Profile) -> Iterator[FieldDraft]:
    schema = Schema(name="draft", fields=tuple(draft.field for draft in fields))
    proposals = matching.propose(profile, schema, Settings(provider="none")).proposals
    for draft, proposal in zip(fields, proposals, strict=True):
        if proposal.target != draft.field.name:
            note = "Its header is missing or repeated, so a reviewer maps it with `override`."
            yield replace(draft.noted(note), is_matched=False)
            continue
        for doubt in proposal.doubts:
            draft = draft.noted(f"A reviewer is asked to confirm it. {doubt}")
        if choices := values.settle(proposal, schema, profile, None).choices:
            draft = draft.noted(f"It reads two ways, so a reviewer is asked: {' or '.join(choices)}?")
        yield draft
