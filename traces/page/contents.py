"""The data in a page: the trace's records, with the words and colours to show them in."""

from collections.abc import Sequence
from dataclasses import is_dataclass
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from simtlab.base.errors import TraceError
from simtlab.traces import wording
from simtlab.traces.comparison import Comparison
from simtlab.traces.container import ContentError, fields_of, pack
from simtlab.traces.lines import lines_to_show, marked_lines, source_lines
from simtlab.traces.objections import objections_to
from simtlab.traces.records import Document, LaunchRecord, TimingRecord
from simtlab.traces.spans import core_causes


def page_contents(traces: Sequence[tuple[str, Document]], comparison: Comparison | None) -> bytes:
    contents = {
        "launches": [
            _launch(launch) | {"trace": number, "trace_name": name}
            for number, (name, run) in enumerate(traces)
            for launch in run.launches
        ],
        "runs": [
            {"objections": objections_to(run), "expectations": run.expectations}
            for _, run in traces
        ],
        "comparison": _to_data(comparison),
        "modelled": wording.MODELLED,
        "untimed": wording.UNTIMED,
    }
    try:
        return pack(_to_data(contents))
    except ContentError as error:
        raise TraceError(f"cannot make the page: {error}; record a smaller window") from None


def _launch(launch: LaunchRecord) -> dict[str, Any]:
    data: dict[str, Any] = _to_data(replace(launch, timing=None))
    names = wording.short_names(source.file for source in launch.sources)
    marked = marked_lines(launch.instructions, [*launch.findings, *launch.warnings])
    for source, (file, lines) in zip(data["sources"], source_lines(launch).items(), strict=True):
        source.update(
            name=names[file], shown=lines_to_show(marked.get(file, ()), len(lines), context=1)
        )
    timing = _timing(launch, launch.timing) if launch.timing else None
    words, spaces = wording.words_of(launch), wording.space_names(launch)
    for instruction in data["instructions"]:
        instruction["space"] = spaces.get(instruction["space"], instruction["space"])
    data["kernel"] = wording.name_kernels([launch])
    data["words"] = {
        "item": words.item,
        "group": words.short_group,
        "by_group": words.names_items_by_group,
    }
    return data | {"sizes": wording.describe_sizes(launch), "timing": timing}


def _timing(launch: LaunchRecord, timing: TimingRecord) -> dict[str, Any]:
    data: dict[str, Any] = _to_data(timing)
    data["verdict"] = wording.verdict(timing.bound)
    data["counter_labels"] = [wording.counter_label(name, launch) for name in timing.counters]
    for cause in data["causes"]:
        cause.update(label=wording.label(cause["name"]), colour=wording.colour(cause["name"]))
        if cause["name"] == "unit_busy" and timing.busy_unit:
            cause["label"] += f" ({timing.busy_unit})"
    if timing.detail:
        data["detail"]["partial"] = wording.describe_window(timing.detail.window)
        issues = data["detail"]["issues"]
        names = [cause.name for cause in timing.causes]
        issues["core_cause"] = core_causes(timing.detail.issues, names)
        # JavaScript's bit operators take 32 bits.
        mask = issues.pop("mask")
        issues.update(mask_low=mask.astype(np.int32).astype(np.int64), mask_high=mask >> 32)
    return data


def _to_data(data: Any) -> Any:
    """Dictionaries, lists and arrays, whose text cannot reorder a line."""
    if isinstance(data, Struct) or is_dataclass(data):
        data = fields_of(data)
    elif hasattr(data, "_asdict"):
        data = data._asdict()
    if isinstance(data, dict):
        return {key: _to_data(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_to_data(value) for value in data]
    return wording.plain(data) if isinstance(data, str) else data
