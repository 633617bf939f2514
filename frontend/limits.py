"""The compiler's limits, each far above real use, and the stack room that they call for."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Of expressions, statements, initialisers and inlined calls together. Chains of `else if`, of
# binary operators and of labels do not nest.
MAX_NESTING = 1024
MAX_TYPE_DEPTH = 64  # Pointers, arrays and structs within one another
MAX_INLINED_SIZE = 1_000_000  # Syntax nodes in a kernel, with every call inlined
MAX_TYPE_BYTES = (1 << 31) - 1
MAX_VARIABLE_BYTES = 256 << 20  # Also of a translation unit's constant data in all
MAX_LITERAL_LENGTH = 2000  # Characters in a number

_FRAMES_PER_LEVEL = 16
_recursion_limit_lock = threading.RLock()


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """Python's limit belongs to the whole process, so threads take turns."""
    with _recursion_limit_lock:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + MAX_NESTING * _FRAMES_PER_LEVEL)
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)
