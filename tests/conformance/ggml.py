"""Compiles the OpenCL back end of ggml (llama.cpp), and runs three of its kernels against numpy.

    cd /tmp && pip download --no-deps --no-binary llama-cpp-python llama-cpp-python
    python -m tests.conformance.ggml /tmp/llama_cpp_python-*.tar.gz

The exit status is 1 if a result is wrong, or a file fails that needs nothing of Qualcomm's.
"""

import argparse
import re
import sys
import tarfile
from pathlib import Path

import numpy as np

import simtlab
from simtlab.frontend.opencl.pipeline import compile_source
from simtlab.ir.target import Target

# What ggml's host program passes, with one of its choices for each macro
OPTIONS = "-cl-std=CL3.0 -cl-mad-enable -cl-unsafe-math-optimizations -cl-fast-relaxed-math"
MACROS = {
    "dsv4_hc": "HC_VEC=4",
    "flash_attn": "DK=64 DV=64 BLOCK_M=64 BLOCK_N=32 FA_SG=32",
    "fwht": "SRC_TYPE=half",
    "gemv_noshuffle": "SIMDGROUP_WIDTH=64",
    "gemv_noshuffle_q4_0_f32_spec": "LINE_STRIDE_A=2048 BLOCK_STRIDE_A=16384",
}
QUALCOMM = re.compile(r"qcom_(coop_mat|get_physical_sub_group_id|extra_vector_types)")


def read_sources(package):
    with tarfile.open(package) as archive:
        members = (each for each in archive if re.search(r"ggml-opencl/.*\.cl$", each.name))
        return {Path(each.name).stem: archive.extractfile(each).read().decode() for each in members}


def as_the_host_builds(name, sources):
    """The text and the options. The host puts a quantisation's table before its kernels."""
    macros = " ".join(each for start, each in MACROS.items() if name.startswith(start))
    quantisation = re.search(r"_(iq\d_[a-z]+)_", name.replace("iq1_m", "iq1_s"))
    table = sources.get(f"{quantisation[1]}_grid", "") if quantisation else ""
    return table + sources[name], " -D".join([OPTIONS, *macros.split()])


def survey(sources):
    """Print the counts, and return how many files failed without excuse."""
    compiled = kernels = excused = 0
    for name in sorted(sources):
        text, options = as_the_host_builds(name, sources)
        try:
            kernels += len(list(compile_source(text, name, options, Target()).kernels.values()))
            compiled += 1
        except simtlab.CompileError as error:
            if QUALCOMM.search(text):
                excused += 1
            else:
                print(error)
    print(
        f"{len(sources)} files: {compiled} compile, to {kernels} kernels; "
        f"{excused} need Qualcomm's built-ins"
    )
    return len(sources) - compiled - excused


def run(sources, file, kernel, lanes, sizes, arguments):
    machine = simtlab.load_machine("hopper", lanes=lanes)
    program = simtlab.compile(*as_the_host_builds(file, sources), machine)
    result = program.run(kernel, *sizes, arguments)
    return result.findings


def softmax(sources, random):
    rows, columns = 5, 300
    x, mask = random.normal(0, 3, (2, rows, columns)).astype(np.float32)
    out, row = np.zeros_like(x), 4 * columns
    strides = [row, row * rows, row * rows]
    arguments = [x, 0, mask, 0, x, 0, out, 0, columns, *strides, 1, 1, *strides, *strides]
    findings = run(
        sources,
        "softmax_f32",
        "kernel_soft_max",
        32,
        (32 * rows, 32),
        [*arguments, 0.5, 0.0, 1.0, 1.0, 1],
    )
    powers = np.exp(0.5 * x.astype(np.float64) + mask)
    return out, powers / powers.sum(axis=1, keepdims=True), findings


def rms_norm(sources, random):
    rows, columns = 5, 512
    x = random.normal(0, 3, (rows, columns)).astype(np.float32)
    out, row = np.zeros_like(x), 4 * columns
    arguments = [x, 0, out, 0, columns, rows, 1, 1, row, row * rows, row * rows, 1e-5]
    findings = run(
        sources, "rms_norm", "kernel_rms_norm", 32, (64 * rows, 64), [*arguments, simtlab.Local(8)]
    )
    return (
        out,
        x / np.sqrt(np.mean(x.astype(np.float64) ** 2, axis=1, keepdims=True) + 1e-5),
        findings,
    )


def quantised_product(sources, random):
    rows, columns = 16, 256
    blocks = np.zeros((rows, columns // 32), [("scale", np.float16), ("values", np.int8, 32)])
    blocks["scale"] = random.uniform(0.01, 0.1, blocks.shape)
    blocks["values"] = random.integers(-127, 128, blocks["values"].shape)
    vector, out = random.normal(0, 1, columns).astype(np.float32), np.zeros(rows, np.float32)
    matrix_strides, vector_strides = [blocks.strides[0], *[blocks.nbytes] * 2], [vector.nbytes] * 3
    arguments = [
        blocks.view(np.uint8),
        0,
        vector,
        0,
        out,
        0,
        columns,
        rows,
        *matrix_strides,
        1,
        *vector_strides,
    ]
    findings = run(
        sources,
        "mul_mv_q8_0_f32",
        "kernel_mul_mv_q8_0_f32",
        16,
        ((32, 2), (16, 2)),
        [*arguments, rows, 1, 1, 1],
    )
    matrix = blocks["scale"].astype(np.float64)[..., None] * blocks["values"]
    return out, matrix.reshape(rows, columns) @ vector, findings


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("package", type=Path)
    sources = read_sources(parser.parse_args().package)
    failures = 0
    for case in (softmax, rms_norm, quantised_product):
        actual, expected, findings = case(sources, np.random.default_rng(0))
        error = np.abs(actual - expected).max() / np.abs(expected).max()
        print(
            f"{case.__name__}: relative error {error:.1e}",
            *(each.message for each in findings),
            sep="\n  ",
            flush=True,
        )
        failures += bool(findings) or not error < 1e-5
    return int(failures + survey(sources) > 0)


if __name__ == "__main__":
    sys.exit(main())
