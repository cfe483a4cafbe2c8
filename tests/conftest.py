import os
import signal
import sys
import uuid
from urllib.parse import urlsplit

import psycopg
import pytest
from hypothesis.internal.conjecture import providers

from tests.servers import eventually, free_port, listens, running
from tests.support import Desk, cli
from tests.team import PAGE, Bucket


def pytest_configure():
    # A shell's background job ignores SIGINT. Dagster copies that to SIGTERM, and no server of a test could be stopped.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Hypothesis also draws the constants of whichever modules a worker has imported, so a seed alone fixes no example.
    providers._get_local_constants = providers.Constants


@pytest.fixture(autouse=True)
def no_settings_from_the_shell(monkeypatch):
    for name in ("STORE", "WAREHOUSE", "ARCHIVE", "KEY_FILE", "BROKER", "PROVIDER", "ACTOR"):
        monkeypatch.delenv(f"SCHEMAGATE_{name}", raising=False)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture
def postgres_url():
    """A fresh database."""
    server = os.environ.get("SCHEMAGATE_TEST_POSTGRES")
    if not server:
        pytest.skip("no PostgreSQL server: set SCHEMAGATE_TEST_POSTGRES to the URL of one that may create databases")
    name = f"schemagate_test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    yield urlsplit(server)._replace(path=f"/{name}").geturl()
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def moto_log(tmp_path_factory):
    return tmp_path_factory.mktemp("moto") / "log"


@pytest.fixture(scope="session")
def moto(moto_log):
    port, log = free_port(), moto_log
    env = {"PATH": os.defpath, "MOTO_S3_DEFAULT_MAX_KEYS": str(PAGE), "AWS_EC2_METADATA_DISABLED": "true"}
    with running(sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port, log=log, env=env) as process:
        eventually(lambda: listens(port) or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def only_our_own_servers(moto, monkeypatch, tmp_path):
    """No client may find a real endpoint, or the credentials of whoever runs the tests."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "FSSPEC_", "SSH_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": moto,
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "HOME": str(tmp_path),
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def bucket(moto, only_our_own_servers):
    return Bucket(moto, f"test-{uuid.uuid4().hex}")


@pytest.fixture
def with_token(desk, monkeypatch):
    """Runs a command without --actor. With None, there is no token either."""

    def run(token, *words):
        with monkeypatch.context() as environment:
            environment.setenv("SCHEMAGATE_TOKEN", token or "")
            return cli("-C", desk.root, *words)

    return run
