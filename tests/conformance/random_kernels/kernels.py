"""A whole random kernel and its launch, made from a seed."""

import math
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np

from tests.conformance.random_kernels.expressions import (
    INPUT_LENGTH,
    INT,
    UINT,
    ULONG,
    Counter,
    Helper,
    N,
    Place,
    Scope,
)
from tests.conformance.random_kernels.statements import ATOMICS, Statements

GROUP_SIZES = ((13,), (32,), (70,), (8, 5), (3, 2, 4))
GROUPS = 2
SLOTS = 8  # Elements of `out` for each work-item. The last gets its hash.
RESULTS = slice(-2, None)  # Of the arguments

_COMMON_PARAMETERS = "global const uint *in, int n, uint salt"
_COMMON_PLACES = (
    Place("in", UINT, INPUT_LENGTH, is_writable=False, is_private=False),
    Place("n", INT, is_writable=False),
    Place("salt", UINT, is_writable=False),
)


class RandomKernel(NamedTuple):
    seed: int
    source: str
    local_size: tuple[int, ...]

    @property
    def name(self):
        return f"random{self.seed}"

    @property
    def is_version_3(self):
        """Then its plain pointers are generic on simtlab, although PoCL keeps them private."""
        return self.seed % 2 == 1

    @property
    def global_size(self):
        return (GROUPS * self.local_size[0], *self.local_size[1:])

    def arguments(self):
        words = np.random.default_rng(self.seed).integers(0, 1 << 32, INPUT_LENGTH, np.uint32)
        out = np.arange(math.prod(self.global_size) * SLOTS, dtype=np.uint64)
        salt = (0xFFFFFFFD, 0x7FFFFFFE, 0x1FFFFFFF, words[0])[self.seed % 4]
        return [words, np.int32(N), np.uint32(salt), out, np.zeros(len(ATOMICS), np.uint32)]


def generate(seed):
    """Every name at program scope holds the seed, so that many kernels can share a program."""
    kernel = RandomKernel(seed, "", ())
    writer = _Writer(Random(seed), kernel.name, kernel.is_version_3)
    local_size = writer.pick(*GROUP_SIZES)
    return kernel._replace(source=writer.program(math.prod(local_size)), local_size=local_size)


class _Writer(Statements):
    def __init__(self, random, kernel_name, is_version_3):
        super().__init__(random, is_version_3)
        self._kernel_name = kernel_name
        self._scope = Scope(places=_COMMON_PLACES)

    def program(self, group_size):
        makers = (self._struct_type, self._table, self._value_helper, self._pointer_helper)
        parts = [make() for make in makers if self.pick(0, 1)]
        return "\n".join(["#pragma OPENCL FP_CONTRACT OFF", *parts, self._kernel(group_size), ""])

    def _struct_type(self):
        name = f"{self._kernel_name}_record"
        members = [Place(f"m{i}", self.type(), self.pick(0, 0, 3)) for i in range(self.pick(2, 3))]
        self.structs[name] = members
        fields = (f"{x.type} {x.text}{f'[{x.length}]' if x.length else ''};" for x in members)
        return f"typedef struct {{ {' '.join(fields)} }} {name};"

    def _table(self):
        table = Place(f"{self._kernel_name}_table", self.type(), 9, False, False)
        self._scope = self._scope.adding(places=[table])
        values = ", ".join(self.constant(table.type) for _ in range(table.length))
        return f"constant {table.type} {table.text}[] = {{{values}}};"

    def _value_helper(self):
        helper = Helper(f"{self._kernel_name}_value", self.type(), (self.type(), self.type()))
        places = [Place(self.name("x"), type) for type in helper.parameters]
        scope = self._scope.adding(places=places)
        seen = scope.adding(places=[Place("hash", ULONG)])
        early, last = (f"return {self.of(helper.result, seen)};" for _ in range(2))
        body = self.block(scope.adding(exits=[early]), 1, 2)
        self._scope = self._scope.adding(helpers=[helper])
        parameters = ", ".join(f"{place.type} {place.text}" for place in places)
        heading = f"{helper.result} {helper.name}({_COMMON_PARAMETERS}, {parameters})"
        return f"{heading} {{\nulong hash = 1;\n{body}\n{last}\n}}"

    def _pointer_helper(self):
        name, type = f"{self._kernel_name}_update", self.pick(INT, UINT, self.type())
        scope = self._scope.adding(places=[Place("(*target)", type)], exits=["return;"])
        body = self.block(scope, 1, 2)
        last = f"*target = ({type})(hash % 100);"
        self.pointer_helpers.append((name, type))
        heading = f"void {name}({_COMMON_PARAMETERS}, {type} *target)"
        return f"{heading} {{\nulong hash = salt;\n{body}\n{last}\n}}"

    def _kernel(self, group_size):
        lines = [
            f"kernel void {self._kernel_name}({_COMMON_PARAMETERS},",
            "global ulong *out, global uint *totals) {",
            "int lid = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0)"
            " + get_local_id(0);",
            f"int gid = get_group_id(0) * {group_size} + lid;",
            f"global ulong *mine = out + gid * {SLOTS};",
            "ulong hash = gid; int first = in[gid]; uint second = in[gid + 500];",
        ]
        if self.exchanges:
            lines.append("local uint sum; if (lid == 0) sum = 0; barrier(CLK_LOCAL_MEM_FENCE);")
        scope = replace(self._scope, in_kernel=True).adding(
            counters=[Counter("lid", group_size - 1), Counter("gid", GROUPS * group_size - 1)],
            places=[
                Place("gid", INT, is_writable=False),
                Place("mine", ULONG, SLOTS - 1, is_private=False),
                Place("first", INT),
                Place("second", UINT),
            ],
        )
        for _ in range(self.random.randint(2, 5)):
            line, scope = self.declaration(scope)
            lines.append(line)
        lines += (self._exchange(scope, group_size) for _ in range(self.exchanges))

        # Work-items may return early only once the barriers are behind them.
        finish = f"mine[{SLOTS - 1}] = hash;"
        lines.append(self.block(scope.adding(exits=[f"{finish} return;"]), 3))
        lines += (self.observation(place, scope) for place in scope.places if place.is_writable)
        return "\n".join([*lines, finish, "}"])

    def _exchange(self, scope, group_size):
        """Divergent work, then a trade through local memory, perhaps under uniform control."""
        tile, type = self.name("tile"), self.type()
        other = f"(lid * {self.pick(1, 3)} + {self.pick(1, 'n')}) % {group_size}"
        lines = [
            self.block(scope, 2, 2),
            f"{tile}[lid] = {self.of(type, scope)};",
            f"{'work_group_' * self.is_version_3}barrier(CLK_LOCAL_MEM_FENCE);",
            self.observation(Place(f"{tile}[{other}]", type), scope),
            "second += sum;",
            "barrier(CLK_LOCAL_MEM_FENCE);",
        ]
        control = self.pick("", "", "for (int round = 0; round < n - 3; round++)")
        return f"local {type} {tile}[{group_size}];\n{control} {{\n" + "\n".join(lines) + "\n}"
