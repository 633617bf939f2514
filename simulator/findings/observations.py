"""The native records, with the means to name what they refer to."""

from collections.abc import Iterator
from typing import NamedTuple

from simtlab import ir
from simtlab.simulator.checks.records import UNDEFINED_USES, Problem, Record, Records
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import allocation_of, offset_of
from simtlab.simulator.engine.regions import Region
from simtlab.simulator.findings.comments import Selection
from simtlab.simulator.findings.making import access_to, make_finding
from simtlab.simulator.naming import name_element
from simtlab.simulator.results import FaultyAccess, Finding, FindingKind, Related, WarningKind
from simtlab.simulator.vocabulary import Vocabulary, describe_group, describe_item, vocabulary_of


class Actor(NamedTuple):
    """A work-item at an instruction."""

    pc: int
    instruction: ir.Instruction
    group: int
    item: int
    writes: bool

    @property
    def location(self) -> ir.Location:
        return self.instruction.location


class Observation(NamedTuple):
    engine: Engine
    selection: Selection
    row: Record
    times: int
    is_swapped: bool = False  # The record's partner is taken as the actor.

    @property
    def problem(self) -> Problem:
        return Problem(self.row.problem)

    @property
    def actor(self) -> Actor:
        return self._actor(is_partner=self.is_swapped)

    @property
    def other_actor(self) -> Actor:
        return self._actor(is_partner=not self.is_swapped)

    def _actor(self, is_partner: bool) -> Actor:
        row, code = self.row, self.engine.code.instructions
        if is_partner:
            pc = row.partner
            return Actor(pc, code[pc], row.other_group, row.other_item, row.other_writes)
        return Actor(row.pc, code[row.pc], row.group, row.item, row.writes)

    @property
    def allocation(self) -> int:
        return allocation_of(self.row.pointer, len(self.engine.regions))

    @property
    def region(self) -> Region:
        return self.engine.regions[self.allocation]

    @property
    def offset(self) -> int:
        return offset_of(self.row.pointer)

    @property
    def words(self) -> Vocabulary:
        return vocabulary_of(self.engine.launch)

    @property
    def who(self) -> str:
        return self.name(self.actor)

    def name(self, actor: Actor) -> str:
        launch = self.engine.launch
        if isinstance(actor.instruction, ir.Transfer) and actor.item == launch.ndrange.group_size:
            return describe_group(launch, actor.group)
        return describe_item(launch, actor.group, actor.item)

    def element(self, size: int) -> str:
        return name_element(self.region, self.offset, size)

    def is_selected(self, kind: FindingKind | WarningKind, *others: ir.Location) -> bool:
        return self.selection.includes(kind, self.actor.location, *others)

    def finding(
        self, kind: FindingKind | WarningKind, message: str, fix: str | None, *related: Related
    ) -> Finding:
        ndrange, actor = self.engine.launch.ndrange, self.actor
        work_item = ndrange.global_id(actor.group, actor.item % ndrange.group_size)
        access = None if self.problem in UNDEFINED_USES else self.access_by(actor)
        return make_finding(
            kind, actor.location, message, self.times, work_item, related, fix, access
        )

    def access_by(self, actor: Actor) -> FaultyAccess | None:
        pc, access, group, item, _ = actor
        if not (self.allocation and isinstance(access, ir.Access)):
            return None
        return access_to(self.region, self.offset, access.type.size, pc, group, item)


def read_records(engine: Engine, records: Records, selection: Selection) -> Iterator[Observation]:
    for row in records.rows[1 : records.used[0] + 1]:
        yield Observation(engine, selection, row, row.count)
