"""Findings, cycles and variables are shown in the user's own source."""

import re
import subprocess
import sys

import numpy as np
import pytest

import simtlab
from simtlab.frontend.importer import pipeline
from simtlab.ir import types
from tests.support.spirv import write_module

HEADER = """
template <typename T> struct accessor {
    global T *data;
    global T &at(int i) const { return data[i]; }
    T read(int i) const { return at(i); }
};
template <typename F> void for_each_item(F body) { body(get_global_id(0)); }
"""
SOURCE = """#include "include/sycl/accessor.h"
struct Point { float weights[2][3]; unsigned char tag; };
float neighbour(accessor<float> in, int i) {
    return in.read(i + 1);
}
kernel void shift(global float *in, global float *out) {
    Point point = {{{1, 2, 3}, {4, 5, 6}}, 200};
    for_each_item([&](int i) {
        out[i] = neighbour({in}, i) + point.weights[1][i % 3];
    });
}
"""


def module(folder, flags):
    (folder / "include/sycl").mkdir(parents=True, exist_ok=True)
    (folder / "include/sycl/accessor.h").write_text(HEADER)
    return write_module(folder, SOURCE, f"-cl-std=clc++ {flags}")


def run(path, **switches):
    arguments = [np.ones(8, np.float32), np.zeros(8, np.float32)]
    return simtlab.compile_file(path).run("shift", 8, 8, arguments, **switches)


def test_a_librarys_headers_are_folded_into_the_call_path(tmp_path):
    result = run(module(tmp_path, "-O0 -g"))
    [finding] = result.findings
    assert (finding.kind, finding.file, finding.line) == (
        "out-of-bounds",
        str(tmp_path / "kernel.cl"),
        4,
    )
    assert "reads in[8] through `in.read(i + 1)`" in finding.message
    calls = [(each.line, each.message) for each in finding.related if "called" in each.message]
    assert calls == [(9, "neighbour is called here"), (8, "lambda is called here")]
    assert {each.file for each in result.lines} == {finding.file}


def test_calls_that_the_compiler_inlined_keep_their_lines(tmp_path):
    [finding] = run(module(tmp_path, "-O2 -g"), timing=False).findings
    assert (finding.file, finding.line) == (str(tmp_path / "kernel.cl"), 4)


def test_variables_have_the_sources_types(tmp_path):
    program = simtlab.compile_file(module(tmp_path, "-O0 -g"), "-cl-opt-disable")
    variables = {
        (v.frame.function, v.name): v.ctype for v in program.module.kernels["shift"].variables
    }
    assert {frame for frame, _ in variables} == {"shift", "lambda", "neighbour"}
    weights = types.ArrayType(types.ArrayType(types.FLOAT, 3), 2)
    members = [(m.name, m.type, m.offset) for m in variables["shift", "point"].members]
    assert members == [("weights", weights, 0), ("tag", types.UCHAR, 24)]
    assert variables["lambda", "i"] == types.INT


def test_the_debugger_prints_members_elements_references_and_results(tmp_path):
    path = module(tmp_path, "-O0 -g")
    commands = (
        "break 9\nrun\nprint point.weights[1][2]\nprint point.tag\nbreak 4\nc\ndelete\nfinish\n"
    )
    arguments = ["--global", "8", "--arg", "in=zeros:9", "--arg", "out=zeros:8"]
    command = [sys.executable, "-m", "simtlab", "debug", path, *arguments]
    shown = subprocess.run(command, input=commands, capture_output=True, text=True).stdout
    assert "point.weights[1][2] = 6.0" in shown
    assert "point.tag = 200" in shown
    assert re.search("returned.* 0.0", shown), shown


def test_without_debug_information_it_runs_and_names_the_flag(tmp_path):
    path = module(tmp_path, "-O0")
    program = simtlab.compile_file(path)
    [warning] = program.warnings
    assert "compile it with -g" in warning
    [finding] = run(path).findings
    assert "OpLoad" in program.module.sources[finding.file].split("\n")[finding.line - 1]


def test_the_source_may_be_gone(tmp_path):
    path = module(tmp_path, "-O0 -g")
    (tmp_path / "kernel.cl").unlink()
    [finding] = run(path, trace=tmp_path / "run.trace").findings
    assert finding.line == 4
    assert simtlab.load_trace(tmp_path / "run.trace").findings[0].line == 4


def test_a_kernel_is_lowered_only_once(tmp_path, monkeypatch):
    path = module(tmp_path, "-O0 -g")
    first = run(path)
    monkeypatch.setattr(pipeline, "FunctionLowering", lambda *_: pytest.fail("not from the cache"))
    assert run(path).cycles == first.cycles
