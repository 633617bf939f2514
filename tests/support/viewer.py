"""Driving the viewer's page as a user would."""

import re
from urllib.parse import parse_qsl, urlsplit

_TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
_PIXEL = """(canvas, [x, y]) => {
    const copy = new OffscreenCanvas(1, 1).getContext("2d");
    copy.drawImage(canvas, -x, -y);
    return [...copy.getImageData(0, 0, 1, 1).data].slice(0, 3);
}"""


def number(text):
    return float(text.replace(",", "").replace("\N{MINUS SIGN}", "-") or 0)


def numbers_in(text):
    return [number(each) for each in re.findall(r"\d[\d,]*(?:\.\d+)?", text)]


class Viewer:
    def __init__(self, page):
        self.page, self.trace, self.complaints = page, None, []
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: self.complaints.append(error.stack))
        page.on("console", lambda message: self.complaints.append(message.text))
        page.on("dialog", lambda dialog: self.complaints.append(dialog.message))
        page.on("request", self._note_request)

    def _note_request(self, request):
        if not request.is_navigation_request():
            self.complaints.append(request.url)

    @property
    def launch(self):
        return self.trace.records[0]

    def open(self, path, link=""):
        self.page.goto("about:blank")
        self.page.goto(f"{path.as_uri()}#{link}")
        self.page.wait_for_selector("#status", state="hidden")

    def settle(self):
        self.page.evaluate(_TWO_FRAMES)

    def text(self, selector):
        return self.page.inner_text(selector)

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def click(self, selector):
        self.page.click(selector)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def link(self):
        """The keys of the page's address, which follows the selection after a pause."""
        self.settle()
        self.page.evaluate("new Promise((done) => setTimeout(done, 160))")
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).fragment))

    def selected_line(self):
        return int(self.page.get_attribute(".line.selected", "data-line"))

    def box(self, panel):
        return self.page.locator(f"#{panel} canvas").bounding_box()

    def hover(self, panel, x, y):
        """The tooltip at a point of a panel's canvas, or "" if there is none."""
        box = self.box(panel)
        self.page.mouse.move(box["x"] + x + 0.5, box["y"] + y + 0.5)
        return self.text("#tooltip") if self.page.is_visible("#tooltip") else ""

    def click_here(self):
        self.page.mouse.down()
        self.page.mouse.up()
        self.settle()

    def colour(self, panel, x, y):
        return "#" + bytes(self.page.locator(f"#{panel} canvas").evaluate(_PIXEL, [x, y])).hex()
