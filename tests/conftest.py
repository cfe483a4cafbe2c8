import signal

import pytest

from tests.support import Desk


def pytest_configure():
    # A shell's background job ignores SIGINT. Dagster copies that to SIGTERM, and no server of a test could be stopped.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def no_settings_from_the_shell(monkeypatch):
    for name in ("STORE", "WAREHOUSE", "ARCHIVE", "KEY_FILE", "BROKER", "PROVIDER", "ACTOR"):
        monkeypatch.delenv(f"SCHEMAGATE_{name}", raising=False)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
