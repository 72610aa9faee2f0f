"""Back, the keyboard and touch, on the pages of rules and sequences."""

import pytest

import semdb
from semdb.views import view

expect = pytest.importorskip("playwright.sync_api").expect


def tab_to(tab, text, part):
    """By the Tab key alone."""
    for _ in range(80):
        tab.keyboard.press("Tab")
        if tab.locator(f"{part} :focus", has_text=text).count():
            return
    pytest.fail(f"the keyboard never reached {text}")


def leave_and_return(tab):
    tab.goto("data:text/html,elsewhere")
    tab.go_back()


def test_back_retraces_a_walk_over_labels_and_contexts(opened):
    db = semdb.Database()
    db.load("family.sw")
    db.run("|context> => |context: other>\nnext |one> => |two>")
    tab = opened(view(db))
    tab.select_option("#context", index=1)
    centre = tab.locator("#graph .lit")
    tab.locator("#search").press_sequentially("Ida", delay=160)  # slowly, and still one step
    tab.wait_for_function("() => history.state?.query == 'Ida'")
    for name in ("Rosa", "Walter", "Paul"):
        tab.click(f"#graph button:has-text('{name}')")
    leave_and_return(tab)
    for name in ("Paul", "Walter", "Rosa", "Ida"):
        expect(centre).to_have_text(name)
        expect(tab.locator("#search")).to_have_value(name)
        assert tab.evaluate("byId('context').selectedIndex") == 1
        tab.go_back()
    expect(tab.locator("#search")).to_have_value("")
    tab.go_back()
    expect(tab.locator("#graph button")).to_have_text(["one", "two"])
    expect(tab.locator("#context")).to_have_value("other")


def test_a_page_that_is_written_again_starts_afresh(opened):
    tab = opened(view(["a b c", "a d"]))
    tab.click("#branches button:has-text('b')")
    tab.reload()
    expect(tab.locator("#branches .lit")).to_have_text("b ×1")
    view(["x y z"]).save("page.html")
    tab.reload()
    expect(tab.locator("#branches .lit")).to_have_text("the start ×1")


def test_the_keyboard_walks_labels(opened):
    tab = opened(view("family.sw"))
    for name in ("Rosa", "Walter"):
        tab_to(tab, name, "#graph")
        tab.keyboard.press("Enter")
        expect(tab.locator("#graph .lit:focus")).to_have_text(name)
    tab.keyboard.press("Shift+Tab")
    tab.keyboard.press("Space")
    expect(tab.locator("#operators [aria-pressed=true]:focus")).to_have_count(1)


def test_the_keyboard_walks_branches_and_back_retraces_them(opened):
    tab = opened(view(["a b c d", "a b e", "x b c"]))
    top = tab.locator("#branches .lit")
    for token, part, reached in (("b", "#branches", "b ×2"), ("c", "#branches", "c ×1"), ("b", "#steps", "b ×3")):
        tab_to(tab, token, part)
        tab.keyboard.press("Enter")
        expect(top).to_have_text(reached)
    tab_to(tab, "x", "#contexts")
    tab.keyboard.press("Enter")
    expect(top).to_be_focused()
    leave_and_return(tab)
    for reached in ("b ×1", "b ×3", "c ×1", "b ×2"):
        expect(top).to_have_text(reached)
        tab.go_back()
    expect(top).to_have_text("the start ×3")


@pytest.mark.parametrize(
    ("source", "part", "name"), [("family.sw", "#graph", "Rosa"), ("example-orders.csv", "#branches", "place order")]
)
def test_a_phone_swipes_over_a_drawing_and_taps_it(opened, assert_apart, source, part, name):
    tab = opened(view(source), phone=True)
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    for drawing in ("#graph", part):
        assert_apart(tab, f"{drawing} > :not(svg), {drawing} text")
    touch, y = tab.context.new_cdp_session(tab), tab.locator(part).bounding_box()["y"] + 150
    for kind, rises in (("touchStart", [0]), ("touchMove", [30, 60, 90]), ("touchEnd", [90])):
        for rise in rises:
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 200, "y": y - rise}]})
    tab.wait_for_function("() => scrollY > 30")
    tab.tap(f"{part} button:has-text('{name}')")
    expect(tab.locator(f"{part} .lit")).to_contain_text(name)
    expect(tab.locator(f"{part} .lit")).to_be_in_viewport()


def test_a_page_works_in_a_notebook(opened):
    tab = opened(page := view(["a b", "a c"]))
    tab.goto("data:text/html,notebook")
    tab.set_content(page._repr_html_())
    frame = tab.frame_locator("iframe")
    frame.locator("#branches button", has_text="c").click()
    expect(frame.locator("#branches .lit")).to_have_text("c ×1")
