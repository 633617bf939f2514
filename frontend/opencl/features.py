"""What later versions and extensions add to OpenCL C 1.2, and how a program asks for it.

A program that does not ask keeps those names free for its own use.
"""

import re
from collections.abc import Iterable
from enum import Flag, auto
from functools import reduce
from operator import or_

from simtlab.frontend.opencl.tokens import Token, TokenKind


class Feature(Flag):
    NONE = 0
    VERSION_2 = auto()  # What OpenCL C 2.0 adds, and the extensions that build on it
    SUB_GROUPS = auto()
    DOT_PRODUCTS = auto()
    BIT_OPERATIONS = auto()
    ALL = VERSION_2 | SUB_GROUPS | DOT_PRODUCTS | BIT_OPERATIONS


EXTENSIONS = {
    Feature.VERSION_2: ("cl_ext_float_atomics", "cl_khr_work_group_uniform_arithmetic"),
    Feature.SUB_GROUPS: (
        "cl_khr_subgroups",
        "cl_khr_subgroup_ballot",
        "cl_khr_subgroup_clustered_reduce",
        "cl_khr_subgroup_extended_types",
        "cl_khr_subgroup_non_uniform_arithmetic",
        "cl_khr_subgroup_non_uniform_vote",
        "cl_khr_subgroup_rotate",
        "cl_khr_subgroup_shuffle",
        "cl_khr_subgroup_shuffle_relative",
        "cl_intel_required_subgroup_size",
        "cl_intel_subgroups",
    ),
    Feature.DOT_PRODUCTS: ("cl_khr_integer_dot_product",),
    Feature.BIT_OPERATIONS: ("cl_khr_extended_bit_ops",),
}

# OpenCL C 3.0's optional features, each without its `__opencl_c_`
_OPTIONAL = {
    Feature.VERSION_2: (
        "3d_image_writes",
        "atomic_order_acq_rel",
        "atomic_order_seq_cst",
        "atomic_scope_all_devices",
        "atomic_scope_device",
        "fp64",
        "generic_address_space",
        "images",
        "int64",
        "program_scope_global_variables",
        "read_write_images",
        "subgroups",
        "work_group_collective_functions",
        *(
            f"ext_fp{bits}_{space}_atomic_{operations}"
            for bits in (16, 32, 64)
            for space in ("global", "local")
            for operations in ("add", "min_max", *["load_store"] * (bits == 16))
        ),
    ),
    Feature.DOT_PRODUCTS: (
        "integer_dot_product_input_4x8bit",
        "integer_dot_product_input_4x8bit_packed",
    ),
}
FEATURE_MACROS = {
    feature: tuple(f"__opencl_c_{name}" for name in names) for feature, names in _OPTIONAL.items()
}

_ENABLING_PRAGMA = re.compile(r"OPENCL EXTENSION (\w+) ?: ?enable")


def macros_of(features: Feature) -> list[str]:
    return [
        name for each in features for name in (*EXTENSIONS[each], *FEATURE_MACROS.get(each, ()))
    ]


def features_of(version: int, tokens: Iterable[Token] = ()) -> Feature:
    """Those of a version, and those that a pragma among `tokens` enables."""
    if version >= 200:
        return Feature.ALL
    pragma = TokenKind.PRAGMA
    pragmas = [token for token in tokens if token.kind is pragma]
    return reduce(or_, map(enabled_by, pragmas), Feature.NONE)


def enabled_by(pragma: Token) -> Feature:
    match = _ENABLING_PRAGMA.fullmatch(pragma.text)
    enabled = (each for each in ~Feature.VERSION_2 if match and match[1] in EXTENSIONS[each])
    return next(enabled, Feature.NONE)


def needs(what: str, feature: Feature = Feature.VERSION_2) -> str:
    """The error for using something that the program has not asked for."""
    message = f"{what} needs OpenCL C 2.0: add the option -cl-std=CL2.0 or -cl-std=CL3.0"
    if feature is Feature.VERSION_2:
        return message
    return (
        f"{message}, or '#pragma OPENCL EXTENSION {EXTENSIONS[feature][0]} : enable' to the source"
    )
