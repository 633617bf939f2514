"""Pointers that arrive as plain numbers, and variables that outlast a launch."""

from dataclasses import replace

import numpy as np
import pytest

from simtlab import ir
from simtlab.frontend.opencl.pipeline import compile_source
from simtlab.ir.target import Target
from simtlab.simulator.launch import Buffer, HostAllocation
from simtlab.simulator.run import Switches, simulate
from simtlab.simulator.symbols import program_variables
from tests.support.ir import launch_of

LINKS, NUMBERS, FREED = 0x7F00_0000_1000, 0x7F00_0000_2000, 0x5500_0000_0000
FOLLOW = """kernel void k(global int *global *links) {
    global int *p = links[get_global_id(0)];
    *p += 1;
    links[get_global_id(0)] = p + 1;
}"""


def follow(*addresses):
    links, numbers = np.array([0, *addresses], np.uint64), np.zeros(4, np.int32)
    heap = (
        HostAllocation("first", LINKS, Buffer(links.view(np.uint8))),
        HostAllocation("numbers", NUMBERS, Buffer(numbers.view(np.uint8))),
        HostAllocation("gone", FREED, Buffer(np.broadcast_to(np.uint8(0), 64)), is_freed=True),
    )
    argument = ir.Constant.of(ir.PTR, LINKS + 8)
    launch = launch_of(FOLLOW, len(addresses), 1, [argument], "-cl-std=CL2.0", heap=heap)
    return simulate(launch, Switches()).findings, links[1:].tolist(), numbers.tolist()


def test_pointers_in_memory_are_the_hosts():
    assert follow(NUMBERS + 12, NUMBERS) == ([], [NUMBERS + 16, NUMBERS + 4], [1, 0, 0, 1])


@pytest.mark.parametrize(
    ("address", "words"),
    [
        (NUMBERS + 16, "past the end of numbers"),
        (NUMBERS - 4, "before the start of numbers"),
        (FREED + 8, "gone was freed"),
        (0x7FFC_0000_0000, "in no buffer"),
    ],
)
def test_other_addresses_are_out_of_bounds(address, words):
    findings, links, numbers = follow(address)
    assert {each.kind for each in findings} == {"out-of-bounds"}
    assert words in findings[0].message
    assert (links, numbers) == ([address + 4], [0] * 4)


@pytest.mark.parametrize(("machine", "bits"), [("vortex", 64), ("vortex-mini", 32)])
def test_program_scope_variables_keep_their_values_and_pointers(machine, bits):
    source = """global int table[3] = {10, 20, 30}, other = 40;
    global int *global cursor = table + 1;
    constant char *global word = "word";
    kernel void k(global int *out) { *out = ++*cursor + word[1]; }
    kernel void move() { cursor = &other; }"""
    module = compile_source(source, "k.cl", "-cl-std=CL2.0", Target(bits))
    out = np.zeros(1, np.int32)
    template = launch_of("kernel void k(global int *out) {}", 1, 1, [out], machine=machine)
    read = replace(template, kernel=module.kernels["k"])
    move = replace(template, kernel=module.kernels["move"], arguments=())
    heap, seen = tuple(program_variables(module).values()), []
    for launch in (read, read, move, read):
        assert simulate(replace(launch, heap=heap), Switches()).findings == []
        seen.append(out[0] - ord("o"))
    simulate(read, Switches())
    assert [*seen, out[0] - ord("o")] == [21, 22, 22, 41, 21]
