"""The macros that every program starts with (OpenCL 1.2, sections 6.10, 6.12 and 9)."""

import math
from functools import cache

from simtlab.frontend.opencl.features import EXTENSIONS, features_of, macros_of
from simtlab.frontend.opencl.options import STANDARD_VERSIONS
from simtlab.frontend.opencl.preprocessor.expansion import COMPUTED_MACROS
from simtlab.frontend.opencl.preprocessor.lexer import read_lines
from simtlab.frontend.opencl.preprocessor.macros import Macro, parse_definition
from simtlab.frontend.sources import Sources
from simtlab.ir.target import Target

_EXTENSIONS = (
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
)

_KERNEL_EXEC = (
    "__kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(typen)))"
)
_LANGUAGE = {
    "CL_VERSION_1_0": 100,
    "CL_VERSION_1_1": 110,
    "CL_VERSION_1_2": 120,
    "CL_VERSION_2_0": 200,
    "CL_VERSION_3_0": 300,
    "__ENDIAN_LITTLE__": 1,
    "__IMAGE_SUPPORT__": 1,
    # Fixed, so that a source always compiles to the same program.
    "__DATE__": '"Jan  1 1970"',
    "__TIME__": '"00:00:00"',
    # Portable code asks these before it uses what clang adds, and then takes its plain path.
    "__has_builtin(name)": 0,
    "__has_extension(name)": 0,
    "__has_feature(name)": 0,
    "NULL": "((void*)0)",
    "kernel_exec(X, typen)": _KERNEL_EXEC,
    "__kernel_exec(X, typen)": _KERNEL_EXEC,
}

_INTEGER_LIMITS = {
    "CHAR_BIT": 8,
    "CHAR_MIN": "(-127 - 1)", "CHAR_MAX": 127,
    "SCHAR_MIN": "(-127 - 1)", "SCHAR_MAX": 127, "UCHAR_MAX": 255,
    "SHRT_MIN": "(-32767 - 1)", "SHRT_MAX": 32767, "USHRT_MAX": 65535,
    "INT_MIN": "(-2147483647 - 1)", "INT_MAX": 2147483647, "UINT_MAX": "0xffffffff",
    "LONG_MIN": "(-0x7fffffffffffffffL - 1)", "LONG_MAX": "0x7fffffffffffffffL",
    "ULONG_MAX": "0xffffffffffffffffUL",
}  # fmt: skip

_FLOAT_LIMITS = {  # Of half, float and double.
    "DIG": (3, 6, 15),
    "MANT_DIG": (11, 24, 53),
    "MAX_10_EXP": ("+4", "+38", "+308"),
    "MAX_EXP": ("+16", "+128", "+1024"),
    "MIN_10_EXP": (-4, -37, -307),
    "MIN_EXP": (-13, -125, -1021),
    "RADIX": (2, 2, 2),
    "MAX": ("0x1.ffcp15h", "0x1.fffffep127f", "0x1.fffffffffffffp1023"),
    "MIN": ("0x1.0p-14h", "0x1.0p-126f", "0x1.0p-1022"),
    "EPSILON": ("0x1.0p-10h", "0x1.0p-23f", "0x1.0p-52"),
}

_SPECIAL_VALUES = {
    "MAXFLOAT": "0x1.fffffep127f",
    "HUGE_VALF": "__builtin_inff()",
    "HUGE_VAL": "__builtin_inf()",
    "INFINITY": "__builtin_inff()",
    "NAN": '__builtin_nanf("")',
    "FP_ILOGB0": _INTEGER_LIMITS["INT_MIN"],
    "FP_ILOGBNAN": _INTEGER_LIMITS["INT_MAX"],
}

_MATH_CONSTANTS = {
    "M_E": math.e,
    "M_LOG2E": math.log2(math.e),
    "M_LOG10E": math.log10(math.e),
    "M_LN2": math.log(2),
    "M_LN10": math.log(10),
    "M_PI": math.pi,
    "M_PI_2": math.pi / 2,
    "M_PI_4": math.pi / 4,
    "M_1_PI": 1 / math.pi,
    "M_2_PI": 2 / math.pi,
    "M_2_SQRTPI": 2 / math.sqrt(math.pi),
    "M_SQRT2": math.sqrt(2),
    "M_SQRT1_2": math.sqrt(0.5),
}

_FLAGS = {
    "CLK_LOCAL_MEM_FENCE": 1,
    "CLK_GLOBAL_MEM_FENCE": 2,
    "CLK_NORMALIZED_COORDS_FALSE": 0,
    "CLK_NORMALIZED_COORDS_TRUE": 1,
    "CLK_ADDRESS_NONE": 0,
    "CLK_ADDRESS_CLAMP_TO_EDGE": 2,
    "CLK_ADDRESS_CLAMP": 4,
    "CLK_ADDRESS_REPEAT": 6,
    "CLK_ADDRESS_MIRRORED_REPEAT": 8,
    "CLK_FILTER_NEAREST": 0x10,
    "CLK_FILTER_LINEAR": 0x20,
}

# Numbered as the host API numbers them, each from its first value.
_IMAGE_CHANNELS = {
    0x10B0: "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL",
    0x10D0: "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 "
    "UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 "
    "UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24",
}


def extensions(target: Target) -> tuple[str, ...]:
    """The OpenCL extensions that `target` has, in one version of the language or another."""
    return (*_plain_extensions(target), *(name for names in EXTENSIONS.values() for name in names))


def _plain_extensions(target: Target) -> tuple[str, ...]:
    return (*_EXTENSIONS, "cl_khr_extended_async_copies") if target.has_dma else _EXTENSIONS


@cache
def predefined_macros(target: Target, standard: str, fast_relaxed_math: bool) -> dict[str, Macro]:
    """The result is shared between compilations: copy it before changing it."""
    values: dict[str, object] = {**_LANGUAGE, **_INTEGER_LIMITS, **_SPECIAL_VALUES, **_FLAGS}
    version = values["__OPENCL_C_VERSION__"] = STANDARD_VERSIONS[standard]
    # The device is of version 3.0, but programs in 1.2 take this macro for the language's version.
    values["__OPENCL_VERSION__"] = 300 if version >= 200 else 120
    if version >= 200:
        values |= {"ATOMIC_VAR_INIT(x)": "(x)", "ATOMIC_FLAG_INIT": 0, "CLK_IMAGE_MEM_FENCE": 4}
    if fast_relaxed_math:
        values["__FAST_RELAXED_MATH__"] = 1
    values |= dict.fromkeys([*_plain_extensions(target), *macros_of(features_of(version))], 1)
    for limit, (half, single, double) in _FLOAT_LIMITS.items():
        values |= {f"HALF_{limit}": half, f"FLT_{limit}": single, f"DBL_{limit}": double}
    for name, value in _MATH_CONSTANTS.items():
        values |= {f"{name}_H": f"{value}h", f"{name}_F": f"{value}f", name: value}
    for first, names in _IMAGE_CHANNELS.items():
        values |= {f"CLK_{name}": number for number, name in enumerate(names.split(), first)}

    sources = Sources()
    text = "\n".join(f"{name} {value}" for name, value in values.items())
    return COMPUTED_MACROS | {
        name.text: parse_definition(name, rest, sources)._replace(span=None)
        for name, *rest in read_lines(text, "<predefined>", sources)
    }
