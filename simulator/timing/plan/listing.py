"""A plan as people read it: what became of the source, and the machine's instructions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby

from simtlab import ir
from simtlab.base.text import printable
from simtlab.ir.types import AddressSpace
from simtlab.simulator.timing.plan.code import Block, Kind, Node
from simtlab.simulator.timing.plan.planner import Plan
from simtlab.simulator.timing.records import Remark

_COLUMN = 44


def summary(plan: Plan) -> str:
    registers, spilled, _ = plan.allocation
    count = sum(_instructions(node, plan) for block in plan.blocks for node in block.nodes)
    text = f"{count:,} instructions, {registers} registers"
    return f"{text}, {spilled:,} bytes spilled" if spilled else text


def notes(plan: Plan) -> list[Remark]:
    """What the compiler did to each loop, `if` and access that it changed, in order of pc."""
    found = [*_loop_notes(plan), *_access_notes(plan)]
    copies = plan.unrolled.copies
    found += {Remark(n.pcs[-1], "predicated, so there is no branch") for n in copies if n.condition}
    lines: dict[tuple[object, str], Remark] = {}
    for remark in sorted(found):
        lines.setdefault(
            (plan.source.instructions[remark.pc].location.span[:2], remark.text), remark
        )
    return list(lines.values())


def _loop_notes(plan: Plan) -> Iterator[Remark]:
    for pc, trips in plan.unrolled.written_out.items():
        if trips > 1:
            yield Remark(pc, f"loop written out: {trips} trips")
    for loop in plan.unrolled.loops:
        text = f"loop unrolled {loop.unroll} times" if loop.unroll > 1 else "loop not unrolled"
        yield Remark(loop.pc, text + ", with a remainder" * bool(loop.preheader.end))


def _access_notes(plan: Plan) -> Iterator[Remark]:
    written = Counter(pc for copy in plan.unrolled.copies if copy.scope for pc in copy.pcs)
    kept: dict[int, list[Node]] = defaultdict(list)
    for node in (node for block in plan.blocks for node in block.nodes if node.place):
        if node.is_spill:
            yield Remark(node.pc, "values are spilled to the stack here, or loaded again")
        else:
            kept[node.pc].append(node)
    for pc, count in written.items():
        access = plan.source.instructions[pc]
        if isinstance(access, ir.Access) and (text := _fate(access, count, kept[pc])):
            yield Remark(pc, f"`{access.text}`: {text}" if access.text else text)


def _fate(access: ir.Access, count: int, nodes: list[Node]) -> str:
    noun = "load" if access.result else "store"
    if access.space is AddressSpace.PRIVATE:
        return "indexed at run time, so it stays in memory" if nodes else "in registers"
    if not nodes:
        is_operand = access.space is AddressSpace.CONSTANT
        return "read as an operand" if is_operand else f"needs no {noun} of its own"
    if all(node.is_hoisted for node in nodes):
        return f"{noun} moved out of the loop"
    widest = max(node.place.size for node in nodes if node.place)
    if widest > access.type.size:
        return f"{count} {noun}{'s' * (count > 1)} merged into {len(nodes)} of up to {widest} bytes"
    return f"{len(nodes)} of {count} {noun}s left" if len(nodes) < count else ""


def listing(plan: Plan) -> list[Remark]:
    """The blocks and their instructions, in the order in which they issue."""
    rows = []
    numbers = {copy: number for number, block in enumerate(plan.blocks) for copy in block.copies}
    for number, block in enumerate(plan.blocks):
        if not block.copies[0].scope:
            continue
        rows.append(Remark(-1, f"m{number}:{_heading(block)}"))
        issued = (node for node in block.nodes if _instructions(node, plan))
        for (pc, name), run in groupby(issued, lambda node: (node.pc, _name(node, plan))):
            nodes = list(run)
            if nodes[0].kind is Kind.BRANCH:
                name += " " + ", ".join(f"m{numbers[n]}" for n in nodes[0].copy.successors if n)
            count = _instructions(nodes[0], plan)
            text = f"{len(nodes)} x {name}" if len(nodes) > 1 else name
            rows.append(Remark(pc, f"{text} ({count} instructions)" if count > 1 else text))
    return rows


def _heading(block: Block) -> str:
    loop = block.copies[0].loop
    if loop is None or loop.copies[0] is not block.copies[0]:
        return ""
    return f" loop, {loop.unroll} trips at a time" if loop.unroll > 1 else " loop"


def _instructions(node: Node, plan: Plan) -> int:
    if node.place:
        return -(-node.place.size // plan.machine.widest_access_bytes)
    return 1 if node is node.copy.end else node.cost.instructions


def _name(node: Node, plan: Plan) -> str:
    instruction, name = plan.source.instructions[node.pc], node.name or node.kind.name.lower()
    if node.place:
        name += f" {'spill' if node.is_spill else node.place.space} {node.place.size} B"
        name += ", first trip only" * node.is_hoisted
    elif node.op:
        name = node.name or node.op.mnemonic
    elif isinstance(instruction, ir.Query) and name == "compute":
        name = instruction.quantity
    elif name in ("compute", "effect"):
        name = type(instruction).__name__.lower()
    return f"if: {name}" if node.copy.guard else name


def format_plan(plan: Plan, sources: Mapping[str, str]) -> str:
    """As comments, so that it can follow the IR's own text. Each line quotes its source."""
    kernel, lines = plan.source.kernel, {file: text.split("\n") for file, text in sources.items()}

    def where(pc: int) -> str:
        file, line, *_ = plan.source.instructions[pc].location.span
        return f"{line}" if file == kernel.declared.file else f"{file}:{line}"

    rows = [f"Machine code of {kernel.name} on {plan.machine.name}: {summary(plan)}"]
    rows += (f"  line {where(pc)}: {text}" for pc, text in notes(plan))
    quoted = set()
    for pc, text in listing(plan):
        if pc >= 0:
            file, line, *_ = plan.source.instructions[pc].location.span
            source = "".join(lines.get(file, [])[line - 1 : line]).strip()
            text = f"  {text:{_COLUMN}}  {where(pc)}" + f": {source}" * (where(pc) not in quoted)
            quoted.add(where(pc))
        else:
            quoted.clear()
        rows.append(text)
    return "".join(f"; {printable(row.expandtabs(1))}\n" for row in rows)
