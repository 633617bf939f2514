"""Fused code gives the same bytes, findings and cycles as the plain handlers."""

import numpy as np
import pytest

import simtlab
from simtlab.simulator.engine.encoding import Variant, encode
from simtlab.simulator.engine.fusion import tiering
from simtlab.simulator.engine.state import Instruction, LogLevel
from simtlab.simulator.native import column

MODES = {"results": {"check": False, "timing": False}, "both": {}}
MIXED = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global float *a, global int *b, global int *frozen, int n) {
    local int tile[64];
    int i = get_global_id(0), l = get_local_id(0), own[4] = {1, 2, 3, 4};
    float4 v = vload4(0, a + 3 * i - 2);
    for (int k = 0; k < n + i % 3; k++) {
        tile[l] = b[i] * 40000 + k;
        if (k < n) barrier(CLK_LOCAL_MEM_FENCE);
        own[k & 3] += tile[(l * 7 + k) % 65] / (k - 2);
        v = v.yzwx * exp(v.x * 0.01f) + (half)own[(k + l) & 3] * 0.001f;
        v[k & 3] = as_float2(as_ulong(v.xy) >> 1).y + v[(l + k) & 3];
        if (l % 5 > k) b[i] = b[i] + (int)v.z + (k & 1 ? b + i : (global int *)a + i)[0];
    }
    if (i % 2) frozen[i] = own[n & 3];
    b[i + 9] = b[i];
    vstore4(v, 0, a + 4 * i + 2);
}"""


def run_mixed(program, mode):
    a = np.linspace(-3, 3, 4 * 112, dtype=np.float32)
    b, frozen = np.arange(112, dtype=np.int32) ** 3, np.zeros(112, np.int32)
    frozen.flags.writeable = False
    result = program.run("k", 112, 56, [a, b, frozen, 5], **MODES[mode])
    return a.tobytes(), b.tobytes(), result.findings, result.warnings, result.cycles


def fused_runs(program, lanes, mode):
    level = LogLevel.OFF if mode == "results" else LogLevel.CHECKS
    code = encode(program.module.kernels["k"], Variant(lanes, False, level))
    return np.count_nonzero(column(code.instruction_table, Instruction.run_length))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("lanes", [1, 4, 12, 32])
def test_fused_code_does_what_the_handlers_do(monkeypatch, lanes, mode):
    monkeypatch.setattr(tiering, "VISITS_BEFORE_COMPILING", 1)
    machine = simtlab.load_machine("vortex", lanes=lanes, warps=64)
    program = simtlab.compile(MIXED, machine=machine)
    assert fused_runs(program, lanes, mode) == 0
    plain = run_mixed(program, mode)
    assert fused_runs(program, lanes, mode) > 5
    assert {each.kind for each in plain[2]} >= {"out-of-bounds", "readonly-write"}
    assert run_mixed(program, mode) == plain


def test_only_what_is_hot_is_compiled_and_then_it_is_loaded_early(monkeypatch):
    monkeypatch.setattr(tiering, "VISITS_BEFORE_LOADING", 100)
    monkeypatch.setattr(tiering, "VISITS_BEFORE_COMPILING", 10_000)
    factor = np.random.default_rng().integers(1 << 30) * 2 + 1  # So that no cache has it yet
    source = f"""kernel void k(global uint *a, int n) {{
        uint x = 1;
        while (n--) x *= {factor}u;
        *a = x;
    }}"""
    counts = []
    for number, trips in enumerate((1000, 20_000, 50, 1000)):
        program, out = simtlab.compile(source + "\n" * number), np.zeros(1, np.uint32)
        program.run("k", 1, 1, [out, trips], **MODES["results"])
        assert out[0] == pow(int(factor), trips, 1 << 32)
        counts.append(fused_runs(program, 32, "results"))
    assert counts == [0, 1, 0, 1]
