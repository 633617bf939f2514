"""The viewer: one HTML file that holds its script, its style and its data, and needs no network."""

import base64
import hashlib
import html
import re
from pathlib import Path
from string import Template

from simtlab.traces.comparison import Comparison
from simtlab.traces.page.contents import page_contents
from simtlab.traces.records import Document
from simtlab.traces.wording import name_kernels, plain

_FOLDER = Path(__file__).parent
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+\.js)";\n', re.MULTILINE)


def trace_page(run: Document) -> str:
    launches = run.launches
    title = name_kernels(launches)
    return _page(f"{title} on {launches[0].machine.name}", page_contents([("", run)], None))


def comparison_page(comparison: Comparison, before: Document, after: Document) -> str:
    names = comparison.before.name, comparison.after.name
    traces = [(names[0], before), (names[1], after)]
    return _page(" against ".join(names), page_contents(traces, comparison))


def notebook_frame(run: Document) -> str:
    """The page in a sandbox, so that it and the notebook cannot touch each other."""
    return (
        '<iframe sandbox="allow-scripts" allow="fullscreen" title="simtlab trace" '
        'style="width: 100%; height: 760px; border: 1px solid #8884; border-radius: 6px" '
        f'srcdoc="{html.escape(trace_page(run))}"></iframe>'
    )


def _page(title: str, contents: bytes) -> str:
    script = _join_modules("main.js", set())
    style = "".join(_read(path) for path in sorted(_FOLDER.glob("styles/*.css")))
    return Template(_read(_FOLDER / "page.html")).substitute(
        title=html.escape(plain(title)),
        script=script,
        script_hash=_hash(script),
        style=style,
        style_hash=_hash(style),
        contents=base64.b64encode(contents).decode(),
    )


def _join_modules(name: str, joined: set[str]) -> str:
    """A module after those that it imports. They share one scope, so their names must differ."""
    if name in joined:
        return ""
    joined.add(name)
    text = _read(_FOLDER / "scripts" / name)
    imported = "".join(_join_modules(other, joined) for other in _IMPORT.findall(text))
    return imported + re.sub(r"(?m)^export ", "", _IMPORT.sub("", text))


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
