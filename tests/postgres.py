"""A fresh PostgreSQL database for each test that imports `postgres_url`."""

import os
import uuid
from collections.abc import Iterator
from urllib.parse import urlsplit

import pytest


@pytest.fixture
def postgres_url() -> Iterator[str]:
    server = os.environ.get("SCHEMAGATE_TEST_POSTGRES")
    if not server:
        pytest.skip("no PostgreSQL server: set SCHEMAGATE_TEST_POSTGRES to the URL of one that may create databases")
    import psycopg

    name = f"schemagate_test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    yield urlsplit(server)._replace(path=f"/{name}").geturl()
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
