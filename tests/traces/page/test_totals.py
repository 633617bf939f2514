"""The summary, the source and the comparison show the trace's own figures."""

from collections import Counter

import numpy as np
import pytest

import simtlab
from tests.support.viewer import number, numbers_in


def test_the_overview_opens_on_the_conflict(show):
    viewer = show("conflicts")
    assert number(viewer.text("#verdict .cycles")) == viewer.trace.cycles
    assert "modelled cycles" in viewer.text("#verdict")
    assert simtlab.load_machine("hopper").caveat in viewer.text("footer")
    assert viewer.selected_line() == 14
    assert "32 passes where 1 would do" in viewer.text("#access")
    assert not viewer.page.is_visible(".partial")


def test_the_summary_has_every_cause_and_the_roofline(show):
    viewer = show("stream")
    viewer.click("nav >> text=Summary")
    causes = Counter()
    for line in viewer.trace.lines:
        causes.update(line.cycles)
    rows = viewer.page.locator("#summary [data-cause]").all()
    shown = {row.get_attribute("data-cause"): row.locator(".cycles").inner_text() for row in rows}
    assert {cause: number(text) for cause, text in shown.items()} == causes
    # One multiply for each half, which is read and written once
    assert "0.25 flops a byte" in viewer.texts(".roofline .strong")[0]
    assert "Checks were off." in viewer.text("#summary")
    assert len(viewer.texts("#summary .advice")) == len(viewer.trace.advice)


def test_a_kernel_without_flops_gets_a_roofline_of_instructions(show):
    viewer = show("conflicts", link="view=summary")
    intensity = (
        viewer.trace.counters["lane_instructions"] / viewer.launch.timing.roofline.dram_bytes
    )
    [mark] = viewer.texts(".roofline .strong")
    assert "instructions a byte" in mark
    assert numbers_in(mark)[0] == pytest.approx(intensity, rel=0.01)


def test_each_line_shows_its_cost_and_opens_to_its_ir(show):
    viewer = show("conflicts", link="view=source")
    for line in viewer.trace.lines:
        row = f'[data-line="{line.line}"]'
        cycles = sum(line.cycles.values())
        assert number(viewer.text(f"{row} .cycles")) == cycles
        assert number(viewer.text(f"{row} .stalls")) == cycles - line.cycles.get("issue", 0)
        assert number(viewer.text(f"{row} .conflicts")) == line.counters["bank_conflicts"]
    assert viewer.texts(".line .code") == viewer.launch.sources[0].text.splitlines()
    viewer.click('[data-line="11"] .opener')
    own = [each.ir for each in viewer.launch.instructions if each.line == 11]
    assert viewer.texts(".instruction .code") == own
    parts = sum(map(number, viewer.texts(".instruction .cycles")))
    assert parts == number(viewer.text('[data-line="11"] .cycles'))


def test_a_finding_stands_under_its_line_and_links_to_the_other_side(show):
    viewer = show("stages")
    assert "1 finding" in viewer.text("#verdict")
    assert viewer.selected_line() == 14
    assert viewer.trace.findings[0].message.replace("`", "") in viewer.text(".remark")
    note, panel = (viewer.page.locator(each).bounding_box() for each in (".remark", "#source"))
    assert note["x"] + note["width"] <= panel["x"] + panel["width"]
    viewer.click(".remark .aside .link")
    assert viewer.selected_line() == 15
    assert not viewer.page.is_visible('[data-line="4"]')
    viewer.click(".fold")
    assert viewer.page.is_visible('[data-line="4"]')


def test_each_launch_can_be_chosen(show):
    viewer = show("stages")
    viewer.page.select_option("select", index=0)
    viewer.settle()
    assert number(viewer.text("#verdict .cycles")) == viewer.trace.launches[0].cycles
    assert viewer.link()["launch"] == "1"
    assert viewer.texts("#source .file") == ["stages.cl", "stages.h"]


def test_an_untimed_trace_shows_findings_and_output(show):
    viewer = show("untimed", link="view=timeline")
    assert viewer.texts("nav button") == ["Overview"]
    assert "data-race" in viewer.text("#verdict") and "reversed" in viewer.text("#verdict")
    assert "not timed" in viewer.text("footer")
    viewer.press("ArrowDown", "Enter", *"nx]w2?")
    assert viewer.texts(".instruction")


def test_two_traces_stand_side_by_side(show, traces):
    viewer = show("conflicts", "padded")
    before, after = viewer.trace, simtlab.load_trace(traces / "padded")
    assert list(map(number, viewer.texts(".sides .cycles"))) == [before.cycles, after.cycles]
    headline, ratio = viewer.text("#compare h2"), before.cycles / after.cycles
    gain = pytest.approx(100 - 100 / ratio if "%" in headline else ratio, abs=0.05)
    assert numbers_in(headline) == [gain] and "fewer" in headline
    assert "-D PAD=0 \N{RIGHTWARDS ARROW} -D PAD=1" in viewer.text("#compare")
    row = '.pair:has-text("= tile[x][row]")'
    old, new = (
        sum(line.cycles.values())
        for trace in (before, after)
        for line in trace.lines
        if line.line == 14
    )
    assert list(map(number, viewer.texts(f"{row} .cycles"))) == [old, new]
    assert number(viewer.text(f"{row} .change")) == new - old
    viewer.click(f"{row} .code >> nth=1")
    assert number(viewer.text("#verdict .cycles")) == after.cycles
    assert viewer.selected_line() == 14


def test_the_machine_code_stands_beside_its_line(show, tmp_path):
    source = """kernel void k(global float *out) {
        float sum = 0;
        for (int k = 0; k < 8; k++)
            sum += out[get_global_id(0) + 32 * k];
        out[get_global_id(0)] = sum;
    }"""
    program = simtlab.compile(source, machine="hopper")
    program.run("k", 32, 32, [np.zeros(256, np.float32)], trace=tmp_path / "t")
    viewer = show(tmp_path / "t", link="view=source&open=4")
    assert any("8 trips" in note for note in viewer.texts(".plan"))
    assert "8 x load global 4 B" in viewer.texts(".machine")
    viewer.click("nav >> text=Summary")
    assert f"takes {viewer.trace.occupancy['registers']} registers" in viewer.text("#summary")


def test_a_cuda_trace_speaks_cuda(show, tmp_path):
    source = """__global__ void k(float *out) {
        __shared__ float tile[32][32];
        tile[threadIdx.x][0] = 1;
        out[blockIdx.x * 32 + threadIdx.x + 1] = tile[threadIdx.x][0];
    }"""
    program = simtlab.compile(source, language="cuda")
    program.launch("k", 2, 32, [np.zeros(64, np.float32)], trace=tmp_path / "t")
    viewer = show(tmp_path / "t")
    assert "2 blocks of 32 threads" in viewer.text("header")
    assert "thread 31 of block 1" in viewer.text(".fault-card")
    for key in "25":
        viewer.press(key)
        assert "shared store" in viewer.text("main") and "work-item" not in viewer.text("main")
