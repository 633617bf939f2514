"""One point as work for another process: what is sent, what comes back, and its identity."""

import hashlib
import json
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simtlab import frontend, ir, launches, simulator
from simtlab.base.errors import Error
from simtlab.base.version import VERSION
from simtlab.launches.file import LaunchPlan, Step, StepLimit, run_file
from simtlab.program import CompiledProgram, find_kernel
from simtlab.result import Result
from simtlab.simulator.run import Switches

# The fields of a Point that running it gives, as plain JSON data
Measurement = dict[str, Any]


class Task(NamedTuple):
    """It holds the compiled kernels, the profile and the data, so a worker reads no file."""

    file: LaunchPlan
    switches: Switches
    max_steps: StepLimit
    version: str = VERSION


def detach(task: Task) -> Task:
    """The same task, fit to be sent."""
    file = task.file
    steps = [step._replace(program=_lowered(step)) for step in file.steps]
    return task._replace(file=LaunchPlan(file.name, steps, file.buffers, file.expected))


def _lowered(step: Step) -> CompiledProgram:
    """A program with just this step's kernel, and none of the compiler's state."""
    module, kernels = step.program.module, {step.kernel: find_kernel(step.program, step.kernel)}
    return CompiledProgram(
        ir.Module(kernels, module.target, dict(module.sources)), step.program.machine
    )


def run_task(task: Task) -> Measurement:
    if task.version != VERSION:
        raise ImportError(f"a worker has simtlab {VERSION}, not {task.version}")
    try:
        result = run_file(task.file, task.switches, task.max_steps)
    except Error as error:
        return {"error": str(error).removeprefix(f"{task.file.name}: ")}
    causes: Counter[str] = Counter()
    for line in result.lines:
        causes.update(line.cycles)
    return {
        "cycles": result.cycles,
        "counters": result.counters,
        "failure": None if result.passed else _describe_failure(result),
        "bound": result.bound,
        "causes": dict(causes.most_common()),
        "caveats": result.caveats,
    }


def _describe_failure(result: Result) -> str:
    faults = [each.message for each in result.expectations if not each.met]
    if all(each.buffer is not None for each in result.expectations):
        faults += [f"{each.kind} on line {each.line}" for each in result.findings[:3]]
    return "; ".join(faults)


def identity(task: Task, options: str) -> str:
    """A digest of everything that determines a point's measurement.

    `options` are those that were added to the file's own.
    """
    parts = _simulator_digest(), options, task
    return hashlib.sha256(json.dumps(parts, default=_digestible).encode()).hexdigest()


def _digestible(value: object) -> object:
    match value:
        case LaunchPlan():
            return value.steps, value.buffers, value.expected
        case CompiledProgram():
            return value.machine.to_data(), dict(value.module.sources)
        case np.ndarray():
            return hashlib.sha256(value.reshape(-1).view(np.uint8).data).hexdigest()
    return repr(value)  # It tells all of what is left: dtypes, bytes, Locals and Samplers.


@cache
def _simulator_digest() -> str:
    """Of simtlab's own code, since an edited checkout keeps its version number."""
    digest = hashlib.sha256(VERSION.encode())
    packages = [Path(each.__path__[0]) for each in (frontend, simulator, launches)]
    for path in sorted(path for package in packages for path in package.rglob("*")):
        if path.suffix in (".py", ".cl", ".lark"):
            digest.update(path.read_bytes())
    return digest.hexdigest()
