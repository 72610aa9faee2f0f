import shutil

import pytest

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


# Not for the whole session: while playwright runs, its event loop is in the way of any other test's.
@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    api = pytest.importorskip("playwright.sync_api")
    api.expect.set_options(timeout=30_000)
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Open a page. The test fails if the page logs an error, opens a dialog or asks for anything but itself."""
    context = browser.new_context(viewport={"width": 1280, "height": 1000}, offline=True, timezone_id="Asia/Tokyo")
    faults = []

    def open_page(page):
        page.save(file := tmp_path / "page.html")
        tab = context.new_page()
        tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
        tab.on("pageerror", lambda error: faults.append(error.stack))
        tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        tab.on("request", lambda sent: sent.url.startswith((file.as_uri(), "data:")) or faults.append(sent.url))
        tab.goto(file.as_uri(), timeout=120_000)
        tab.wait_for_selector(".main-svg")
        return tab

    yield open_page
    context.close()
    assert faults == []
