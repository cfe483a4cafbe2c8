from collections.abc import Iterator
from pathlib import Path

import pytest

from schemagate_dagster.warehouse import Warehouse, open_warehouse
from tests.warehouse.support import SCRATCH, Archive


@pytest.fixture(params=["duckdb", "sqlite", "postgres"])
def url(request: pytest.FixtureRequest, tmp_path: Path) -> str:
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"{request.param}:///{tmp_path}/warehouse.db"


@pytest.fixture
def warehouse(url: str, tmp_path: Path) -> Iterator[Warehouse]:
    with open_warehouse(url, tmp_path / SCRATCH, 0.2, None) as opened:
        yield opened


@pytest.fixture
def archive(tmp_path: Path) -> Archive:
    return Archive(tmp_path)
