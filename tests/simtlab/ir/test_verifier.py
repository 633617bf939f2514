import pytest

from simtlab import ir
from simtlab.ir import F32, I32, I64, PTR, Op, types
from simtlab.ir.spans import Span
from simtlab.ir.verifier import InvalidIRError, verify

SPAN = Span("k.cl", 3, 1)
HERE = ir.Location(SPAN, ir.Frame("k"))
N, X, P = ir.Register(I32, "n"), ir.Register(I32, "x"), ir.Register(PTR, "p")
ONE, RETURN = ir.Constant.of(I32, 1), ir.Return(None, (), HERE, ())
UNLISTED = ir.Allocation("table", types.INT, types.AddressSpace.LOCAL, 4, SPAN)


def kernel_of(*blocks):
    parameters = tuple(ir.Parameter(each.name, types.INT, each, SPAN, "int") for each in (N, P))
    return ir.Kernel("k", SPAN, parameters, blocks, ())


def compute(result, op, *operands):
    return ir.Compute(result, operands, HERE, op)


def store(*operands):
    return ir.Store(None, operands, HERE, types.AddressSpace.GLOBAL, 4, "*p")


@pytest.mark.parametrize(
    ("instruction", "fault"),
    [
        (compute(X, Op.ADD, N, ir.Constant.of(I64, 1)), r"cannot turn \(i32, i64\) into i32"),
        (compute(X, Op.ADD, N), "cannot turn"),
        (compute(X, Op.FADD, N, N), "cannot turn"),
        (compute(X, Op.FLT, N, N), "cannot turn"),
        (compute(X, Op.TRUNCATE, N), "cannot turn"),
        (compute(X, Op.SELECT, ir.Constant.of(F32, 1), N, N), "cannot turn"),
        (compute(None, Op.ADD, N, N), "into nothing"),
        (ir.Shuffle(X, (N,), HERE, (1,)), "cannot turn"),
        (ir.Bitcast(ir.Register(I64), (P,), HERE), "cannot turn"),
        (store(P, P), "cannot turn"),
        (store(P, X), "reads a register that nothing assigns"),
        (store(P, ir.Constant(I32, (1 << 32,))), "does not fit"),
        (store(ir.Address(UNLISTED), ONE), "unlisted memory"),
        (compute(N, Op.MOVE, ONE), r"k.cl:3: `%n = i32 move 1` in k assigns a parameter"),
        (ir.Jump(None, (), HERE, (0,)), "in the middle of a block"),
    ],
)
def test_a_bad_instruction_is_named(instruction, fault):
    with pytest.raises(InvalidIRError, match=fault):
        verify(kernel_of(ir.Block(0, (instruction, RETURN))))


@pytest.mark.parametrize(
    ("blocks", "fault"),
    [
        ([], "needs blocks"),
        ([ir.Block(0, (RETURN,))] * 2, "a label of its own"),
        ([ir.Block(0, ())], "is empty"),
        ([ir.Block(0, (store(P, N),))], "is no terminator"),
        ([ir.Block(0, (ir.Jump(None, (), HERE, (7,)),))], "missing block"),
        ([ir.Block(0, (ir.Branch(None, (N,), HERE, (0,)),))], "cannot turn"),
    ],
)
def test_bad_blocks_are_refused(blocks, fault):
    with pytest.raises(InvalidIRError, match=fault):
        verify(kernel_of(*blocks))
