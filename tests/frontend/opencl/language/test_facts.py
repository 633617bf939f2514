"""C tested in C: the kernels in facts/ state what the specification says, and PoCL agrees."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

import simtlab
from tests.conformance.random_kernels import pocl
from tests.support.outside import require

FOLDER = Path(__file__).with_name("facts")
FILES = sorted(FOLDER.glob("*.cl"))


def kernel_names(path):
    return re.findall(r"^FACTS\((\w+)\)", path.read_text(), re.MULTILINE)


KERNELS = [
    pytest.param(path, name, id=f"{path.stem}-{name}")
    for path in FILES
    for name in kernel_names(path)
]


def buffers():
    return [np.zeros(256, np.int32), np.zeros(1024, np.uint8)]


def assert_all_hold(path, report):
    checked, failed, *lines = report
    source = path.read_text().splitlines()
    assert [source[line - 1].strip() for line in lines[:failed]] == []
    assert checked > 0


compile_file = cache(simtlab.compile_file)


@pytest.mark.parametrize(("machine", "options"), [("vortex", ""), ("myriad", "-cl-opt-disable")])
@pytest.mark.parametrize(("path", "name"), KERNELS)
def test_facts_hold(path, name, machine, options):
    arguments = buffers()
    result = compile_file(path, options, machine).run(name, (1,), (1,), arguments, timing=False)
    assert_all_hold(path, arguments[0])
    assert result.findings == []


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_pocl_agrees(path):
    require(pocl.devices(), "PoCL")
    queue = cl.CommandQueue(cl.Context(pocl.devices()))
    # One launch for them all, since each costs PoCL a compilation
    calls = "".join(
        f"for (int i = 0; i < 1024; i++) scratch[i] = 0; {name}(report, scratch);"
        for name in kernel_names(path)
    )
    source = f"{path.read_text()}\nFACTS(every_fact) {{ {calls} }}"
    program = cl.Program(queue.context, source).build(["-w", "-I", str(FOLDER)], cache_dir=False)
    arrays = buffers()
    memory = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each) for each in arrays]
    program.every_fact(queue, (1,), (1,), *memory)
    cl.enqueue_copy(queue, arrays[0], memory[0])
    assert_all_hold(path, arrays[0])
