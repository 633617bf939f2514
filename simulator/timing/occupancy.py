"""How many groups are resident at once, and what limits that."""

from weakref import WeakKeyDictionary

from simtlab.simulator.endless.slicing import may_wait_for_other_groups
from simtlab.simulator.engine.memory import footprint
from simtlab.simulator.launch import Launch
from simtlab.simulator.machine import Machine
from simtlab.simulator.timing.encoding import machine_code
from simtlab.simulator.timing.records import Occupancy


def local_bytes_of_group(launch: Launch) -> int:
    needs = footprint(launch)
    if launch.machine.local_memory_holds_private:
        return needs.local_bytes + needs.private_bytes * launch.ndrange.group_size
    return needs.local_bytes


def group_limits(launch: Launch) -> dict[str, int]:
    """The groups that each limit would allow on a core. Of equal limits, the first is named."""
    machine = launch.machine
    limits = {
        "warps": max(1, machine.warps // launch.warps_per_group),
        "launch size": -(-launch.ndrange.group_count // machine.cores),
        "groups per core": machine.max_groups_per_core,
    }
    if local_bytes := local_bytes_of_group(launch) + machine.reserved_local_bytes:
        limits["local memory"] = max(1, machine.local_memory_bytes // local_bytes)
    # The registers are an estimate, which must not decide whether a waiting group ever goes on.
    if machine.registers and not may_wait_for_other_groups(launch.kernel):
        warps = warps_with(machine, machine_code(launch).plan.allocation.registers)
        limits["registers"] = max(1, warps // launch.warps_per_group)
    return limits


def warps_with(machine: Machine, registers: int) -> int:
    """How many a core has registers for. Each scheduler has its own share of them."""
    taken = -(-max(1, registers) // machine.register_step) * machine.register_step * machine.lanes
    return machine.registers // machine.schedulers // taken * machine.schedulers


_occupancies: WeakKeyDictionary[Launch, Occupancy] = WeakKeyDictionary()


def find_occupancy(launch: Launch) -> Occupancy:
    if launch not in _occupancies:
        _occupancies[launch] = _occupancy(launch)
    return _occupancies[launch]


def _occupancy(launch: Launch) -> Occupancy:
    machine, limits = launch.machine, group_limits(launch)
    limit = min(limits, key=limits.__getitem__)
    warps = min(machine.warps, limits[limit] * launch.warps_per_group)
    cores = min(machine.cores, launch.ndrange.group_count)
    registers, spilled, _ = machine_code(launch).plan.allocation
    return Occupancy(limits[limit], warps, warps / machine.warps, cores, limit, registers, spilled)


def resident_groups(launch: Launch) -> int:
    """Over all cores."""
    occupancy = find_occupancy(launch)
    return min(launch.ndrange.group_count, occupancy.groups_per_core * occupancy.cores_used)


def static_groups(launch: Launch) -> list[range]:
    """By slot. Under static dispatch, a core has a contiguous range that goes round its slots."""
    occupancy = find_occupancy(launch)
    share, extra = divmod(launch.ndrange.group_count, occupancy.cores_used)
    firsts = [core * share + min(core, extra) for core in range(occupancy.cores_used + 1)]
    places = (divmod(slot, occupancy.cores_used) for slot in range(resident_groups(launch)))
    return [
        range(firsts[core] + n, firsts[core + 1], occupancy.groups_per_core) for n, core in places
    ]
