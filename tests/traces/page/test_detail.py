"""The timeline, the access picture and the mask show what the window recorded."""

import re

import numpy as np
import pytest

import simtlab
from simtlab.traces.wording import colour, label
from tests.support.viewer import number, numbers_in

SPAN = re.compile(
    r"(.+) for ([\d,]+) cycles? from ([\d,]+)\n.*\nline (\d+):(?s:.*)group (\d+), warp (\d+)"
)


def cells_of(viewer):
    """Each lane's row and column in the access picture."""
    data = viewer.page.locator(".cell").evaluate_all(
        "(all) => all.map((each) => ({ ...each.dataset }))"
    )
    return {int(each["lanes"]): (int(each["row"]), int(each["column"])) for each in data}


def test_lanes_fall_on_one_bank_until_the_tile_is_padded(show):
    viewer = show("conflicts", link="view=memory")
    cells = cells_of(viewer)
    bank = cells[0][1]
    assert cells == {lane: (lane, bank) for lane in range(32)}
    viewer.page.hover('.cell[data-lanes="5"]')
    assert f"byte tile + {(5 * 32 + bank) * 4}, bank {bank}, pass 6" in viewer.text("#tooltip")

    viewer = show("padded", link="view=memory")
    viewer.click('.site:has-text("tile[x][row]")')
    cells = cells_of(viewer)
    assert cells == {lane: (0, (cells[0][1] + lane) % 32) for lane in range(32)}
    assert "1 pass, the fewest possible" in viewer.text("#access")


def test_lanes_fall_on_segments(show):
    viewer = show("stages", link="view=memory&launch=1")
    assert "16 transactions where 1 would do" in viewer.text("#access")
    assert cells_of(viewer) == {lane: (lane, 0) for lane in range(16)}
    assert len(viewer.texts(".lane.inactive")) == 16


def test_stepping_visits_each_run_and_then_the_worst(show):
    viewer = show("conflicts")
    issues = viewer.launch.timing.detail.issues
    pc = next(
        pc for pc, each in enumerate(viewer.launch.instructions) if each.text == "tile[x][row]"
    )
    for run, event in enumerate(np.flatnonzero(issues.pc == pc)[:3], 1):
        shown = [issues.group[event], issues.warp[event], issues.cycle[event], run, 128]
        assert numbers_in(viewer.text("#access .outcome .muted")) == shown
        viewer.click("#access >> text=\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}")
    viewer.press("p")
    assert "run 3 of 128" in viewer.text("#access")
    seen = set()
    for _ in range(4):
        viewer.press("x")
        seen.add(viewer.text("#access h2"))
    assert len(seen) == 4 and viewer.text("#access h2") == "tile[x][row]"


def test_a_partial_window_says_so_and_still_has_the_worst_access(show):
    viewer = show("partial")
    assert "the first 40 events" in viewer.text(".partial")
    assert "32 passes where 1 would do" in viewer.text("#access")
    assert "the worst run of the whole launch" in viewer.text("#access")
    viewer.press("6")
    assert viewer.page.is_visible("#mask .partial")


def test_the_timeline_shows_recorded_events_in_their_colours(show):
    viewer = show("mini", link="view=timeline&from=600&to=700")
    launch = viewer.launch
    issues, causes = launch.timing.detail.issues, [cause.name for cause in launch.timing.causes]
    checked = set()
    for x in range(150, 1300, 37):
        match = SPAN.match(viewer.hover("timeline", x, 150))
        name, length, start = match[1], number(match[2]), number(match[3])
        own = (issues.group == int(match[5])) & (issues.warp == int(match[6]))
        if name == "issue":
            [event] = np.flatnonzero(own & (issues.cycle == start))
            cause, pc, cycles = name, issues.pc[event], issues.cycles[event]
        else:
            [event] = np.flatnonzero(own & (issues.cycle == start + length))
            cause, pc, cycles = (
                causes[issues.cause[event]],
                issues.blamed_pc[event],
                issues.waited[event],
            )
        assert name.partition(" (")[0] == label(cause) or (name, cause) == ("ready", "issue")
        assert (length, int(match[4])) == (cycles, launch.instructions[pc].line)
        assert start - 1 < 600 + (x - 104) / 12.6 < start + length + 1
        if viewer.colour("timeline", x, 150) == colour(cause):  # Or else an edge or a caption
            checked.add(cause)
    assert len(checked) >= 3


def test_a_cores_row_agrees_with_the_totals(show, tmp_path):
    simtlab.load_launch("broadcast_vortex").run(check=False, trace=tmp_path / "t")
    viewer = show(tmp_path / "t", link="view=timeline")
    assert viewer.trace.bound == "banks"
    colours = [viewer.colour("timeline", x, 50) for x in range(300, 1200, 100)]
    assert colours.count(colour("bank_conflict")) > len(colours) / 2


def test_a_click_on_a_wait_selects_what_was_waited_for(show):
    viewer = show("conflicts", link="line=7")
    spots = ((x, y) for x in range(1300, 400, -40) for y in (90, 120))
    for spot in spots:
        if re.match(r"bank conflict(?s:.*)load local", viewer.hover("timeline", *spot)):
            break
    viewer.click_here()
    assert viewer.selected_line() == 14
    assert "32 passes" in viewer.text("#access")


def test_the_wheel_zooms_and_a_drag_pans(show):
    viewer = show("conflicts", link="view=timeline")
    viewer.hover("timeline", 700, 200)
    viewer.page.mouse.wheel(0, -700)
    zoomed = viewer.link()
    span = int(zoomed["to"]) - int(zoomed["from"])
    assert span == pytest.approx(viewer.trace.cycles / 4, rel=0.05)
    viewer.page.mouse.down()
    viewer.hover("timeline", 385, 200)
    viewer.page.mouse.up()
    panned = viewer.link()
    assert int(panned["from"]) - int(zoomed["from"]) == pytest.approx(span / 4, rel=0.05)
    assert panned["event"] == zoomed["event"]
    viewer.click("text=Fit")
    assert "from" not in viewer.link()


def test_a_transfer_names_its_bytes_and_selects_its_line(show):
    viewer = show("stream", link="view=timeline")
    transfers = viewer.launch.timing.detail.transfers
    x = 104 + 1260 * (transfers.start[0] + transfers.end[0]) / 2 / viewer.trace.cycles
    tips = (viewer.hover("timeline", x, y) for y in range(40, 200, 8))
    tip = next(tip for tip in tips if "bytes" in tip.partition("\n")[0])
    assert "8,192 bytes in from global memory" in tip
    assert f"from {transfers.start[0]:,} to {transfers.end[0]:,}" in tip
    viewer.click_here()
    assert viewer.link()["line"] == "10"


def test_the_mask_shows_each_lane_of_a_warp_of_64(show):
    viewer = show("collatz", link="view=divergence&line=8")
    issues = viewer.launch.timing.detail.issues
    [group, _] = numbers_in(viewer.text("#mask .heading .muted"))
    masks = [int(mask) % (1 << 64) for mask in issues.mask[issues.group == group]]
    mean = sum(mask.bit_count() for mask in masks) / len(masks)
    assert numbers_in(viewer.text("#mask .outcome b")) == [pytest.approx(mean, abs=0.05), 64]
    states = set()
    width = viewer.box("mask")["width"]
    for step in range(30):
        x, y = 130 + (width - 200) * step // 30, 50 + 20 * step
        tip = viewer.hover("mask", x, y)
        found = re.search(r"cycle ([\d,]+)(?s:.*)lane (\d+), work-item (\d+): (.*)", tip)
        cycle, lane = number(found[1]), int(found[2])
        mask = int(issues.mask[(issues.group == group) & (issues.cycle == cycle)][0])
        assert found[4] == ("active" if mask >> lane & 1 else "masked off")
        assert int(found[3]) == 64 * group + lane
        states.add((lane >= 32, found[4]))
    assert len(states) == 4
    viewer.click_here()
    assert f"line {viewer.selected_line()}:" in tip
