import pytest

from tests.support import SALES, Desk, cli, sales


@pytest.fixture
def check(tmp_path):
    desk = Desk(tmp_path, schema=None)

    def run(content, *options, schema=SALES):
        return cli("check", desk.file("july.csv", content), "--schema", desk.file("s.yaml", schema), *options)

    return run


def test_a_sound_file_would_load_and_touches_no_real_project(check, tmp_path, monkeypatch):
    monkeypatch.setenv("SCHEMAGATE_STORE", f"sqlite:///{tmp_path}/real.db")
    monkeypatch.setenv("SCHEMAGATE_ARCHIVE", str(tmp_path / "archive"))
    monkeypatch.setenv("SCHEMAGATE_KEY_FILE", str(tmp_path / "key"))
    reply = check(sales(("a", 1), ("b", 2)), schema=SALES + "published: true\n")
    assert (reply.code, reply.out.splitlines()[0]) == (0, "july.csv would load.")
    assert [path.name for path in tmp_path.iterdir()] == ["files"]


def test_a_rejected_row_is_named_with_its_value(check, tmp_path):
    content = sales(*((f"r{n}", n) for n in range(12)), ("z", "lots"))
    reply = check(content)
    assert reply.code == 1 and "row 14 ('lots') in the column 'Amount'" in reply.out
    (tmp_path / "feed.yaml").write_text("schema: sales\ntolerance: 0.1\n")
    assert check(content, "--feed", tmp_path / "feed.yaml").code == 0


def test_a_date_that_reads_two_ways_is_a_question(check):
    reply = check(sales("a,Alder,1,01/02/2026"))
    assert reply.code == 3 and "'Sold On': Does the day or the month come first?" in reply.out


def test_a_missing_column_is_reported_together_with_bad_rows(check):
    reply = check(sales(*(f"r{n},2026-01-15" for n in range(12)), "z,soon", header="Ref,Sold On"))
    assert reply.code == 1 and "The required amount is missing" in reply.out and "'soon'" in reply.out


def test_a_column_with_the_right_header_and_wrong_values_is_not_called_missing(check):
    reply = check(sales(("a", "lots"), ("b", "lots")))
    assert reply.code == 1 and "'Amount' must hold numbers, but has values such as 'lots'" in reply.out


def test_a_file_without_rows_would_not_load(check):
    assert check(sales()).code == 1
    assert check(b"").code == 2
