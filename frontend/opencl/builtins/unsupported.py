"""Functions of other OpenCL versions and of extensions, so that an error can say what they are."""

import re

from simtlab.frontend.opencl.builtins import myriad

_ATOMICS = "init|load|store|exchange|compare_exchange_.*|fetch_.*|flag_.*|work_item_fence"
_ORIGINS = (
    (r"(intel_|get_)?(max_|num_|enqueued_num_)?sub_group.*", "a sub-group function"),
    (rf"atomic_({_ATOMICS})(_explicit)?", "an OpenCL C 2.0 atomic"),
    (r"work_group_(barrier|all|any|broadcast|reduce_.*|scan_.*)", "an OpenCL C 2.0 function"),
    (r"get_(global_linear_id|local_linear_id|enqueued_local_size)", "an OpenCL C 2.0 function"),
    (r"ctz|to_(global|local|private)|get_fence", "an OpenCL C 2.0 function"),
    (r"(work_group_)?(reserve_|commit_)?(read|write)_pipe|get_pipe_.*", "a pipe function"),
    (r"enqueue_(kernel|marker)|get_default_queue|ndrange_[123]D", "a device-side enqueue function"),
    (r"(amd|arm|intel)_.*|__builtin_(amdgcn|nvvm)_.*", "a vendor's extension"),
    (r"__builtin_(?!shave_).*", "a built-in of C compilers"),
)


def unsupported_reason(name: str) -> str | None:
    if name.startswith("__builtin_shave_") and name not in myriad.SHAVE:
        return f"'{name}' is not supported; the SHAVE built-ins are {', '.join(myriad.SHAVE)}"
    for pattern, origin in _ORIGINS:
        if re.fullmatch(pattern, name):
            return f"'{name}' is {origin}, which is not supported: simtlab implements OpenCL C 1.2"
    return None
