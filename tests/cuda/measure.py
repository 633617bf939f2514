"""Measures the course programs and the probes on a real GPU, with NVIDIA's tools.

    python tests/cuda/measure.py > tests/cuda/measured.json

It needs nvcc, compute-sanitizer and ncu, and nothing of simtlab.
"""

import csv
import json
import re
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent
TOOLS = ("memcheck", "racecheck", "initcheck", "synccheck")
CYCLES = "gpc__cycles_elapsed.max"


def output_of(*command, seconds=40):
    limited = ["timeout", "--kill-after=2", str(seconds), *map(str, command)]
    return subprocess.run(limited, capture_output=True, text=True).stdout


def build(source, bug, folder):
    program = Path(folder, f"{source.stem}_{bug}")
    flags = ["-arch=native", "-std=c++17", "-lineinfo", "-w", f"-DBUG={bug}"]
    subprocess.run(["nvcc", *flags, source, "-o", program], check=True)
    return program


def complaints(program):
    """The first line of what each of compute-sanitizer's tools reports."""
    found = {}
    for tool in TOOLS:
        report = output_of("compute-sanitizer", "--tool", tool, "--print-limit", 1, program)
        pattern = r"=+ (?:Error: |Warning: )?((?:Invalid|Race|Uninitialized|Barrier) .*)"
        if match := re.search(pattern, report):
            found[tool] = re.sub(r" (at|between) .*", "", match[1])
        elif "SUMMARY" not in report:
            found[tool] = "did not finish"
    return found


def cycles(program):
    """Of each launch: the median of three runs, with flushed caches."""
    runs = []
    for _ in range(3):
        flags = ["--csv", "--print-units", "base", "--clock-control", "none", "--metrics", CYCLES]
        lines = output_of("ncu", *flags, program).splitlines()
        rows = csv.DictReader(line for line in lines if line.startswith('"'))
        runs.append([int(float(row["Metric Value"].replace(",", ""))) for row in rows])
    return [statistics.median(launch) for launch in zip(*runs, strict=True)]


def main():
    course, probes = (sorted(HERE.glob(f"{folder}/*.cu")) for folder in ("course", "probes"))
    twins = [
        (source, int(bug))
        for source in course
        for bug in sorted(set(re.findall(r"BUG [!=]= (\d)", source.read_text())))
    ]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(12) as pool:
        builds = [(source, 0) for source in course + probes] + twins
        programs = dict(
            zip(builds, pool.map(lambda each: build(*each, folder), builds), strict=True)
        )
        measured = {
            "device": output_of("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").strip(),
            "nvcc": re.search(r"V([\d.]+)", output_of("nvcc", "--version"))[1],
            "outputs": {each.stem: output_of(programs[each, 0]) for each in course + probes},
            "cycles": {each.stem: cycles(programs[each, 0]) for each in course},
        }
        checked = [(source, 0) for source in course] + twins
        verdicts = pool.map(complaints, [programs[each] for each in checked])
        names = [f"{source.stem} {bug}" for source, bug in checked]
        measured["sanitizer"] = dict(zip(names, verdicts, strict=True))
    print(json.dumps(measured, indent=1))


if __name__ == "__main__":
    main()
