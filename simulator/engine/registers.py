"""Gives each operand its place: in every warp's registers, or among the shared constants."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from simtlab import ir
from simtlab.simulator.engine.pointers import make_pointer
from simtlab.simulator.engine.regions import allocation_numbers

ALIGNMENT = 64


def lane_bytes(constant: ir.Constant, lanes: int) -> bytes:
    """A constant in every lane, laid out [component][lane]."""
    size = constant.type.scalar.bits // 8
    return b"".join(bits.to_bytes(size, "little") * lanes for bits in constant.bits)


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


class RegisterFile:
    """A *temporary* is made and used up within one stretch of code that lanes run together.

    Nothing needs its inactive lanes, so handlers overwrite them rather than blend. Those of
    one type also share places, which keeps a warp's registers in the host's cache.
    """

    def __init__(self, kernel: ir.Kernel, lanes: int) -> None:
        self.lanes = lanes
        self.warp_bytes = 0
        self.constant_bytes = 0
        self.places: dict[ir.Operand, int] = {}
        self.temporaries: set[ir.Register] = set()
        self._allocation_numbers = allocation_numbers(kernel)
        self._constants: list[tuple[int, ir.Constant]] = []
        self._free_places: dict[ir.Type, list[int]] = defaultdict(list)

        for parameter in kernel.parameters:
            self.places[parameter.register] = self._new_constant_place(parameter.register.type)
        stretches = list(_stretches(kernel))
        self._find_temporaries(stretches)
        # The debugger may read a variable after its last use, and in lanes that are not active.
        self.temporaries.difference_update(variable.storage for variable in kernel.variables)
        for stretch in stretches:
            self._place_temporaries(stretch)

    def place(self, operand: ir.Operand) -> int:
        if operand not in self.places:
            if isinstance(operand, ir.Register):
                self.places[operand] = self._new_warp_place(self._room(operand.type))
            else:
                self.places[operand] = self._new_constant_place(operand.type)
                self._constants.append((self.places[operand], self._as_constant(operand)))
        return self.places[operand]

    def constants(self) -> bytes:
        """The shared block, with zeros where the arguments go."""
        size = round_up(self.constant_bytes, ALIGNMENT)
        block = bytearray(size)
        for place, constant in self._constants:
            content = lane_bytes(constant, self.lanes)
            block[size + place : size + place + len(content)] = content
        return bytes(block)

    def _as_constant(self, operand: ir.Constant | ir.Address) -> ir.Constant:
        if isinstance(operand, ir.Constant):
            return operand
        number = self._allocation_numbers[operand.allocation]
        return ir.Constant.of(ir.PTR, make_pointer(number, operand.offset))

    def _room(self, type: ir.Type) -> int:
        size = type.size * self.lanes
        return round_up(size, ALIGNMENT) if size > ALIGNMENT else 1 << (size - 1).bit_length()

    def _new_warp_place(self, room: int) -> int:
        place = round_up(self.warp_bytes, min(room, ALIGNMENT))
        self.warp_bytes = place + room
        return place

    def _new_constant_place(self, type: ir.Type) -> int:
        room = self._room(type)
        self.constant_bytes = round_up(self.constant_bytes + room, min(room, ALIGNMENT))
        return -self.constant_bytes

    def _find_temporaries(self, stretches: Sequence[Sequence[ir.Instruction]]) -> None:
        inherited: set[ir.Operand] = set()  # Read somewhere with a value from another stretch
        homes: dict[ir.Register, int] = {}
        for number, stretch in enumerate(stretches):
            for instruction in stretch:
                for operand in instruction.operands:
                    if isinstance(operand, ir.Register) and homes.get(operand) != number:
                        inherited.add(operand)
                result = instruction.result
                if result and homes.setdefault(result, number) != number:
                    inherited.add(result)
        self.temporaries = {register for register in homes if register not in inherited}

    def _place_temporaries(self, stretch: Sequence[ir.Instruction]) -> None:
        last_mentions = {
            operand: instruction
            for instruction in stretch
            for operand in (*instruction.operands, instruction.result)
            if isinstance(operand, ir.Register) and operand in self.temporaries
        }
        for instruction in stretch:
            result = instruction.result
            if result in self.temporaries and result not in self.places:
                free, room = self._free_places[result.type], self._room(result.type)
                self.places[result] = free.pop() if free else self._new_warp_place(room)
            for operand in (*instruction.operands, result):
                if isinstance(operand, ir.Register) and last_mentions.get(operand) is instruction:
                    del last_mentions[operand]
                    self._free_places[operand.type].append(self.places[operand])


def _stretches(kernel: ir.Kernel) -> Iterator[list[ir.Instruction]]:
    """A warp changes its active lanes only at the end of a block or at a barrier."""
    stretch: list[ir.Instruction] = []
    for instruction in kernel.instructions():
        stretch.append(instruction)
        if isinstance(instruction, ir.Terminator | ir.Barrier | ir.WarpBarrier):
            yield stretch
            stretch = []
