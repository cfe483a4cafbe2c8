import json
import re

import pytest
from click.testing import CliRunner

from benchmarks.matching import synthetic, valentine
from schemagate_dagster.cli import main
from tests.support import ROOT, sales


@pytest.fixture
def match(tmp_path, capsys):
    def run(source, example, *flags):
        (tmp_path / "a.csv").write_text(source)
        (tmp_path / "b.csv").write_text(example)
        assert main(["match", str(tmp_path / "a.csv"), "--like", str(tmp_path / "b.csv"), "--json", *flags]) == 0
        return {p["source"]: p["target"] for p in json.loads(capsys.readouterr().out)["proposals"]}

    return run


def test_an_example_without_rows_gives_targets_as_written(match):
    assert match("Vendor,Ext ID\n", "ext_id,Supplier Name\n") == {"Vendor": "Supplier Name", "Ext ID": "ext_id"}


def test_the_environment_chooses_the_provider(match, monkeypatch):
    monkeypatch.setenv("SCHEMAGATE_PROVIDER", "none")
    assert match("Vendor,Id\n", "Id,Supplier\n") == {"Vendor": None, "Id": "Id"}


def test_one_target_must_be_given(capsys):
    assert main(["match", "a.csv"]) == 2
    assert "--like" in capsys.readouterr().err


def test_the_manuals_plug_in_is_found_through_its_entry_point(match, tmp_path, monkeypatch):
    manual = (ROOT / "docs/matching.md").read_text("utf-8")
    (tmp_path / "sap_fields.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    (info := tmp_path / "sap_fields-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: sap-fields\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[schemagate.providers]\nsap = sap_fields:SapFields\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert match("LIFNR,Id\n", "Id,supplier\n", "--provider", "sap") == {"LIFNR": "supplier", "Id": "Id"}


def test_the_synthetic_benchmark_leaves_nothing_wrong_in_the_bulk_queue():
    lines = CliRunner().invoke(synthetic.main, ["--senders", "1"], catch_exceptions=False).output.splitlines()
    assert [line.split()[-1] for line in lines[2:6]] == ["0"] * 4


def test_the_valentine_runner_scores_a_folder(tmp_path):
    (pair := tmp_path / "Joinable/pair").mkdir(parents=True)
    (pair / "pair_source.csv").write_text("LastName,Age\nNovak,31\n")
    (pair / "pair_target.csv").write_text("LstNm,City\nNovak,Graz\n")
    (pair / "pair_mapping.json").write_text('{"matches": [{"source_column": "LastName", "target_column": "LstNm"}]}')
    assert CliRunner().invoke(valentine.main, [str(tmp_path)]).output.split()[-5:] == ["all", "1", *["1.000"] * 3]


def test_in_a_project_a_schema_goes_by_its_name(desk):
    proposals = desk.ok("match", desk.file("a.csv", sales(("A", 1))), "--schema", "sales", "--json").json["proposals"]
    assert [proposal["target"] for proposal in proposals] == ["ref", "customer", "amount", "sold_on"]
