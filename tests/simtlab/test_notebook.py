"""The magic and the lessons' notebook, in a real Jupyter kernel."""

import runpy
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

LESSONS = Path(__file__).parents[2] / "docs" / "lessons"
SCALE = "kernel void scale(global int *a) {\n    a[get_global_id(0)] *= FACTOR;\n}"
TRANSPOSE = (LESSONS.parents[1] / "kernels" / "bank_conflicts" / "transpose.cl").read_text()
CELLS = {
    "load": "import numpy as np, simtlab\n%load_ext simtlab",
    "build": f"%%simtlab p --machine hopper --set lanes=8 -D FACTOR=3\n{SCALE}",
    "run": "a = np.arange(4, dtype=np.int32)\np.run('scale', 4, 4, [a])",
    "look": "print(a.tolist(), p.machine.name, p.machine.lanes, isinstance(p, simtlab.Program))",
    "debug": "print(p.debug('scale', 4, 4, [a]).execute('list'))",
    "broken": f"%%simtlab p\n{SCALE}",
    "stale": "print('p' in globals())",
    "plain": "simtlab.compile('kernel void k() { oops; }')",
    "nameless": f"%%simtlab -D FACTOR=3\n{SCALE}",
    "warned": "%%simtlab w\n#warning careful\nkernel void k() {}",
    "wrong": "%%simtlab t --launch transpose_padded\n"
    + TRANSPOSE.replace("= tile[x][y]", "= tile[y][x]"),
    "judged": "print(t.run().passed)",
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    notebook = new_notebook(cells=[new_code_cell(text) for text in CELLS.values()])
    # The kernel flushes on a timer, which can cut one print into several outputs.
    client = NotebookClient(notebook, allow_errors=True, coalesce_streams=True)
    client.execute(cwd=tmp_path_factory.mktemp("notebook"))
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}


def test_the_magic_makes_a_program_whose_result_shows_the_viewer(outputs):
    assert outputs["build"] == []
    assert "<iframe" in outputs["run"][-1].data["text/html"]
    assert outputs["look"][0].text == "[0, 3, 6, 9] hopper 8 True\n"
    assert "*= FACTOR" in outputs["debug"][0].text


def test_an_error_is_its_located_message(outputs):
    shown = "\n".join(outputs["broken"][0].traceback)
    assert ":3:28: error:" in shown and "FACTOR" in shown
    for name in ("broken", "plain", "nameless"):
        assert len("\n".join(outputs[name][0].traceback).splitlines()) <= 4
    assert "must name a Python variable" in outputs["nameless"][0].evalue
    assert outputs["stale"][0].text == "False\n"


def test_warnings_are_shown(outputs):
    assert ":2:" in outputs["warned"][0].text and "careful" in outputs["warned"][0].text


def test_a_launch_file_judges_the_cell(outputs):
    assert outputs["judged"][-1].text == "False\n"


def test_the_lessons_notebook_is_made_from_the_pages():
    made = runpy.run_path(LESSONS / "notebook.py")["notebook_text"]()
    assert (LESSONS / "lessons.ipynb").read_text() == made, "run docs/lessons/notebook.py"


def test_every_run_of_the_lessons_notebook_passes(tmp_path):
    notebook = nbformat.read(LESSONS / "lessons.ipynb", as_version=4)
    NotebookClient(notebook).execute(cwd=tmp_path)
    runs = [cell for cell in notebook.cells if cell.source.endswith(".run()")]
    assert len(runs) > 20
    for cell in runs:
        shown = cell.outputs[-1].data
        assert "passed=True" in shown["text/plain"] and "<iframe" in shown["text/html"], cell.source
