import shutil
from functools import cache

import pytest

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """Writes a result once, without its maps, and returns the folder. Do not change the files."""

    @cache
    def folder_of(result):
        folder = tmp_path_factory.mktemp("results")
        result.write(folder, map_formats=[])
        return folder

    return folder_of


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("no Chromium is on the path")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser):
    """Opens a folder's report. Any console message or network request fails the test."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on(
        "request", lambda request: request.is_navigation_request() or faults.append(request.url)
    )

    def opened(folder):
        page.goto((folder / "report.html").as_uri())
        page.wait_for_selector("body.ready", timeout=120_000)
        return page

    yield opened
    page.close()
    assert faults == []
