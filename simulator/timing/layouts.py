"""Why an access is wasteful, and what another layout would cost: found by replaying addresses."""

from collections.abc import Sequence
from itertools import pairwise

from simtlab.ir.types import ArrayType, CType
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.timing.banks import replay_passes
from simtlab.simulator.timing.records import Counter, Timing

PADDINGS = (1, 2, 4, 8, 16)
# Padding is judged on this many of an array's accesses, the most frequent.
MOST_REPLAYED = 6


def explain_conflict(timing: Timing, engine: Engine, index: int) -> tuple[str, int]:
    """For row `index` of the worst accesses: a text, maybe empty, and its cure's passes or 0."""
    machine, row = engine.launch.machine, timing.worst_accesses.rows[index]
    site = timing.sites[row["pc"]]
    words = [each // machine.bank_bytes for each in _active(timing, index)]
    sharers = max(map(words.count, words))
    if site.operation == "atomic" and 2 * sharers > row["count"]:
        return f"{sharers} lanes update one word, and must take turns", 0
    if not machine.broadcasts and 2 * sharers > row["count"]:
        return f"{sharers} lanes use one word, and this machine has no broadcast", 0

    arrays = _arrays(engine.regions[row["region"]].ctype)
    element = max(1, arrays[-1].element.size) if arrays else site.size
    stride = lane_stride(timing, index)
    if len(arrays) > 1 and (padded := _pad(timing, engine, index, arrays[-1].size, element)):
        spare, passes = padded
        return f"rows of {arrays[-1].size // element + spare} would take {passes}", passes
    # A flat array may hold rows too, and then the lanes' stride is their length.
    period = max(abs(stride), machine.banks * machine.bank_bytes)
    remarks, passes = [_apart(stride, element)], 0
    if period % element == 0 and (padded := _pad(timing, engine, index, period, element)):
        spare, passes = padded
        remarks.append(f"{spare} spare after every {period // element} would take {passes}")
    return ", and ".join(filter(None, remarks)), passes


def explain_spread(timing: Timing, engine: Engine, index: int) -> tuple[str, int]:
    row, stride = timing.worst_accesses.rows[index], lane_stride(timing, index)
    size, segment = int(row["size"]), engine.launch.machine.segment_bytes
    if abs(stride) > size:
        return f"{_apart(stride, size)}; have them use neighbouring ones", int(row["fewest"])
    addresses = sorted(set(_active(timing, index)))
    runs = 1 + sum(after - before > size for before, after in pairwise(addresses))
    if runs == 1:
        return f"they start {addresses[0] % segment} bytes into a segment of {segment}", 0
    return f"the lanes use {runs} separate stretches of memory", 0


def _active(timing: Timing, index: int) -> list[int]:
    return [each for each in timing.worst_accesses.addresses[index].tolist() if each >= 0]


def lane_stride(timing: Timing, index: int) -> int:
    """The bytes between neighbouring lanes, if most agree on it. Else 0."""
    addresses = _active(timing, index)
    steps = [after - before for before, after in pairwise(addresses)]
    commonest = max(steps, key=steps.count, default=0)
    return commonest if 2 * steps.count(commonest) > len(steps) else 0


def _apart(stride: int, element: int) -> str:
    if abs(stride) <= element:
        return ""
    count, rest = divmod(abs(stride), element)
    distance = f"{abs(stride):,} bytes" if rest else f"{count:,} elements"
    return f"neighbouring lanes are {distance} apart"


def _arrays(ctype: CType) -> list[ArrayType]:
    """From the outermost dimension in."""
    return [ctype, *_arrays(ctype.element)] if isinstance(ctype, ArrayType) else []


def _pad(
    timing: Timing, engine: Engine, index: int, period: int, element: int
) -> tuple[int, int] | None:
    """Try spare elements after every `period` bytes, on all the accesses to the same array.

    Gives the best number of them, if any helps, and the passes that this access would then take.
    """
    rows = timing.worst_accesses.rows
    region = rows[index]["region"]
    runs = timing.pc_counters[rows["pc"], Counter.ACCESSES].tolist()
    others = [n for n in range(len(rows)) if rows[n]["region"] == region and n != index]
    judged = [index, *sorted(others, key=lambda n: -runs[n])[: MOST_REPLAYED - 1]]
    start = timing.regions[region].address

    def passes(number: int, padding: int) -> int:
        site = timing.sites[rows[number]["pc"]]
        moved = [
            each + (each - start) // period * padding * element if each >= 0 else -1
            for each in timing.worst_accesses.addresses[number].tolist()
        ]
        return replay_passes(
            engine.launch.machine, moved, int(rows[number]["size"]), site.operation
        )

    def total(counts: Sequence[int]) -> int:
        return sum(runs[number] * count for number, count in zip(judged, counts, strict=True))

    best, found = total(rows["count"][judged].tolist()), None
    # A wide access must stay aligned.
    widest = int(rows["size"][judged].max())
    for padding in (each for each in PADDINGS if each * element % widest == 0):
        own = passes(index, padding)
        if own >= rows[index]["count"]:
            continue
        counts = [own, *(passes(number, padding) for number in judged[1:])]
        if total(counts) < best:
            best, found = total(counts), (padding, own)
        if best <= total(rows["fewest"][judged].tolist()):
            break
    return found
