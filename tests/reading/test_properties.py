import csv
import gzip
import io
import json
import tempfile
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.layout import Limits, Reading
from schemagate_dagster.domain.reading_rules import TableRule
from schemagate_dagster.reading.formats import delimited
from schemagate_dagster.reading.job import Job
from tests.reading.support import database, read, workbook, zipped

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
words = st.text("abcxyz éü€,;|\t\"'\n", max_size=10).map(lambda text: f"k{text}k")
amounts = st.decimals(-(10**6), 10**6, places=2).map(str)
row = st.tuples(
    st.dates().map(str), words, amounts | amounts.map(lambda text: text.replace(".", ",")), st.just("") | words
)
HEADER = ("Day", "Payee", "Amount", "Note")
ROWS = [HEADER, *((f"2025-03-0{n}", f"Zoë, {n}", n * 1.5, "a\nb") for n in range(1, 7)), ("Total", "", 31.5, "")]


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@quick
@given(
    rows=st.lists(row, min_size=1, max_size=8),
    titles=st.sampled_from([[], [["Report"]], [["Report", "", "", ""], []]]),
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_a_table_reads_the_same_in_any_dialect(rows, titles, delimiter, line_end, quoting, encoding):
    text = written([*titles, HEADER, *rows], delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    # Random letters are in no language, so a code page cannot be told from them.
    staged = read(text.encode(encoding), encoding=encoding if encoding == "cp1252" else None)
    assert (staged.names, staged.holds) == (list(HEADER), [])
    assert staged.data_rows == [[cell or None for cell in cells] for cells in rows]


edits = st.lists(
    st.tuples(
        st.floats(0, 1), st.integers(0, 12), st.sampled_from([b"", b'"', b",", b"\n", b"\r"]) | st.binary(max_size=3)
    ),
    max_size=4,
)


def damaged(content, changes):
    for share, length, insert in changes:
        at = int(share * len(content))
        content = content[:at] + insert + content[at + length :]
    return content


@settings(quick, max_examples=40)
@given(changes=edits, block_bytes=st.integers(30, 160))
@example(changes=[(0.337890625, 0, b"\n")], block_bytes=30).via("a line that is cut where a block ends")
def test_where_blocks_end_changes_nothing(changes, block_bytes):
    def rows(size):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "file").write_bytes(
                written(ROWS[:3]).encode() + damaged(written(ROWS[1:] * 2).encode(), changes)
            )
            job = Job(database(), Reading(table=TableRule(labels=HEADER)), Limits(), Path(folder))
            (table,) = delimited.read(job, Path(folder, "file"), size)
            return [
                (*cells, batch.faults[at].as_py() if batch.faults else None)
                for batch in table.spool.batches(4)
                for at, cells in enumerate(zip(*(a.to_pylist() for a in (batch.numbers, *batch.cells)), strict=True))
            ]

    assert rows(block_bytes) == rows(2**20)


@settings(quick, max_examples=150)
@given(
    kind=st.sampled_from(["csv", "utf16", "json", "html", "gzip", "zip", "xlsx"]),
    changes=edits,
    kept=st.just(1) | st.floats(0, 1),
)
def test_damage_gives_rows_that_are_accounted_for_or_a_refusal(kind, changes, kept):
    text = written(ROWS)
    content = {
        "csv": text.encode,
        "utf16": lambda: text.encode("utf-16"),
        "json": lambda: json.dumps([dict(zip(HEADER, cells, strict=True)) for cells in ROWS[1:]]).encode(),
        "html": lambda: (
            "<table>" + "".join("<tr><td>" + "<td>".join(map(str, r)) for r in ROWS) + "</table>"
        ).encode(),
        "gzip": lambda: gzip.compress(text.encode(), mtime=0),
        "zip": lambda: zipped({"a.csv": text}),
        "xlsx": lambda: workbook({"s": ROWS}),
    }[kind]()
    try:
        staged = read(damaged(content, changes)[: int(kept * len(content))])
    except Unreadable as error:
        assert "sent.dat" in str(error)
        assert "damaged or incomplete as TEXT" not in str(error)
    else:
        assert (staged.layout.rows, staged.layout.records) == (len(staged.rows), len(staged.data_rows))
        assert staged.holds or not staged.faulty
