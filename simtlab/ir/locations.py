"""Where an instruction comes from: its span, the calls that led there, and any built-in."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from simtlab.ir.spans import Span


@dataclass(frozen=True, eq=False, slots=True)
class Frame:
    """One inlined call of one of the user's functions, or the kernel itself."""

    function: str
    call_site: Location | None = None


@dataclass(frozen=True, eq=False, slots=True)
class BuiltinCall:
    """One call of a built-in in the source. All instructions of its body share it."""

    name: str  # As the user's language spells it. It is for messages: nothing may test it.
    text: str = ""  # The whole call, as written
    # The math function that it computes, by its plain name: "sin" for `native_sin` or `__sinf`
    math: str | None = None
    is_approximate: bool = False  # A device may trade accuracy for speed.
    # It is only another way to write an access, so the user answers for its address.
    is_transparent: bool = False
    # Its arithmetic spells out what a device does within one instruction, such as a shift's clamp.
    is_absorbed: bool = False


class Location(NamedTuple):
    """Always a place in the user's source: the body of a built-in has its caller's span."""

    span: Span
    frame: Frame
    call: BuiltinCall | None = None

    @property
    def builtin(self) -> str | None:
        """The name of the built-in that the user called, for messages."""
        return self.call.name if self.call else None

    @property
    def is_internal(self) -> bool:
        """Whether its conditions and addresses are the library's business, not the user's."""
        return self.call is not None and not self.call.is_transparent
