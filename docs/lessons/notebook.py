"""Makes lessons.ipynb from the lessons' pages and kernels: python docs/lessons/notebook.py"""

import re
import tomllib
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from simtlab.examples import find_example

FOLDER = Path(__file__).parent
LESSON = re.compile(r"^\| \[.*?\]\((.*?\.md)\) \|(.*)\|.*\|$", re.MULTILINE)
COMMANDS = re.compile(r"^## Run it\n\n(?:    .*\n)*", re.MULTILINE)
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
OPENING = """# simtlab's lessons

Each lesson is a kernel before and after one change. Edit a kernel's cell and run it again, then the
cell below it: the results are still checked, so you learn at once if you broke it. The first run
on a computer compiles the simulator, in about half a minute.

Cycles are modelled: they are not time on hardware."""


def example_cells(names):
    shown = set()
    for name in names:
        path = find_example(name)
        source = path.parent / tomllib.loads(path.read_text())["source"]
        if source in shown:
            yield new_code_cell(f'simtlab.load_launch("{name}").run()')
            continue
        shown.add(source)
        yield new_code_cell(f"%%simtlab {name} --launch {name}\n{source.read_text().rstrip()}")
        yield new_code_cell(f"{name}.run()")


def notebook_text():
    cells = [new_markdown_cell(OPENING), new_code_cell("import simtlab\n\n%load_ext simtlab")]
    for page, examples in LESSON.findall((FOLDER / "README.md").read_text()):
        idea, rest = COMMANDS.split((FOLDER / page).read_text())
        cells.append(new_markdown_cell(idea.strip()))
        cells += example_cells(re.findall(r"`(\w+)`", examples))
        cells.append(new_markdown_cell(rest.strip()))
    for number, cell in enumerate(cells):
        cell.id = str(number)
    return nbformat.writes(new_notebook(cells=cells, metadata={"kernelspec": KERNEL})) + "\n"


if __name__ == "__main__":
    (FOLDER / "lessons.ipynb").write_text(notebook_text())
