"""The page in two browsers. Every test also fails on a script error, a warning or a request."""

import pytest
from playwright.sync_api import sync_playwright

import simtlab
from simtlab.cli import main
from tests.support.outside import program_path
from tests.support.traces import record
from tests.support.viewer import Viewer


@pytest.fixture(scope="package", params=["chromium", "firefox"])
def browser(request):
    with sync_playwright() as playwright:
        if request.param == "chromium":
            yield playwright.chromium.launch(executable_path=program_path("chromium"))
        else:  # The channel drives a stock Firefox, over WebDriver BiDi.
            path = program_path("firefox-esr")
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=path)


@pytest.fixture(scope="package")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traces")
    one_core = simtlab.load_machine("hopper", cores=1)
    record(folder / "conflicts", "transpose", one_core, N=64)
    record(folder / "padded", "transpose", one_core, N=64, PAD=1)
    record(folder / "collatz", "collatz", simtlab.load_machine("vortex", lanes=64), N=128)
    record(folder / "mini", "collatz", "vortex-mini", N=16, GROUP=8)
    record(folder / "stream", "stream", ROWS=1)
    record(folder / "stages", "stages", switches={"check": True})
    record(folder / "untimed", "stages", switches={"check": True, "timing": False})
    record(folder / "partial", "transpose", one_core, {"window": simtlab.Window(max_events=40)})
    return folder


@pytest.fixture
def viewer(browser):
    with browser.new_context(viewport={"width": 1400, "height": 850}) as context:
        viewer = Viewer(context.new_page())
        yield viewer
    assert viewer.complaints == []


@pytest.fixture
def show(viewer, traces, tmp_path):
    """Opens the page of one trace, or of two, and gives its Viewer."""

    def show(*names, link=""):
        paths = [traces / name for name in names]
        command = "compare" if len(paths) > 1 else "view"
        assert main([command, *map(str, paths), "--html", str(tmp_path / "page.html")]) == 0
        viewer.open(tmp_path / "page.html", link)
        viewer.trace = simtlab.load_trace(paths[0])
        return viewer

    return show
