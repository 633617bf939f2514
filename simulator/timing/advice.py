"""The few pieces of advice that a launch's counters support, in the source's own names."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simtlab import ir
from simtlab.ir.types import AddressSpace
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.launch import Launch
from simtlab.simulator.timing.bounds import LOW_OCCUPANCY
from simtlab.simulator.timing.layouts import explain_conflict, explain_spread, lane_stride
from simtlab.simulator.timing.occupancy import local_bytes_of_group
from simtlab.simulator.timing.plan.code import Kind
from simtlab.simulator.timing.plan.planner import Plan, register_limit
from simtlab.simulator.timing.plan.scheduling import registers_for
from simtlab.simulator.timing.records import (
    COMPUTE_CAUSES,
    MEMORY_CAUSES,
    Advice,
    Bound,
    Cause,
    Counter,
    Timing,
)
from simtlab.simulator.vocabulary import vocabulary_of

MOST_ADVICE = 4
# A cause must take this share of all cycles to be worth advice by itself.
NOTABLE = 0.15
# Waste is worth it from this share on, or if it is a notable part of all accesses.
SLIGHT = 0.02
# An access is worth advice if this share of its passes or transactions is waste.
WASTEFUL = 1 / 3
# Divergence is, when no more than this share of the lanes is at work.
FEW_LANES = 0.8
# A tile is, when each byte of a buffer is loaded this many times.
MUCH_REUSE = 8
# Blocking in registers is, between these many loads for a multiply-add. 4 x 4 results take 0.5.
FEW_LOADS, MANY_LOADS = 0.6, 4

_THROUGHPUT = [Cause.ISSUE, Cause.UNIT_BUSY, Cause.BANDWIDTH, Cause.MEMORY_LATENCY]
_WASTED = [Cause.BANK_CONFLICT, Cause.UNCOALESCED]
_WASTE = [Counter.BANK_CONFLICTS, Counter.EXTRA_TRANSACTIONS]
_USES = [
    Counter.LOCAL_LOAD_PASSES,
    Counter.LOCAL_STORE_PASSES,
    Counter.GLOBAL_LOAD_TRANSACTIONS,
    Counter.GLOBAL_STORE_TRANSACTIONS,
]
_HAS_NATIVE_FORM = {"sin", "cos", "tan", "exp", "exp2", "exp10", "log", "log2", "log10", "powr"}
_FAST_MATH = {"cuda": "__{}f", "sycl": "native::{}"}
_EXPLAINERS = {False: ("transactions", explain_spread), True: ("passes", explain_conflict)}


class _Hint(NamedTuple):
    gain: float  # Roughly the share of the cycles at stake
    pc: int
    subject: str  # As the source spells it, if it has a name
    text: str


def advise(timing: Timing, engine: Engine, plan: Plan) -> list[Advice]:
    adviser = _Adviser(timing, engine, plan)
    hints = [
        *adviser.wasteful_accesses(),
        *adviser.slow_accesses(),
        *adviser.next_rung(),
        *adviser.narrow_accesses(),
        *adviser.spills(),
        *adviser.slow_arithmetic(),
        *adviser.waits(),
        *adviser.divergence(),
        *adviser.launch_shape(),
        *adviser.low_occupancy(),
    ]
    advice: dict[tuple[str, int, str], Advice] = {}
    has_several_files = len({site.file for site in timing.sites}) > 1
    for _, pc, subject, text in sorted(hints, key=lambda hint: -hint.gain):
        file, line, *_ = timing.sites[pc]
        where = f"{line} of {Path(file).name}" if has_several_files else f"{line}"
        place = f"`{subject}`, line {where}" if subject else f"Line {where}"
        message = f"{place}: {text}" if pc < adviser.launch_pc else text
        message = in_own_words(message, engine.launch)
        advice.setdefault((file, line, subject), Advice(file, line, pc, message))
    return list(advice.values())[:MOST_ADVICE]


def in_own_words(text: str, launch: Launch) -> str:
    """From OpenCL's words to those of the kernel's language, but for code in backquotes."""
    words = vocabulary_of(launch)
    own = {"work-item": words.item, "group": words.short_group, "Group": words.short_group.title()}
    own["local memory"] = words.memory(AddressSpace.LOCAL)
    return re.sub(f"`[^`]*`|{'|'.join(own)}", lambda found: own.get(found[0], found[0]), text)


class _Adviser:
    def __init__(self, timing: Timing, engine: Engine, plan: Plan) -> None:
        self.timing, self.engine, self.plan, self.machine = timing, engine, plan, plan.machine
        self.counters = timing.pc_counters
        self.shares = timing.pc_cycles / timing.pc_cycles.sum()
        self.launch_pc = len(timing.sites) - 1
        self.vectors = dict(self._vectors())
        launch = engine.launch
        self.filled = launch.ndrange.group_size / (launch.warps_per_group * self.machine.lanes)

    def _line_of(self, pc: int) -> list[int]:
        sites = self.timing.sites
        return [each for each, site in enumerate(sites) if site[:2] == sites[pc][:2]]

    def _taken(self, pc: int) -> str:
        """The share of the whole line, as every view of lines has it."""
        return f"the line takes {self.shares[self._line_of(pc)].sum():.0%} of the cycles"

    def wasteful_accesses(self) -> Iterator[_Hint]:
        rows = self.timing.worst_accesses.rows
        counts, shares = self.counters[rows["pc"]], self.shares[rows["pc"]]
        waste, uses = counts[:, _WASTE].sum(axis=1), counts[:, _USES].sum(axis=1)
        gains = shares[:, _WASTED].sum(axis=1)
        is_wasteful = (uses > 0) & (waste >= WASTEFUL * uses)
        is_worth = (gains >= SLIGHT) | ((waste >= NOTABLE * uses.sum()) & (waste > uses / 2))
        # One lane has no neighbours to line up with.
        worth = np.flatnonzero(is_wasteful & is_worth & (self.machine.lanes > 1)).tolist()
        for index in sorted(worth, key=lambda index: -waste[index])[:MOST_ADVICE]:
            pc, count, fewest = rows[["pc", "count", "fewest"]][index].item()
            is_always = waste[index] == counts[index, Counter.ACCESSES] * (count - fewest)
            unit, explain = _EXPLAINERS[rows[index]["is_banked"]]
            text = f"{'' if is_always else 'up to '}{count} {unit} where {fewest} would do"
            explanation, replayed = explain(self.timing, self.engine, index)
            is_close = abs(lane_stride(self.timing, index)) <= self.machine.widest_access_bytes
            if pc in self.vectors and is_close:
                explanation, replayed = self.vectors[pc], fewest
            text += f"; {explanation}" if explanation else ""
            # The waits that the ledger has charged to the waste go in proportion.
            saved = gains[index] * (count - (replayed or count)) / max(1, count - fewest)
            if saved >= SLIGHT:
                text += f", and may save about {saved:.0%} of the cycles"
            yield _Hint(gains[index], pc, self.timing.sites[pc].text, text)

    def slow_accesses(self) -> Iterator[_Hint]:
        machine, sites = self.machine, self.timing.sites
        waits = self.shares[:, MEMORY_CAUSES].sum(axis=1)
        for pc in np.flatnonzero(waits[: self.launch_pc] >= NOTABLE).tolist():
            site, counters = sites[pc], self.counters[pc]
            if not counters[Counter.ACCESSES]:
                continue
            if site.space == "private" and not machine.local_memory_holds_private:
                text = (
                    "this private array is indexed at run time, so it lives in global memory; "
                    "with constant indices, as in unrolled loops, it would stay in registers"
                )
            elif counters[Counter.CONSTANT_PASSES] >= 2 * counters[Counter.ACCESSES]:
                places = counters[Counter.CONSTANT_PASSES] / counters[Counter.ACCESSES]
                text = (
                    f"a warp reads {places:.0f} places of constant memory, one after another; "
                    "keep such a table in local or global memory"
                )
            elif site.space == "global" and site.operation == "atomic":
                text = "each atomic goes to memory; combine within the group first, in local memory"
            elif site.space == "global" and machine.blocking_loads and machine.has_dma:
                text = "each value waits for DRAM; move blocks to local memory by DMA"
            elif machine.warps == 1 and self._is_in_rolled_loop(pc):
                text = "each trip waits for it; `#pragma unroll` would overlap the loop's loads"
            else:
                continue
            yield _Hint(waits[pc], pc, site.text, f"{self._taken(pc)}, as {text}")

    def _is_in_rolled_loop(self, pc: int) -> bool:
        loops = (copy.loop for copy in self.plan.unrolled.copies if pc in copy.pcs)
        return all(loop and loop.unroll == 1 for loop in loops)

    def next_rung(self) -> Iterator[_Hint]:
        """For a kernel that loads the same values over and over: a tile, and then registers."""
        timing, rows = self.timing, self.timing.worst_accesses.rows
        if self.machine.lanes == 1:
            return
        reread: list[tuple[float, int, str, float]] = []
        for pc, number in rows[["pc", "region"]].tolist():
            site, region = timing.sites[pc], timing.regions[number]
            copies = self.engine.launch.ndrange.group_count if site.space == "local" else 1
            times = self.counters[pc, Counter.LANE_RUNS] * site.size / max(1, region.size * copies)
            if site.operation == "load" and site.space != "private" and times >= MUCH_REUSE:
                reread.append((self.shares[pc].sum(), pc, region.name, times))
        pcs = [pc for _, pc, _, _ in reread]
        # A tile hides no latency of DRAM, and waste has its own advice, which comes first.
        gain = self.shares[pcs][:, _THROUGHPUT].sum()
        if gain < NOTABLE or self.shares[pcs][:, _WASTED].sum() > gain:
            return
        _, pc, name, times = max(reread)
        site = timing.sites[pc]
        loaded = sum(self._lane_loads(each) for each in pcs)
        each = 2 * loaded / max(1, timing.roofline.flops)
        if not rows["is_banked"].any() and self.machine.broadcasts:
            text = (
                f"this loads all of `{name}` {times:,.0f} times over; have each group load its "
                "part once, into a tile of local memory"
            )
        elif FEW_LOADS < each <= MANY_LOADS:
            text = (
                f"the kernel loads {each:.1f} values for each multiply-add; let a work-item make a "
                "square of results, such as 4 x 4, and reuse each value from a register"
            )
        else:
            return
        yield _Hint(gain, pc, site.text, text)

    def _lane_loads(self, pc: int) -> float:
        """The values that its machine instructions have loaded, in all lanes."""
        counters, rows = self.counters[pc], self.timing.worst_accesses.rows
        width = rows["size"][rows["pc"] == pc].max() / self.timing.sites[pc].size
        lanes = counters[Counter.LANE_RUNS] / counters[Counter.RUNS]
        return float(counters[Counter.ACCESSES] * width * lanes)

    def _vectors(self) -> Iterator[tuple[int, str]]:
        """The global accesses that a vector type would make wide, and how to say that."""
        nodes = [node for block in self.plan.blocks for node in block.nodes if node.place]
        copied = {each for node in nodes if node.kind is Kind.STORE for each in node.sources}
        warps = self.counters[0, Counter.RUNS]
        for node in sorted(nodes, key=lambda node: node.has_neighbours):
            site = self.timing.sites[node.pc]
            if site.space != "global" or node.is_spill or not node.place:
                continue
            count = self.machine.widest_access_bytes // node.place.size
            is_repeated = self.counters[node.pc, Counter.ACCESSES] >= count * warps
            if count > 2 and is_repeated and (node.has_neighbours or node in copied):
                what = f"{site.operation}s neighbours" if node.has_neighbours else "copies values"
                cure = f"a vector of {count} would take one {site.operation}"
                yield node.pc, f"a work-item {what} one by one, and {cure}"

    def narrow_accesses(self) -> Iterator[_Hint]:
        for pc, text in self.vectors.items():
            if (share := self.shares[pc].sum()) >= NOTABLE:
                yield _Hint(share / 4, pc, self.timing.sites[pc].text, text)

    def spills(self) -> Iterator[_Hint]:
        occupancy, spills = self.timing.occupancy, self.counters[:, Counter.SPILLS]
        if spills.any():
            text = (
                f"a work-item has more live values than fit its {occupancy.registers} registers, "
                f"so {occupancy.spilled_bytes:,} bytes are spilled to memory; keep fewer"
            )
            if register_limit(self.machine, 1) > occupancy.registers:
                text += ", or use smaller groups"
            gain = self.shares[spills > 0][:, MEMORY_CAUSES].sum()
            yield _Hint(gain, int(spills.argmax()), "", text)

    def slow_arithmetic(self) -> Iterator[_Hint]:
        machine, shares = self.machine, self.shares[:, COMPUTE_CAUSES].sum(axis=1)
        has_faster_math = machine.native_math_instructions < machine.library_instructions
        for pc in np.flatnonzero(shares[: self.launch_pc] >= NOTABLE).tolist():
            instruction = self.engine.code.instructions[pc]
            call = instruction.location.call
            if isinstance(instruction, ir.Compute) and instruction.op in ir.INTEGER_DIVISIONS:
                text = "integer division is slow; for a power of two, use a shift or a mask"
                yield _Hint(shares[pc], pc, "", f"{self._taken(pc)}, as {text}")
            elif call and has_faster_math and _has_native_form(instruction, call):
                fast = _FAST_MATH.get(self.plan.source.kernel.language, "native_{}").format(
                    call.math
                )
                text = f"`{fast}` is faster, and less accurate"
                yield _Hint(shares[pc], pc, call.name, f"{self._taken(pc)}; {text}")

    def waits(self) -> Iterator[_Hint]:
        timing, waits = self.timing, self.shares[:, Cause.DMA_WAIT]
        if waits.sum() < NOTABLE or not self.machine.has_dma:
            return
        text = f"waiting for transfers takes {waits.sum():.0%} of the cycles"
        busy = timing.roofline.dram_bytes / timing.roofline.peak_bytes_per_cycle / timing.cycles
        if busy > 1 - NOTABLE:
            text += f"; DRAM is busy for {busy:.0%} of the launch, so only moving less would help"
        elif not self.engine.launch.kernel.has_dma_companions:
            text += "; start each transfer earlier, into a second buffer, and compute meanwhile"
        yield _Hint(waits.sum(), int(waits.argmax()), "", text)

    def divergence(self) -> Iterator[_Hint]:
        totals, parted = self.counters.sum(axis=0), self.counters[:, Counter.DIVERGENT_BRANCHES]
        if not parted.any():
            return
        # A predicated instruction that no lane of its warp runs is not a matter of divergence.
        lanes = self.counters[:, Counter.LANE_RUNS] / np.maximum(1, self.counters[:, Counter.RUNS])
        issued = self.counters[:, Counter.LANE_INSTRUCTIONS] / np.maximum(1, lanes)
        room = max(1, issued.sum() * self.machine.lanes * self.filled)
        active, pc = totals[Counter.LANE_INSTRUCTIONS] / room, int(parted.argmax())
        if active <= FEW_LANES:
            text = (
                f"the lanes of a warp part here in {parted[pc]:,} of "
                f"{self.counters[pc, Counter.RUNS]:,} runs, and over the whole launch only "
                f"{active:.0%} of them are active; give neighbouring work-items the same path"
            )
            yield _Hint((1 - active) * self.shares[:, COMPUTE_CAUSES].sum(), pc, "", text)

    def launch_shape(self) -> Iterator[_Hint]:
        machine, occupancy, launch = self.machine, self.timing.occupancy, self.engine.launch
        if self.filled <= FEW_LANES and not _needs_lone_items(launch.kernel):
            text = (
                f"Groups of {launch.ndrange.group_size} fill {self.filled:.0%} of their warps' "
                f"lanes; use a multiple of {machine.lanes}"
            )
            yield _Hint((1 - self.filled) / 2, self.launch_pc, "lanes", text)
        if occupancy.cores_used <= LOW_OCCUPANCY * machine.cores:
            text = (
                f"{machine.cores - occupancy.cores_used} of {machine.cores} cores are idle, as the "
                f"launch has only {occupancy.cores_used} group{'s' * (occupancy.cores_used > 1)}; "
                "use smaller groups, less work for each work-item, or a larger problem"
            )
            yield _Hint(math.inf, self.launch_pc, "occupancy", text)

    def low_occupancy(self) -> Iterator[_Hint]:
        machine, occupancy, launch = self.machine, self.timing.occupancy, self.engine.launch
        if self.timing.bound is not Bound.OCCUPANCY or occupancy.fraction == 1:
            return
        resident = f"runs only {occupancy.warps_per_core} of its {machine.warps} warps"
        if occupancy.limited_by == "local memory":
            local = [each for each in self.engine.regions if each.space is AddressSpace.LOCAL]
            names = ", ".join(f"`{each.name}`" for each in sorted(local, key=lambda r: -r.size)[:3])
            groups = min(2 * occupancy.groups_per_core, machine.warps // launch.warps_per_group)
            room = machine.local_memory_bytes // groups - machine.reserved_local_bytes
            text = (
                f"A group's {local_bytes_of_group(launch):,} bytes of local memory ({names}) leave "
                f"room for {occupancy.groups_per_core}, so a core {resident}; with "
                f"{room:,} bytes, {groups} groups would fit"
            )
        elif occupancy.limited_by == "registers":
            groups = occupancy.groups_per_core + 1
            fitting = registers_for(
                machine, -(-groups * launch.warps_per_group // machine.schedulers)
            )
            text = (
                f"With {occupancy.registers} registers for each work-item, a core {resident}; with "
                f"{fitting}, {groups} groups would fit, so keep fewer values live"
            )
        elif occupancy.limited_by == "groups per core":
            most = machine.max_groups_per_core
            text = f"A core holds {most} groups, so it {resident}; use larger groups"
        elif occupancy.limited_by == "launch size":
            full = machine.cores * max(1, machine.warps // launch.warps_per_group)
            text = (
                f"A core {resident}, too few to hide the waits; {full:,} groups of this size would "
                f"fill the machine, and the launch has {launch.ndrange.group_count:,}"
            )
        else:
            return
        yield _Hint((1 - occupancy.fraction) / 2, self.launch_pc, "occupancy", text)


def _has_native_form(instruction: ir.Instruction, call: ir.BuiltinCall) -> bool:
    is_float = instruction.result and instruction.result.type.scalar is ir.Scalar.F32
    return bool(is_float) and call.math in _HAS_NATIVE_FORM and not call.is_approximate


def _needs_lone_items(kernel: ir.Kernel) -> bool:
    return any(
        isinstance(each, ir.Transfer) and not each.by_group for each in kernel.instructions()
    )
