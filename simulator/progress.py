"""How slow work makes itself known. The command line sets a listener that draws it."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import NamedTuple


class Status(NamedTuple):
    """How far a launch has come."""

    kernel: str
    groups_done: int
    groups: int
    warp_instructions: int
    fraction: float  # Of its work, as far as the groups so far tell
    could_sample: bool = False  # It is timed in full, and long enough for a sample to be quicker.


class Listener:
    @contextlib.contextmanager
    def building(self, title: str) -> Iterator[None]:
        """Surrounds the one-time compile of a part of the simulator, such as "the engine"."""
        import logging

        logging.getLogger("simtlab").warning("simtlab: compiling %s, once for this machine", title)
        yield

    def running(self, status: Status) -> None:
        """Called many times a second during a launch."""


listener: ContextVar[Listener] = ContextVar("listener", default=Listener())  # noqa: B039
