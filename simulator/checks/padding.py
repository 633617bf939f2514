"""The bytes of a type that a correct program may leave unwritten, and still copy."""

import re
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from simtlab.ir.types import ArrayType, CType, StructType, VectorType

_FILLER_NAME = re.compile(r"(^|_)(pad(ding)?|unused|reserved|dummy)(\d*$|_)", re.IGNORECASE)


@lru_cache(maxsize=64)
def spare_bytes(ctype: CType) -> NDArray[np.bool_]:
    """Padding, and what is often as good as padding.

    That is the members named as filler, the bytes that some member of a union does not cover, and
    the arrays within a struct, which are commonly filled only up to a count.
    """

    @cache  # A struct may hold the same type many times over, at any depth.
    def of(ctype: CType) -> NDArray[np.bool_]:
        spare = np.zeros(ctype.size, np.bool_)
        match ctype:
            case ArrayType():
                spare[:] = True
            case VectorType(element=element, width=width):
                spare[element.size * width :] = True
            case StructType(members=members, is_union=is_union):
                spare[:] = not is_union
                for member in members or ():
                    own = True if _FILLER_NAME.search(member.name) else of(member.type)
                    if is_union:
                        spare[: member.type.size] |= own
                        spare[member.type.size :] = True
                    else:
                        spare[member.offset :][: member.type.size] = own
        return spare

    return of(ctype)
