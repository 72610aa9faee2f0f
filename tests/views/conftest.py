import contextlib
import itertools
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
    with opening(browser, tmp_path) as open_page:
        yield open_page


@pytest.fixture(scope="module")
def opened_to_share(browser, tmp_path_factory):
    """The same, for a page that stays open for several tests."""
    with opening(browser, tmp_path_factory.mktemp("shared")) as open_page:
        yield open_page


@contextlib.contextmanager
def opening(browser, folder):
    contexts, faults = [], []

    def open_page(page, phone=False, dark=False):
        page.save(file := folder / "page.html")
        screen = {"viewport": {"width": 390 if phone else 1280, "height": 700 if phone else 1000}}
        screen["color_scheme"] = "dark" if dark else "light"
        contexts.append(browser.new_context(**screen, has_touch=phone, offline=True, timezone_id="Asia/Tokyo"))
        tab = contexts[-1].new_page()
        tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
        tab.on("pageerror", lambda error: faults.append(error.stack))
        tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        tab.on("request", lambda sent: sent.url.startswith((file.as_uri(), "data:")) or faults.append(sent.url))
        tab.goto(file.as_uri(), timeout=120_000)
        tab.wait_for_selector(".main-svg, .drawing svg", state="attached")
        return tab

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def markup():
    """Labels that must stay text."""
    return [
        "<b>x</b>",
        "</script><!--",
        "<a href='x.html'>y</a>",
        "<img src=x.png>",
        "&lt;<br>",
        "%{x} $a$",
        "__proto__",
    ]


@pytest.fixture
def texts():
    return lambda tab, selector: tab.locator(selector).all_text_contents()


@pytest.fixture
def point_at():
    def point(tab, locator, click=False):
        """plotly covers its marks with a layer that takes the mouse, so go by position."""
        locator.scroll_into_view_if_needed()
        box = locator.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        tab.mouse.move(x, y)
        tab.wait_for_selector(".hoverlayer text", state="attached")
        if click:
            tab.mouse.click(x, y)

    return point


@pytest.fixture
def assert_no_markup():
    def check(tab):
        assert tab.locator("img, .main-svg a, a[href], tbody b, #rules b, tspan[style*='font-weight']").count() == 0

    return check


@pytest.fixture
def assert_apart():
    def check(tab, selector):
        boxes = tab.locator(selector).evaluate_all("all => all.map(one => one.getBoundingClientRect())")
        for a, b in itertools.combinations(boxes, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert across < 1 or down < 2, (a, b)  # a text's box is a little taller than its letters

    return check


@pytest.fixture
def lefts():
    """Where on the screen each of these pieces of an element's text stands, taking them in the order of the text."""
    script = """(element, pieces) => {
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
        let node = walker.nextNode(), end = 0;
        return pieces.map(piece => {
            while (!node.data.includes(piece, end)) [node, end] = [walker.nextNode(), 0];
            range.setStart(node, node.data.indexOf(piece, end));
            range.setEnd(node, (end = range.startOffset + piece.length));
            return range.getBoundingClientRect().left;
        });
    }"""
    return lambda tab, selector, pieces: tab.locator(selector).first.evaluate(script, pieces)
