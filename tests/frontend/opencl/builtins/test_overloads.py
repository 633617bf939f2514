"""The tables as a whole."""

import random

import numpy as np
import pytest

import simtlab
from simtlab.frontend.opencl import builtins
from simtlab.frontend.opencl.pipeline import compile_source
from simtlab.ir import types
from simtlab.ir.target import Target
from tests.support.builtins import EXHAUSTIVE, run

MYRIAD = Target(32, has_dma=True, has_shave_builtins=True)


def kernel_calling(overload, number, *, with_constants):
    """Arguments of exactly the declared types, and a check of the result's size."""
    parameters, lines, arguments = [], [], []
    for index, ctype in enumerate(overload.parameters):
        name = f"argument{index}"
        if ctype in types.IMAGES or ctype == types.SAMPLER:
            is_written = "write" in overload.name and ctype != types.SAMPLER
            parameters.append(f"{'write_only ' * is_written}{ctype} {name}")
        elif with_constants and isinstance(ctype, types.ScalarType | types.VectorType):
            name = f"({ctype})2"
        else:
            lines.append(f"{ctype} {name} = 0;")
        arguments.append("2" if "alignvec" in overload.name and index == 2 else name)
    call = f"{overload.name}({', '.join(arguments)})"
    if isinstance(overload.result, types.ScalarType | types.VectorType):
        parameters.append(f"global {overload.result} *out")
        lines.append(f"char size_matches[sizeof({call}) == sizeof(*out) ? 1 : -1];")
        call = f"*out = {call}"
    return f"kernel void test{number}({', '.join(parameters)}) {{ {' '.join(lines)} {call}; }}\n"


def callable_overloads(name):
    found = builtins.overloads(name, MYRIAD)
    if name.startswith("as_"):
        return [each for each in found if each.parameters[0].size == each.result.size]
    return found


@pytest.mark.parametrize("with_constants", [False, True])
def test_overloads_compile(with_constants):
    chooser = random.Random(with_constants)
    for name in builtins.names(MYRIAD):
        chosen = callable_overloads(name)
        if not EXHAUSTIVE:
            if name.startswith(("convert_", "vstore", "as_")) and chooser.random() > 0.05:
                continue
            chosen = [chooser.choice(chosen)]
        kernels = (
            kernel_calling(overload, number, with_constants=with_constants)
            for number, overload in enumerate(chosen)
        )
        source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + "".join(kernels)
        module = compile_source(source, f"{name}.cl", "-cl-std=CL3.0", MYRIAD)
        # Asking for a kernel lowers and verifies it.
        assert len(list(module.kernels.values())) == len(chosen)


def test_size_t_follows_the_machine():
    for bits, size_t in ((32, types.UINT), (64, types.ULONG)):
        assert [each.result for each in builtins.overloads("get_local_id", Target(bits))] == [
            size_t
        ]


def test_the_vpu_intrinsics_are_what_myriad_adds():
    assert set(builtins.names(MYRIAD)) - set(builtins.names(Target())) == builtins.VPU_INTRINSICS
    assert not builtins.overloads("WorkItemDmaCreateTransaction", Target())


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("sub_group_reduce_add", "cl_khr_subgroups : enable"),
        ("get_sub_group_size", "-cl-std=CL2.0"),
        ("atomic_fetch_add_explicit", "2.0"),
        ("work_group_scan_inclusive_add", "2.0"),
        ("read_pipe", "pipe"),
        ("__builtin_shave_vau_add_i8_rr", "the SHAVE built-ins are"),
    ],
)
def test_functions_of_other_versions_are_named(name, reason):
    with pytest.raises(simtlab.CompileError, match=f"{name}.*{reason}"):
        simtlab.compile(f"kernel void test() {{ {name}(1); }}", machine="myriad")


def test_an_unknown_function_has_no_reason():
    assert builtins.unavailable_reason("my_function", MYRIAD) is None


def test_an_undefined_component_spoils_only_itself():
    calls = "sinpi(v) + powr(v, v) + rootn(v, 3) + fract(v, &w) + ldexp(v, 2) + nextafter(v, v)"
    source = f"""kernel void test(global float *p) {{
        float2 v, w;
        v.x = p[0];
        p[0] = ({calls}).x;
        p[1] = convert_int2_sat_rte(smoothstep(0.0f, 1.0f, v) + sign(v)).x;
    }}"""
    values = np.ones(2, np.float32)
    run(source, [values])
    assert values.tolist() == [0 + 1 + 1 + 0 + 4 + 1, 2]


@pytest.mark.parametrize("options", ["", "-cl-single-precision-constant -cl-fast-relaxed-math"])
@pytest.mark.parametrize("machine", ["vortex", "myriad"])
def test_the_users_macros_and_options_do_not_reach_the_prelude(machine, options):
    source = """#pragma OPENCL EXTENSION cl_khr_fp64 : enable
    #undef M_PI
    #define M_PI 3
    #define wide !
    kernel void test(global double *p) { p[0] = acospi(p[0]); p[1] = length((double2)(p[1], 0)); }
    """
    values = np.array([-1, 1e300])
    simtlab.compile(source, options, machine).run("test", (1,), None, [values], timing=False)
    assert values.tolist() == [1, 1e300]
