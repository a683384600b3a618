"""Reports in a real browser. These tests run only when they are named: pytest tests/browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "These tests need Chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a result's report. The test fails if the page asks for anything, or complains."""
    contexts, faults = [], []

    def open_report(result, width=1200, scripts=True):
        path = tmp_path / "report.html"
        result.report(path)
        size = {"width": width, "height": 800}
        contexts.append(browser.new_context(viewport=size, java_script_enabled=scripts))
        page = contexts[-1].new_page()
        page.set_default_timeout(10_000)

        def requested(request):
            if request.url != path.as_uri() and not request.url.startswith("data:"):
                faults.append(request.url)

        page.on("request", requested)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert faults == []
