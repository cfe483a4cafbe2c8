from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pytest

from schemagate_dagster.engine import Engine, connect
from tests.drift.support import Feed, orders


@pytest.fixture(scope="session")
def drift_db(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Engine]:
    with connect(tmp_path_factory.mktemp("engine")) as db:
        yield db


@pytest.fixture
def feed(drift_db: Engine, tmp_path: Path) -> Feed:
    return Feed(drift_db, tmp_path)


@pytest.fixture(scope="session")
def three_deliveries(drift_db: Engine, tmp_path_factory: pytest.TempPathFactory) -> Feed:
    feed = Feed(drift_db, tmp_path_factory.mktemp("history")).approve(orders(0))
    feed.send(orders(1))
    feed.send(orders(2))
    return feed


@pytest.fixture
def running(three_deliveries: Feed, tmp_path: Path) -> Feed:
    """A feed that has accepted orders 0 to 2."""
    feed = replace(three_deliveries, folder=tmp_path, history=list(three_deliveries.history))
    feed.spec = three_deliveries.spec
    return feed
