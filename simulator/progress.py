"""How slow work makes itself known. The command line sets a listener that draws it."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar


class Listener:
    @contextlib.contextmanager
    def building(self, title: str) -> Iterator[None]:
        """Surrounds the one-time compile of a part of the simulator, such as "the engine"."""
        import logging

        logging.getLogger("simtlab").warning("simtlab: compiling %s, once for this machine", title)
        yield

    def running(self, kernel: str, groups_done: int, groups: int, warp_instructions: int) -> None:
        """Called many times a second during a launch."""


listener: ContextVar[Listener] = ContextVar("listener", default=Listener())  # noqa: B039
