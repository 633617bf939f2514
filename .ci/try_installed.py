"""Uses an installed simtlab as a user would. A file missing from the package shows only here."""

import json
import subprocess
import sys
from pathlib import Path

import simtlab

CHECKOUT = Path(__file__).resolve().parents[1]


def command(*words, given=None):
    program = Path(sys.executable).with_name("simtlab")
    finished = subprocess.run([program, *words], input=given, capture_output=True, text=True)
    assert finished.returncode == 0, (words, finished.stdout, finished.stderr)
    return finished.stdout


def files_in(folder):
    files = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in files if path.is_file()}


installed = Path(simtlab.__file__).parent
assert CHECKOUT not in installed.parents, installed
for folder in ("frontend", "simulator", "traces", "kernels"):
    missing = files_in(CHECKOUT / folder) - files_in(installed / folder)
    assert not missing, missing

screen = command("run", "transpose_conflicts", "--trace", "first.trace")
print(screen)
for words in ("16,384 of 16,384 match", "modelled cycles", "bank conflicts", "rows of 33"):
    assert words in screen, words
for example in json.loads(command("examples", "--json")):
    assert simtlab.load_launch(example["name"]).run().passed, example

command("view", "first.trace", "--html", "first.html")
assert "<script" in Path("first.html").read_text()
assert "n = 128" in command("debug", "transpose_conflicts", given="print n\n")
assert "simtlab" in command("exec", "--", "clinfo", "--list")
