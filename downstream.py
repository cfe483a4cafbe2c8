"""The project's own assets. `schemagate dev` loads them beside the feeds'."""

import dagster as dg
from dagster_duckdb import DuckDBResource


@dg.asset(deps=["invoice_lines"], automation_condition=dg.AutomationCondition.eager(), group_name="reports")
def spend_by_supplier(duckdb: DuckDBResource) -> dg.MaterializeResult:
    """Each supplier's total by month. It runs whenever a delivery lands."""
    with duckdb.get_connection() as connection:
        connection.execute("""
            CREATE OR REPLACE TABLE spend_by_supplier AS
            SELECT _feed AS supplier, date_trunc('month', invoice_date)::DATE AS month, sum(line_total) AS spend
            FROM invoice_lines
            GROUP BY ALL
        """)
        rows, spend = connection.execute("SELECT count(*), sum(spend)::DOUBLE FROM spend_by_supplier").fetchone()
    return dg.MaterializeResult(metadata={"dagster/row_count": rows, "total spend": spend})
