"""Locks, bad URLs and what only PostgreSQL does."""

import subprocess
import sys

import pyarrow as pa
import pytest

from schemagate_dagster.domain.errors import Invalid, Refused, SchemagateError, Unavailable
from schemagate_dagster.warehouse import open_warehouse
from tests.warehouse.support import POINT, by_hand, content

HOLD = "import duckdb, sys; db = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"


def test_a_duckdb_file_open_elsewhere_is_waited_for_and_then_named(tmp_path):
    path = tmp_path / "warehouse.duckdb"
    with subprocess.Popen([sys.executable, "-c", HOLD, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        busy = pytest.raises(Unavailable, match=r"warehouse\.duckdb is open in")
        with busy, open_warehouse(f"duckdb:///{path}", tmp_path, 0.1, None):
            pass
        holder.stdin.close()
        with open_warehouse(f"duckdb:///{path}", tmp_path, 30, None) as warehouse:
            assert warehouse.tables() == []


@pytest.mark.parametrize("kind", ["duckdb", "sqlite"])
def test_a_file_that_is_no_database_is_named(tmp_path, kind):
    (tmp_path / "notes.db").write_text("not a database\n" * 2000)
    with (
        pytest.raises(Unavailable, match=r"notes\.db"),
        open_warehouse(f"{kind}:///{tmp_path}/notes.db", tmp_path, 1, None) as warehouse,
    ):
        warehouse.tables()


@pytest.mark.parametrize(
    "start", ["mysql://a:hush", "postgresql://a:hush%zz", "postgresql://a:hush/1", "postgresql://a:x@hush"]
)
def test_a_malformed_url_is_refused_without_its_password(tmp_path, start):
    with pytest.raises(Invalid) as raised, open_warehouse(f"{start}@127.0.0.1/db", tmp_path, 1, None):
        pass
    assert "hush" not in str(raised.value)


def test_a_failed_connection_shows_no_password(tmp_path, postgres_url):
    url = f"postgresql://nobody:hush@{postgres_url.partition('://')[2].rpartition('@')[2]}"
    with pytest.raises(SchemagateError, match="nobody") as raised, open_warehouse(url, tmp_path, 1, None):
        pass
    assert "hush" not in str(raised.value)


def test_postgres_refuses_clearly_what_it_cannot_do(tmp_path, postgres_url, archive):
    first = archive.load([(1, "a")])
    with open_warehouse(postgres_url, tmp_path, 1, None) as warehouse:
        warehouse.sync("items", [first], archive.fetch, feed="acme")
        with pytest.raises(Refused, match="cannot hold"):
            warehouse.sync("items", [first, archive.load([(2, "a\0b")])], archive.fetch, feed="acme")
        by_hand(postgres_url, "CREATE VIEW report AS SELECT id FROM items")
        with pytest.raises(Refused, match="report"):
            warehouse.sync("items", [first, archive.load([("x",)], {"id": pa.string()})], archive.fetch, feed="acme")


def test_postgis_gets_geometry_with_its_srid(tmp_path, postgres_url, archive):
    if not by_hand(postgres_url, "SELECT 1 FROM pg_available_extensions WHERE name = 'postgis'"):
        pytest.skip("the PostgreSQL server has no PostGIS")
    by_hand(postgres_url, "CREATE EXTENSION postgis")
    load = archive.load([(1, POINT), (2, None)], {"id": pa.int64(), "shape": pa.binary()}, crs="EPSG:2263")
    with open_warehouse(postgres_url, tmp_path, 1, None) as warehouse:
        warehouse.sync("items", [load], archive.fetch, feed="acme")
        assert content(warehouse) == [(1, POINT), (2, None)]
    assert by_hand(postgres_url, "SELECT ST_AsEWKT(shape) FROM items WHERE id = 1") == [("SRID=2263;POINT(1.5 2)",)]
