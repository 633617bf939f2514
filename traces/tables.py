"""The cost of each source line, as a table for programs and spreadsheets."""

from collections.abc import Sequence

from simtlab.traces.lines import line_rows
from simtlab.traces.records import LaunchRecord


def line_table(launches: Sequence[LaunchRecord]) -> list[dict[str, object]]:
    """A record for each line of each launch. Its cycles are summed over the cores."""
    return [
        {
            "launch": number,
            "kernel": launch.kernel,
            "file": row.file,
            "line": row.line,
            "source": row.text.strip(),
            "modelled_cycles": row.cycles,
            "active_lanes": row.active_lanes,
            "cycles": {cause.name: row.causes.get(cause.name, 0) for cause in launch.timing.causes},
            "counters": row.counters,
        }
        | ({"is_estimate": True} if launch.timing.timed_groups else {})
        for number, launch in enumerate(launches, 1)
        if launch.timing
        for row in line_rows(launch)
    ]


def flat_rows(table: Sequence[dict[str, object]]) -> list[list[object]]:
    """A heading and rows, with a column for each cause and counter."""
    flat = [_flatten(record) for record in table]
    heading = list(dict.fromkeys(key for record in flat for key in record))
    return [list(heading), *([record.get(key) for key in heading] for record in flat)]


def _flatten(record: dict[str, object]) -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            prefix = "cycles_" if key == "cycles" else ""
            flat |= {prefix + name: count for name, count in value.items()}
        else:
            flat[key] = value
    return flat
