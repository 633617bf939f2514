"""Does to arithmetic what a real compiler would, so that a kernel costs what compiled code costs.

Results and findings do not change. Memory accesses, barriers, transfers and divisions that could
fault stay as the source wrote them (ir/effects.py), and the blocks keep their order.
"""

from dataclasses import replace

from simtlab import ir
from simtlab.ir.passes.addresses import regroup_addresses
from simtlab.ir.passes.bounds import remove_safe_checks
from simtlab.ir.passes.branches import tidy_branches
from simtlab.ir.passes.coalescing import coalesce
from simtlab.ir.passes.dead_code import remove_dead_code
from simtlab.ir.passes.hoisting import hoist_invariants
from simtlab.ir.passes.induction import reduce_strength
from simtlab.ir.passes.into_ssa import into_ssa
from simtlab.ir.passes.out_of_ssa import out_of_ssa
from simtlab.ir.passes.rotation import add_preheaders, rotate_loops
from simtlab.ir.passes.simplify import simplify
from simtlab.ir.target import Target


def optimise(kernel: ir.Kernel, target: Target) -> ir.Kernel:
    address = ir.integer(target.address_bits)
    blocks = add_preheaders(rotate_loops(tidy_branches(kernel.blocks)))
    function = into_ssa(blocks, kernel.parameters)

    # The address passes emit plain code, and leave the cleaning up to the passes after them.
    simplify(function)
    remove_safe_checks(function)
    hoist_invariants(function)
    regroup_addresses(function, address)
    hoist_invariants(function)
    simplify(function)
    if function.graph.loops:
        reduce_strength(function, address)
        simplify(function)
        hoist_invariants(function)
    remove_dead_code(function)

    blocks = coalesce(out_of_ssa(function), function.graph, kernel.parameters)
    return replace(kernel, blocks=tuple(tidy_branches(blocks)))
