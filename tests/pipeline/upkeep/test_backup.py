import shutil

from tests.team import FIRST, SECOND


def test_a_backup_restores_to_the_same_table_and_goes_on(desk, tmp_path):
    desk.onboard("a.csv", FIRST)
    rows = desk.rows()
    desk.ok("backup", tmp_path / "backup")
    assert desk.do("backup", tmp_path / "backup").code == 2
    shutil.rmtree(desk.root)
    shutil.copytree(tmp_path / "backup", desk.root)
    desk.ok("rebuild")
    assert desk.rows() == rows
    assert desk.send("b.csv", SECOND)["status"] == "loaded"
    desk.ok("audit", "verify", "--tables")


def test_a_backup_that_fails_leaves_no_project_behind(desk, tmp_path):
    desk.onboard("a.csv", FIRST)
    next((desk.root / ".schemagate/archive/files").glob("*/*")).write_text("damaged")
    assert desk.do("backup", tmp_path / "backup").code == 2
    assert list((tmp_path / "backup").iterdir()) == []
