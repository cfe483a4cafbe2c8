import pytest

from tests.domain.support import Record


@pytest.fixture
def record():
    return Record()
