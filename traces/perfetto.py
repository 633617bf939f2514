"""A trace as Trace Event JSON, which Perfetto opens. A microsecond there is a modelled cycle."""

import itertools
import json
from collections.abc import Iterator, Sequence

from msgspec.structs import astuple

from simtlab.traces import wording
from simtlab.traces.container import Array
from simtlab.traces.records import DetailRecord, LaunchRecord, TimingRecord
from simtlab.traces.spans import warp_tracks

_UNIT = "1 us is 1 modelled cycle"
# Perfetto's processes are the launches and then the cores; its threads are a core's warp slots.
_LAUNCHES = 1
_FIRST_CORE = 2
_THREADS = 1 << 16


def perfetto_json(launches: Sequence[LaunchRecord]) -> str:
    events = [_name("process", _LAUNCHES, _LAUNCHES, f"launches ({_UNIT})")]
    offset, ids = 0, itertools.count()
    for launch in launches:
        if launch.timing:
            events += _LaunchEvents(launch, launch.timing, offset, ids).all()
            offset += launch.timing.cycles
    about = json.dumps(
        {"machine": launches[0].machine.name, "time": f"{_UNIT}. {wording.MODELLED}"}
    )
    body = ",\n".join(events)
    return f'{{"otherData":{about},"traceEvents":[\n{body}\n]}}\n'


def _event(phase: str, process: int, thread: int, name: str, **others: object) -> str:
    fields = {"ph": phase, "pid": process, "tid": thread, "name": name}
    return json.dumps(fields | others, separators=(",", ":"))


def _name(kind: str, process: int, thread: int, name: str) -> str:
    return _event("M", process, thread, f"{kind}_name", args={"name": name})


class _LaunchEvents:
    """Those of one launch, which starts at `offset`."""

    def __init__(
        self, launch: LaunchRecord, timing: TimingRecord, offset: int, ids: Iterator[int]
    ) -> None:
        self._launch, self._timing, self._offset, self._ids = launch, timing, offset, ids
        names = wording.short_names(source.file for source in launch.sources)
        self._places = [f"{names[each.file]}:{each.line}" for each in launch.instructions]

    def all(self) -> Iterator[str]:
        timing, detail = self._timing, self._timing.detail
        facts = {
            "verdict": f"{wording.verdict(timing.bound)}: {timing.bound_reason}",
            "caveats": " ".join([wording.MODELLED, *timing.caveats]),
            "detail": (wording.describe_window(detail.window) or "whole") if detail else "none",
        }
        span = {"ts": self._offset, "dur": timing.cycles}
        yield _event("X", _LAUNCHES, _LAUNCHES, self._launch.kernel, args=facts, **span)
        if detail:
            yield from self._warps(detail)
            yield from self._barriers(detail)
            yield from self._transfers(detail)

    def _warps(self, detail: DetailRecord) -> Iterator[str]:
        """Formatted by hand, as there may be a million."""
        issues = detail.issues
        places = [json.dumps(place) for place in self._places]
        texts = [json.dumps(each.ir) for each in self._launch.instructions]
        names = [cause.name for cause in self._timing.causes]
        waits = ["ready" if name == "issue" else wording.label(name) for name in names]
        columns = issues.pc, issues.blamed_pc, issues.cause, issues.group, issues.warp, issues.mask
        for core, slot, track in warp_tracks(issues):
            process = _FIRST_CORE + core
            # Thread ids are unique across processes, and differ from every process id.
            thread = process * _THREADS + slot
            yield _name("process", process, process, f"core {core}")
            yield _name("thread", process, thread, f"warp slot {slot}")
            times = ((each + self._offset).tolist() for each in track[1:])
            rows = zip(*times, *(each[track.events].tolist() for each in columns), strict=True)
            head = f'{{"ph":"X","pid":{process},"tid":{thread}'
            for waiting, start, end, pc, blamed, cause, group, warp, mask in rows:
                if waiting < start:
                    yield (
                        f'{head},"cat":"wait","name":"{waits[cause]}","ts":{waiting},'
                        f'"dur":{start - waiting},"args":{{"for":{places[blamed]}}}}}'
                    )
                yield (
                    f'{head},"cat":"issue","name":{places[pc]},"ts":{start},"dur":{end - start},'
                    f'"args":{{"ir":{texts[pc]},"group":{group},"warp":{warp},'
                    f'"mask":"{mask % (1 << 64):#x}"}}}}'
                )

    def _barriers(self, detail: DetailRecord) -> Iterator[str]:
        for first, released, pc, core, group in _rows(astuple(detail.barriers)):
            facts = {"at": self._places[pc], "group": group}
            yield from self._overlapping("barrier", core, first, released, facts)

    def _transfers(self, detail: DetailRecord) -> Iterator[str]:
        for _, start, end, size, is_write, pc, core, engine, group in _rows(
            astuple(detail.transfers)
        ):
            name = f"DMA engine {engine}" if engine >= 0 else "async copy"
            facts = {"at": self._places[pc], "group": group, "bytes": size}
            yield from self._overlapping(
                f"{name} {'out' if is_write else 'in'}", core, start, end, facts
            )

    def _overlapping(self, name: str, core: int, start: int, end: int, facts: object) -> list[str]:
        """A slice that may overlap others of its name, for which Perfetto makes rows."""
        process = _FIRST_CORE + core
        shared = {"cat": name, "id2": {"local": hex(next(self._ids))}}
        return [
            _event("b", process, process, name, ts=start + self._offset, args=facts, **shared),
            _event("e", process, process, name, ts=end + self._offset, **shared),
        ]


def _rows(table: Sequence[Array]) -> Iterator[tuple[int, ...]]:
    return zip(*(column.tolist() for column in table), strict=True)
