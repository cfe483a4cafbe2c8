import os
import sys
import uuid

import pytest

from tests.postgres import postgres_url  # noqa: F401
from tests.team.servers import eventually, free_port, listens, running
from tests.team.support import PAGE, Bucket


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


@pytest.fixture(autouse=True)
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
