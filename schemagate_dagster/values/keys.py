"""The keys of rejected rows, which a typed file does not have."""

from pathlib import Path
from typing import Any

from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.engine import Engine, parquet
from schemagate_dagster.values import pseudonyms
from schemagate_dagster.values.plan import Plan
from schemagate_dagster.values.references import Masters
from schemagate_dagster.values.source import Source


def rejected_keys(
    db: Engine,
    staged: Path,
    profile: Profile,
    spec: Spec,
    file_name: str,
    left_out: Path,
    key: bytes | None,
    masters: Masters,
) -> Any:
    """An Arrow table of `key`: for each rejected row, its key's fields as text, with null for what does not parse."""
    plan = Plan(db, Source(profile, spec, file_name, masters), staged)
    typed = {each.field.name: each.value for each in plan.fields}
    hashed = [name for name in spec.contract.key if spec.contract.by_name[name].publish == "pseudonym"]
    typed |= {name: pseudonyms.pseudonym_sql(typed[name]) for name in hashed}
    same_row = "l._row_number = r._row_number AND l._sheet IS NOT DISTINCT FROM r._sheet"
    rejected = f"""(
        SELECT _data_row FROM {plan.data_rows} AS r
        SEMI JOIN {parquet(left_out)} AS l ON outcome = 'rejected' AND {same_row})"""
    texts = ", ".join(f"{typed[name]}::VARCHAR" for name in spec.contract.key)
    with plan.session(db) as session:
        query = f"SELECT [{texts}] AS key FROM ({plan.explained(rejected)})"
        return session.sql(query, params=pseudonyms.parameters(key) if hashed else {}).to_arrow_table()
