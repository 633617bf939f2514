"""The lessons' pages keep up with the kernels that they quote."""

import re
import runpy
import textwrap
from pathlib import Path

import pytest

from tests.kernels.references import EXAMPLES

DOCS = Path(__file__).parents[2] / "docs"
LESSONS = sorted(set((DOCS / "lessons").glob("*.md")) - {DOCS / "lessons" / "README.md"})
UPDATE = runpy.run_path(DOCS / "lessons" / "update.py")


def without_indents(code):
    return re.sub(r"(?m)^ +", "", code)


@pytest.mark.parametrize("page", LESSONS, ids=lambda page: page.stem)
def test_a_page_quotes_the_kernels_that_it_links_to(page):
    text = page.read_text()
    sources = [page.parent / link for link in re.findall(r"\((\S+\.(?:cl|h))\)", text)]
    code = without_indents("".join(source.read_text() for source in sources))
    quotes = re.findall(r"(?s)```c\n(.*?)```", text)
    assert quotes
    for quote in quotes:
        for part in without_indents(quote).split("...\n"):
            assert part in code


@pytest.mark.parametrize("page", LESSONS, ids=lambda page: page.stem)
def test_a_page_has_pictures_that_can_be_made_again(page):
    examples = UPDATE["PICTURE"].findall(page.read_text())
    assert examples
    for example in examples:
        assert example in UPDATE["PICTURES"]
        assert (page.parent / "pictures" / f"{example}.png").is_file()


def test_a_table_is_filled_in_from_its_own_commands():
    table = textwrap.dedent("""\
        | `simtlab run` | Local load passes | Active lanes |
        |---|--:|--:|
        | `transpose_conflicts -D PAD=2` |{}
        """)
    # 512 reads of a column, each in two passes
    assert UPDATE["with_fresh_tables"](table.format("")) == table.format(" 1,024 | 32.0 |")


def test_every_example_is_listed():
    text = (DOCS / "examples.md").read_text() + (DOCS / "lessons" / "README.md").read_text()
    assert [name for name in EXAMPLES if f"`{name}`" not in text] == []
