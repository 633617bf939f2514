"""The examples and the checker's kernels give the same results by way of clang and SPIR-V.

.ci/run also sends the tests of the built-in functions that way, with detour.py.
"""

import functools
import re

import pytest

import simtlab
from simtlab.frontend import spirv
from simtlab.frontend.languages import OpenCL
from simtlab.ir import flow
from simtlab.ir.target import Target
from tests.frontend.opencl.language import test_facts
from tests.frontend.spirv.detour import take_detour
from tests.kernels.references import EXAMPLES
from tests.simulator.checks import test_kernels
from tests.support.spirv import translate

# Clang does not know the Myriad dialect.
PORTABLE = [name for name in EXAMPLES if not name.startswith(("dma_", "dense_", "correlation"))]
# llvm-spirv-14 needs a barrier's flags to be constant, and gives `mem_fence` a work-group's scope.
NOT_TRANSLATED = {
    "barrier_with_different_flags",
    "ticket_passed_on_by_collectives",
    "ticket_passed_to_the_group",
}
OPTIMISED = ["matmul_tiled", "reduce_sequential", "transpose_padded", "integral_image"]


@pytest.mark.parametrize(
    ("name", "flags"),
    [(name, "-O0 -g") for name in PORTABLE] + [(name, "-O2 -g") for name in OPTIMISED],
)
def test_example(name, flags, monkeypatch):
    take_detour(monkeypatch, flags)
    result = simtlab.load_launch(name).run(timing=False)
    assert result.passed
    assert bool(result.findings) == (name == "race_hidden")


@functools.cache
def compile_file(path, options, machine):
    return simtlab.compile_file(path, options, machine)


# llvm-spirv-14 crashes on aggregates.cl.
@pytest.mark.parametrize(("machine", "options"), [("vortex", ""), ("myriad", "-cl-opt-disable")])
@pytest.mark.parametrize(
    ("path", "name"), [each for each in test_facts.KERNELS if each.values[0].stem != "aggregates"]
)
def test_facts_of_the_language_hold(path, name, machine, options, monkeypatch):
    take_detour(monkeypatch, "-O0 -g")
    arguments = test_facts.buffers()
    result = compile_file(path, options, machine).run(name, 1, 1, arguments, timing=False)
    test_facts.assert_all_hold(path, arguments[0])
    assert result.findings == []


def without(source, kernels):
    """The other kernels stay on their lines."""

    def blank(match):
        return "\n" * match[0].count("\n") if match[1] in kernels else match[0]

    return re.sub(r"(?ms)^kernel [^{]*?void (\w+)\(.*?^}", blank, source)


@pytest.mark.parametrize(
    "stem", ["faults", "races", "undefined", "atomics", "copies", "orders", "sub_groups"]
)
def test_findings_are_on_the_same_lines(stem, monkeypatch, tmp_path):
    take_detour(monkeypatch, f"-O0 -g -I {test_kernels.FOLDER}")
    monkeypatch.setattr(
        test_kernels, "compile_variant", functools.cache(test_kernels.compile_variant.__wrapped__)
    )
    path = tmp_path / f"{stem}.cl"
    path.write_text(without((test_kernels.FOLDER / path.name).read_text(), NOT_TRANSLATED))
    cases = [each.values for each in test_kernels.list_cases() if each.values[0].stem == stem]
    found, expected = {}, {}
    for _, kernel, marks in cases:
        for is_fixed in [False, True] * (kernel not in NOT_TRANSLATED):
            reports = test_kernels.findings_of(path, kernel, test_kernels.SCHEDULES[0], is_fixed)
            found[kernel, is_fixed] = [(x.line, x.kind) for mark, x in reports if mark == "expect"]
            expected[kernel, is_fixed] = [
                (x[0], x[2]) for x in marks if x[1] == "expect" and not is_fixed
            ]
    assert found == expected


@pytest.mark.parametrize("file", ["tiling/tiled.cl", "reduction/sequential.cl"])
def test_unoptimised_code_comes_out_as_short_as_our_own(file):
    path, macros = simtlab.examples.FOLDER / file, "-D TILE=16 -D GROUP=64"

    def lengths(module):
        return {
            name: len(set(kernel.instructions()) - set(flow.only_for_checks(kernel)))
            for name, kernel in module.kernels.items()
        }

    own = lengths(OpenCL().compile(path.read_text(), str(path), macros, Target()))
    imported = lengths(
        spirv.compile_module(translate(path, f"-O0 -g {macros}"), "k.spv", "", Target())
    )
    assert imported == pytest.approx(own, rel=0.05)
