"""Finds the data rows to leave out, in the temporary table `exclusions`: each with the first reason found.

The view `draft` has every typed row, and `kept` those that nothing has excluded so far.
"""

from pathlib import Path

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.schema import Schema
from schemagate_dagster.engine import Engine, identifier, literal, parquet
from schemagate_dagster.values import contract
from schemagate_dagster.values.parsing.sql import first
from schemagate_dagster.values.plan import Plan, check_reason
from schemagate_dagster.values.references import Reference


def find(db: Engine, plan: Plan, draft: Path) -> None:
    schema = plan.spec.contract
    _create_tables(db, schema, draft)
    _check_types(db, plan)
    for failures in contract.failures(db, draft, schema):
        db.register("failures", failures)
        db.execute("INSERT INTO exclusions SELECT _data_row, 'rejected', field, reason FROM failures")
    _check_across_columns(db, schema)
    if schema.key:
        _check_key(db, schema, [*schema.by_name, *plan.extensions])
    for field in schema.fields:
        if field.unique and (field.name,) != schema.key:
            _check_unique(db, field.name)
    # Last, so that a row is blamed on the master only if nothing else is wrong with it.
    for reference in plan.source.references.values():
        _check_reference(db, reference)


def _create_tables(db: Engine, schema: Schema, draft: Path) -> None:
    names = [name.lower() for name in schema.by_name]
    if "_data_row" in names:  # It would hide the view's column, and no row would be left out.
        raise Invalid(f"'_data_row' cannot name a field of '{schema.name}': typing uses that name. Rename the field.")
    number = "row_number() OVER () - 1" if "file_row_number" in names else "file_row_number"
    db.execute(f"""
        CREATE TEMP TABLE exclusions (_data_row BIGINT, outcome VARCHAR, field VARCHAR, reason VARCHAR);
        CREATE TEMP VIEW draft AS SELECT *, {number} AS _data_row FROM {parquet(draft)};
        CREATE TEMP VIEW kept AS FROM draft ANTI JOIN exclusions USING (_data_row)""")


def _check_types(db: Engine, plan: Plan) -> None:
    """The draft only shows which rows failed. Finding out why is slow, so it is done for those alone."""
    untyped = "(SELECT _data_row FROM draft WHERE _row_number IS NULL)"
    if db.execute(f"FROM {untyped} LIMIT 1").fetchall():
        db.execute(f"INSERT INTO exclusions SELECT _data_row, _exclusion.* FROM ({plan.explained(untyped)})")


def _check_across_columns(db: Engine, schema: Schema) -> None:
    if not schema.checks:
        return
    from schemagate_dagster.values import checks

    cases = []
    for check in schema.checks:
        fields = checks.fields_of(check, schema)
        field = literal(fields[0].name) if fields else "NULL"
        reason = literal(check_reason(check))
        cases.append((checks.broken_sql(check, schema), f"[{field}, {reason}]"))
    checked = f"SELECT _data_row, {first(cases)} AS broken FROM kept"
    db.execute(f"""
        INSERT INTO exclusions SELECT _data_row, 'rejected', broken[1], broken[2]
        FROM ({checked}) WHERE broken IS NOT NULL""")


def _check_key(db: Engine, schema: Schema, published: list[str]) -> None:
    """Equal rows under one key collapse. Unequal ones are all rejected, also if one of them already is."""
    key = ", ".join(map(identifier, schema.key))
    repeated_hashes = f"SELECT hash({key}) AS _hash FROM draft GROUP BY ALL HAVING count(*) > 1"
    [(repeats,)] = db.execute(f"CREATE TEMP TABLE twice AS {repeated_hashes}").fetchall()
    if not repeats:
        return
    suspects = f"FROM draft WHERE hash({key}) IN (FROM twice)"
    outcomes = "SELECT _data_row, outcome AS _outcome FROM exclusions"
    cells = ", ".join(f"d.{identifier(name)}" for name in published)
    content = f"md5_number(row(_outcome, {cells})::VARCHAR)"
    sharing = f"""
        SELECT d._data_row, _outcome AS outcome, row({key}) AS key, {content} AS content
        FROM ({suspects}) AS d LEFT JOIN ({outcomes}) AS v USING (_data_row)
        WHERE _outcome IS DISTINCT FROM 'skipped'"""
    keys = "SELECT key, min(_data_row) AS earliest, min(content) = max(content) AS equal FROM sharing GROUP BY key"

    key_names = ", ".join(schema.key)
    conflict = literal(f"shares its key ({key_names}) with a different row")
    outcome = "if(equal, 'skipped', 'rejected')"
    field = f"if(equal, NULL, {literal(schema.key[0])})"
    reason = f"if(equal, 'repeats an earlier row', {conflict})"
    db.execute(f"""
        INSERT INTO exclusions
        WITH sharing AS MATERIALIZED ({sharing}), keys AS ({keys})
        SELECT _data_row, {outcome}, {field}, {reason}
        FROM sharing JOIN keys USING (key) WHERE outcome IS NULL AND (NOT equal OR _data_row > earliest)""")


def _check_unique(db: Engine, name: str) -> None:
    column = identifier(name)
    repeated = f"SELECT {column} FROM kept GROUP BY ALL HAVING count(*) > 1"
    db.execute(f"""
        INSERT INTO exclusions SELECT _data_row, 'rejected', {literal(name)}, 'must be unique but is in several rows'
        FROM kept WHERE {column} IN ({repeated})""")


def _check_reference(db: Engine, reference: Reference) -> None:
    field, reason = literal(reference.field.name), literal(reference.absent)
    unknown = reference.unknown_rows("kept")
    db.execute(f"INSERT INTO exclusions SELECT own._data_row, 'rejected', {field}, {reason} FROM {unknown}")
