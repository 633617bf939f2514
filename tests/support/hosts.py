"""Running host programs under `simtlab exec`."""

import os
import re
import subprocess
import sys
import traceback
from pathlib import Path
from typing import NamedTuple

from tests.support.outside import program_path, require

REPOSITORY = Path(__file__).resolve().parents[2]
HOSTS = REPOSITORY / "tests/simtlab/driver/hosts"
HEADERS = Path("/usr/include/CL")
EXEC = [sys.executable, "-m", "simtlab", "exec"]
_MARK = "==== "


class Case(NamedTuple):
    passed: bool
    stderr: str  # simtlab's messages, and any traceback


def run_exec(*words, timeout=300, **keywords):
    command = [*EXEC, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, **keywords)


def require_opencl():
    program_path("cc")
    require((HEADERS / "cl.h").exists(), "the OpenCL headers and loader (ocl-icd-opencl-dev)")


def build_c_host(name, folder):
    require_opencl()
    program = folder / name
    command = ["cc", "-g", "-Wall", "-Werror", "-pthread", HOSTS / f"{name}.c", "-o", program]
    subprocess.run([*command, "-lOpenCL"], check=True)
    return program


def launches_in(summary):
    """Each kernel's number of launches, from the table that ends a session."""
    table = summary[summary.rindex(" launches ") :]
    return {name: int(count) for name, count in re.findall(r"(?m)^  (\w+) +(\d+)  ", table)}


def case_names(script):
    return re.findall(r"(?m)^def case_(\w+)", (HOSTS / script).read_text())


def run_cases(script, folder, *options):
    """Run a Python host that ends with `serve_cases`. Gives the session, and each Case by name."""
    program_path("cc")
    environment = {**os.environ, "PYTHONPATH": str(REPOSITORY), "PYOPENCL_NO_CACHE": "1"}
    environment["OPENCV_OPENCL_CACHE_DIR"] = str(folder)
    done = run_exec(*options, "--", sys.executable, HOSTS / script, env=environment, cwd=folder)
    parts = re.findall(rf"(?s)(.*?){_MARK}(\w+) (passed|failed)\n", done.stderr)
    assert parts, done.stderr
    return done, {name: Case(result == "passed", text) for text, name, result in parts}


def serve_cases(namespace):
    """In the host: call each function named case_..., and mark its end on standard error."""
    for name, function in list(namespace.items()):
        if name.startswith("case_"):
            result = "passed"
            try:
                function()
            except Exception:
                traceback.print_exc()
                result = "failed"
            print(f"{_MARK}{name.removeprefix('case_')} {result}", file=sys.stderr, flush=True)
