import pytest

from tests.support import Desk


@pytest.fixture(autouse=True)
def no_settings_from_the_shell(monkeypatch):
    for name in ("STORE", "WAREHOUSE", "ARCHIVE", "KEY_FILE", "BROKER", "PROVIDER", "ACTOR"):
        monkeypatch.delenv(f"SCHEMAGATE_{name}", raising=False)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
