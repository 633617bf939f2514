"""Finds the loads that no write to the same local array can meet between two barriers.

They cannot race, and they are most of a tiled kernel's accesses. An epoch begins at the kernel's
start or at a barrier, and holds only what can be reached from there before the next.
"""

from collections import defaultdict
from collections.abc import Iterator

from simtlab import ir
from simtlab.ir.points_to import PointsTo, Target

_ALL_EPOCHS = -1
_DYNAMIC = "all dynamic arrays, which are one"


def quiet_loads(kernel: ir.Kernel, points_to: PointsTo) -> set[ir.Instruction]:
    """This holds for local memory, while a group's barriers have not diverged."""
    epochs = dict(_epochs_of_instructions(kernel))
    written: dict[object, int] = defaultdict(int)
    for instruction, own in epochs.items():
        if isinstance(instruction, ir.Store | ir.Atomic):
            for target in points_to.targets(instruction.pointer):
                written[_array(target)] |= own
        elif isinstance(instruction, ir.Transfer):  # It goes on until it is waited for.
            for target in points_to.targets(instruction.destination):
                written[_array(target)] = _ALL_EPOCHS
    return {
        load
        for load, own in epochs.items()
        if isinstance(load, ir.Load) and not own & written[None]
        if (targets := points_to.targets(load.pointer))
        and all(each is not None and not own & written[_array(each)] for each in targets)
    }


def _array(target: Target) -> object:
    return _DYNAMIC if isinstance(target, ir.Allocation) and target.is_dynamic else target


def _epochs_of_instructions(kernel: ir.Kernel) -> Iterator[tuple[ir.Instruction, int]]:
    """Each with a bit for every beginning from which it can be reached."""
    barriers = filter(_ends_local_epoch, kernel.instructions())
    bits = {barrier: 2 << number for number, barrier in enumerate(barriers)}
    last_bits = {b.label: bits[n] for b in kernel.blocks for n in b.instructions if n in bits}
    entering = defaultdict(int, {kernel.blocks[0].label: 1})
    has_changed = True
    while has_changed:
        has_changed = False
        for block in kernel.blocks:
            leaving = last_bits.get(block.label, entering[block.label])
            for target in block.terminator.targets:
                has_changed |= bool(leaving & ~entering[target])
                entering[target] |= leaving
    for block in kernel.blocks:
        epochs = entering[block.label]
        for instruction in block.instructions:
            epochs = bits.get(instruction, epochs)
            yield instruction, epochs


def _ends_local_epoch(instruction: ir.Instruction) -> bool:
    if not (isinstance(instruction, ir.Barrier) and isinstance(instruction.flags, ir.Constant)):
        return False
    return bool(instruction.flags.bits[0] & ir.FenceFlag.LOCAL)
