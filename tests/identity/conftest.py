import pytest

from tests.support import cli


@pytest.fixture
def with_token(desk, monkeypatch):
    """Runs a command without --actor. With None, there is no token either."""

    def run(token, *words):
        with monkeypatch.context() as environment:
            environment.setenv("SCHEMAGATE_TOKEN", token or "")
            return cli("-C", desk.root, *words)

    return run
