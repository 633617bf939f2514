"""The coalescer: which aligned segments of global memory one access by one warp touches."""

from simtlab.simulator.native import Table, native
from simtlab.simulator.native.primitives import (
    count_lanes,
    lane_bit,
    lowest_lane,
    without_lowest_lane,
)
from simtlab.simulator.timing.banks import Lanes
from simtlab.simulator.timing.channel import Line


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
def list_lines(lanes: Lanes, count: int, segments_per_line: int, lines: Table[Line]) -> int:
    """Gather `lanes.segments` into `lines`, and give their number."""
    shift = lowest_lane(segments_per_line)
    end, index, highest = 0, 0, -1
    for position in range(count):
        segment = lanes.segments[position]
        number = segment >> shift
        if number > highest:
            index, highest = end, number
        elif lines[index].number != number:
            index = 0
            while index < end and lines[index].number != number:
                index += 1
        line = lines[index]
        if index == end:
            line.number, line.segments, line.repeats = number, 0, 0
            end += 1
        line.segments |= lane_bit(segment & segments_per_line - 1)
    return end


@native
def count_repeats(lanes: Lanes, mask: int, line_bytes: int, line: Line) -> None:
    """For an atomic."""
    shift, words = lowest_lane(line_bytes), 0
    while mask:
        address = lanes.addresses[lowest_lane(mask)]
        mask = without_lowest_lane(mask)
        if address >> shift == line.number:
            word = lane_bit((address & line_bytes - 1) >> 2)
            line.repeats += 1 if words & word else 0
            words |= word
