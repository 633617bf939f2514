"""Functions that simtlab lacks, so that an error can say what they are."""

import re

from simtlab.frontend.opencl.builtins import myriad

_ORIGINS = (
    (r"((work|sub)_group_)?(reserve_|commit_)?(read|write)_pipe|get_pipe_.*", "a pipe function"),
    (
        r"enqueue_(kernel|marker)|get_default_queue|ndrange_[123]D|get_kernel_.*",
        "a device-side enqueue function",
    ),
    (r"(amd|arm|intel|qcom)_.*|__builtin_(amdgcn|nvvm)_.*", "a vendor's extension"),
    (r"__builtin_(?!shave_).*", "a built-in of C compilers"),
)


def unsupported_reason(name: str) -> str | None:
    if name.startswith("__builtin_shave_") and name not in myriad.SHAVE:
        return f"'{name}' is not supported; the SHAVE built-ins are {', '.join(myriad.SHAVE)}"
    for pattern, origin in _ORIGINS:
        if re.fullmatch(pattern, name):
            return f"'{name}' is {origin}, which is not supported"
    return None
