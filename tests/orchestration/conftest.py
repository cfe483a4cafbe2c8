import shutil
from contextlib import ExitStack

import pytest

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.orchestration.hosting import home
from tests.orchestration.support import Deployment


@pytest.fixture(scope="session")
def empty_history(tmp_path_factory):
    """Making Dagster's databases takes longer than copying them."""
    files = ProjectFiles.create(tmp_path_factory.mktemp("history"))
    home.open_instance(files).dispose()
    return home.home_of(files.root)


@pytest.fixture
def deploy(desk, empty_history):
    """Loads the definitions as the project's YAML then stands."""
    shutil.copytree(empty_history, home.home_of(desk.root))
    desk.configure()
    with ExitStack() as stack:
        instance = stack.enter_context(home.open_instance(ProjectFiles(desk.root)))
        yield lambda: Deployment(desk, instance)
