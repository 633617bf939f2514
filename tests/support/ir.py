"""Looking at the IR of a small kernel."""

from simtlab import ir
from simtlab.frontend.opencl.pipeline import compile_source
from simtlab.ir.flow import FlowGraph
from simtlab.ir.target import Target
from simtlab.simulator.arguments import Binding
from simtlab.simulator.launch import Launch
from simtlab.simulator.machine import load_machine
from simtlab.simulator.sizes import make_ndrange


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


def launch_of(source, global_size, local_size, args=(), options="", machine="vortex", **fields):
    """A launch of the source's only kernel, for tests that go below the public API."""
    profile = load_machine(machine)
    kernel = compile_kernel(source, options, profile.address_bits)
    ndrange = make_ndrange(kernel, profile, global_size, local_size)
    return Launch(
        kernel, {"k.cl": source}, profile, ndrange, Binding(kernel, args).arguments, **fields
    )
