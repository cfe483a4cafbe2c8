"""The store on PostgreSQL, in the same database as the warehouse."""

import subprocess
import sys

import psycopg
import pytest

from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.errors import Tampered, Unavailable
from schemagate_dagster.domain.events import TableSynced
from tests.support import SALES, Desk
from tests.team import FIRST, SECOND, other_machine, settle, sql

pytestmark = pytest.mark.usefixtures("only_our_own_servers")

UNLOCK = "ALTER TABLE audit_log DISABLE TRIGGER ALL"
DROP_CONNECTIONS = (
    "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
    "WHERE datname = current_database() AND pid <> pg_backend_pid()"
)


@pytest.fixture
def url(postgres_url, monkeypatch):
    monkeypatch.setenv("SCHEMAGATE_STORE", postgres_url)
    monkeypatch.setenv("SCHEMAGATE_WAREHOUSE", postgres_url)
    return postgres_url


@pytest.fixture
def desk(url, tmp_path):
    return Desk(tmp_path)


def test_store_and_warehouse_share_a_database_and_the_log_is_append_only(desk, url):
    desk.onboard("a.csv", FIRST)
    desk.ok("audit", "rotate-key")
    assert desk.send("b.csv", SECOND)["status"] == "loaded"
    assert sql(url, "SELECT sum(amount) FROM sales") == [(10,)]
    for statement in ("UPDATE audit_log SET entry = ''", "DELETE FROM audit_log", "TRUNCATE audit_log"):
        with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
            sql(url, statement)
    desk.ok("audit", "verify", "--tables")
    assert not (desk.root / ".schemagate/governance.db").exists()


def test_a_schema_cannot_take_the_logs_table(url, tmp_path):
    desk = Desk(tmp_path, f"{SALES}table: audit_log\n")
    desk.ingest("a.csv", FIRST)
    desk.approve(desk.propose()["spec"])
    assert desk.do("materialize", "--feed", "shop").code == 2
    desk.ok("audit", "verify")


@pytest.mark.parametrize(
    ("action", "statement"),
    [
        ("spec.approval", "UPDATE audit_log SET entry = replace(entry, 'omar', 'evan') WHERE seq = {seq}"),
        ("delivery.staged", "DELETE FROM audit_log WHERE seq = {seq}"),
        ("spec.revoked", "DELETE FROM audit_log WHERE seq >= {seq}"),
        ("spec.revoked", "UPDATE audit_log SET stream = 'feed.other' WHERE seq >= {seq}"),
    ],
)
def test_an_edit_or_a_cut_publishes_no_row(desk, url, action, statement):
    desk.ingest("a.csv", FIRST)
    desk.approve(desk.propose()["spec"])
    if action == "spec.revoked":
        desk.ok("revoke", 1, "--reason", "wrong", actor="lee")
    [(seq,)] = sql(url, f"SELECT max(seq) FROM audit_log WHERE action = '{action}'")
    sql(url, f"{UNLOCK}; {statement.format(seq=seq)}")
    assert "audit log is broken" in desk.do("materialize", "--feed", "shop").err
    assert desk.rows() == []
    assert desk.do("audit", "verify", "--json").json["fault_at"] == seq


WRITER = """
import sys
from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.events import TableSynced
from schemagate_dagster.pipeline.project import Project

with Project.open(sys.argv[1]) as project:
    for feed in ["shared", sys.argv[2]] * 15:
        with project.journal(feed) as journal:
            journal.record(SYSTEM, TableSynced())
"""


def test_many_writers_migrate_once_and_leave_one_chain(url, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/schemagate.yaml").write_text("wait_seconds: 600")
    desk = Desk(tmp_path, None)
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, desk.root, f"own{n}"]) for n in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert desk.ok("audit", "verify", "--json").json["entries"] == 4 * 30


def test_a_lock_is_waited_for_and_then_named(desk):
    settle(desk, wait_seconds=0.1)
    with desk.open() as holder, desk.open() as rival:
        with holder.journal("shop"), pytest.raises(Unavailable, match="the feed shop"), rival.journal("shop"):
            pass
        with rival.journal("shop") as journal:
            assert journal.stream.entries == []


def test_a_process_that_lost_its_locks_neither_loads_nor_records(desk, url):
    with desk.open() as project:
        with project.journal("shop") as journal, project.log.locks.hold("the log"):
            sql(url, DROP_CONNECTIONS)
            with pytest.raises(Unavailable):
                journal.record(SYSTEM, TableSynced())
            with pytest.raises(Unavailable), project.warehouse():
                pass
        with project.journal("shop") as journal:
            assert journal.stream.entries == []
        sql(url, DROP_CONNECTIONS)
        with project.journal("shop") as journal:
            journal.record(SYSTEM, TableSynced())
    desk.ok("audit", "verify")


def test_a_machine_without_the_teams_archive_takes_no_file(desk):
    desk.ingest("a.csv", FIRST)
    other = other_machine(desk, "other")
    assert "Set `archive`" in other.do("ingest", "--feed", "shop", other.file("b.csv", SECOND)).err
    desk.ok("audit", "verify")


def test_a_machine_with_another_key_cannot_start_a_feed(desk, monkeypatch):
    other = other_machine(desk, "other")
    (other.folder / "stranger.key").write_text("11" * 32)
    with monkeypatch.context() as patch:
        patch.setenv("SCHEMAGATE_KEY_FILE", str(other.folder / "stranger.key"))
        with other.open() as project, project.journal("new") as journal, pytest.raises(Tampered, match="current key"):
            journal.record(SYSTEM, TableSynced())
    desk.ok("audit", "verify")
