"""How the viewer copes with a million events: python -m tests.benchmarks.viewer"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import simtlab
from simtlab.traces.page import trace_page
from tests.benchmarks.tables import print_table
from tests.support.traces import record

EVENTS = 1_000_000
FRAMES = 90

# Each frame gets one wheel event, as from a touchpad. Gives the milliseconds between frames.
SCROLL = """async ([frames, wheel]) => {
    const canvas = document.querySelector("#timeline canvas");
    const { x, y, width } = canvas.getBoundingClientRect();
    const place = { clientX: x + width / 2, clientY: y + 100, cancelable: true };
    const times = [];
    for (let i = 0; i <= frames; i++) {
        canvas.dispatchEvent(new WheelEvent("wheel", { ...place, ...wheel }));
        await new Promise(requestAnimationFrame);
        times.push(performance.now());
    }
    return times.slice(1).map((time, i) => time - times[i]);
}"""


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def measure_files(folder):
    window = simtlab.Window(max_events=EVENTS)
    result = record(None, "transpose", "vortex", {"window": window}, N=1536)
    _, writing = timed(lambda: result.save(folder / "trace"))
    trace, reading = timed(lambda: simtlab.load_trace(folder / "trace"))
    assert len(trace.records[0].timing.detail.issues.pc) == EVENTS
    page, making = timed(lambda: trace_page(trace.document))
    (folder / "page.html").write_text(page, "utf-8")
    return [
        ["write the trace", f"{writing:.1f} s, {(folder / 'trace').stat().st_size / 1e6:.1f} MB"],
        ["read it", f"{reading:.1f} s"],
        ["make the page", f"{making:.1f} s, {len(page) / 1e6:.1f} MB"],
    ]


def measure_page(browser, path):
    page = browser.new_page(viewport={"width": 1440, "height": 900})

    def open_page():
        page.goto(path.as_uri())
        page.wait_for_selector("#timeline canvas")
        page.evaluate("new Promise(requestAnimationFrame)")

    def frames(wheel, count=FRAMES):
        times = page.evaluate(SCROLL, [count, wheel])
        median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        return f"{median:.0f} ms a frame, {slow:.0f} ms at the 95th percentile"

    rows = [["open the page, to its first picture", f"{timed(open_page)[1]:.1f} s"]]
    page.keyboard.press("4")
    rows.append(["zoom in, from all of the events", frames({"deltaY": -12}, 30)])
    rows.append(["pan, with half of them in view", frames({"deltaX": 6})])
    page.evaluate(SCROLL, [10, {"deltaY": -180}])
    rows.append(["pan, with a hundredth in view", frames({"deltaX": -20})])
    return rows


def main():
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        rows = measure_files(Path(name))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rows += measure_page(browser, Path(name) / "page.html")
    print_table(f"{EVENTS:,} events", ["step", "time"], rows)


if __name__ == "__main__":
    main()
