"""The model's main loop.

Within a socket, events run in exact order of time. Sockets meet only in the second-level cache and
DRAM, so each runs on its own for a *quantum*, a fraction of DRAM's latency, which keeps its data in
the host's cache.
"""

from simtlab.simulator.native import native
from simtlab.simulator.timing.digest import refill
from simtlab.simulator.timing.dispatch import start_next_group, yield_if_polling
from simtlab.simulator.timing.issue import run_context
from simtlab.simulator.timing.stamps import NEVER, cycle_of, stamp
from simtlab.simulator.timing.state import Model, Progress
from simtlab.simulator.timing.trees import choose_context, publish


@native
def run_model(model: Model, work: int) -> int:
    """Go on for about `work` of the engine's units, and give the Progress."""
    machine, clock = model.machine[0], model.clock[0]
    work_limit = model.engine.control[0].work + work
    clock.quantum = max(clock.quantum, machine.launch_cycles)
    while clock.slots_started < model.slots.size:
        start_next_group(model, clock.slots_started, stamp(machine.launch_cycles, 0))
        clock.slots_started += 1
    while True:
        while clock.socket < model.hierarchy.sockets.size:
            if not _run_socket(model, clock.socket, work_limit):
                return Progress.PAUSED.value
            clock.socket += 1
        earliest = cycle_of(NEVER)
        for number in range(model.schedulers.size):
            earliest = min(earliest, model.schedulers[number].next_cycle)
        if earliest == cycle_of(NEVER):
            return Progress.COMPLETE.value
        if earliest > clock.last_cycle:
            return Progress.OUT_OF_CYCLES.value
        clock.socket, clock.quantum = 0, earliest


@native
def _run_socket(model: Model, socket: int, work_limit: int) -> bool:
    """To the end of the quantum. Gives False if Python must look up first."""
    machine, control, schedulers = model.machine[0], model.engine.control[0], model.schedulers
    horizon = model.clock[0].quantum + machine.quantum_cycles
    per_socket = machine.cores_per_socket * machine.schedulers
    first = socket * per_socket
    end = min(first + per_socket, schedulers.size)
    while True:
        number, now = first, schedulers[first].next_cycle
        for other in range(first + 1, end):
            cycle = schedulers[other].next_cycle
            number, now = other if cycle < now else number, min(cycle, now)
        if now >= horizon:
            return True
        context = choose_context(model, number)
        if context.operation == context.end_operation and context.head == context.tail:
            must_stop = control.stopped_warp >= 0 or control.printing_warps > 0
            if must_stop or control.work >= work_limit:
                return False
            yield_if_polling(model, context)
            refill(model, context)
        run_context(model, number, context, horizon)
        publish(model, context)
