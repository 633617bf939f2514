"""The native records, as Python objects."""

from collections.abc import Iterator
from typing import NamedTuple

from simtlab import ir
from simtlab.simulator.checks.records import Problem, Records
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.memory import Region
from simtlab.simulator.engine.pointers import allocation_of, offset_of
from simtlab.simulator.findings.comments import Selection
from simtlab.simulator.findings.making import access_to, make_finding
from simtlab.simulator.naming import name_cell
from simtlab.simulator.results import FaultyAccess, Finding, FindingKind, Related


class Actor(NamedTuple):
    """A work-item at an instruction."""

    pc: int
    instruction: ir.Instruction
    group: int
    item: int

    @property
    def location(self) -> ir.Location:
        return self.instruction.location


class Observation(NamedTuple):
    """One record. See `Problem` for the meaning of `other` and `detail`."""

    engine: Engine
    selection: Selection
    problem: Problem
    times: int
    actor: Actor
    other: int
    other_group: int
    other_item: int
    pointer: int
    detail: int

    @property
    def other_actor(self) -> Actor:
        instruction = self.engine.code.instructions[self.other]
        return Actor(self.other, instruction, self.other_group, self.other_item)

    @property
    def allocation(self) -> int:
        return allocation_of(self.pointer, len(self.engine.regions))

    @property
    def region(self) -> Region:
        return self.engine.regions[self.allocation]

    @property
    def who(self) -> str:
        return self.name(self.actor)

    def name(self, actor: Actor) -> str:
        ndrange = self.engine.launch.ndrange
        if isinstance(actor.instruction, ir.Transfer) and actor.item == ndrange.group_size:
            return ndrange.describe_group(actor.group)
        return ndrange.describe_item(actor.group, actor.item)

    def cell(self, size: int) -> str:
        return name_cell(self.region, offset_of(self.pointer), size)

    def is_selected(self, kind: FindingKind, *others: ir.Location) -> bool:
        return self.selection.includes(kind, self.actor.location, *others)

    def finding(
        self, kind: FindingKind, message: str, fix: str | None, *related: Related
    ) -> Finding:
        ndrange, actor = self.engine.launch.ndrange, self.actor
        work_item = ndrange.global_id(actor.group, actor.item % ndrange.group_size)
        return make_finding(
            kind,
            actor.location,
            message,
            self.times,
            work_item,
            related,
            fix,
            self.access_by(actor),
        )

    def access_by(self, actor: Actor) -> FaultyAccess | None:
        pc, access, group, item = actor
        # The pointer of an undefined use is to where the value came from.
        is_own = self.allocation and self.problem is not Problem.UNDEFINED_USE
        if not (is_own and isinstance(access, ir.Access)):
            return None
        return access_to(self.region, offset_of(self.pointer), access.type.size, pc, group, item)


def read_records(engine: Engine, records: Records, selection: Selection) -> Iterator[Observation]:
    for row in records.rows[1 : records.used[0] + 1]:
        pc = int(row["pc"])
        actor = Actor(pc, engine.code.instructions[pc], int(row["group"]), int(row["item"]))
        rest = (
            int(row[field]) for field in Observation._fields[Observation._fields.index("other") :]
        )
        yield Observation(
            engine, selection, Problem(row["problem"]), int(row["count"]), actor, *rest
        )
