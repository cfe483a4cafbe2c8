import io
import logging
import shutil

import pytest

from tests.alerts.support import GOOD, Webhook, set_routes
from tests.support import Desk


@pytest.fixture
def hook(monkeypatch):
    with Webhook() as server:
        for name in ("ops", "finance"):
            monkeypatch.setenv(name.upper(), server.url(name))
        yield server
        server.answering.set()
        server.shutdown()


@pytest.fixture(scope="session")
def onboarded(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("onboarded"))
    desk.onboard("first.csv", GOOD)
    return desk.root


@pytest.fixture
def quiet_shop(onboarded, tmp_path):
    desk = Desk(tmp_path, schema=None)
    shutil.copytree(onboarded, desk.root)
    return desk


@pytest.fixture
def shop(quiet_shop, hook):
    set_routes(quiet_shop)
    return quiet_shop


@pytest.fixture
def host_log():
    """All that reaches the root logger. pytest's own capture also takes what does not."""
    root, handler = logging.getLogger(), logging.StreamHandler(text := io.StringIO())
    level = root.level
    root.setLevel(logging.DEBUG)
    root.addHandler(handler)
    yield text
    root.removeHandler(handler)
    root.setLevel(level)
