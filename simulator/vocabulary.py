"""The words in which each source language speaks of its work-items, memory and barriers."""

from collections.abc import Mapping
from typing import NamedTuple

from simtlab.ir.types import AddressSpace
from simtlab.simulator.launch import Launch


class Vocabulary(NamedTuple):
    item: str
    group: str
    short_group: str  # Where the context makes it clear
    warp: str
    spaces: Mapping[AddressSpace, str]  # Those that it does not call by their own names
    # Calls that a fix may suggest. `{flag}` stands for the address space's entry in `fence_flags`.
    barrier: str
    warp_barrier: str | None
    fence: str
    atomic_read: str
    fence_flags: Mapping[AddressSpace, str]
    names_items_by_group: bool = False  # Rather than by their global ids

    def memory(self, space: AddressSpace) -> str:
        return f"{self.spaces.get(space, space)} memory"

    def call(self, template: str, space: AddressSpace) -> str:
        return template.format(flag=self.fence_flags.get(space, ""))


_OPENCL = Vocabulary(
    item="work-item",
    group="work-group",
    short_group="group",
    warp="sub-group",
    spaces={},
    barrier="barrier({flag})",
    warp_barrier=None,
    fence="mem_fence({flag})",
    atomic_read="atomic_or(p, 0)",
    fence_flags={
        AddressSpace.LOCAL: "CLK_LOCAL_MEM_FENCE",
        AddressSpace.GLOBAL: "CLK_GLOBAL_MEM_FENCE",
    },
)
# By the language of an ir.Kernel
VOCABULARIES = {
    "opencl": _OPENCL,
    "sycl": _OPENCL._replace(
        barrier="group_barrier(item.get_group())",
        fence="atomic_fence(memory_order::release, memory_scope::device)",
        atomic_read="atomic_ref's load()",
        fence_flags={
            AddressSpace.LOCAL: "fence_space::local_space",
            AddressSpace.GLOBAL: "fence_space::global_space",
        },
    ),
    "cuda": Vocabulary(
        item="thread",
        group="block",
        short_group="block",
        warp="warp",
        spaces={AddressSpace.LOCAL: "shared", AddressSpace.PRIVATE: "local"},
        barrier="__syncthreads()",
        warp_barrier="__syncwarp()",
        fence="__threadfence()",
        atomic_read="atomicAdd(p, 0)",
        fence_flags={},
        names_items_by_group=True,
    ),
}


def vocabulary_of(launch: Launch) -> Vocabulary:
    return VOCABULARIES.get(launch.kernel.language, _OPENCL)


def describe_item(launch: Launch, group: int, item: int) -> str:
    """`work-item (5, 2)`, or `thread 5 of block 2`."""
    words, ndrange = vocabulary_of(launch), launch.ndrange
    if not words.names_items_by_group:
        return f"{words.item} {_coordinates(ndrange.global_id(group, item), ndrange.dimensions)}"
    own = _coordinates(ndrange.local_id(group, item), _axes(ndrange.local_size))
    return f"{words.item} {own} of {describe_group(launch, group)}"


def describe_group(launch: Launch, group: int) -> str:
    words, ndrange = vocabulary_of(launch), launch.ndrange
    axes = _axes(ndrange.groups) if words.names_items_by_group else ndrange.dimensions
    return f"{words.group} {_coordinates(ndrange.group_id(group), axes)}"


def _axes(sizes: tuple[int, ...]) -> int:
    return max((axis for axis, size in enumerate(sizes, start=1) if size > 1), default=1)


def _coordinates(position: tuple[int, ...], axes: int) -> str:
    return str(position[:axes] if axes > 1 else position[0])
