"""Compare random kernels with PoCL: python -m tests.conformance.random_kernels --count 2000"""

import argparse
import sys

from tests.conformance.random_kernels import pocl
from tests.conformance.random_kernels.comparison import disagreements
from tests.conformance.random_kernels.kernels import generate

BATCH = 50  # Kernels in one PoCL build


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many kernels")
    parser.add_argument("--show", type=int, metavar="SEED", help="print one kernel and stop")
    options = parser.parse_args()
    if options.show is not None:
        print(generate(options.show).source)
        return 0
    if not pocl.devices():
        parser.error("needs PoCL (Debian's pocl-opencl-icd)")

    seeds = range(options.first, options.first + options.count)
    agreeing = differing = 0
    for done in range(0, len(seeds), BATCH):
        kernels = [generate(seed) for seed in seeds[done : done + BATCH]]
        for kernel, expected in zip(kernels, pocl.reference_results(kernels), strict=True):
            if expected is None:
                print(f"seed {kernel.seed}: PoCL crashed or hung")
            elif lines := disagreements(kernel, expected):
                print(*lines, sep="\n")
                differing += 1
            else:
                agreeing += 1
        print(f"{done + len(kernels)} kernels: {agreeing} agree, {differing} differ", flush=True)
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
