"""Checks the built-ins that are written in OpenCL C."""

from simtlab.frontend.opencl.options import Options
from simtlab.frontend.opencl.preprocessor import preprocess
from simtlab.frontend.opencl.semantics.checker import check_unit
from simtlab.frontend.opencl.semantics.typed import Function
from simtlab.frontend.sources import Sources
from simtlab.ir.target import Target


def check_library_function(text: str, target: Target) -> Function:
    """The last function in `text`, which sees none of the user's macros or options."""
    options, sources = Options(standard="CL3.0", is_library=True), Sources()
    # The plainest machine's macros, since it has doubles and the target may not advertise them
    tokens = preprocess(text, "<built-in>", options, Target(target.address_bits), sources)
    return check_unit(tokens, target, options, sources).functions[-1]
