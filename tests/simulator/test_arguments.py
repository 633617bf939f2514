"""What `Program.run` accepts, and what it says about the rest."""

import numpy as np
import pytest

import simtlab

SCALE = simtlab.compile("""
kernel void scale(global const int *in, global int *out, int factor) {
    out[get_global_id(0)] = in[get_global_id(0)] * factor;
}
kernel void staged(local int *scratch) { scratch[0] = 0; }
__attribute__((reqd_work_group_size(4, 2, 1)))
kernel void sizes(global int *out) {
    if (get_global_id(0) + get_global_id(1) == 0) *out = 10 * get_local_size(0) + get_local_size(1);
}
""")


def buffers():
    return np.arange(12, dtype=np.int32), np.zeros(12, np.int32)


def echo(ctype, value, result_dtype, prelude=""):
    source = f"{prelude} kernel void k(global {ctype} *out, {ctype} value) {{ *out = value; }}"
    out = np.zeros(1, result_dtype)
    assert simtlab.compile(source).run("k", 1, 1, [simtlab.Bytes(out), value]).findings == []
    return out[0]


def test_arguments_by_name():
    source, out = buffers()
    SCALE.run("scale", 12, None, {"factor": 3, "out": out, "in": source})
    assert out.tolist() == (source * 3).tolist()


@pytest.mark.parametrize(
    "disguise",
    [
        lambda a: a.astype(">i4"),
        lambda a: np.repeat(a, 2)[::2],
        lambda a: a[::-1].copy()[::-1],
        lambda a: np.asfortranarray(a.reshape(3, 4)),
        lambda a: np.frombuffer(bytearray(b"." + a.tobytes()), np.int32, offset=1),
    ],
    ids=["big-endian", "strided", "reversed", "column-major", "unaligned"],
)
def test_any_layout_gives_the_same_result(disguise):
    source, out = map(disguise, buffers())
    assert SCALE.run("scale", 12, 4, [source, out, -2]).findings == []
    assert out.ravel().tolist() == list(range(0, -24, -2))


def test_one_array_for_two_parameters():
    data = np.arange(24, dtype=np.int32)[::2]
    assert SCALE.run("scale", 12, 4, [data, data, 2]).findings == []
    assert data.tolist() == list(range(0, 48, 4))


@pytest.mark.parametrize(
    ("ctype", "value", "dtype"),
    [
        ("char", -128, np.int8),
        ("uint", 7.0, np.uint32),
        ("int", np.uint64(5), np.int32),
        ("ulong", 2**64 - 1, np.uint64),
        ("float", 3, np.float32),
        ("float", -np.inf, np.float32),
        ("half", 0.1, np.float16),
        ("double", np.array(0.1), np.float64),
        ("short4", (1, -2, 3, 4), (np.int16, 4)),
        ("float2", np.array([0.5, 2]), (np.float32, 2)),
    ],
)
def test_values_take_the_parameters_type(ctype, value, dtype):
    np.testing.assert_array_equal(echo(ctype, value, dtype), np.array(value, np.dtype(dtype).base))


def test_a_record_is_a_struct():
    layout = np.dtype([("tag", np.int8), ("weight", np.float64)], align=True)
    struct = "typedef struct { char tag; double weight; } item;"
    assert echo("item", np.array((5, 2.5), layout)[()], layout, struct).tolist() == (5, 2.5)
    with pytest.raises(simtlab.LaunchError, match=r"16 bytes, but got 9.*align=True"):
        echo("item", np.zeros((), "i1,f8"), layout, struct)


@pytest.mark.parametrize(
    ("members", "fields", "cause"),
    [
        # numpy aligns a pair of ints to 4 bytes, and OpenCL to 8.
        ("int a; int2 b; long c;", [("a", "i4"), ("b", "i4", 2), ("c", "i8")], "'b' at byte 8"),
        ("int a; int b;", [("b", "i4"), ("a", "i4")], "'a' at byte 0, but the record has it at 4"),
        ("int a;", [("a", "f4")], "'a' as int, but the record has it as float32"),
        ("float a; double b;", [("a", "f8"), ("b", "f8")], "'a' as float, but"),
        ("struct { float x; } a;", [("a", [("x", "i4")])], "'x' as float, but"),
    ],
)
def test_a_record_of_the_right_size_and_the_wrong_layout_is_refused(members, fields, cause):
    layout = np.dtype(fields, align=True)
    with pytest.raises(simtlab.LaunchError, match=cause):
        echo("item", np.zeros((), layout), layout, f"typedef struct {{ {members} }} item;")


def test_a_record_may_hold_the_bits_of_a_half():
    layout = np.dtype([("h", "u2"), ("n", "u2"), ("x", ">f4")])
    struct = "typedef struct { half h; short n; float x; } item;"
    echoed = echo("item", np.array((0x3C00, 2, 0.5), layout), "f2,i2,f4", struct)
    assert echoed.tolist() == (1, 2, 0.5)


def test_a_view_that_is_only_read_does_not_undo_writes_to_its_array():
    values = np.arange(8, dtype=np.int32)
    SCALE.run("scale", 2, 2, [values[::-1], values, 10])
    assert values.tolist() == [70, 60, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("ctype", "value", "cause"),
    [
        ("uchar", 256, "from 0 to 255"),
        ("uint", -1, "from 0 to 4294967295"),
        ("int", 2.5, "whole numbers"),
        ("int", float("nan"), "whole numbers"),
        ("int", "3", "needs a number"),
        ("int", np.zeros(3), "needs a number"),
        ("half", 1e6, "overflows half"),
        ("double", 10**400, "overflows double"),
        ("int4", (1, 2, 3), "sequence of 4"),
        ("int4", 1, "sequence of 4"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_value_that_does_not_fit_is_refused(ctype, value, cause):
    with pytest.raises(simtlab.LaunchError, match=f"argument 'value'.*{cause}"):
        echo(ctype, value, (np.uint8, 16))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (("scal", 12, 4, []), "did you mean 'scale'"),
        (("scale", 12, 4, [*buffers()]), r"takes \(in, out, factor\): 3 arguments, but got 2"),
        (("scale", 12, 4, {"facter": 1}), "did you mean 'factor'"),
        (("scale", 12, 4, {"factor": 1}), "no argument for in, out"),
        (("scale", 12, 4, [[1, 2], None, 1]), "'in'.*needs a numpy array"),
        (("scale", 12, 4, [np.array([None]), None, 1]), "array of numbers"),
        (("scale", 12, 5, [*buffers(), 1]), "round it up to 15"),
        (("scale", (12, 1), 4, [*buffers(), 1]), "same number of dimensions"),
        (("scale", 0, None, [*buffers(), 1]), "at least 1"),
        (("scale", (1, 1, 1, 1), None, [*buffers(), 1]), "one to three"),
        (("scale", 2**63, None, [*buffers(), 1]), "can count"),
        (("scale", 4096, 2048, [*buffers(), 1]), "at most 1,024"),
        (("staged", 1, 1, [np.zeros(4)]), r"Local\(nbytes\)"),
        (("staged", 1, 1, [simtlab.Local(0)]), "positive"),
        (("staged", 1, 1, [simtlab.Local(1 << 20)]), "scratch: 1,048,576.*has 65,536"),
        (("sizes", (8, 8), (2, 2), [None]), "requires the local size 4 x 2 x 1"),
    ],
)
def test_a_bad_launch_names_its_cause(call, cause):
    with pytest.raises(simtlab.LaunchError, match=cause):
        SCALE.run(*call)


def test_the_required_group_size_is_picked():
    out = np.zeros(1, np.int32)
    SCALE.run("sizes", (8, 8), None, [out])
    assert out[0] == 42


def test_private_memory_counts_where_it_shares_the_local_store():
    source = "kernel void k(global int *at) { int big[10000]; big[*at] = 1; }"
    program = simtlab.compile(source, machine="myriad")
    assert program.run("k", 12, None, [np.zeros(1, np.int32)]).findings == []
    with pytest.raises(simtlab.LaunchError, match=r"local and private memory.*big: 40,000 x 3"):
        program.run("k", 12, 3, [np.zeros(1, np.int32)])


def test_the_loaders_take_their_documented_parameters():
    assert simtlab.load_machine(name_or_path="vortex-mini", lanes=8).lanes == 8
    with pytest.raises(simtlab.CompileError, match="expected the name of a file"):
        simtlab.compile_file(path=None)


def pass_array(pointee, array):
    source = f"""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        typedef struct {{ int a; float b; }} pair;
        kernel void k(global {pointee} *p) {{ *(global uchar *)p = 1; }}"""
    return simtlab.compile(source).run("k", 1, 1, [array], timing=False)


@pytest.mark.parametrize(
    ("pointee", "dtype", "needed"),
    [
        ("float", "float64", "float32"),
        ("float", "int32", "float32"),
        ("float4", "uint8", "float32"),
        ("int", "int64", "int32"),
        ("uint", "float32", "uint32"),
        ("int", "bool", "int32"),
        ("short", "float16", "int16"),
        ("half", "float32", "float16"),
        ("float2", "complex128", "float32"),
        ("float2", "f8,f8", "float32"),
    ],
)
def test_an_array_of_another_type_is_refused_unless_its_bytes_are_meant(pointee, dtype, needed):
    array = np.zeros(16, dtype)
    for value in (array, simtlab.Uninitialized(array)):
        with pytest.raises(simtlab.LaunchError, match=rf"'p'.*astype\(np.{needed}\).*Bytes"):
            pass_array(pointee, value)
    for wrap in (simtlab.Bytes, lambda a: simtlab.Bytes(simtlab.Uninitialized(a))):
        array.view(np.uint8)[0] = 0
        assert pass_array(pointee, wrap(array)).passed
        assert array.view(np.uint8)[0] == 1
    assert pass_array(pointee, simtlab.Uninitialized(simtlab.Bytes(array))).passed


SUITED = """int:uint32 float4:float32 half:uint16 half:float16 uchar:float64 void:int16 pair:float64
    float2:complex64 float2:f4,f4 long:>i8"""


@pytest.mark.parametrize("case", SUITED.split())
def test_arrays_that_suit_their_pointers(case):
    pointee, dtype = case.split(":")
    assert pass_array(pointee, np.zeros(16, dtype)).passed


def test_a_required_sub_group_size_names_the_setting():
    source = "__attribute__((intel_reqd_sub_group_size(16))) kernel void k() {}"
    with pytest.raises(simtlab.LaunchError, match="--set lanes=16"):
        simtlab.compile(source, "-cl-std=CL3.0").run("k", 16, 16, [])
