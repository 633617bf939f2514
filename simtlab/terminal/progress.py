"""One line of progress on standard error, if that is a terminal."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator

from simtlab.base.text import printable
from simtlab.simulator import progress

_QUIET_SECONDS = 0.5  # Anything quicker needs no progress.
_REDRAW_SECONDS = 0.1
_LONG_SECONDS = 3
_BAR_WIDTH = 12


class ProgressLine(progress.Listener):
    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self.is_held = False  # Drawing would wipe out a line of output that is not yet ended.
        self._is_shown = False
        self._started = time.monotonic()
        self._next_draw = self._started + _QUIET_SECONDS
        self._latest = progress.Status("", 0, 0, 0, 0)
        self._paced_from: tuple[float, int] | None = None  # A time, and the instructions by then

    @contextlib.contextmanager
    def building(self, title: str) -> Iterator[None]:
        if not self._is_terminal:
            with super().building(title):
                yield
            return
        finished = threading.Event()

        def tick() -> None:
            while not finished.wait(_REDRAW_SECONDS):
                self.show(f"compiling {title}, once for this computer")

        ticker = threading.Thread(target=tick, daemon=True)
        ticker.start()
        try:
            yield
        finally:
            finished.set()
            ticker.join()
            self.clear()

    def running(self, status: progress.Status) -> None:
        now, (kernel, done, groups, instructions, fraction, could_sample) = time.monotonic(), status
        if kernel != self._latest.kernel or instructions < self._latest.warp_instructions:
            self._paced_from = None
        self._latest = status
        parts = []  # The most useful come first, as a narrow terminal cuts off the last.
        if fraction and self._paced_from is None:
            self._paced_from = now, instructions
        elif fraction and self._paced_from and now > self._paced_from[0] + _QUIET_SECONDS:
            pace = max(1, instructions - self._paced_from[1]) / (now - self._paced_from[0])
            parts.append(f"about {_spell_seconds(instructions * (1 / fraction - 1) / pace)} left")
        if could_sample and now > self._started + _LONG_SECONDS:
            parts.append("try --sample")
        parts += f"{done:,}/{groups:,} groups", f"{instructions / 1e6:,.1f}M instructions"
        self.show(f"{kernel}: {', '.join(parts)}", fraction)

    def show(self, text: str, fraction: float | None = None) -> None:
        now = time.monotonic()
        if not self._is_terminal or self.is_held or now < self._next_draw:
            return
        self._next_draw = now + _REDRAW_SECONDS
        bar = "" if fraction is None else f"[{'#' * int(fraction * _BAR_WIDTH):.<{_BAR_WIDTH}}] "
        line = f"{now - self._started:3.0f} s {bar}{printable(text)}"
        width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        self._is_shown = True
        print(f"\r{line[: width - 1]}\x1b[K", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._is_shown = False


def _spell_seconds(seconds: float) -> str:
    return f"{max(1, seconds):.0f} s" if seconds < 100 else f"{seconds / 60:,.0f} min"


@contextlib.contextmanager
def showing_progress() -> Iterator[ProgressLine]:
    line = ProgressLine()
    token = progress.listener.set(line)
    try:
        yield line
    finally:
        progress.listener.reset(token)
        line.clear()
