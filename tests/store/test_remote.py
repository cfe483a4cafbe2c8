"""The archive and the heads at a URL, with a cache on each machine."""

import hashlib
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.errors import Tampered
from schemagate_dagster.domain.events import TableSynced
from tests.support import Desk
from tests.team import FIRST, PAGE, SECOND, other_machine, settle

pytestmark = pytest.mark.usefixtures("only_our_own_servers")

DIGEST = hashlib.sha256(FIRST.encode()).hexdigest()
KEY = f"archive/files/{DIGEST[:2]}/{DIGEST}"


@pytest.fixture
def desk(desk, bucket):
    desk.ok("move", "--archive", f"{bucket.url}/archive")
    return desk


def cached(desk):
    return desk.root / ".schemagate/cache" / DIGEST[:2] / DIGEST


def test_a_damaged_cache_is_refilled_and_a_damaged_archive_shows_despite_the_cache(desk, bucket):
    desk.onboard("a.csv", FIRST)
    for file in (desk.root / ".schemagate/cache").glob("*/*"):
        file.write_text("changed")
    desk.ok("rebuild")
    assert desk.amounts() == [("A", 1), ("B", 2)]

    with desk.open() as project:
        project.archive.path(DIGEST)
    bucket.put(KEY, "changed")
    assert "has been changed" in desk.do("audit", "verify").out
    cached(desk).unlink()
    with desk.open() as project, pytest.raises(Tampered, match="has been changed"):
        project.archive.path(DIGEST)
    bucket.delete(KEY)
    assert "is missing" in desk.do("audit", "verify").out


def test_a_cut_shows_past_the_first_page_of_heads_to_a_process_that_has_listed_them(desk, bucket):
    with desk.open() as reader, desk.open() as writer, writer.journal("shop") as journal:
        for _ in range(PAGE + 1):
            journal.record(SYSTEM, TableSynced())
        assert len(bucket.pages("archive/heads/feed.shop/")) > 1
        assert len(reader.log.read("feed.shop").entries) == PAGE + 1
        journal.record(SYSTEM, TableSynced())
        head = bucket.keys("archive/heads/feed.shop/")[-1]
        bucket.delete(head)
        assert len(reader.log.heads.of("feed.shop")) == PAGE + 1
        bucket.put(head, "")  # as from another machine: no client in this process has seen it
        with closing(sqlite3.connect(desk.root / ".schemagate/governance.db")) as db:
            db.executescript(
                "DROP TRIGGER audit_log_no_delete; DELETE FROM audit_log WHERE seq = (SELECT max(seq) FROM audit_log)"
            )
        with pytest.raises(Tampered, match="removed from the end"):
            reader.state("shop")


def test_another_project_leaves_no_head_in_the_archive(desk, bucket, tmp_path):
    stranger = Desk(tmp_path / "stranger")
    settle(stranger, archive=f"{bucket.url}/archive")
    with stranger.open() as project, project.journal("new") as journal, pytest.raises(Tampered):
        journal.record(SYSTEM, TableSynced())
    desk.ok("audit", "verify")


def test_a_purge_clears_the_archive_and_this_cache(desk, bucket):
    desk.ingest("a.csv", FIRST)
    assert cached(desk).exists()
    desk.ok("dismiss", 1, "--reason", "personal data")
    for person in ("omar", "lee"):
        desk.ok("purge", 1, "--reason", "personal data", actor=person)
    assert bucket.keys("archive/files/") == list((desk.root / ".schemagate/cache").glob("*/*")) == []
    desk.ok("audit", "verify")


def test_the_cache_forgets_what_was_not_used_for_a_day(desk):
    desk.ingest("a.csv", FIRST)
    for file in (cached(desk), desk.root / ".schemagate/cache/swept"):
        os.utime(file, (0, 0))
    desk.ingest("b.csv", SECOND)
    assert not cached(desk).exists()
    with desk.open() as project:
        assert project.archive.path(DIGEST).read_text() == FIRST


def test_a_file_of_many_parts_comes_back_whole(desk):
    content = os.urandom(1 << 20) * 60
    with desk.open() as project:
        digest = project.archive.keep(project.archive.copy(desk.file("big.bin", content)))
        project.archive.path(digest).unlink()
        assert project.archive.path(digest).read_bytes() == content


def test_a_shared_folder_serves_as_the_archive(desk, tmp_path):
    desk.ingest("a.csv", FIRST)
    desk.ok("move", "--archive", tmp_path / "share")
    settle(desk, store=f"sqlite:///{desk.root}/.schemagate/governance.db")
    other = other_machine(desk, "other")
    other.approve(other.propose()["spec"])
    other.ok("materialize", "--feed", "shop")
    assert other.amounts() == [("A", 1), ("B", 2)]
    desk.ok("audit", "verify")


def test_the_embedded_default_imports_no_fsspec(tmp_path):
    script = (
        "import sys; from pathlib import Path; from tests.support import Desk; "
        "Desk(Path(sys.argv[1])).ingest('a.csv', 'Ref,Amount\\nA,1\\n'); assert 'fsspec' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "plain"], check=False).returncode == 0


def test_a_small_delivery_costs_few_requests(desk, moto_log):
    desk.onboard("a.csv", FIRST)
    before = moto_log.read_text().count("HTTP/1.1")
    desk.ok("run", "--feed", "shop", desk.file("b.csv", SECOND))
    assert 0 < moto_log.read_text().count("HTTP/1.1") - before <= 20
