"""Has the engine run a warp a little ahead, and turns its log into the warp's queue.

All that depends on values is settled here, along with the counters: passes, segments, divergence.
"""

from simtlab.simulator.engine.log import logged_address, logged_integer
from simtlab.simulator.engine.pointers import OFFSET_BITS, allocation_of
from simtlab.simulator.engine.state import Command, Row
from simtlab.simulator.native import call_hook, native
from simtlab.simulator.native.primitives import (
    count_lanes,
    has_lane,
    lane_bit,
    lowest_lane,
    read_i64,
    without_lowest_lane,
)
from simtlab.simulator.timing.banks import BankRule, count_passes, fewest_passes
from simtlab.simulator.timing.coalescer import (
    count_repeats,
    fewest_segments,
    find_segments,
    list_lines,
)
from simtlab.simulator.timing.dma import digest_transfer
from simtlab.simulator.timing.recorder import keep_lanes, new_access_row
from simtlab.simulator.timing.records import Counter
from simtlab.simulator.timing.state import LAUNCHER_PCS, Action, Model, Path

STACKS_ADDRESS = 1 << 40


@native
def refill(model: Model, context: Row) -> None:
    machine, clock = model.machine[0], model.clock[0]
    tail = context["head"] = context["number"] * (machine["chunk"] + LAUNCHER_PCS)
    if context["is_new"]:
        context["is_new"] = 0
        for pc in range(model.prices.size - LAUNCHER_PCS, model.prices.size):
            _start_entry(model.queues[tail], pc, model.engine.warps[context["warp"]]["active"])
            model.queues[tail]["instructions"] = model.prices[pc]["instructions"]
            tail += 1

    # Every context has room for the lines of one access. Beyond that, they share.
    spare_lines = max(0, machine["shared_lines"] - clock["lines_in_use"])
    budget = machine["chunk"]
    if spare_lines < budget * machine["lines_per_access"]:
        budget = 1 + spare_lines // machine["lines_per_access"]
    count = call_hook(model.hook, Command.RUN_WARP.value, context["warp"], budget)
    for index in range(count):
        event, entry = model.engine.events[index], model.queues[tail + index]
        price = model.prices[event["pc"]]
        _start_entry(entry, event["pc"], event["mask"])
        entry["instructions"] = price["instructions"]
        if not price["is_plain"]:
            _digest(model, context, event, price, entry)
        counters, active = model.ledger.counters[event["pc"]], count_lanes(event["mask"])
        counters[Counter.WARP_INSTRUCTIONS.value] += entry["instructions"]
        counters[Counter.LANE_INSTRUCTIONS.value] += entry["instructions"] * active
        counters[Counter.RUNS.value] += 1
        counters[Counter.LANE_RUNS.value] += active
    context["tail"] = tail + count


@native
def _start_entry(entry: Row, pc: int, mask: int) -> None:
    entry["pc"], entry["mask"], entry["record"] = pc, mask, -1


@native
def _digest(model: Model, context: Row, event: Row, price: Row, entry: Row) -> None:
    action, detail = price["action"], event["detail"]
    if price["unroll"] > 1:
        trips = model.trips[context["number"]]
        trips[price["trip_counter"]] += 1
        is_last = action == Action.BRANCH and not _goes_back(model, event)
        if trips[price["trip_counter"]] < price["unroll"] and not is_last:
            entry["instructions"] = 0
        else:
            trips[price["trip_counter"]] = 0

    if Action.LOAD <= action <= Action.ATOMIC:
        _digest_access(model, context, event, price, entry)
    elif action == Action.BRANCH:
        if detail != 0 and detail != event["mask"]:
            model.ledger.counters[event["pc"], Counter.DIVERGENT_BRANCHES.value] += 1
            entry["instructions"] += price["divergent_instructions"]
    elif action == Action.TRANSFER:
        digest_transfer(model, context, event, entry)
    elif action == Action.WAIT:
        instruction = model.engine.instructions[event["pc"]]
        if instruction["operand_count"]:
            operand = model.engine.operands[instruction["first_operand"]]
            entry["count"] = logged_integer(event, operand, lowest_lane(event["mask"]))
    else:
        entry["count"] = detail


@native
def _goes_back(model: Model, event: Row) -> bool:
    if model.engine.instructions[event["pc"]]["target"] <= event["pc"]:
        return bool(event["detail"] != 0)
    return bool(event["detail"] != event["mask"])


@native
def _digest_access(model: Model, context: Row, event: Row, price: Row, entry: Row) -> None:
    pc, mask = event["pc"], event["detail"]
    entry["count"], entry["fewest"], entry["first_line"] = 1, 1, -1
    if mask == 0:  # Every lane was skipped as a fault.
        return
    allocation = _gather_addresses(model, event, mask)
    size, counters = model.engine.instructions[pc]["size"], model.ledger.counters[pc]
    is_load = price["action"] == Action.LOAD
    if price["path"] == Path.BANKS:
        is_new = _digest_passes(model, context, price, entry, mask, size)
        counter = Counter.LOCAL_LOAD_PASSES if is_load else Counter.LOCAL_STORE_PASSES
        counters[counter.value] += entry["count"]
        counters[Counter.BANK_CONFLICTS.value] += entry["count"] - entry["fewest"]
    else:
        is_new = True
        _digest_segments(model, context, price, entry, mask, size)
        if price["path"] == Path.GLOBAL:
            counter = (
                Counter.GLOBAL_LOAD_TRANSACTIONS if is_load else Counter.GLOBAL_STORE_TRANSACTIONS
            )
            counters[counter.value] += entry["count"]
        counters[Counter.EXTRA_TRANSACTIONS.value] += entry["count"] - entry["fewest"]

    if is_new and _is_worse(entry, mask, model.recorder.accesses[price["access"]]):
        _keep(model, context, price, entry, mask, allocation, price["access"])
    if context["is_watched"]:
        entry["record"] = new_access_row(model.recorder)
        _keep(model, context, price, entry, mask, allocation, entry["record"])


@native
def _gather_addresses(model: Model, event: Row, mask: int) -> int:
    """Into `lanes.addresses`. Gives the allocation of the lowest lane."""
    instruction, addresses = model.engine.instructions[event["pc"]], model.lanes.addresses
    pointers = logged_address(event, model.engine.operands[instruction["first_operand"]])
    offset = instruction["offset"]
    first = read_i64(pointers, lowest_lane(mask)) + offset
    allocation = allocation_of(first, model.origins.size)
    origin, strays = model.origins[allocation], 0
    for lane in range(addresses.size):
        pointer = read_i64(pointers, lane) + offset
        addresses[lane] = pointer + origin
        strays |= lane_bit(lane) if pointer >> OFFSET_BITS != first >> OFFSET_BITS else 0
    strays &= mask
    while strays:
        lane = lowest_lane(strays)
        strays = without_lowest_lane(strays)
        pointer = read_i64(pointers, lane) + offset
        addresses[lane] = pointer + model.origins[allocation_of(pointer, model.origins.size)]
    return allocation


@native
def _digest_passes(
    model: Model, context: Row, price: Row, entry: Row, mask: int, size: int
) -> bool:
    """Gives whether the lanes' pattern is new.

    Moving all addresses by whole words only turns the banks round. So an access whose lanes lie as
    they did the last time, as they mostly do, takes the same passes.
    """
    machine, addresses = model.machine[0], model.lanes.addresses
    pattern, offsets = model.patterns[price["access"]], model.pattern_offsets[price["access"]]
    base = addresses[lowest_lane(mask)] & -machine["bank_bytes"]
    differences = pattern["mask"] ^ mask
    for lane in range(addresses.size):
        offset = addresses[lane] - base if has_lane(mask, lane) else 0
        differences |= offsets[lane] ^ offset
        offsets[lane] = offset
    if differences or context["is_watched"]:
        rule = BankRule(
            machine["banks"],
            machine["bank_bytes"],
            machine["widest_access_bytes"],
            machine["broadcasts"] if price["action"] != Action.ATOMIC else 0,
            machine["pairs_wide_loads"],
        )
        passes = count_passes(rule, model.lanes, mask, size, price["action"] == Action.LOAD)
        pattern["mask"], pattern["passes"] = mask, passes
        pattern["fewest"] = fewest_passes(rule, mask, size, passes)
    entry["count"], entry["fewest"] = pattern["passes"], pattern["fewest"]
    return bool(differences)


@native
def _digest_segments(
    model: Model, context: Row, price: Row, entry: Row, mask: int, size: int
) -> None:
    machine, lanes, lines = model.machine[0], model.lanes, model.hierarchy.lines
    if price["path"] == Path.STACK:
        size = min(size, machine["private_interleave_bytes"])
        _interleave_stacks(model, context)
    count = find_segments(lanes, mask, size, machine["segment_bytes"])
    entry["count"] = count
    entry["fewest"] = fewest_segments(mask, size, machine["segment_bytes"], count)
    entry["first_line"] = list_lines(
        lanes, count, machine["segments_per_line"], lines, model.clock[0]
    )
    if price["action"] == Action.ATOMIC:
        count_repeats(lanes, mask, machine["line_bytes"], lines, entry["first_line"])


@native
def _interleave_stacks(model: Model, context: Row) -> None:
    """From addresses in private memory to where the lanes' stacks lie in global memory."""
    machine, addresses = model.machine[0], model.lanes.addresses
    stripe = machine["private_interleave_bytes"]
    base = STACKS_ADDRESS + context["number"] * machine["stack_bytes"] * addresses.size
    for lane in range(addresses.size):
        row = addresses[lane] // stripe
        addresses[lane] += base + (row * (addresses.size - 1) + lane) * stripe


@native
def _is_worse(entry: Row, mask: int, kept: Row) -> bool:
    """Among equally wasteful instances, the first with the most lanes shows the most."""
    waste, kept_waste = entry["count"] - entry["fewest"], kept["count"] - kept["fewest"]
    if waste == kept_waste:
        return count_lanes(mask) > count_lanes(kept["mask"])
    return bool(waste > kept_waste)


@native
def _keep(
    model: Model, context: Row, price: Row, entry: Row, mask: int, allocation: int, row: int
) -> None:
    access = model.recorder.accesses[row]
    access["cycle"], access["done"], access["mask"], access["pc"] = -1, -1, mask, entry["pc"]
    access["group"], access["warp"] = (
        model.slots[context["slot"]]["group"],
        context["warp_in_group"],
    )
    access["region"], access["is_banked"] = allocation, price["path"] == Path.BANKS
    access["count"], access["fewest"] = entry["count"], entry["fewest"]
    keep_lanes(model.recorder, row, model.lanes, mask)
