"""One point as work for another process: what is sent, what comes back, and its identity."""

import hashlib
import inspect
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simtlab import base, frontend, ir, launches, simulator, traces
from simtlab.base.errors import Error
from simtlab.base.version import VERSION
from simtlab.launches.file import LaunchPlan, Step, StepLimit, run_file
from simtlab.program import CompiledProgram, find_kernel
from simtlab.result import Result
from simtlab.simulator.run import Switches
from simtlab.simulator.symbols import program_variables

# The fields of a Point that running it gives, as plain JSON data
Measurement = dict[str, Any]


def code_digest() -> str:
    """Of the code on disk that a measurement depends on. An edited checkout keeps its version."""
    digest = hashlib.sha256(VERSION.encode())
    packages = (base, ir, frontend, simulator, traces, launches)
    folders = [Path(each.__path__[0]) for each in packages]
    paths = [path for folder in folders for path in sorted(folder.rglob("*"), key=Path.as_posix)]
    for path in (
        *paths,
        *map(Path, (inspect.getfile(CompiledProgram), inspect.getfile(Result), __file__)),
    ):
        if path.suffix in (".py", ".cl", ".lark", ".h"):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


LOADED_CODE = code_digest()


class Task(NamedTuple):
    """It holds the compiled kernels, the profile and the data, so a worker reads no file."""

    file: LaunchPlan
    switches: Switches
    max_steps: StepLimit
    code: str = LOADED_CODE


def detach(task: Task) -> Task:
    """The same task, fit to be sent."""
    file = task.file
    programs = {each: _lowered(each, file.steps) for each in {step.program for step in file.steps}}
    steps = [step._replace(program=programs[step.program]) for step in file.steps]
    return task._replace(file=LaunchPlan(file.name, steps, file.buffers, file.expected))


def _lowered(program: CompiledProgram, steps: Sequence[Step]) -> CompiledProgram:
    """With just the kernels that are launched, and none of the compiler's state."""
    module = program.module
    kernels = {s.kernel: find_kernel(program, s.kernel) for s in steps if s.program is program}
    symbols = dict(module.symbols)
    if any(each.symbol for kernel in kernels.values() for each in kernel.allocations):
        # All of them, in order, so that each keeps its address.
        symbols = {
            name: each.variable for name, each in program_variables(module).items() if each.variable
        }
    lowered = ir.Module(
        kernels, module.target, dict(module.sources), recipes=module.recipes, symbols=symbols
    )
    return CompiledProgram(lowered, program.machine, program.language)


def run_task(task: Task) -> Measurement:
    # Parts are imported when first needed, so the files must still be those that were loaded.
    if not task.code == LOADED_CODE == code_digest():
        raise ImportError("a worker has other code, or its files changed since it started")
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
        "occupancy": result.occupancy,
        "objection": str(result.objections[0]) if result.objections else None,
        "warnings": len(result.warnings),
        "silenced": len(result.silenced),
        "is_estimate": result.is_estimate,
    }


def _describe_failure(result: Result) -> str:
    faults = [each.message for each in result.expectations if not each.met]
    if all(each.buffer is not None for each in result.expectations):
        faults += [f"{each.kind} on line {each.line}" for each in result.findings[:3]]
    return "; ".join(
        faults or [f"warning: {each.kind} on line {each.line}" for each in result.warnings[:3]]
    )


def identity(task: Task, options: str) -> str:
    """A digest of everything that determines a point's measurement.

    `options` are those that were added to the file's own.
    """
    parts = options, task
    return hashlib.sha256(json.dumps(parts, default=_digestible).encode()).hexdigest()


def _digestible(value: object) -> object:
    match value:
        case LaunchPlan():
            return value.steps, value.buffers, value.expected
        case CompiledProgram():
            # The sources of a SPIR-V module are only those that its debug information names.
            binary = value.files[0].read_bytes() if value.language == "spirv" else b""
            return (
                value.machine.to_data(),
                dict(value.module.sources),
                hashlib.sha256(binary).hexdigest(),
            )
        case np.ndarray():
            return hashlib.sha256(value.reshape(-1).view(np.uint8).data).hexdigest()
    return repr(value)  # It tells all of what is left: dtypes, bytes, Locals and Samplers.
