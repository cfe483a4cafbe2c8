import shutil

import pytest

from tests.web.support import app_of, signed_in


@pytest.fixture
def app(desk):
    return app_of(desk)


@pytest.fixture
def omar(desk, app):
    """A reviewer and operator, in a project with the empty feed `shop`."""
    desk.configure()
    return signed_in(desk, app, "omar", "reviewer", "operator")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
