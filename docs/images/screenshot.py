"""Takes a picture of the viewer: a launch file, a view and a selection in, a small PNG out.

    python docs/images/screenshot.py TARGET OUT.png --link 'view=memory&line=14' --panel access

TARGET is a launch file, a bundled example or a trace. It needs the `dev` extra and Chromium.
"""

import argparse
import io
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import simtlab
from simtlab.cli import main as run_command

LAPTOP = (1280, 800)
COLOURS = 255


@contextmanager
def camera():
    """Yields `shoot`, so that several pictures share one browser."""
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def shoot(
            target, out, link="", *, against=None, access=None, panel=None, size=LAPTOP, scale=1.5
        ):
            """A target is a name, a path or a `LaunchFile`, alone or as (label, target).

            `link` is what follows "#" in the page's address, `against` is a second target to
            compare with, `access` is the text of one to choose in the memory view, and `panel`
            crops the picture to one panel, such as "timeline".
            """
            traces = [_record(each, Path(folder)) for each in (target, against) if each]
            page_file = Path(folder) / "page.html"
            if run_command(["compare" if against else "view", *traces, "--html", str(page_file)]):
                raise SystemExit(f"no picture of {target}")
            viewport = dict(zip(("width", "height"), size, strict=True))
            with browser.new_page(viewport=viewport, device_scale_factor=scale) as page:
                page.goto(f"{page_file.as_uri()}#{link}")
                page.wait_for_selector("#status", state="hidden")
                if access:
                    page.locator("#sites").get_by_text(access, exact=True).click()
                    page.locator("#access").get_by_text(access, exact=True).wait_for()
                _save((page.locator(f"#{panel}") if panel else page).screenshot(), out)

        yield shoot


def _record(target, folder):
    label, target = target if isinstance(target, tuple) else (None, target)
    if str(target).endswith(".trace"):
        return str(target)
    launch = target if isinstance(target, simtlab.LaunchFile) else simtlab.load_launch(target)
    trace = Path(tempfile.mkdtemp(dir=folder)) / (label or Path(launch.name).stem)
    launch.run(trace=trace)
    return str(trace)


def _save(png, out):
    """A palette makes the file a third of the size."""
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    method = Image.Quantize.MAXCOVERAGE
    picture.quantize(COLOURS, method, kmeans=2, dither=Image.Dither.NONE).save(out, optimize=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("target")
    parser.add_argument("out", type=Path)
    parser.add_argument("--link", default="", help="the view and selection: see docs/viewer.md")
    parser.add_argument("--against", metavar="TARGET", help="compare with this")
    parser.add_argument("--access", metavar="TEXT", help="choose this in the memory view")
    parser.add_argument("--panel", help="verdict, source, access, mask, timeline, summary, compare")
    parser.add_argument("--size", type=int, nargs=2, default=LAPTOP, metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--scale", type=float, default=1.5, help="pixels for each CSS pixel")
    with camera() as shoot:
        shoot(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
