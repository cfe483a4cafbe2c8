import os

import fsspec
import pytest

from schemagate_dagster.domain.errors import NotFound, SchemagateError, Unreadable
from schemagate_dagster.landing import arrival_of, fetch, scan


def fill(folder, *names):
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / name).write_text(name[-3:])


def test_what_is_left_out_is_listed_with_its_reason(tmp_path):
    fill(tmp_path, "B.CSV", "a.csv", "~$a.xlsx", ".hidden", "c.csv.part", "notes.txt", "roads.shp")
    (tmp_path / "old").mkdir()
    found = scan(str(tmp_path), "*.csv")
    assert [arrival.name for arrival in found.files] == ["B.CSV", "a.csv"]
    assert dict(found.left_out) == {
        "~$a.xlsx": "a lock file",
        ".hidden": "a hidden file",
        "c.csv.part": "a partial upload",
        "notes.txt": "does not match *.csv",
        "roads.shp": "a shapefile that still lacks its .shx and .dbf",
        "old": "a subfolder",
    }


def test_the_stamp_follows_the_time_and_a_local_file_is_not_copied(tmp_path):
    fill(tmp_path, "a.csv")
    (before,) = scan(str(tmp_path)).files
    assert (before, fetch(before, tmp_path / "into")) == (arrival_of(tmp_path / "a.csv"), tmp_path / "a.csv")
    os.utime(tmp_path / "a.csv", (1, 1))
    assert scan(str(tmp_path)).files[0].stamp != before.stamp


def test_the_same_shapefile_parts_make_the_same_zip(tmp_path):
    fill(tmp_path / "one", "a.shp", "a.shx", "a.dbf", "a.prj")
    fill(tmp_path / "two", "b.prj", "b.dbf", "b.shx", "b.shp")
    (scanned,) = scan(str(tmp_path / "one"), "*.shp").files
    named = arrival_of(tmp_path / "two" / "b.shp")
    assert (scanned.name, scanned.size) == ("a.shp", 12)
    assert fetch(scanned, tmp_path / "x").read_bytes() == fetch(named, tmp_path / "y").read_bytes()


def test_a_named_file_must_be_there_and_whole(tmp_path):
    fill(tmp_path, "a.shp")
    with pytest.raises(NotFound):
        arrival_of(tmp_path / "b.csv")
    with pytest.raises(Unreadable, match="lacks"):
        arrival_of(tmp_path / "a.shp")


def test_a_remote_file_is_fetched_whatever_its_name(tmp_path):
    fsspec.filesystem("memory").pipe(f"/{tmp_path.name}/a [1]::*.csv", b"x")
    (arrival,) = scan(f"memory://{tmp_path.name}").files
    assert fetch(arrival, tmp_path).read_bytes() == b"x"


@pytest.mark.parametrize("url", ["memory://ann:s3cr%40t@host/in", "nosuch://ann:s3cr@t@host/in?token=s3cr"])
def test_no_password_reaches_a_message(url):
    with pytest.raises(SchemagateError) as caught:
        scan(url)
    assert "host/in" in str(caught.value)
    assert "s3cr" not in str(caught.value)
