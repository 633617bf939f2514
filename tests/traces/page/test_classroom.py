"""The page as a teacher uses it: on a projector, by keyboard, and on students' faulty runs."""

import pytest

import simtlab
from simtlab.examples import find_example

PROJECTOR = {"width": 1024, "height": 768}
# Elements whose text is cut off, or that scroll sideways
CLIPPED = """() => [...document.querySelectorAll("body *:not(option, select, svg *)")]
    .filter((each) => each.checkVisibility() && getComputedStyle(each).overflowX !== "visible")
    .filter((each) => each.scrollWidth > each.clientWidth + 1 && each.textContent.trim())
    .map((each) => `${each.tagName}#${each.id}.${each.className}`)"""
FOCUS = "() => document.activeElement.ariaLabel ?? document.activeElement.textContent"


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for name in ("smooth_buggy", "scan_naive", "scan_blocked", "transpose_conflicts"):
        simtlab.load_launch(name).run(trace=folder / name)
    return folder


def test_nothing_is_clipped_on_a_projector(show, examples):
    viewer = show(examples / "scan_naive", examples / "scan_blocked")
    viewer.page.set_viewport_size(PROJECTOR)
    for key in "1234567":
        viewer.press(key)
        assert viewer.page.evaluate(CLIPPED) == [], key
    names = [name for name in viewer.texts("#compare .file td") if name]
    assert names == ["naive.cl", "blocked.cl", "group_scan.h", "group_scan.h"]


def test_f_enlarges_the_text(show):
    viewer = show("mini")
    size = "parseFloat(getComputedStyle(document.body).fontSize)"
    before = viewer.page.evaluate(size)
    viewer.press("f")
    assert viewer.page.evaluate(size) > 1.2 * before


def test_a_comparison_marks_a_macros_reach_and_draws_both_accesses(show):
    viewer = show("conflicts", "padded")
    declaration = next(
        line for line in viewer.launch.sources[0].text.splitlines() if "local float" in line
    )
    assert viewer.texts("td.reached") == [declaration] * 2
    assert "differ" not in viewer.text(".pairs > p") and "use PAD" in viewer.text(".pairs > p")
    before, after = viewer.texts("#access-pair .outcome")
    assert "tile[x][row]" in before and "32 passes where 1 would do" in before
    assert "tile[x][row]" in after and "1 pass, the fewest" in after


def test_a_whole_row_opens_its_line_and_back_returns(show):
    viewer = show("conflicts", "padded")
    viewer.click('.pair:has-text("= tile[x][row]") .cycles >> nth=1')
    assert viewer.link().items() >= {"view": "overview", "line": "14", "launch": "2"}.items()
    viewer.page.evaluate("history.back()")
    viewer.page.wait_for_selector("#compare", state="visible")


def test_the_keyboard_keeps_its_place(show):
    viewer = show("conflicts", "padded")
    viewer.page.focus('.pair:has-text("= tile[x][row]") button >> nth=0')
    viewer.press("ArrowUp")
    assert viewer.page.evaluate(FOCUS) == "13"
    viewer.press("Enter")
    assert (viewer.selected_line(), viewer.page.evaluate(FOCUS)) == (13, "Overview")
    viewer.press("Tab", "Enter")
    assert viewer.page.is_visible("#summary") and viewer.page.evaluate(FOCUS) == "Summary"
    viewer.page.focus("header select")
    viewer.page.select_option("header select", index=1)
    viewer.settle()
    assert viewer.page.evaluate(FOCUS) == "Launch"


def test_a_note_shows_the_very_access(show, examples):
    viewer = show(examples / "smooth_buggy")
    viewer.click('.remark .aside:has-text("centre[1]") .link')
    assert viewer.text("#access h2") == "centre[1]"
    # The last work-item of a group reads the cell that nobody wrote.
    assert "tile[9]" in viewer.text(".fault-card") and "lane 7" in viewer.text(".fault-card")
    assert viewer.texts(".cells .fault") == ["9"]
    assert viewer.page.get_attribute("svg .cell.fault", "data-lanes") == "7"


def test_wrong_results_come_before_any_speed(show, examples, tmp_path):
    for file in find_example("transpose_conflicts").parent.iterdir():
        text = file.read_bytes().replace(b"= tile[x][y]", b"= tile[y][x]")
        (tmp_path / file.name).write_bytes(text)
    simtlab.load_launch(tmp_path / "transpose_conflicts.toml").run(trace=tmp_path / "wrong")
    viewer = show(examples / "transpose_conflicts", tmp_path / "wrong")
    assert "wrong results" in viewer.text("#compare h2 >> nth=0")
    assert "fewer" not in viewer.text("#compare")
    viewer = show(tmp_path / "wrong", link="view=summary")
    assert viewer.text("#verdict h2 >> nth=0") == "Wrong results"
    assert "out[0][1] is 1.0, expected 128.0" in viewer.text("#summary")
    assert "found nothing" not in viewer.text("#summary")
