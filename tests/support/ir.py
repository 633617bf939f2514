"""Looking at the IR of a small kernel."""

from simtlab import ir
from simtlab.frontend.opencl.pipeline import compile_source
from simtlab.ir.flow import FlowGraph
from simtlab.ir.target import Target


def compile_kernel(source, options="", address_bits=64):
    """The IR of the source's only kernel."""
    (kernel,) = compile_source(source, "k.cl", options, Target(address_bits)).kernels.values()
    return kernel


def inner_loop(kernel):
    """The instructions of the last of the most deeply nested loops."""
    positions = {block.label: position for position, block in enumerate(kernel.blocks)}
    loop = max(FlowGraph(kernel.blocks).loops, key=lambda x: (x.depth, positions[x.header]))
    return [x for block in kernel.blocks if block.label in loop.blocks for x in block.instructions]


def mnemonics(instructions):
    return [
        x.op.mnemonic if isinstance(x, ir.Compute) else type(x).__name__.lower()
        for x in instructions
    ]
