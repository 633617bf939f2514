"""Samplers (section 5.5)."""

from simtlab.base.errors import LaunchError
from simtlab.driver.opencl.calls import (
    Query,
    UInt,
    as_handle,
    as_properties,
    as_uint,
    entry,
    read_properties,
    reference_counted,
)
from simtlab.driver.opencl.context import Context, InContext
from simtlab.driver.opencl.errors import ClError, Code, require
from simtlab.simulator import images

_ADDRESSING = dict(
    enumerate(("none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"), start=0x1130)
)
_FILTERS = dict(enumerate(("nearest", "linear"), start=0x1140))
_DEFAULTS = {0x1152: 1, 0x1153: 0x1132, 0x1154: 0x1140}  # Normalized, clamped and nearest


class Sampler(InContext):
    type_name, invalid = "cl_sampler", Code.INVALID_SAMPLER
    properties = b""

    def __init__(self, context: Context, normalized: bool, addressing: int, filter: int) -> None:
        self.argument = images.Sampler(normalized, _ADDRESSING[addressing], _FILTERS[filter])
        super().__init__(context)
        self.addressing = addressing
        self.filter = filter


reference_counted(Sampler, "Sampler")


@entry("clCreateSampler")
def create_sampler(context: Context, normalized: UInt, addressing: UInt, filter: UInt) -> Sampler:
    require(addressing in _ADDRESSING, Code.INVALID_VALUE, f"{addressing:#x} is no addressing mode")
    require(filter in _FILTERS, Code.INVALID_VALUE, f"{filter:#x} is no filter mode")
    try:
        return Sampler(context, bool(normalized), addressing, filter)
    except LaunchError:
        raise ClError(Code.INVALID_VALUE, "repeating needs normalized coordinates") from None


@entry("clCreateSamplerWithProperties")
def create_sampler_with_properties(context: Context, properties: int) -> Sampler:
    listed = read_properties(properties)
    given = _DEFAULTS | dict(listed)
    is_sound = len(given) == len(_DEFAULTS) and len(dict(listed)) == len(listed)
    require(is_sound, Code.INVALID_VALUE, "a property repeats, or is not one of a sampler's three")
    sampler = create_sampler(context, *given.values())
    sampler.properties = as_properties(listed, properties)
    return sampler


@entry("clGetSamplerInfo")
def get_sampler_info(sampler: Sampler, query: Query) -> None:
    query.answer(
        {
            "CL_SAMPLER_REFERENCE_COUNT": as_uint(sampler.references),
            "CL_SAMPLER_PROPERTIES": sampler.properties,
            "CL_SAMPLER_CONTEXT": as_handle(sampler.context),
            "CL_SAMPLER_NORMALIZED_COORDS": as_uint(sampler.argument.normalized),
            "CL_SAMPLER_ADDRESSING_MODE": as_uint(sampler.addressing),
            "CL_SAMPLER_FILTER_MODE": as_uint(sampler.filter),
        }
    )
