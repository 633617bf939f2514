"""A timeline in text. Each column shows what took most of its cycles."""

from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from simtlab.terminal.screen import Piece, Screen
from simtlab.traces.container import Array
from simtlab.traces.records import DetailRecord, TimingRecord
from simtlab.traces.spans import Track, core_causes, coverage, track_of, waits_by_cause, warp_tracks
from simtlab.traces.wording import colour, describe_window, label

CORES_SHOWN = 4
WARPS_SHOWN = 4
_MARGIN = 12

# A letter and its style, so that the picture needs no colour
Glyph = tuple[str, str]
_BLANK, _READY, _TRANSFER = (" ", ""), (".", "dim"), ("=", "bold blue")
# The same in every picture. Capitals are for memory.
_LETTERS = {
    "issue": "#",
    "unit_busy": "u",
    "shared_fetch": "s",
    "fetch": "f",
    "branch": "b",
    "dependency": "d",
    "barrier": "|",
    "dispatch": ">",
    "idle": "_",
    "memory_latency": "L",
    "cache_miss": "M",
    "bank_conflict": "B",
    "uncoalesced": "U",
    "bandwidth": "W",
    "dma_wait": "D",
}


def show_timeline(screen: Screen, timing: TimingRecord) -> None:
    detail = timing.detail
    if not detail:
        return
    issues, window = detail.issues, detail.window
    screen.line()
    if not issues.cycle.size:
        screen.labelled("Timeline", "no events fell within the window. ", describe_window(window))
        return
    start, end = 0, timing.cycles
    if window.is_partial:
        start = max(int((issues.cycle - issues.waited).min()), (window.cycles or (0, 0))[0])
        end = int((issues.cycle + issues.cycles).max())
    columns = max(min(screen.width - _MARGIN, end - start), 1)
    painter = _Painter(timing, detail, np.linspace(start, max(end, start + 1), columns + 1))
    screen.labelled("Timeline", f"modelled cycles {start:,} to {end:,}")
    if window.is_partial:
        screen.labelled("", (describe_window(window), "yellow"))
    rows = list(painter.rows())
    for name, glyphs in rows:
        screen.line((f"  {name}".ljust(_MARGIN), "dim"), *glyphs)
    used = {glyph for _, glyphs in rows for glyph in glyphs}
    _show_legend(screen, {glyph: name for glyph, name in painter.names.items() if glyph in used})


def _show_legend(screen: Screen, names: Mapping[Glyph, str]) -> None:
    """It wraps between entries, so that no letter is parted from its name."""
    line: list[Piece] = []
    room = screen.width - _MARGIN
    for glyph, name in names.items():
        if line and room < len(f"# {name}"):
            screen.line(" " * _MARGIN, *line)
            line, room = [], screen.width - _MARGIN
        line += [glyph, f" {name}   "]
        room -= len(f"# {name}   ")
    screen.line(" " * _MARGIN, *line)


class _Painter:
    def __init__(self, timing: TimingRecord, detail: DetailRecord, edges: np.ndarray) -> None:
        self._detail, self._edges = detail, edges
        self.names: dict[Glyph, str] = {}
        names = [cause.name for cause in timing.causes]
        self._waits: list[Glyph] = []
        self._issue = (_LETTERS["issue"], colour("issue"))
        for name in names:
            glyph = _LETTERS.get(name, "?"), colour(name)
            self.names[glyph] = label(name)
            self._waits.append(_READY if name == "issue" else glyph)
        self._core_causes = core_causes(detail.issues, names)
        self.names |= {_READY: "ready", _TRANSFER: "transfer"}

    def rows(self) -> Iterator[tuple[str, list[Glyph]]]:
        issues, transfers = self._detail.issues, self._detail.transfers
        cores = np.unique(issues.core).tolist()
        tracks = list(warp_tracks(issues))
        for core in cores[:CORES_SHOWN]:
            whole = track_of(issues, np.flatnonzero(issues.core == core))
            slots = {slot: track for owner, slot, track in tracks if owner == core}
            yield f"core {core}", self._paint(whole, self._core_causes)
            if (own := transfers.core == core).any():
                covered = coverage(transfers.start[own], transfers.end[own], self._edges)
                yield " DMA", [_TRANSFER if cycles > 0.5 else _BLANK for cycles in covered]
            if core == cores[0] and len(slots) > 1:
                for slot, track in islice(slots.items(), WARPS_SHOWN):
                    yield f" slot {slot}", self._paint(track, issues.cause)
        if len(cores) > CORES_SHOWN:
            yield f"... and {len(cores) - CORES_SHOWN} more cores, which --html shows", []

    def _paint(self, track: Track, causes: Array) -> list[Glyph]:
        waits = waits_by_cause(track, causes, len(self._waits), self._edges)
        cycles = [coverage(track.start, track.end, self._edges), *waits]
        unused = np.diff(self._edges) - np.sum(cycles, axis=0)
        glyphs = [self._issue, *self._waits, _BLANK]
        return [glyphs[winner] for winner in np.argmax([*cycles, unused], axis=0)]
