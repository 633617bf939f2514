"""Links, keys, themes and notebooks, and pages made from odd traces."""

import numpy as np
import pytest

import simtlab
from simtlab.traces.page import trace_page
from tests.support.traces import MARKUP, mutant, record_hostile
from tests.support.viewer import number

VIEWS = "123456"


def test_a_link_restores_the_selection(show):
    viewer = show("conflicts")
    viewer.click("#verdict .chip >> nth=0")
    viewer.click('.lane[data-lanes="7"] text')
    viewer.press("n", "n", "Enter", "w", "w", "t")
    link, seen = viewer.link(), viewer.text("main")
    assert link.keys() == {"view", "line", "event", "lane", "cause", "open", "from", "to", "theme"}
    viewer.page.reload()
    viewer.page.wait_for_selector("#status", state="hidden")
    assert (viewer.link(), viewer.text("main")) == (link, seen)
    assert viewer.page.is_visible('.lane.chosen[data-lanes="7"]')


def test_a_link_can_name_a_cycle(show):
    viewer = show("mini", link="cycle=900")
    cycles = viewer.launch.timing.detail.issues.cycle
    assert int(viewer.link()["event"]) == np.searchsorted(cycles, 900)


def test_a_link_that_makes_no_sense_is_ignored(show):
    link = "view=x&launch=9&line=999:1e9&pc=1.5&event=99999999&lane=64"
    link += "&from=9&to=1&open=,a:b,0&cause=%3C"
    viewer = show("conflicts", link=link)
    assert viewer.link().keys() == {"view", "line", "event"}
    assert viewer.selected_line() == 14


def test_keys_move_through_lines_instructions_and_views(show):
    viewer = show("mini", link="line=7")
    viewer.press("ArrowDown", "ArrowDown")
    assert viewer.selected_line() == 10
    issues, event = viewer.launch.timing.detail.issues, int(viewer.link()["event"])
    own = np.flatnonzero(
        (issues.group == issues.group[event]) & (issues.warp == issues.warp[event])
    )
    viewer.press("ArrowRight")
    assert int(viewer.link()["event"]) == own[own > event][0]
    for key, panel in zip("23456", ["summary", "source", "timeline", "sites", "mask"], strict=True):
        viewer.press(key)
        assert viewer.page.is_visible(f"#{panel}")
    viewer.press("?")
    assert "waiting for a barrier" in viewer.text("#help")
    viewer.press("Escape")
    assert not viewer.page.is_visible("#help")


def test_the_theme_follows_the_system_until_it_is_chosen(show, browser):
    viewer = show("mini")

    def is_dark():
        viewer.settle()
        colour = viewer.page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    assert not is_dark()
    if browser.browser_type.name == "chromium":
        viewer.page.emulate_media(color_scheme="dark")
    else:  # A stock Firefox cannot be told that the system's theme has changed.
        viewer.click("text=Dark")
    assert is_dark()
    viewer.click("text=Light")
    assert not is_dark()


@pytest.mark.parametrize("size", [(390, 800), (900, 760)])
def test_no_view_is_wider_than_the_window(show, size):
    viewer = show("conflicts", "stream")
    viewer.page.set_viewport_size({"width": size[0], "height": size[1]})
    for key in VIEWS + "7":
        viewer.press(key)
        assert viewer.page.evaluate("document.documentElement.scrollWidth") <= size[0], key


def test_users_text_stays_text(show, tmp_path):
    trace = record_hostile(tmp_path)
    viewer = show(trace, trace)
    for key in VIEWS + "7":
        viewer.press(key)
        assert not viewer.page.query_selector("img, body b:empty, body script + script + script")
        assert not {"\x1b", "\u202e"} & set(viewer.text("body"))
    viewer.press("2")
    assert viewer.text(".output").strip() == "<i>\\x1b[2J</i>\n" * 3 + "<i>\\x1b[2J</i>"
    viewer.press("3")
    assert viewer.text('[data-line="2"] .code').endswith(MARKUP)
    assert "<img src=x onerror=alert(1)>" in viewer.text("#source th >> nth=-1")


def test_the_page_may_run_only_its_own_script(show):
    viewer = show("mini")
    viewer.page.evaluate("""() => {
        const script = document.createElement("script");
        script.textContent = "document.title = 'ran'";
        document.body.append(script);
    }""")
    viewer.settle()
    assert viewer.page.title() != "ran"
    assert "Content Security Policy" in viewer.complaints.pop().replace("-", " ")


def test_a_plain_result_shows_the_whole_viewer_in_a_notebook(viewer, tmp_path):
    source = "kernel void k(global int *out) {\n    out[get_global_id(0) * 32] = 1;\n}"
    result = simtlab.compile(source).run("k", 64, 32, [np.zeros(2048, np.int32)], check=False)
    notebook = tmp_path / "notebook.html"
    notebook.write_text(
        f"<meta charset=utf-8><link rel=icon href=data:,>{result._repr_html_() * 2}", "utf-8"
    )
    viewer.page.goto(notebook.as_uri())
    for index in range(2):
        frame = viewer.page.frame_locator(f"iframe >> nth={index}")
        assert number(frame.locator("#verdict .cycles").inner_text()) == result.cycles
        assert "32 transactions where 2 would do" in frame.locator("#access").inner_text()
        frame.locator("nav >> text=Timeline").click()
        assert frame.locator("#timeline canvas").is_visible()
    assert viewer.page.evaluate("document.querySelector('iframe').contentDocument") is None


def test_a_tampered_trace_that_loads_can_be_shown(viewer, tmp_path):
    shown = 0
    for seed in range(1000, 1100):
        try:
            trace = simtlab.load_trace(mutant(tmp_path / "t", seed))
        except simtlab.TraceError:
            continue
        (tmp_path / "page.html").write_text(trace_page(trace.document), "utf-8")
        viewer.open(tmp_path / "page.html", f"launch={seed % 4 + 1}")
        viewer.press(*VIEWS, "x", "n", "]")
        shown += 1
        if shown == 5:
            break
    assert shown == 5
