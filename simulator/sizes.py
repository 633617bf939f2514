"""Checks a launch's sizes against its kernel and machine, and picks a group size if asked to."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.ir.types import AddressSpace
from simtlab.simulator.engine.memory import footprint
from simtlab.simulator.engine.regions import list_regions
from simtlab.simulator.launch import Launch, NDRange, Triple
from simtlab.simulator.machine import Machine

Sizes = int | Sequence[int]

PREFERRED_GROUP_SIZE = 256
MOST_WORK_ITEMS = 1 << 48


def make_ndrange(
    kernel: ir.Kernel,
    machine: Machine,
    global_size: Sizes,
    local_size: Sizes | None,
    offset: Sizes | None = None,
) -> NDRange:
    if (lanes := kernel.required_warp_width) and lanes != machine.lanes:
        raise LaunchError(
            f"kernel '{kernel.name}' requires sub-groups of {lanes}, and the warps of "
            f"'{machine.name}' have {machine.lanes} lanes; run it with --set lanes={lanes}"
        )
    whole = whole_numbers(global_size, "the global size", least=1)
    dimensions = len(whole)
    start = (0,) * dimensions if offset is None else whole_numbers(offset, "the offset", least=0)
    if local_size is not None:
        group = whole_numbers(local_size, "the local size", least=1)
    elif kernel.required_group_size:
        group = kernel.required_group_size[:dimensions]
    else:
        group = _pick_group(
            machine, whole, min(PREFERRED_GROUP_SIZE, largest_group(kernel, machine))
        )
    for sizes, name in ((group, "local size"), (start, "offset")):
        if len(sizes) != dimensions:
            raise LaunchError(
                f"the global size {_show(whole)} and the {name} {_show(sizes)} "
                "need the same number of dimensions"
            )
    if not can_count(machine, whole, start):
        raise LaunchError(f"the global size {_show(whole)} is more than '{machine.name}' can count")
    _check_group(kernel, machine, whole, group)
    return NDRange(dimensions, _padded(whole, 1), _padded(group, 1), _padded(start, 0))


def can_count(machine: Machine, global_size: Sequence[int], offset: Sequence[int]) -> bool:
    reach = max(first + size for first, size in zip(offset, global_size, strict=True))
    return not reach >> min(machine.address_bits, 62) and math.prod(global_size) <= MOST_WORK_ITEMS


def largest_group(kernel: ir.Kernel, machine: Machine) -> int:
    """The most work-items that a group of this kernel should have, judging by the kernel alone."""
    if any(isinstance(i, ir.Transfer) and not i.by_group for i in kernel.instructions()):
        return 1
    largest: int = min(machine.max_group_size, kernel.max_group_size or machine.max_group_size)
    private, local = (
        sum(each.ctype.size + each.alignment for each in kernel.allocations if each.space is space)
        for space in (AddressSpace.PRIVATE, AddressSpace.LOCAL)
    )
    if machine.local_memory_holds_private and private:
        largest = min(largest, max(1, (machine.max_group_local_bytes - local) // private))
    return largest


def check_memory(launch: Launch) -> None:
    """Refuse a launch of which not even one group fits."""
    machine, group_size = launch.machine, launch.ndrange.group_size
    needs = footprint(launch)
    copies = {AddressSpace.LOCAL: 2 if launch.kernel.has_dma_companions else 1}
    needed = needs.local_bytes
    if machine.local_memory_holds_private:
        copies[AddressSpace.PRIVATE] = group_size
        needed += needs.private_bytes * group_size
    if needed <= machine.max_group_local_bytes:
        return
    regions = [region for region in list_regions(launch)[0] if region.space in copies]
    regions.sort(key=lambda region: -region.size * copies[region.space])
    largest = ", ".join(
        f"{region.name}: {region.size:,}" + (f" x {count}" if count > 1 else "")
        for region in regions[:3]
        for count in [copies[region.space]]
    )
    raise LaunchError(
        f"a group of kernel '{launch.kernel.name}' needs {needed:,} bytes of "
        f"{' and '.join(map(str, copies))} memory ({largest}), and '{machine.name}' has "
        f"{machine.max_group_local_bytes:,} for a group; use smaller arrays or another machine, "
        "or raise its local_memory_bytes"
    )


def whole_numbers(sizes: Any, name: str, least: int) -> tuple[int, ...]:
    listed = sizes.tolist() if isinstance(sizes, np.ndarray) else sizes
    is_sequence = isinstance(listed, Sequence) and not isinstance(listed, str)
    values = listed if is_sequence else [listed]
    if not 1 <= len(values) <= 3 or not all(_is_at_least(value, least) for value in values):
        raise LaunchError(
            f"{name} must be one to three whole numbers, each at least {least}, not {sizes!r:.80}"
        )
    return tuple(map(int, values))


def _is_at_least(value: Any, least: int) -> bool:
    is_integer = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    return is_integer and least <= int(value) < 1 << 64


def _pick_group(machine: Machine, whole: Sequence[int], room: int) -> tuple[int, ...]:
    group = []
    for size, most in zip(whole, machine.max_group_shape, strict=False):
        group.append(next(each for each in range(min(room, most), 0, -1) if size % each == 0))
        room //= group[-1]
    return tuple(group)


def _check_group(
    kernel: ir.Kernel, machine: Machine, whole: Sequence[int], group: Sequence[int]
) -> None:
    required = kernel.required_group_size
    if required and required != _padded(group, 1):
        raise LaunchError(
            f"kernel '{kernel.name}' requires the local size {_show(required)}, not {_show(group)}"
        )
    if math.prod(group) > machine.max_group_size:
        raise LaunchError(
            f"the local size {_show(group)} makes groups of {math.prod(group):,} work-items, and "
            f"'{machine.name}' holds at most {machine.max_group_size:,}; use smaller groups or a "
            "larger machine"
        )
    if (depth := _padded(group, 1)[2]) > machine.max_group_depth:
        raise LaunchError(
            f"the local size {_show(group)} is {depth:,} deep, and '{machine.name}' allows at most "
            f"{machine.max_group_depth:,} in z; put the long side first"
        )
    if kernel.max_group_size and math.prod(group) > kernel.max_group_size:
        raise LaunchError(
            f"kernel '{kernel.name}' is declared for groups of at most {kernel.max_group_size:,} "
            f"work-items, and the local size {_show(group)} makes {math.prod(group):,}"
        )
    is_uneven = any(size % each for size, each in zip(whole, group, strict=True))
    if is_uneven and not kernel.allows_uneven_groups:
        rounded = [-(-size // each) * each for size, each in zip(whole, group, strict=True)]
        raise LaunchError(
            f"the global size {_show(whole)} is not a multiple of the local size {_show(group)}; "
            f"round it up to {_show(rounded)} and have the extra work-items do nothing"
        )


def _padded(sizes: Sequence[int], filler: int) -> Triple:
    x, y, z, *_ = *sizes, filler, filler
    return x, y, z


def _show(sizes: Sequence[int]) -> str:
    return " x ".join(map(str, sizes))
