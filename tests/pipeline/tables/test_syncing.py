import duckdb

from tests.support import sales

JAN, FEB = sales(("A", 1), ("B", 2)), sales(("C", 3), ("D", 4))


def test_hand_edits_are_named_and_a_rebuild_mends_them(desk):
    desk.onboard("a.csv", JAN)
    rows = desk.rows()
    with duckdb.connect(desk.root / ".schemagate/warehouse.duckdb") as db:
        db.execute("UPDATE sales SET amount = 5 WHERE ref = 'B'")
    verdict = desk.do("audit", "verify", "--tables", "--json")
    assert (verdict.code, [(d["row_number"], d["columns"]) for d in verdict.json["tables"]["sales"]]) == (
        1,
        [(3, ["amount"])],
    )
    desk.ok("rebuild", "sales")
    assert desk.rows() == rows


def test_a_lost_warehouse_comes_back_whole_with_the_next_load(desk):
    desk.onboard("a.csv", JAN)
    desk.onboard("b.csv", FEB, feed="other")
    rows = desk.rows()
    (desk.root / ".schemagate/warehouse.duckdb").unlink()
    desk.ok("materialize", "--feed", "other")
    assert desk.rows() == rows


def test_the_mirror_follows_each_load(desk):
    (desk.root / "schemagate.yaml").write_text("mirror: tables")
    desk.onboard("a.csv", JAN)
    desk.send("b.csv", FEB)
    desk.ok("retract", 1, "--reason", "wrong", actor="lee")
    with duckdb.connect() as db:
        assert db.execute("SELECT ref FROM read_parquet(?)", [str(desk.root / "tables/sales.parquet")]).fetchall() == [
            ("C",),
            ("D",),
        ]


def test_a_mirror_that_cannot_be_written_says_that_the_table_has_changed_and_is_made_up_for(desk):
    desk.onboard("a.csv", JAN)
    desk.send("b.csv", FEB)
    (desk.root / "schemagate.yaml").write_text("mirror: tables")
    (desk.root / "tables").write_text("a file is in the way")
    reply = desk.do("retract", 1, "--reason", "wrong", actor="lee")
    assert (reply.code, desk.amounts()) == (2, [("C", 3), ("D", 4)])
    assert "sales is up to date, but its mirror is not" in reply.err
    assert "fault   mirror" in desk.do("doctor").out
    (desk.root / "tables").unlink()
    desk.ok("run")
    assert (desk.root / "tables/sales.parquet").exists()


def test_csv_does_not_pad_money(desk, tmp_path):
    desk.onboard("a.csv", sales(("A", "1234.5"), ("B", "0.1234")))
    desk.ok("export", "sales", "--out", tmp_path / "out.csv")
    assert [line.split(",")[2] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]] == ["1234.50", "0.1234"]


def test_rows_are_on_record_although_their_mirror_fails(desk):
    desk.onboard("a.csv", JAN)
    (desk.root / "schemagate.yaml").write_text("mirror: schemagate.yaml")
    assert desk.do("run", desk.file("b.csv", FEB)).code == 2
    assert desk.report(2)["status"] == "loaded"
    desk.ok("audit", "verify", "--tables")
