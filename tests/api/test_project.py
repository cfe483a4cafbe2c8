import subprocess
import sys
from decimal import Decimal

import pytest

import schemagate_dagster
from schemagate_dagster import NotFound, Project, Refused, SchemagateError
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.pipeline.people import credentials
from tests.support import sales


@pytest.fixture
def dana(desk):
    return Project(desk.root, actor="dana")


@pytest.fixture
def omar(desk):
    return Project(desk.root, actor="omar")


def test_importing_the_package_imports_nothing_else():
    code = "import sys; known = set(sys.modules); import schemagate_dagster; print(*set(sys.modules) - known)"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in found if name.partition(".")[0] not in sys.stdlib_module_names] == ["schemagate_dagster"]


def test_each_public_name_exists_and_no_other():
    assert all(getattr(schemagate_dagster, name).__name__ == name for name in schemagate_dagster.__all__)
    assert not hasattr(schemagate_dagster, "Warehouse")


def test_a_file_goes_to_a_frame_that_the_schema_accepts(desk, dana, omar):
    assert dana.ingest("shop", desk.file("a.csv", sales("a,Alder,1.10,01/02/2026")), schema="sales").status == "waiting"
    spec = dana.propose("shop")
    assert [delivery.status for delivery in dana.load("shop")] == ["waiting"]
    assert omar.review() == [spec]
    [question] = [proposal for proposal in spec.proposals if proposal.needs_decision]
    decided = omar.accept(question.id, read_as="day-first")
    for reviewer, seen in ((dana, decided), (omar, spec)):
        with pytest.raises(Refused):
            reviewer.approve(seen)
    assert omar.approve(decided).status == "active"
    assert [(delivery.status, delivery.good_rows) for delivery in dana.load("shop")] == [("loaded", 1)]
    frame = dana.pandera_schema("sales").validate(dana.read("sales"))
    assert (frame["amount"][0], str(frame["sold_on"][0]), frame["_feed"][0]) == (Decimal("1.1"), "2026-02-01", "shop")
    assert "UTC" in str(frame["_ingested_at"].dtype)


def test_a_changed_layout_is_held_until_its_spec_is_switched_to(desk, dana, omar):
    desk.onboard("a.csv", sales(("a", 1)))
    sent = dana.ingest("shop", desk.file("b.csv", sales(("b", 2), header="Ref,Customer,Zed,Sold On")))
    [held] = dana.load("shop")
    assert (held.status, held.findings[0].severity) == ("held", "breaking-shape")
    first = dana.propose("shop", delivery=sent.id)
    assert omar.reject(first, reason="Look again.").status == "rejected"
    spec = dana.propose("shop", delivery=sent.id)
    omar.demote(spec.proposals[1].id, reason="Private.", drop=True)
    omar.switch(omar.approve(omar.override(spec.proposals[2].id, "amount", reason="The sender says so.")))
    dana.load("shop")
    assert desk.amounts() == [("a", 1), ("b", 2)]


def test_a_hold_is_resolved_with_a_reason(desk, dana):
    desk.onboard("a.csv", sales(("a", 1)))
    for name in "bc":
        dana.ingest("shop", desk.file(f"{name}.csv", sales((name, 2), ("z", ""))))
    first, second = dana.load("shop")
    with pytest.raises(SchemagateError, match="reason"):
        dana.release(first.id, reason=" ")
    assert dana.release(first.id, reason="One blank.").rejected_rows == 1
    dana.dismiss(second.id, reason="Sent twice.")
    assert [delivery.status for delivery in dana.deliveries("shop")] == ["loaded", "loaded", "dismissed"]


def test_no_such_thing_is_not_found(dana, tmp_path):
    for ask in (dana.read, dana.deliveries, dana.review, dana.load, lambda name: Project(tmp_path / name)):
        with pytest.raises(NotFound):
            ask("nothing")


def test_the_actor_is_known_as_on_the_command_line(desk, monkeypatch):
    def ingest(name, **who):
        Project(desk.root, **who).ingest("shop", desk.file(f"{name}.csv", sales((name, 1))), schema="sales")
        with desk.open() as project:
            [entry] = project.log.search(1)
        return entry.actor, entry.known_by

    assert ingest("a")[1] == "os-user"
    monkeypatch.setenv("SCHEMAGATE_ACTOR", "lee")
    assert ingest("b") == ("lee", "typed")
    desk.ok("user", "add", "dana", "--role", "admin", "--role", "operator")
    with desk.open() as project:
        monkeypatch.setenv("SCHEMAGATE_TOKEN", credentials.issue_token(project, Actor("dana", "password"), 1))
    assert ingest("c") == ("dana", "token")
    with pytest.raises(Refused, match="someone else"):
        ingest("d", actor="omar")
    monkeypatch.delenv("SCHEMAGATE_TOKEN")
    (desk.root / "schemagate.yaml").write_text("identity: required\n")
    with pytest.raises(Refused, match="requires identity"):
        ingest("e", actor="dana")
