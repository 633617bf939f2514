"""Instructions that OpenCL C never compiles to, in modules assembled by hand."""

import numpy as np
import pytest

import simtlab
from simtlab import ir
from simtlab.frontend import spirv
from simtlab.ir.target import Target
from tests.support.spirv import assemble, kernel_text

X = np.array([7, -7, 7, -7, 0, -1, 2**31 - 1, 0x01FF0280], np.int32)
Y = np.array([3, 3, -3, -3, 5, -1, 2, 0x7F80FF03], np.int32)
WIDE_X, WIDE_Y = X.astype(np.int64), Y.astype(np.int64)
UX, UY = X.view(np.uint32).astype(np.uint64), Y.view(np.uint32).astype(np.uint64)


def run(tmp_path, data, options=""):
    (tmp_path / "k.spv").write_bytes(data)
    out = np.zeros_like(X)
    result = simtlab.compile_file(tmp_path / "k.spv", options).run("k", len(X), None, [X, Y, out])
    assert result.findings == []
    return out


def second_of(name):
    return f"%both = Op{name} %pair %x %y \n %result = OpCompositeExtract %int %both 1"


def packed_dot(left, right):
    return (X.view(left).astype(int) * Y.view(right)).reshape(-1, 4).sum(axis=1)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("%result = OpSMod %int %x %y", np.mod(X, Y)),
        ("%result = OpSNegate %int %x", -X),
        ("%result = OpNot %int %x", ~X),
        (second_of("IAddCarry"), (UX + UY) >> 32),
        (second_of("ISubBorrow"), UX < UY),
        (second_of("UMulExtended"), (UX * UY) >> 32),
        (second_of("SMulExtended"), (WIDE_X * WIDE_Y) >> 32),
        ("%result = OpBitReverse %int %x", [int(f"{each:032b}"[::-1], 2) for each in UX]),
        ("%result = OpSatConvertSToU %int %x", np.maximum(X, 0)),
        ("%result = OpSDot %int %x %y PackedVectorFormat4x8Bit", packed_dot(np.int8, np.int8)),
        ("%result = OpSUDot %int %x %y PackedVectorFormat4x8Bit", packed_dot(np.int8, np.uint8)),
        (
            """%a = OpConvertSToF %float %x
            %b = OpConvertSToF %float %y
            %rest = OpFMod %float %a %b
            %result = OpConvertFToS %int %rest""",
            np.mod(X.astype(np.float32), Y.astype(np.float32)),
        ),
        (
            """%first = OpCompositeConstruct %pair %x %y
            %second = OpCompositeInsert %pair %one %first 1
            %less = OpSLessThan %bool %x %y
            %chosen = OpSelect %pair %less %first %second
            %result = OpCompositeExtract %int %chosen 1""",
            np.where(X < Y, Y, 1),
        ),
    ],
)
def test_arithmetic(code, expected, tmp_path):
    out = run(tmp_path, assemble(kernel_text(code)))
    assert out.tolist() == np.array(expected).astype(np.int64).astype(np.int32).tolist()


@pytest.mark.parametrize("ordered", ["Ord", "Unord"])
@pytest.mark.parametrize(
    ("name", "relation"),
    [
        ("Equal", np.equal),
        ("NotEqual", np.not_equal),
        ("LessThan", np.less),
        ("GreaterThanEqual", np.greater_equal),
    ],
)
def test_comparisons_of_nans(ordered, name, relation, tmp_path):
    code = f"""%a = OpBitcast %float %x
        %b = OpBitcast %float %y
        %holds = OpF{ordered}{name} %bool %a %b
        %result = OpSelect %int %holds %one %zero"""
    a, b = X.view(np.float32), Y.view(np.float32)
    with np.errstate(invalid="ignore"):
        expected = np.where(np.isnan(a) | np.isnan(b), ordered == "Unord", relation(a, b))
    assert run(tmp_path, assemble(kernel_text(code))).tolist() == expected.tolist()


@pytest.mark.parametrize("options", ["", "-cl-opt-disable"])
def test_phis_that_swap_in_a_loop_with_two_ways_in(options, tmp_path):
    code = """%less = OpSLessThan %bool %x %y
        OpBranchConditional %less %top %middle
        %top = OpLabel
        %a = OpPhi %int %x %entry %d %middle
        %b = OpPhi %int %y %entry %c %middle
        %n = OpPhi %int %zero %entry %next %middle
        OpBranch %middle
        %middle = OpLabel
        %c = OpPhi %int %a %top %x %entry
        %d = OpPhi %int %b %top %y %entry
        %m = OpPhi %int %n %top %one %entry
        %next = OpIAdd %int %m %one
        %again = OpIEqual %bool %next %one
        OpBranchConditional %again %top %exit
        %exit = OpLabel
        %result = OpCopyObject %int %c"""
    out = run(tmp_path, assemble(kernel_text(code)), options)
    assert out.tolist() == np.maximum(X, Y).tolist()


@pytest.mark.parametrize(("pointee", "step"), [("%char", "%eight"), ("%long", "%one")])
def test_an_optimiser_may_reach_into_a_built_in_variable(pointee, step, tmp_path):
    code = f"""%start = OpBitcast %parts %ids
        %second = OpPtrAccessChain %parts %start {step}
        %low = OpBitcast %input_ints %second
        %result = OpLoad %int %low
        %two = OpIAdd %int %one %one
        %row = OpIMul %int %result %two
        %cell = OpPtrAccessChain %ints %out %row
        OpStore %cell %result
        OpReturn
        %rest = OpLabel"""
    declarations = f"""%char = OpTypeInt 8 0
        %eight = OpConstant %int 8
        %parts = OpTypePointer Input {pointee}
        %input_ints = OpTypePointer Input %int"""
    (tmp_path / "k.spv").write_bytes(assemble(kernel_text(code, declarations=declarations)))
    out = np.full(6, -1, np.int32)
    simtlab.compile_file(tmp_path / "k.spv").run("k", (2, 3), None, [X, Y, out], timing=False)
    assert out.tolist() == [0, 0, 1, 1, 2, 2]


def test_a_block_may_stand_before_the_one_that_computes_its_operands(tmp_path):
    code = """OpBranch %first
        %second = OpLabel
        %result = OpIAdd %int %difference %one
        OpBranch %last
        %first = OpLabel
        %difference = OpISub %int %x %y
        OpBranch %second
        %last = OpLabel"""
    assert run(tmp_path, assemble(kernel_text(code))).tolist() == (X - Y + 1).tolist()


SPECIALISED = kernel_text(
    "%result = OpIMul %int %x %more",
    decorations="OpDecorate %factor SpecId 4",
    declarations="""%factor = OpSpecConstant %int 2
        %more = OpSpecConstantOp %int IAdd %factor %one""",
)


@pytest.mark.parametrize(("options", "factor"), [("", 3), ("-spec-constant=4:0a000000", 11)])
def test_specialisation_constants(options, factor, tmp_path):
    data = assemble(SPECIALISED)
    assert spirv.specialisation_sizes(data) == {4: 4}
    assert run(tmp_path, data, options).tolist() == (X * np.int32(factor)).tolist()


def test_modules_are_linked_by_name(tmp_path):
    def module(linkage, body):
        return kernel_text(
            "%result = OpFunctionCall %int %twice %x",
            decorations=f'OpDecorate %twice LinkageAttributes "twice" {linkage}',
            declarations=f"""%unary = OpTypeFunction %int %int
                %twice = OpFunction %int None %unary
                %p = OpFunctionParameter %int
                {body}
                OpFunctionEnd""",
        )

    user = assemble(module("Import", ""))
    library = module("Export", "%l = OpLabel \n %sum = OpIAdd %int %p %p \n OpReturnValue %sum")
    library = assemble(library.replace('"k"', '"other"'))
    assert run(tmp_path, user + library).tolist() == (X + X).tolist()
    with pytest.raises(simtlab.CompileError, match="'twice' is called, but not defined"):
        run(tmp_path, user)


def test_variables_are_linked_too(tmp_path):
    def module(linkage, initial):
        return kernel_text(
            "%result = OpLoad %int %shared",
            decorations=f'OpDecorate %shared LinkageAttributes "shared" {linkage}',
            declarations=f"%shared = OpVariable %ints CrossWorkgroup {initial}",
        )

    user = assemble(module("Import", ""))
    library = assemble(module("Export", "%one").replace('"k"', '"other"'))
    assert run(tmp_path, user + library).tolist() == [1] * len(X)
    with pytest.raises(simtlab.CompileError, match="'shared' is used, but not defined"):
        run(tmp_path, user)


@pytest.mark.parametrize(("language", "kinds"), [("OpenCL_CPP", []), ("OpenCL_C", ["data-race"])])
def test_only_sycls_collectives_order_memory(language, kinds, tmp_path):
    code = """OpStore %at_y %x
        %sum = OpGroupIAdd %int %group Reduce %x
        %result = OpLoad %int %ys"""
    text = kernel_text(
        code,
        decorations=f"OpSource {language} 200000",
        declarations="%group = OpConstant %int 2",
    )
    (tmp_path / "k.spv").write_bytes(assemble(text))
    arguments = [X, Y.copy(), np.zeros_like(X)]
    result = simtlab.compile_file(tmp_path / "k.spv").run("k", 8, 8, arguments, timing=False)
    assert [each.kind for each in result.findings] == kinds


@pytest.mark.parametrize(("value", "kinds"), [("%unset", []), ("%sum", ["uninitialized"])])
def test_optimised_code_may_copy_padding_by_a_plain_store(value, kinds, tmp_path):
    code = f"""%unset = OpLoad %int %at_y
        %sum = OpIAdd %int %unset %one
        %padding = OpPtrAccessChain %ints %out %one
        OpStore %padding {value}
        %result = OpCopyObject %int %x"""
    (tmp_path / "k.spv").write_bytes(assemble(kernel_text(code)))
    arguments = [X, simtlab.Uninitialized(Y.copy()), np.zeros_like(X)]
    result = simtlab.compile_file(tmp_path / "k.spv").run("k", 1, 1, arguments, timing=False)
    assert [each.kind for each in result.findings] == kinds


def test_a_scope_and_an_order_that_are_computed_end_up_as_one_atomic():
    code = """%group = OpIAdd %int %one %one
        %release = OpIAdd %int %group %group
        %result = OpAtomicIAdd %int %out %group %release %x"""
    kernel = spirv.compile_module(assemble(kernel_text(code)), "k.spv", "", Target()).kernels["k"]
    atomics = [each for each in kernel.instructions() if isinstance(each, ir.Atomic)]
    assert [(x.scope, x.order) for x in atomics] == [(ir.Scope.WORK_GROUP, ir.MemoryOrder.RELEASE)]
