"""Damaged LLVM IR gives an Error or a module, and nothing else.

For a longer run: python -m tests.frontend.cuda.test_fuzzing 20000
"""

import random
import re
import sys
import traceback

import msgspec
import pytest

from simtlab.base.errors import CompileError, Error
from simtlab.frontend.cuda.options import Options
from simtlab.frontend.cuda.pipeline import link_units
from simtlab.frontend.cuda.units import Unit, compile_unit
from simtlab.simulator.machine import load_machine
from tests.support.cuda import require_cuda

require_cuda()

SOURCE = """
struct Shape { int sides[2]; Shape *next; __device__ virtual float area() { return sides[1]; } };
__constant__ short table[2][2] = {{1, 2}, {3, 4}};
__device__ const short *row = table[1];
__device__ float2 halve(float2 v) { return {v.x / 2, sqrtf(v.y)}; }
template <int N> __global__ void __launch_bounds__(64) k(float2 *out, int3 size, bool flag) {
    extern __shared__ int counts[];
    Shape shape, *some = &shape;
#pragma unroll 2
    for (int i = 0; i < N; i++) shape.sides[i] = __shfl_up_sync(~0u, row[i], 1);
    switch (atomicCAS(counts, 0, size.y)) { case 1: printf("%d %f", table[1][1], 0.1); }
    __syncthreads();
    assert(flag && size.x);
    out[threadIdx.x] = halve({some->area(), 0.1f});
}
template __global__ void k<2>(float2 *, int3, bool);
"""
WORDS = [
    "0",
    "-1",
    "9" * 30,
    "ptr",
    "i1",
    "i64",
    "float",
    "void",
    "null",
    "undef",
    "(",
    "]",
    '"',
    "",
]


def sound_unit():
    unit = compile_unit(SOURCE, "fuzzed.cu", Options())
    # Most metadata describes the C library, and is never read.
    code = re.sub(r"(?m)^!\d+ = !DI(ImportedEntity|Subprogram(?!.*Shape)).*\n", "", unit.code)
    assert [kernel.name for kernel in load(unit, code)] == ["k<2>"]
    return msgspec.structs.replace(unit, code=code)


def damage(code, seed):
    choose, lines = random.Random(seed), code.split("\n")
    first_node = next(index for index, line in enumerate(lines) if line.startswith("!"))
    for _ in range(choose.randint(1, 2)):
        at = choose.randrange(first_node if choose.random() < 0.7 else len(lines))
        other = lines[choose.randrange(max(0, at - 20), min(at + 20, len(lines)))]
        parts = re.split(r"([%@!#]?[\w.$]+|\S)", lines[at])
        index = choose.randrange(1, len(parts), 2) if len(parts) > 1 else 0
        parts[index] = choose.choice([*WORDS, *re.findall(r"[%@!]?[\w.$]+", other) * 2])
        lines[at] = choose.choice(["".join(parts)] * 5 + ["", other, lines[at][: len(other)]])
    return "\n".join(lines)


def load(unit, code):
    module, _ = link_units(
        [msgspec.structs.replace(unit, code=code)], load_machine("hopper").target
    )
    return list(module.kernels.values())


def is_refused(unit, seed):
    try:
        load(unit, damage(unit.code, seed))
    except Error:
        return True
    return False


@pytest.fixture(scope="module")
def unit():
    return sound_unit()


def test_damage_is_refused_or_harmless(unit):
    assert 50 < sum(is_refused(unit, seed) for seed in range(200)) < 200


def test_deep_nesting_is_refused(unit):
    deep = "[1 x " * 100_000 + "i8" + "]" * 100_000
    with pytest.raises(CompileError, match="nested more than 200 deep"):
        load(unit, f"{unit.code}\n@deep = addrspace(1) global {deep} zeroinitializer\n")


def test_a_damaged_program_is_refused(unit):
    assert Unit.unpack(1, unit.pack()[16:]) == unit
    with pytest.raises(Error, match="build it again"):
        Unit.unpack(1, unit.pack()[16:-99])


if __name__ == "__main__":
    original = sound_unit()
    for number in range(int(sys.argv[1])):
        try:
            is_refused(original, number)
        except Exception:
            print(number, *traceback.format_exc().splitlines()[-4:], sep="\n")
