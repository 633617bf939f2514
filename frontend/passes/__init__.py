"""Does to arithmetic what a real compiler would, so that a kernel costs what compiled code costs.

Results and findings do not change. Memory accesses, barriers, transfers and divisions that could
fault stay as the source wrote them (effects.py), and the blocks keep their order.
"""

from dataclasses import replace

from simtlab.frontend import ir
from simtlab.frontend.passes.addresses import regroup_addresses
from simtlab.frontend.passes.branches import tidy_branches
from simtlab.frontend.passes.coalescing import coalesce
from simtlab.frontend.passes.dead_code import remove_dead_code
from simtlab.frontend.passes.hoisting import hoist_invariants
from simtlab.frontend.passes.induction import reduce_strength
from simtlab.frontend.passes.into_ssa import into_ssa
from simtlab.frontend.passes.out_of_ssa import out_of_ssa
from simtlab.frontend.passes.rotation import add_preheaders, rotate_loops
from simtlab.frontend.passes.simplify import simplify
from simtlab.frontend.target import Target


def optimise(kernel: ir.Kernel, target: Target) -> ir.Kernel:
    address = ir.integer(target.address_bits)
    blocks = add_preheaders(rotate_loops(tidy_branches(kernel.blocks)))
    function = into_ssa(blocks, kernel.parameters)

    # The address passes emit plain code, and leave the cleaning up to the passes after them.
    simplify(function)
    hoist_invariants(function)
    regroup_addresses(function, address)
    hoist_invariants(function)
    simplify(function)
    if function.graph.loops:
        reduce_strength(function, address)
        simplify(function)
        hoist_invariants(function)
    remove_dead_code(function)

    blocks = tidy_branches(coalesce(out_of_ssa(function), kernel.parameters))
    return replace(kernel, blocks=tuple(blocks))
