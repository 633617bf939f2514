"""The form that the arithmetic passes work on: static single assignment.

Each value is computed in one place, so a node stands for both an instruction and its result, and
its operands point straight at the nodes that compute them. Where paths with different values of a
variable meet, a Phi picks the value of the path that was taken.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain

from simtlab import ir
from simtlab.ir import Form, Op
from simtlab.ir.flow import FlowGraph, Loop


class Node:
    """An instruction that may be edited, and its result."""

    __slots__ = (
        "block",
        "expression",
        "instruction",
        "is_speculative",
        "location",
        "may_be_undefined",
        "name",
        "no_signed_wrap",
        "op",
        "operands",
        "type",
    )

    def __init__(
        self, instruction: ir.Instruction, type: ir.Type | None, operands: list[Value], block: int
    ) -> None:
        self.instruction = instruction  # Says all but what the operands and the result are
        # Without a result it is no operand, so nobody asks for its type.
        self.type: ir.Type = type  # type: ignore[assignment]
        self.operands = operands
        self.block = block
        self.name = ""  # Of the variable that it is assigned to
        self.location = instruction.location
        if isinstance(instruction, ir.Compute):
            self.op: Op | None = instruction.op
            self.no_signed_wrap = instruction.no_signed_wrap
            self.is_speculative = instruction.is_speculative
        else:
            self.op, self.no_signed_wrap, self.is_speculative = None, False, False
        self.expression: Hashable = None  # Kept by simplify.py, once no rule applies to it
        # Whether it depends on memory or on a variable without an initialiser. The checker follows
        # such a value to its uses, so no pass may cut it off from one: `x * 0` has to stay.
        self.may_be_undefined: bool = not self.op and isinstance(instruction, _UNDEFINED_SOURCES)
        for operand in operands:
            if isinstance(operand, Node) and operand.may_be_undefined:
                self.may_be_undefined = True

    @property
    def left(self) -> Value:
        return self.operands[0]

    @left.setter
    def left(self, value: Value) -> None:
        self.operands[0] = value

    @property
    def right(self) -> Value:
        return self.operands[1]

    source = pointer = left  # As in the instructions


_UNDEFINED_SOURCES = (ir.Undefine, ir.Load, ir.Atomic, ir.Collective)
_COMPARISONS = {op for op in Op if op.form in (Form.COMPARE_INTEGER, Form.COMPARE_FLOAT)}

Value = Node | ir.Constant | ir.Address


class Phi(Node):
    """Its operand i if control came from the block `sources[i]`."""

    __slots__ = ("assigned_at", "sources")

    def __init__(self, type: ir.Type, block: int, location: ir.Location) -> None:
        super().__init__(ir.Instruction(None, (), location), type, [], block)
        self.sources: list[int] = []
        self.assigned_at: dict[int, ir.Location] = {}  # By source: the line that pays for a copy

    def add_input(self, source: int, value: Value) -> None:
        self.sources.append(source)
        self.operands.append(value)
        self.assigned_at[source] = value.location if isinstance(value, Node) else self.location

    def input_from(self, source: int) -> Value:
        return self.operands[self.sources.index(source)]


class Parameter(Node):
    """A kernel's parameter. It belongs to the entry block, but is not part of its code."""

    __slots__ = ("register",)

    def __init__(self, register: ir.Register, block: int, location: ir.Location) -> None:
        super().__init__(ir.Instruction(register, (), location), register.type, [], block)
        self.register = register


class Block:
    def __init__(self, original: ir.Block) -> None:
        self.label = original.label
        self.unroll = original.unroll
        self.targets = original.terminator.targets
        self.phis: list[Phi] = []
        self.code: list[Node] = []  # The terminator is last.

    def keep_phis(self, is_kept: Callable[[Phi], bool]) -> None:
        phis, self.phis = self.phis, []
        for phi in phis:
            if is_kept(phi):
                self.phis.append(phi)
            else:
                phi.operands = []  # It may be in a cycle, which only the collector could free.

    def append(self, node: Node) -> None:
        """Put a node at the end, before the terminator."""
        node.block = self.label
        self.code.insert(-1, node)


class Function:
    def __init__(self, blocks: Sequence[ir.Block]) -> None:
        self.blocks = {block.label: Block(block) for block in blocks}  # In the kernel's order
        self.graph = FlowGraph(blocks)

    def nodes(self) -> Iterator[Node]:
        return chain.from_iterable(block.phis + block.code for block in self.blocks.values())

    def blocks_forward(self) -> list[Block]:
        """The blocks, ordered so that all operands but a Phi's come before their uses."""
        return [self.blocks[label] for label in self.graph.reverse_postorder]

    def preheader(self, loop: Loop) -> Block:
        """The nearest block that always runs before the loop."""
        return self.blocks[self.graph.immediate_dominators[loop.header]]

    def update_graph(self) -> None:
        """After targets have changed: forget the blocks and edges that are gone."""
        successors = {label: block.targets for label, block in self.blocks.items()}
        self.graph = FlowGraph.from_edges(self.graph.entry, successors)
        self.blocks = {label: self.blocks[label] for label in self.graph.successors}
        for label, block in self.blocks.items():
            for phi in block.phis:
                inputs = dict(zip(phi.sources, phi.operands, strict=True))
                phi.sources = list(self.graph.predecessors[label])
                phi.operands = [inputs[source] for source in phi.sources]


class Emitter:
    """Makes new nodes, on behalf of the source line of an existing one."""

    is_speculative = False

    def __init__(self, block: int, location: ir.Location) -> None:
        self.block = block
        self.location = location
        self.nodes: list[Node] = []

    def compute(
        self,
        op: Op,
        first: Value,
        *others: Value | int,
        type: ir.Type | None = None,
        no_signed_wrap: bool = False,
    ) -> Value:
        """A Python int becomes a constant like `first`, whose type is also the default."""
        operands = [first]
        for other in others:
            operands.append(ir.Constant.of(first.type, other) if isinstance(other, int) else other)
        instruction = ir.Compute(
            None, (), self.location, op, no_signed_wrap, None, self.is_speculative
        )
        return self.place(Node(instruction, type or first.type, operands, self.block))

    def shuffle(self, picks: Sequence[int], operands: Sequence[Value]) -> Value:
        instruction = ir.Shuffle(None, (), self.location, tuple(picks))
        type = ir.Type(operands[0].type.scalar, len(picks))
        return self.place(Node(instruction, type, list(operands), self.block))

    def resize(self, value: Value, type: ir.Type, extension: Op = Op.SIGN_EXTEND) -> Value:
        if value.type == type:
            return value
        op = Op.TRUNCATE if type.size < value.type.size else extension
        return self.compute(op, value, type=type)

    def place(self, node: Node) -> Value:
        self.nodes.append(node)
        return node


def may_be_undefined(value: Value) -> bool:
    return isinstance(value, Node) and value.may_be_undefined


def computed_by(value: Value, *ops: Op) -> Node | None:
    """The value's node, if it applies one of these operations."""
    return value if isinstance(value, Node) and value.op in ops else None


def comparison(value: Value) -> Node | None:
    return value if isinstance(value, Node) and value.op in _COMPARISONS else None


def known_integer(value: Value) -> int | None:
    """An integer constant as a signed number, if all of its components are equal."""
    if isinstance(value, ir.Constant) and value.type.scalar.is_integer:
        (scalar, width), components = value
        bits = components[0]
        if width == 1 or components.count(bits) == width:
            return bits - (bits >> scalar.bits - 1 << scalar.bits)
    return None


def wrap(number: int, bits: int) -> int:
    """What a signed integer of that size would hold."""
    half = 1 << bits - 1
    return (number + half) % (2 * half) - half
