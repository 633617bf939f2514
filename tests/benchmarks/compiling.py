"""CPU time and memory to compile long kernels: python -m tests.benchmarks.compiling [LINES ...]"""

import resource
import sys
import time
import uuid
from concurrent.futures import ProcessPoolExecutor

import simtlab


def mixed(lines):
    """Arithmetic, accesses, branches and loops."""
    for i in range(lines):
        if i % 4:
            yield f"s += a[g * n + {i}] * {i}.5f + sqrt(s); t ^= (b[g + {i}] + t) >> 3;"
        else:
            yield f"if (t > {i}) s = fmax(s, a[t % n]); else for (int j = 0; j < n; j++) t += b[j];"


def many_variables(lines):
    """Every variable is live across every branch."""
    count = lines // 3
    yield from (f"int v{i} = b[g + {i}];" for i in range(count))
    yield from (f"if (n > {i}) v{i} += v{(7 * i + 1) % count};" for i in range(count))
    yield from (f"b[g + {i}] = v{i};" for i in range(count))


def measure(shape, lines):
    body = "\n".join(shape(lines))
    source = f"""// {uuid.uuid4()}, so that the cache does not have it
    kernel void k(global float *a, global int *b, int n) {{
        int g = get_global_id(0), t = 0; float s = 0;\n{body}\na[g] = s; b[g] = t;
    }}"""
    start = time.process_time()
    assert simtlab.compile(source, machine="vortex").module.kernels["k"].blocks
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


if __name__ == "__main__":
    for shape in (mixed, many_variables):
        for lines in map(int, sys.argv[1:] or (2500, 10_000)):
            with ProcessPoolExecutor(1) as fresh:
                seconds, megabytes = fresh.submit(measure, shape, lines).result()
            print(
                f"{shape.__name__:15}{lines:7,} lines{seconds:6.1f} s{megabytes:6} MB", flush=True
            )
