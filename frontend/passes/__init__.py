"""What a real compiler does to arithmetic."""

from simtlab.frontend.ir import Kernel
from simtlab.frontend.target import Target


def optimise(kernel: Kernel, target: Target) -> Kernel:
    return kernel
