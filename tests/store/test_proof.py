import shutil

import pytest

from tests.support import Desk, cli, sales

FIRST, SECOND = sales(("A", 1), ("B", 2)), sales(("C", 3), ("D", 4))


@pytest.fixture
def loaded(desk):
    desk.onboard("a.csv", FIRST)
    return desk


def key_of(desk):
    return desk.ok("audit", "head", "--json").json["public_key"]


def test_an_exported_log_verifies_with_the_public_key_alone(loaded, tmp_path):
    log, head = tmp_path / "log.jsonl", tmp_path / "head.json"
    loaded.ok("audit", "head", "--out", head)
    loaded.ok("audit", "export", "--out", log)
    key, lines = key_of(loaded), log.read_text().splitlines(keepends=True)
    shutil.rmtree(loaded.root)

    def verify(text, public_key=key):
        log.write_text(text)
        return cli("audit", "verify", "--log", log, "--public-key", public_key, "--expect-head", head).code

    assert verify("".join(lines)) == 0
    assert verify("".join(lines), key_of(Desk(tmp_path / "stranger"))) == 1
    assert verify("".join(lines).replace("omar", "evan")) == 1
    assert verify("".join(lines[:-1])) == 1
    assert verify("not a log") == 1


def test_after_a_rotation_work_goes_on_and_either_key_checks_the_export(loaded, tmp_path):
    old, old_file = key_of(loaded), (loaded.root / ".schemagate/signing.key").read_text()
    new = loaded.ok("audit", "rotate-key", "--json").json["public_key"]
    assert loaded.send("b.csv", SECOND)["status"] == "loaded"
    loaded.ok("audit", "verify")
    loaded.ok("audit", "export", "--out", tmp_path / "log.jsonl")
    assert [cli("audit", "verify", "--log", tmp_path / "log.jsonl", "--public-key", k).code for k in (old, new)] == [
        0,
        0,
    ]
    (loaded.root / ".schemagate/signing.key").write_text(old_file)
    assert loaded.do("audit", "verify").code == 1


@pytest.mark.parametrize("committed", [False, True])
def test_a_rotation_that_was_cut_short_is_finished_or_forgotten(loaded, committed):
    key = loaded.root / ".schemagate/signing.key"
    old = key.read_text()
    if committed:
        loaded.ok("audit", "rotate-key")
    key.with_suffix(".next").write_text(key.read_text() if committed else "11" * 32)
    key.write_text(old)
    loaded.ok("audit", "verify")
    assert (key.read_text() != old, key.with_suffix(".next").exists()) == (committed, False)
