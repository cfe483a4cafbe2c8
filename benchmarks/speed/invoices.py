"""Invented invoice lines, the same on every run, in the forms that the benchmark needs."""

from pathlib import Path

import duckdb

SCHEMA = """\
name: invoice
key: [supplier_id, invoice_no, line_no]
fields:
  - {name: supplier_id}
  - {name: invoice_no, pattern: "INV-[0-9]+"}
  - {name: line_no, type: integer}
  - {name: invoice_date, type: date, required: true}
  - {name: due_date, type: date}
  - {name: sku}
  - {name: description}
  - {name: quantity, type: integer, min: 1}
  - {name: unit_price, type: number, unit: usd}
  - {name: discount, type: number, unit: percent}
  - {name: line_total, type: number, unit: usd, required: true}
  - {name: status, allowed_values: [open, paid, disputed]}
"""
_GOODS = ["Hex bolt, zinc plated", "Café table hinge", "Washer pack of fifty", "Cable tie, black", "Safety glove pair"]


def _lines(rows: int, batch: int) -> str:
    """A tenth of each batch's keys are those of the batch before it."""
    first = batch * (rows - rows // 10)
    return f"""
        SELECT printf('S%04d', i // 5 % 800) AS "Supplier ID", printf('INV-%08d', i // 5) AS "Invoice No",
            i % 5 + 1 AS "Line No", DATE '2026-01-01' + (hash(i // 5) % 180)::INT AS "Invoice Date",
            "Invoice Date" + 30 AS "Due Date", printf('SKU-%05d', hash(i, 1) % 20000) AS "SKU",
            {_GOODS}[(hash(i, 2) % 5)::INT + 1] || ' size ' || hash(i, 3) % 400 AS "Description",
            (hash(i, 4, {batch}) % 40 + 1)::INT AS "Quantity",
            ((hash(i, 1) % 20000 * 13 + 99) / 100)::DECIMAL(18, 2) AS "Unit Price",
            ((hash(i, 5) % 7) * 2.5)::DECIMAL(4, 1) AS "Discount",
            ("Quantity" * "Unit Price" * (1 - "Discount" / 100))::DECIMAL(18, 2) AS "Line Total",
            ['open', 'paid', 'paid', 'disputed'][(hash(i, 6) % 4)::INT + 1] AS "Status"
        FROM range({first}, {first + rows}) AS lines(i)"""


def _spelled(rows: int, batch: int, marks: str) -> str:
    def money(name: str) -> str:
        return f"""'$' || translate(format('{{:,.2f}}', "{name}"::DOUBLE), ',.', '{marks}') AS "{name}" """

    return f"""
        SELECT * REPLACE (
            strftime("Invoice Date", '%d/%m/%Y') AS "Invoice Date", strftime("Due Date", '%d/%m/%Y') AS "Due Date",
            {money("Unit Price")}, {money("Line Total")}, replace("Discount" || '%', '.', '{marks[1]}') AS "Discount"
        ) FROM ({_lines(rows, batch)})"""


def clean(path: Path, rows: int, batch: int) -> Path:
    duckdb.execute(f"COPY ({_spelled(rows, batch, ',.')}) TO ? (FORMAT csv)", [str(path)])
    return path


def continental(path: Path, rows: int, batch: int) -> Path:
    """cp1252, semicolons and decimal commas, under a title and above a total."""
    duckdb.execute(f"COPY ({_spelled(rows, batch, '.,')}) TO ? (FORMAT csv, DELIMITER ';')", [str(path)])
    [(total,)] = duckdb.execute(f'SELECT sum("Line Total") FROM ({_lines(rows, batch)})').fetchall()
    footer = "Total" + ";" * 10 + f"${total:,.2f}".translate(str.maketrans(",.", ".,")) + ";\n"
    path.write_text("Rechnungspositionen für März\n\n" + path.read_text("utf-8") + footer, "cp1252")
    return path


def workbook(path: Path, rows: int, batch: int) -> Path:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet, found = book.create_sheet("Lines"), duckdb.execute(_lines(rows, batch))
    sheet.append([column[0] for column in found.description])
    for row in found.fetchall():
        sheet.append(row)
    book.save(path)
    return path
