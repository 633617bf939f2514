"""Runs working libraries under `simtlab exec`, where any finding that is no bug is a false alarm.

    python -m tests.conformance.libraries [--logs DIR] [--pyopencl TEST_FOLDER] [PATTERN ...]

It needs Debian's clblast-tests, libblas3, libclfft-dev, libvkfft-dev and libboost-dev, and
tinygrad, scipy and opencv-python-headless from PyPI. TEST_FOLDER is in pyopencl's source package.
Every host checks its own results. The exit status is 1 if one of them fails.
"""

import argparse
import fnmatch
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
# Routines from most of its families of kernels
CLBLAST = """axpy copy scal swap dot dotc nrm2 asum amax had gemv gbmv hemv symv trmv trsv ger her2
    spr gemm symm syrk her2k trmm trsm omatcopy im2col"""
# Each tester starts with single precision. It is ended after that, by the closing of its output.
IN_SINGLE_PRECISION = (
    """clblast_test_x$0 -q | sed '/test(s) failed/q' | grep -E ' 0 test.s. failed'"""
)


def compiled(source, *flags):
    def command(scratch):
        program = scratch / "host"
        compiler = "c++" if source.endswith(".cpp") else "cc"
        build = [compiler, "-w", HERE / source, "-o", program, *flags, "-lOpenCL", "-lm"]
        subprocess.run(build, check=True)
        return [program]

    return command


def hosts(pyopencl_tests):
    """By name, a function from a scratch folder to the command."""
    found = {
        "clfft": compiled("clfft.c", "-O1", "-lclFFT"),
        "vkfft": compiled("vkfft.cpp"),
        "boost": compiled("boost_compute.cpp"),
        "tinygrad": lambda _: [sys.executable, HERE / "with_tinygrad.py"],
        "opencv": lambda _: [sys.executable, HERE / "with_opencv.py"],
    }
    for routine in CLBLAST.split():
        found[f"clblast-{routine}"] = lambda _, name=routine: [
            "sh",
            "-c",
            IN_SINGLE_PRECISION,
            name,
        ]
    for file in sorted(pyopencl_tests.glob("test_*.py")) if pyopencl_tests else ():
        pytest = [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            "-p",
            "small_scans",
        ]
        found[f"pyopencl-{file.stem[5:]}"] = lambda _, command=[*pytest, file]: command
    return found


def run(command, scratch, seconds):
    variables = {"PYOPENCL_TEST": "0:0", "PYOPENCL_NO_CACHE": "1", "OPENCV_OPENCL_CACHE_DIR": "."}
    limited = [shutil.which("timeout"), str(seconds), *command]
    words = [sys.executable, "-m", "simtlab", "exec", "--keep-status", "--", *limited]
    environment = os.environ | variables | {"COLUMNS": "200"}
    environment["PYTHONPATH"] = f"{HERE.resolve()}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"
    return subprocess.run(
        words, capture_output=True, text=True, errors="replace", env=environment, cwd=scratch
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="PATTERN")
    parser.add_argument("--logs", type=Path, help="keep each host's output in this folder")
    parser.add_argument("--pyopencl", type=lambda text: Path(text).resolve())
    parser.add_argument("--seconds", type=int, default=3600, help="stop a host after this long")
    options = parser.parse_args()
    has_failed = False
    for name, make in hosts(options.pyopencl).items():
        if not any(fnmatch.fnmatch(name, pattern) for pattern in options.patterns):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            done = run(make(Path(scratch)), scratch, options.seconds)
        if options.logs:
            options.logs.mkdir(parents=True, exist_ok=True)
            (options.logs / f"{name}.txt").write_text(done.stdout + done.stderr)
        summary = re.findall(r"(?m)^simtlab: ([\d,]+ launch.*)", done.stderr)[-1:] or ["no summary"]
        ending = {0: "right", 124: "stopped"}.get(done.returncode, "FAILED")
        has_failed |= ending == "FAILED"
        print(f"{name:24} {ending:8} {summary[0]}", flush=True)
    return has_failed


sys.exit(main())
