"""Sets simtlab beside what measure.py saw on a real GPU, as the tables of docs/cuda.md.

python -m tests.cuda.comparison
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.cuda import FIRST_PROGRAM, FOLDER, MEASURED, run_file

# The finding for each of compute-sanitizer's tools
KINDS = {
    "memcheck": {"out-of-bounds", "misaligned"},
    "racecheck": {"data-race"},
    "initcheck": {"uninitialized"},
    "synccheck": {"barrier-divergence"},
}
# A read past the end is also one of bytes never written, and a race may send a store astray.
CONSEQUENCES = {("blur 1", "initcheck"), ("radix_sort 1", "initcheck")}
TWINS = [name for name in MEASURED["sanitizer"] if not name.endswith(" 0")]


def run_twin(name, folder):
    program, bug = name.split()
    return run_file(FOLDER / "course" / f"{program}.cu", folder, flags=[f"-DBUG={bug}"])


def missed(name, kinds):
    tools = MEASURED["sanitizer"][name]
    return [tool for tool in tools if (name, tool) not in CONSEQUENCES and not KINDS[tool] & kinds]


def print_programs(folder):
    print("| Program | Output | Findings | Launches | Measured cycles | Modelled | Error |")
    print("|---|---|---|---|---|---|---|")
    errors = []
    for name, measured in MEASURED["cycles"].items():
        run = run_file(FOLDER / "course" / f"{name}.cu", folder, "--timing")
        modelled = [outcome.timing.cycles for outcome in run.outcomes]
        errors += [ours / theirs - 1 for ours, theirs in zip(modelled, measured, strict=True)]
        verdicts = (
            "same" if run.out == MEASURED["outputs"][name] else "DIFFERS",
            ", ".join(run.kinds) or "none",
        )
        sums = (
            f"{sum(measured):,}",
            f"{sum(modelled):,}",
            f"{sum(modelled) / sum(measured) - 1:+.0%}",
        )
        print(f"| `{name}` |", " | ".join([*verdicts, str(len(modelled)), *sums]), "|", flush=True)
    mean, worst = statistics.mean(map(abs, errors)), max(errors, key=abs)
    print(
        f"\nOver {len(errors)} launches, the mean error is {mean:.1%} and the worst {worst:+.0%}.\n"
    )


def print_twins(folder):
    print("| Twin | compute-sanitizer | simtlab | Missed |\n|---|---|---|---|")
    for name in TWINS:
        kinds = run_twin(name, folder).kinds
        cells = MEASURED["sanitizer"][name], sorted(kinds), missed(name, kinds)
        print(f"| `{name}` |", " | ".join(map(", ".join, cells)), "|", flush=True)


def print_rebuild_time(folder):
    (source := Path(folder, "transpose.cu")).write_text(FIRST_PROGRAM)
    commands = {
        "nvcc": ["nvcc", source, "-o", f"{folder}/real"],
        "simtlab exec --timing": [sys.executable, "-m", "simtlab", "exec", "--timing", source],
    }
    for name, command in commands.items():
        seconds = []
        for _ in range(5):
            start = sum(os.times()[2:4])
            subprocess.run(command, capture_output=True)
            seconds.append(sum(os.times()[2:4]) - start)
        print(f"{name}: {min(seconds):.1f} s of CPU time, the best of 5")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_programs(scratch)
        print_twins(scratch)
        if shutil.which("nvcc"):
            print_rebuild_time(scratch)
