"""Types a staged file under a spec, and accounts for every row."""

from dataclasses import dataclass
from pathlib import Path

from schemagate_dagster.domain.events import Counts
from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.engine import Engine, literal, parquet
from schemagate_dagster.values import exclusions, pseudonyms, reports
from schemagate_dagster.values.meanings.asking import new_questions
from schemagate_dagster.values.parsing.sql import first, side_by_side
from schemagate_dagster.values.plan import Plan
from schemagate_dagster.values.references import Masters
from schemagate_dagster.values.source import Source

_FLOAT_ERROR = 1e-9
"""Lets a share of rejected rows that is exactly the tolerance pass, although 0.29 * 100 is under 29 as a float."""


@dataclass(frozen=True)
class Typed:
    rows: Path
    """Parquet, as `Load` describes it."""
    left_out: Path
    """Parquet of `_sheet`, `_row_number`, `outcome` (rejected or skipped), `field`, `column`, `value` and `reason`."""
    counts: Counts
    findings: tuple[Finding, ...]
    """The reader's, then those of typing."""
    plain: Path
    """The rows before any value became a pseudonym or null. Only for measuring: it is never archived."""


def type_rows(
    db: Engine,
    staged: Path,
    profile: Profile,
    spec: Spec,
    file_name: str,
    out: Path,
    key: bytes | None = None,
    masters: Masters | None = None,
) -> Typed:
    """Writes its files into the folder `out`. `key` is for pseudonyms."""
    out.mkdir(parents=True, exist_ok=True)
    draft, rows, left_out = out / "draft.parquet", out / "rows.parquet", out / "left_out.parquet"
    plan = Plan(db, Source(profile, spec, file_name, masters or {}), staged)
    with plan.session(db) as session:
        loaded = _write(session, plan.draft(), draft)
        exclusions.find(session, plan, draft)
        [(excluded,)] = session.execute("SELECT count(*) FROM exclusions").fetchall()
        _write(session, _left_out_sql(plan, excluded > 0), left_out)
        if excluded:
            loaded = _write_kept(session, loaded, rows)
            draft.unlink()
        else:
            draft.replace(rows)
        totals = dict(session.execute(f"SELECT outcome, count(*) FROM {parquet(left_out)} GROUP BY ALL").fetchall())
        rejected, skipped = totals.get("rejected", 0), totals.get("skipped", 0)
        beyond_tolerance = rejected > spec.terms.tolerance * (loaded + rejected) + _FLOAT_ERROR
        findings = reports.rejections(session, plan, left_out, beyond_tolerance) if rejected else []
        findings += reports.warnings(session, plan)
    if loaded + rejected + skipped != profile.layout.rows:
        raise RuntimeError(f"{file_name}: {profile.layout.rows} rows were staged, {loaded + rejected + skipped} typed")
    questions = new_questions(db, staged, profile, spec, rejects_rows=beyond_tolerance)
    findings = [*(question.finding(Severity.VALUES) for question in questions), *findings]
    counts = Counts(read=profile.layout.rows, loaded=loaded, rejected=rejected, skipped=skipped)
    plain = rows
    if pseudonyms.withholds(spec.contract):
        plain = rows.replace(out / "plain.parquet")
        pseudonyms.write_published(db, spec.contract, key, plain, rows)
    return Typed(rows, left_out, counts, (*profile.layout.findings, *findings), plain)


def _write(db: Engine, query: str, path: Path) -> int:
    # The file is only ever read whole, and large dictionaries cost more to build than they save.
    options = "FORMAT parquet, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 2048"
    [(count,)] = db.execute(f"COPY ({query}) TO {literal(path)} ({options})").fetchall()
    return int(count)


def _write_kept(db: Engine, data_rows: int, path: Path) -> int:
    """A join would lose the file's order and need a sort, so the exclusions become a bit mask."""
    db.execute(f"SET VARIABLE excluded = (SELECT bitstring_agg(_data_row, 0, {data_rows}) FROM exclusions)")
    is_kept = "get_bit(getvariable('excluded'), _data_row::INTEGER) = 0"
    return _write(db, f"SELECT * EXCLUDE (_data_row) FROM draft WHERE {is_kept}", path)


def _left_out_sql(plan: Plan, has_exclusions: bool) -> str:
    """The rows that the reader skipped, and those that typing left out, in the file's order."""
    query = f"""
        SELECT _place, _sheet::VARCHAR AS _sheet, _row_number::BIGINT AS _row_number, 'skipped' AS outcome,
            NULL::VARCHAR AS field, NULL::VARCHAR AS "column", NULL::VARCHAR AS value, _skip::VARCHAR AS reason
        FROM {plan.staged} WHERE _skip IS NOT NULL"""
    if has_exclusions:
        column, value = _cells_at_fault(plan)
        query += f"""
            UNION ALL SELECT _place, _sheet, _row_number, outcome, field, {column}, {value}, reason
            FROM {plan.data_rows} JOIN exclusions USING (_data_row)"""
    return f"SELECT * EXCLUDE (_place) FROM ({query}) ORDER BY _place"


def _cells_at_fault(plan: Plan) -> tuple[str, str]:
    """SQL for the headers and for the text of the cells that an exclusion is about. A check has several."""
    causes = [(f"reason = {literal(reason)}", fields) for reason, fields in plan.checked.items()]
    causes += [(f"field = {literal(each.field.name)}", [each]) for each in plan.fields]
    headers, texts = [], []
    for condition, fields in causes:
        if from_file := [each for each in fields if each.column]:
            names = ", ".join(str(each.column) for each in from_file)
            headers.append((condition, literal(names)))
            texts.append((condition, side_by_side([each.raw for each in from_file])))
    return first(headers), first(texts)
