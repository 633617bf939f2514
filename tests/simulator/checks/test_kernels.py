"""Runs every kernel in kernels/, as written and corrected, under several schedules.

A comment `// expect KIND` marks each guilty line, and `// warn KIND` each warning. `: TEXT` after
it must occur in the message or the fix, and `in KERNEL` names the kernel when the line is in
another function. A kernel without such a comment is an innocent lookalike. Parameters get their
arguments by name.
"""

import functools
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import simtlab
from simtlab.program import find_kernel
from tests.support.cuda import require_cuda

FOLDER = Path(__file__).with_name("kernels")
GROUPS, GROUP_SIZE, CELLS = 3, 64, 4096
KERNEL = re.compile(r"^(?:kernel|__global__) .*?void (?!__dma)(\w+)\(")
EXPECTATION = re.compile(r"// (expect|warn) ([\w-]+)(?: in (\w+))?(?:: (.*))?")


class Schedule(NamedTuple):
    lanes: int
    options: str
    timing: bool
    seed: int | None = None


SCHEDULES = [
    Schedule(32, "", timing=False),
    Schedule(32, "-cl-opt-disable", timing=True),
    Schedule(4, "", timing=True),
    Schedule(4, "-cl-opt-disable", timing=False),
    Schedule(4, "", timing=False, seed=1),
    Schedule(4, "-cl-opt-disable", timing=False, seed=2),
]
CUDA_SCHEDULES = [Schedule(32, "", timing=False), Schedule(32, "", timing=False, seed=1)]


def list_cases():
    for path in sorted(FOLDER.glob("*.c[lu]")):
        expected, kernel = {}, None
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            if found := KERNEL.match(line):
                kernel = found[1]
                expected.setdefault(kernel, [])
            if found := EXPECTATION.search(line):
                expected.setdefault(found[3] or kernel, []).append((number, *found.group(1, 2, 4)))
        for kernel, findings in expected.items():
            yield pytest.param(path, kernel, findings, id=f"{path.stem}-{kernel}")


@functools.cache
def compile_variant(path, lanes, options):
    machine = "myriad" if path.stem == "dma" else simtlab.load_machine("vortex", lanes=lanes)
    own = re.match(r"// options:(.*)|", path.read_text())[1] or ""
    return simtlab.compile_file(path, options + own, machine)


def argument(name):
    counting = np.arange(1, CELLS + 1, dtype=np.int32)
    counting.flags.writeable = name != "frozen"
    return {
        "in": simtlab.Bytes(counting),
        "frozen": counting,
        "out": simtlab.Bytes(np.zeros(CELLS, np.int32)),
        "fresh": simtlab.Uninitialized(simtlab.Bytes(np.zeros(CELLS, np.int32))),
        "scratch": simtlab.Local(1024),
        "zero": 0,
    }[name]


def findings_of(path, name, schedule, is_fixed):
    program = compile_variant(path, schedule.lanes, f"{schedule.options} -D FIXED={is_fixed:d}")
    kernel = find_kernel(program, name)
    size = kernel.required_group_size[0] if kernel.required_group_size else GROUP_SIZE
    arguments = [argument(parameter.name) for parameter in kernel.parameters]
    switches = {"timing": schedule.timing, "seed": schedule.seed, "max_steps": 1_000_000}
    result = program.run(name, GROUPS * size, size, arguments, **switches)
    return [("expect", each) for each in result.findings] + [
        ("warn", each) for each in result.warnings
    ]


@pytest.mark.parametrize(("path", "kernel", "expected"), list(list_cases()))
def test_kernel(path, kernel, expected):
    if path.suffix == ".cu":
        require_cuda()
    for schedule in CUDA_SCHEDULES if path.suffix == ".cu" else SCHEDULES:
        findings = findings_of(path, kernel, schedule, is_fixed=False)
        found = [(each.line, mark, each.kind) for mark, each in findings]
        assert found == [each[:3] for each in expected], (schedule, findings)
        for (_, finding), (*_, text) in zip(findings, expected, strict=True):
            assert (text or "") in f"{finding.message} {finding.fix}", schedule
        if expected:
            assert findings_of(path, kernel, schedule, is_fixed=True) == [], schedule
