import json

from schemagate_dagster.cli import main

TEXT = 'Report\nName;Value\n=1+1;-5\n"a,\x1b[2Jb";2\nc;3;extra\nTotal;0\n'


def inspect(tmp_path, *options):
    (tmp_path / "in.csv").write_text(TEXT)
    return main(["inspect", str(tmp_path / "in.csv"), *map(str, options)])


def test_it_says_how_the_file_is_read_and_exits_0_even_if_it_would_be_held(tmp_path, capsys):
    assert inspect(tmp_path) == 0
    said = capsys.readouterr().out
    assert all(words in said for words in ("delimiter=';'", "header_row=1", "Would be held: Row 5", "total"))
    assert "\x1b" not in said


def test_out_has_the_rejected_rows_whole_and_guards_formulas_unless_raw(tmp_path):
    out = tmp_path / "out.csv"
    inspect(tmp_path, "--out", out)
    assert out.read_text("utf-8-sig") == 'Name,Value\n\'=1+1,-5\n"a,\x1b[2Jb",2\nc,3,extra\n'
    inspect(tmp_path, "--out", out, "--raw")
    assert out.read_text().startswith("Name,Value\n=1+1,-5\n")


def test_json_is_one_document(tmp_path, capsys):
    inspect(tmp_path, "--json", "--header-row", 1, "--rows", 1)
    report = json.loads(capsys.readouterr().out)
    assert (report["records"], report["preview"][0]["cells"]) == (3, ["=1+1", "-5"])


def test_the_senders_file_is_never_overwritten(tmp_path):
    assert inspect(tmp_path, "--out", tmp_path / "in.csv") == 2
    assert (tmp_path / "in.csv").read_text() == TEXT


def test_mistakes_have_their_exit_codes(tmp_path):
    assert main(["inspect", str(tmp_path / "none.csv")]) == 4
    assert [inspect(tmp_path, *bad) for bad in (("--encoding", "x"), ("--delimiter", "ab"), ("--header-row", 99))] == [
        2
    ] * 3
