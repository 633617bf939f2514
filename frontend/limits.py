"""The compiler's limits, each far above real use, and the stack room that they call for."""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Of expressions, statements, initialisers and inlined calls together. Chains of `else if`, of
# binary operators and of labels do not nest.
MAX_NESTING = 4096
MAX_TYPE_DEPTH = 64  # Pointers, arrays and structs within one another
MAX_INLINED_SIZE = 1_000_000  # Syntax nodes in a kernel, with every call inlined
MAX_TYPE_BYTES = (1 << 31) - 1
MAX_VARIABLE_BYTES = 256 << 20  # Also of a translation unit's constant data in all
MAX_LITERAL_LENGTH = 2000  # Characters in a number

_FRAMES_PER_LEVEL = 16
_MANY_OBJECTS = 50_000
_interpreter_settings_lock = threading.RLock()


@contextmanager
def room_to_compile() -> Iterator[None]:
    """Let Python recurse to MAX_NESTING, and stop its collector from scanning the growing trees.

    Both settings belong to the whole process, so threads take turns.
    """
    with _interpreter_settings_lock:
        limit, was_collecting = sys.getrecursionlimit(), gc.isenabled()
        sys.setrecursionlimit(limit + MAX_NESTING * _FRAMES_PER_LEVEL)
        gc.disable()
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)
            if was_collecting:
                _spare_new_objects()
                gc.enable()


def _spare_new_objects() -> None:
    """Count a long program's trees as old, or the collector would scan each for nothing, twice."""
    if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()  # This leaves them in the oldest generation.
