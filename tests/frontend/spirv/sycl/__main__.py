"""Builds SYCL programs with Intel's compiler, and checks them under `simtlab exec`.

    python -m tests.frontend.spirv.sycl --toolchain PREFIX --onednn SOURCE --build FOLDER

docs/sycl.md says where both come from. Programs are built once, and kept in FOLDER with the
resampling kernels' traces.
"""

import argparse
import itertools
import os
import re
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np

from tests.kernels import resampling
from tests.support.outside import SHARED

HERE = Path(__file__).parent
LEVELS = {"O0": ["-O0", "-g"], "O2": ["-O2"]}
RESIZES = [
    ((2, 3, 7), (2, 3, 17)),
    ((1, 3, 10, 6), (1, 3, 3, 11)),
    ((2, 1, 3, 8, 5), (2, 1, 7, 3, 4)),
]
LEAK = 0.25  # Of the ReLU in resampling.cpp
# What oneDNN's own build would put in its configuration headers
ONEDNN_SETTINGS = {
    "DNNL_CPU_THREADING_RUNTIME": "SEQ",
    "DNNL_CPU_RUNTIME": "NONE",
    "DNNL_GPU_RUNTIME": "SYCL",
    "DNNL_GPU_VENDOR": "GENERIC",
    "DNNL_WITH_SYCL": "",
    "DNNL_SYCL_GENERIC": "",
}


def child_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def build(options, source, level, *flags):
    program, prefix = options.build / f"{source.stem}_{level}", options.toolchain.resolve()
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        command = [prefix / "bin/icpx", "-fsycl", "--gcc-toolchain=/usr", "--sysroot=/", "-w"]
        command += ["-fp-model=precise", f"-Wl,-rpath,{prefix}/lib", *LEVELS[level], *flags]
        path, before = f"{prefix}/bin{os.pathsep}{os.environ['PATH']}", child_seconds()
        subprocess.run(
            [*command, source, "-o", program], check=True, env=os.environ | {"PATH": path}
        )
        print(f"built {program.name} in {child_seconds() - before:.0f} s of CPU time")
    return program.resolve()


def execute(program, *options, input=""):
    command = [sys.executable, "-m", "simtlab", "exec", *options, "--", program]
    return subprocess.run(command, input=input, capture_output=True, text=True, check=False)


def verdict(what, is_right, done):
    print(f"{'ok    ' if is_right else 'FAILED'} {what}", flush=True)
    if not is_right:
        print(done.stdout, done.stderr)
    return is_right


def check_working_programs(options):
    for source in [
        *sorted(SHARED.glob("programs/sycl_*.cpp")),
        HERE / "features.cpp",
        HERE / "library.cpp",
    ]:
        for level in LEVELS:
            done = execute(build(options, source, level), "--strict")
            yield verdict(f"{source.name} at -{level}", done.returncode == 0, done)


def check_bugs(options):
    source = HERE / "bugs.cpp"
    lines = enumerate(source.read_text().splitlines(), 1)
    marked = {(str(n), m[1]) for n, line in lines if (m := re.search(r";  // ([\w-]+)$", line))}
    done = execute(build(options, source, "O0"))
    found = set(re.findall(r"(?m)^\S*bugs\.cpp:(\d+):\d+: ([\w-]+):", done.stderr))
    yield verdict(f"the {len(marked)} bugs of bugs.cpp, on their lines", found == marked, done)


def configure_onednn(source, folder):
    """Fill in the templates of the headers that CMake would make."""

    def define(match):
        return f"#define {match[1]}{match[2]}" if match[1] in ONEDNN_SETTINGS else ""

    for template in (source / "include/oneapi/dnnl").glob("*.h.in"):
        text = re.sub(r"#cmakedefine01 (\w+)", r"#define \1 0", template.read_text())
        text = re.sub(r"#cmakedefine (\w+)(.*)", define, text)
        text = re.sub(r"\$\{(\w+)\}", lambda match: ONEDNN_SETTINGS[match[1]], text)
        header = folder / "oneapi/dnnl" / template.stem
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_text(re.sub(r"@\w+@", "0", text))


def resampling_jobs(folder):
    """For each: its line for the host, where its output will be, and what numpy makes of it."""
    cases = itertools.product(
        ("forward", "backward"), ("nearest", "linear"), ("buffer", "usm"), RESIZES
    )
    for number, (direction, method, memory, (given, wanted)) in enumerate(cases):
        values = np.random.default_rng(number).uniform(-3, 3, given).astype(np.float32)
        expected = getattr(resampling, direction)(method, values, wanted)
        if direction == "forward":
            expected = np.where(expected > 0, expected, LEAK * expected)
        source, result = folder / f"{number}.in", folder / f"{number}.out"
        values.tofile(source)
        result.unlink(missing_ok=True)
        words = [direction, method, memory, len(given), *given, *wanted, source.name, result.name]
        yield " ".join(map(str, words)), result, expected


def check_resampling(options):
    source, folder = options.onednn.resolve(), options.build.resolve()
    configure_onednn(source, folder / "include")
    seeds = SHARED / "seeds" if SHARED.exists() else source / "src/gpu/generic/sycl"
    includes = [
        f"-I{each}" for each in (seeds, folder / "include", source / "include", source / "src")
    ]
    programs = {
        level: build(
            options, HERE / "resampling.cpp", level, "-DNDEBUG", "-fno-access-control", *includes
        )
        for level in LEVELS
    }
    os.chdir(folder)
    for level, program in programs.items():
        jobs = list(resampling_jobs(folder))
        done = execute(program, input="\n".join(line for line, *_ in jobs))
        is_right = done.returncode == 0 and all(
            np.allclose(np.fromfile(result, np.float32), expected.ravel(), atol=1e-4)
            for _, result, expected in jobs
        )
        yield verdict(f"{len(jobs)} resamplings at -{level} agree with numpy", is_right, done)
    linear = next(line for line, *_ in jobs if line.startswith("forward linear buffer 4"))
    done = execute(programs["O0"], "--trace", "traces", input=linear)
    yield verdict(
        f"a trace for `simtlab view` is in {folder / 'traces'}", done.returncode == 0, done
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toolchain", type=Path, required=True, help="the folder with bin/icpx")
    parser.add_argument("--onednn", type=Path, help="oneDNN 3.7's source, to run its resampling")
    parser.add_argument("--build", type=Path, required=True)
    options = parser.parse_args()
    options.build.mkdir(parents=True, exist_ok=True)
    checks = [check_working_programs, check_bugs, *[check_resampling] * bool(options.onednn)]
    verdicts = [each for check in checks for each in check(options)]
    return not all(verdicts)


if __name__ == "__main__":
    raise SystemExit(main())
