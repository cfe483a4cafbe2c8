"""The same loads with other tools. Run by the peers' own Python: peers.py TOOL FILE DATABASE."""

import sys
from collections.abc import Iterator
from typing import Any

KEY = ["supplier_id", "invoice_no", "line_no"]


def bare(file: str, database: str) -> None:
    import duckdb

    with duckdb.connect(database) as db:
        db.execute("CREATE TABLE lines AS FROM read_csv(?)", [file])


def _frames(file: str) -> Iterator[Any]:
    import pandas

    for frame in pandas.read_csv(file, dtype=str, chunksize=250_000):
        frame.columns = [name.lower().replace(" ", "_") for name in frame.columns]
        for name in ("line_no", "quantity"):
            frame[name] = frame[name].astype("int64")
        for name in ("invoice_date", "due_date"):
            frame[name] = pandas.to_datetime(frame[name], format="%d/%m/%Y")
        for name in ("unit_price", "line_total", "discount"):
            frame[name] = frame[name].str.replace("[$,%]", "", regex=True).astype("float64")
        yield frame


def pandas_pandera(file: str, database: str) -> None:
    import duckdb
    import pandas
    import pandera.pandas as pandera

    frame = pandas.concat(_frames(file), ignore_index=True)
    columns = {
        "invoice_no": pandera.Column(checks=pandera.Check.str_matches("^INV-[0-9]+$")),
        "quantity": pandera.Column(checks=pandera.Check.ge(1)),
        "status": pandera.Column(checks=pandera.Check.isin(["open", "paid", "disputed"])),
        **{name: pandera.Column() for name in ("supplier_id", "line_no", "invoice_date", "line_total")},
    }
    pandera.DataFrameSchema(columns, unique=KEY).validate(frame, lazy=True)
    with duckdb.connect(database) as db:
        db.register("frame", frame)
        same_key = " AND ".join(f"lines.{name} = frame.{name}" for name in KEY)
        db.execute("BEGIN; CREATE TABLE IF NOT EXISTS lines AS FROM frame LIMIT 0")
        db.execute(f"DELETE FROM lines USING frame WHERE {same_key}; INSERT INTO lines FROM frame; COMMIT")


def dlt_merge(file: str, database: str) -> None:
    import os

    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    import dlt

    pipeline = dlt.pipeline(
        "invoices", destination=dlt.destinations.duckdb(database), dataset_name="data", pipelines_dir=database + ".dlt"
    )
    pipeline.run(_frames(file), table_name="lines", write_disposition="merge", primary_key=KEY)


def calamine(file: str, database: str) -> None:
    import python_calamine

    python_calamine.load_workbook(file).get_sheet_by_index(0).to_python()


def read_excel(file: str, database: str) -> None:
    import pandas

    pandas.read_excel(file, engine="openpyxl")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
