"""Building and running CUDA programs in this process, which is quick."""

import contextlib
import importlib.util
import io
import json
import re
import shlex
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from simtlab.cli import exec as exec_command
from simtlab.cli import main
from simtlab.driver.cuda.dispatch import Runtime
from tests.support.outside import require

FOLDER = Path(__file__).resolve().parents[1] / "cuda"
MEASURED = json.loads((FOLDER / "measured.json").read_text())
FIRST_STEPS = (FOLDER.parents[1] / "docs" / "cuda-first-steps.md").read_text()
FIRST_PROGRAM = re.search(r"(?s)```cuda\n(.*?)```", FIRST_STEPS)[1]


class Run(NamedTuple):
    status: int
    out: str  # The program's
    err: str  # simtlab's, unwrapped
    outcomes: list

    @property
    def findings(self):
        return {(each.kind, each.line) for outcome in self.outcomes for each in outcome.findings}

    @property
    def kinds(self):
        """Also of the findings that come when the host reads a result."""
        return set(re.findall(r":\d+:\d+: (?!note|warning)([a-z-]+): ", self.err))


def require_cuda():
    require(importlib.util.find_spec("ziglang"), "the extra simtlab[cuda]")


def run_program(program, *options):
    outcomes, err, out = [], io.StringIO(), Path(f"{program}.out")

    class Watched(Runtime):
        def launched(self, outcome):
            outcomes.append(outcome)
            super().launched(outcome)

    script = f"exec {shlex.quote(str(program))} > {shlex.quote(str(out))}"
    with mock.patch.dict(exec_command.APIS, {1: Watched}), contextlib.redirect_stderr(err):
        status = main(["exec", *map(str, options), "--", "sh", "-c", script])
    return Run(status, out.read_text(), " ".join(err.getvalue().split()), outcomes)


def run_file(source, folder, *options, flags=()):
    program = Path(folder, "program")
    assert main(["nvcc", "-w", str(source), *flags, "-o", str(program)]) == 0
    return run_program(program, *options)


def run_source(text, folder, *options, flags=()):
    (source := Path(folder, "program.cu")).write_text(text)
    return run_file(source, folder, *options, flags=flags)
