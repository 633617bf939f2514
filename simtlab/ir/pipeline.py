"""From the kernel that a front end makes to the one that the simulator runs."""

from dataclasses import replace

from simtlab import ir
from simtlab.ir.inlining import inline_calls
from simtlab.ir.ordering import order_blocks, order_fault
from simtlab.ir.spaces import resolve_spaces
from simtlab.ir.target import Target
from simtlab.ir.verifier import verify


def prepare(
    kernel: ir.Kernel, target: Target, *, optimise: bool, is_structured: bool = False
) -> ir.Kernel:
    """`is_structured` says that the blocks stand as the statements of a source without `goto`."""
    kernel = resolve_spaces(inline_calls(kernel), target)
    kernel = replace(kernel, blocks=order_blocks(kernel.blocks, is_structured=is_structured))
    if optimise:
        from simtlab.ir import passes  # A start from the cache should not pay for these.

        kernel = passes.optimise(kernel, target)
        # A folded branch can leave a loop that had two ways in with only the later one.
        if not is_structured and order_fault(kernel.blocks):
            kernel = replace(kernel, blocks=order_blocks(kernel.blocks))
    verify(kernel)
    return kernel
