"""Folding against the engine, whose own tests compare it with numpy."""

from itertools import product

import numpy as np
import pytest

from simtlab import ir
from simtlab.ir import Form, Op, Scalar
from simtlab.ir.folding import fold
from tests.simulator.engine.test_operations import (
    FLOATS,
    INTEGERS,
    apply,
    assert_identical,
    dtype,
    samples,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

NUMBER_PAIRS = {
    Op.TRUNCATE: [(Scalar.I64, Scalar.I8), (Scalar.I32, Scalar.I16)],
    Op.SIGN_EXTEND: [(Scalar.I8, Scalar.I32), (Scalar.I32, Scalar.I64)],
    Op.ZERO_EXTEND: [(Scalar.I8, Scalar.I32), (Scalar.I32, Scalar.I64)],
    Op.FLOAT_TO_FLOAT: [(a, b) for a, b in product(FLOATS, FLOATS) if a != b],
    Op.SIGNED_TO_FLOAT: list(product(INTEGERS[2:], FLOATS)),
    Op.UNSIGNED_TO_FLOAT: list(product(INTEGERS[2:], FLOATS)),
    Op.FLOAT_TO_SIGNED: list(product(FLOATS, INTEGERS[::3])),
    Op.FLOAT_TO_UNSIGNED: list(product(FLOATS, INTEGERS[::3])),
}
for op in Op:
    if op.form in (Form.INTEGER, Form.COMPARE_INTEGER) or op is Op.SELECT:
        NUMBER_PAIRS[op] = [(scalar, scalar) for scalar in INTEGERS]
    elif op.form is Form.FLOAT and op not in (Op.FMA, Op.RSQRT):
        NUMBER_PAIRS[op] = [(scalar, scalar) for scalar in FLOATS]
    elif op.form is Form.COMPARE_FLOAT:
        NUMBER_PAIRS[op] = [(scalar, Scalar.I32) for scalar in FLOATS]


@pytest.mark.parametrize("op", NUMBER_PAIRS, ids=lambda op: op.mnemonic)
def test_folding_gives_what_the_engine_gives(op):
    for source, result in NUMBER_PAIRS[op]:
        operands = samples(source, op.arity)
        if op in ir.INTEGER_DIVISIONS:
            operands = [each[operands[1] != 0] for each in operands]
        rows = zip(*(each.view(f"u{each.itemsize}").tolist() for each in operands), strict=True)
        folded = [
            fold(op, ir.Type(result), [ir.Constant(ir.Type(source), (x,)) for x in row]).bits[0]
            for row in rows
        ]
        actual = np.array(folded, f"u{result.bits // 8}").view(dtype(result))
        assert_identical(actual, apply(op, dtype(result), *operands))


def test_a_long_is_rounded_to_float_once():
    just_above_a_tie = (1 << 60) + (1 << 36) + 1
    folded = fold(Op.SIGNED_TO_FLOAT, ir.F32, [ir.Constant.of(ir.I64, just_above_a_tie)])
    assert folded.values == ((1 << 60) + (1 << 37),)


def test_vectors_are_true_in_all_bits_and_select_by_the_top_one():
    pair = ir.Type(Scalar.I8, 2)
    a, b = ir.Constant(pair, (1, 0x80)), ir.Constant(pair, (2, 3))
    assert fold(Op.ULT, pair, [a, b]).bits == (0xFF, 0)
    assert fold(Op.SELECT, pair, [a, a, b]).bits == (2, 0x80)


def test_what_needs_the_run_is_not_folded():
    zero, null = ir.Constant.of(ir.I32, 0), ir.Constant.of(ir.PTR, 0)
    assert fold(Op.UREM, ir.I32, [zero, zero]) is None
    assert fold(Op.POINTER_ADD, ir.PTR, [null, zero]) is None
    assert fold(Op.SIN, ir.F32, [ir.Constant.of(ir.F32, 1)]) is None
