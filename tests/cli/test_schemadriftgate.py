"""What a user of schemadriftgate 0.1.0 brings along."""

from tests.support import Desk, cli

SCHEMA = """\
name: supplier_invoice
table: invoice_lines
version: 1
key: [invoice_no]
published: false
synonyms: {bill: invoice}
fields:
  - {name: invoice_no, type: string, required: true, pattern: "INV-[0-9]+"}
  - {name: supplier_name, allowed_values: [], pattern: "", unit: null}
  - {name: line_total, type: number, unit: usd, aliases: [extended amount]}
"""
QUICKSTART = """\
0 init --schema files/schema.yaml
0 --actor dana ingest --feed cedar --schema supplier_invoice files/cedar_2026-07.csv
0 --actor dana propose --feed cedar
0 review --spec 1
0 --actor omar accept 2
0 --actor omar approve 1
0 --actor omar materialize --feed cedar
0 --actor dana ingest --feed cedar files/cedar_2026-08.csv
1 drift --feed cedar
0 --actor dana drift --feed cedar --remediate
0 --actor omar accept 6
0 --actor omar approve 2
0 --actor lee switch 2
0 --actor omar materialize --feed cedar
0 materialize --feed cedar --object 2 --dialect snowflake
0 audit verify"""


def test_its_quickstart_runs_on_its_schema_files(tmp_path, monkeypatch):
    desk = Desk(tmp_path, schema=None)
    desk.file("schema.yaml", SCHEMA)
    for month, amount in ((7, "Extended Amount"), (8, "Net Line Amount")):
        rows = "".join(f"INV-{month}{n},Cedar,{100 + n + month}.50\n" for n in range(10))
        desk.file(f"cedar_2026-0{month}.csv", f"Bill No,Supplier,{amount}\n{rows}")
    monkeypatch.chdir(tmp_path)
    for code, *words in map(str.split, QUICKSTART.splitlines()):
        reply = cli("-C", "project", *words)
        assert reply.code == int(code), (words, reply)
    assert [row["supplier_name"] for row in desk.rows("invoice_lines")] == ["Cedar"] * 20


def test_its_project_folder_is_recognised_and_left_alone(tmp_path):
    (tmp_path / "schemagate.yaml").write_text("schemas_dir: schemas\napproval: {allow_self_approval: false}\n")
    reply = cli("-C", tmp_path, "status")
    assert reply.code == 2 and "schemadriftgate" in reply.err and "a proposer never approves" in reply.err
    assert [path.name for path in tmp_path.iterdir()] == ["schemagate.yaml"]
