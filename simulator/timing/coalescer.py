"""The coalescer: which aligned segments of global memory one access by one warp touches."""

from simtlab.simulator.native import Table, native
from simtlab.simulator.native.primitives import (
    count_lanes,
    lane_bit,
    lowest_lane,
    without_lowest_lane,
)
from simtlab.simulator.timing.state import (
    Clock,
    Lanes,
    Line,
)


@native
def find_segments(lanes: Lanes, mask: int, size: int, segment_bytes: int) -> int:
    """List the distinct segments of `lanes.addresses` in `lanes.segments`, and give their number.

    It also sets `lanes.served_by`.
    """
    shift = lowest_lane(segment_bytes)
    count, index, previous, highest = 0, 0, -1, -1
    while mask:
        lane = lowest_lane(mask)
        mask = without_lowest_lane(mask)
        first, last = lanes.addresses[lane] >> shift, lanes.addresses[lane] + size - 1 >> shift
        if first == previous and last == previous:
            lanes.served_by[lane] = index
            continue
        for segment in range(first, last + 1):
            # Addresses mostly rise with the lane, and then there is nothing to search.
            index = count if segment > highest else 0
            while index < count and lanes.segments[index] != segment:
                index += 1
            lanes.segments[index] = segment
            count = max(count, index + 1)
            highest = max(highest, segment)
            if segment == first:
                lanes.served_by[lane] = index
        previous = last
    return count


@native
def fewest_segments(mask: int, size: int, segment_bytes: int, count: int) -> int:
    return min(count, count_lanes(mask) * size + segment_bytes - 1 >> lowest_lane(segment_bytes))


@native
def list_lines(
    lanes: Lanes, count: int, segments_per_line: int, lines: Table[Line], clock: Clock
) -> int:
    """Gather `lanes.segments` into a linked list of Lines, and give its head."""
    shift = lowest_lane(segments_per_line)
    head, tail, highest = -1, -1, -1
    for index in range(count):
        number = lanes.segments[index] >> shift
        node = -1 if number > highest else tail if lines[tail].number == number else head
        while node >= 0 and lines[node].number != number:
            node = lines[node].next
        if node < 0:
            node = _new_line(lines, clock, number)
            if tail < 0:
                head = node
            else:
                lines[tail].next = node
            tail, highest = node, max(highest, number)
        lines[node].segments |= lane_bit(lanes.segments[index] & segments_per_line - 1)
    return head


@native
def count_repeats(lanes: Lanes, mask: int, line_bytes: int, lines: Table[Line], node: int) -> None:
    """For an atomic: in each line, the lanes whose word another lane has already taken."""
    shift = lowest_lane(line_bytes)
    while node >= 0:
        line, remaining, words = lines[node], mask, 0
        while remaining:
            address = lanes.addresses[lowest_lane(remaining)]
            remaining = without_lowest_lane(remaining)
            if address >> shift == line.number:
                word = lane_bit((address & line_bytes - 1) >> 2)
                line.repeats += 1 if words & word else 0
                words |= word
        node = line.next


@native
def _new_line(lines: Table[Line], clock: Clock, number: int) -> int:
    node = clock.free_line
    if node >= 0:
        clock.free_line = lines[node].next
    else:
        node = clock.lines_made
        clock.lines_made += 1
    clock.lines_in_use += 1
    line = lines[node]
    line.number, line.segments, line.repeats, line.next = number, 0, 0, -1
    return node


@native
def free_line(lines: Table[Line], clock: Clock, node: int) -> int:
    """Gives the next of its list."""
    following = lines[node].next
    lines[node].next = clock.free_line
    clock.free_line = node
    clock.lines_in_use -= 1
    return following
