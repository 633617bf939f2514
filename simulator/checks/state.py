"""All that the checker knows about a launch, as native code sees it."""

from typing import NamedTuple

import numpy as np

from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.checks.pending import PendingCopies, track_copies
from simtlab.simulator.checks.races import Races, watch_races
from simtlab.simulator.checks.records import Records, no_records
from simtlab.simulator.checks.registers import Registers, shadow_registers
from simtlab.simulator.checks.steps import Step, plan_checks
from simtlab.simulator.checks.undefined import Definedness, track_definedness
from simtlab.simulator.checks.zones import list_zones
from simtlab.simulator.engine.instance import WIDEST_ACCESS, Engine
from simtlab.simulator.engine.state import Allocation, Event, Slot
from simtlab.simulator.native import NO_HOOK, Bytes, Hook, Table


class CheckState(NamedTuple):
    steps: Table[Step]
    events: Table[Event]  # These three are the engine's.
    slots: Table[Slot]
    allocations: Table[Allocation]
    records: Records
    registers: Registers
    tracked: Definedness
    races: Races
    pending: PendingCopies
    stored_vectors: Bytes  # [lane, byte]: scratch
    transfer_ran: Hook[[int, int]] = NO_HOOK  # These two are in transfers.py.
    group_met: Hook[[int, int]] = NO_HOOK


def initial_state(engine: Engine, options: CheckOptions) -> CheckState:
    launch = engine.launch
    plan = plan_checks(launch.kernel, engine.code, options, not launch.machine.allows_misaligned)
    zones = list_zones(engine)
    records = no_records(plan.steps.size)
    return CheckState(
        steps=plan.steps,
        events=engine.state.events,
        slots=engine.state.slots,
        allocations=engine.state.allocations,
        records=records,
        registers=shadow_registers(engine),
        tracked=track_definedness(engine, zones),
        races=watch_races(engine, plan, zones, records, options),
        pending=track_copies(engine, plan.steps),
        stored_vectors=np.zeros(engine.lanes * WIDEST_ACCESS, np.uint8),
    )
