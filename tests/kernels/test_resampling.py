"""The resampling kernels against numpy: every rank, layout, type and post-operation."""

import itertools
import math
from functools import cache

import numpy as np
import pytest

import simtlab
from simtlab.examples import FOLDER
from tests.kernels import resampling

SOURCES = FOLDER / "resampling"
METHODS = ["nearest", "linear"]
TYPES = {"float": np.float32, "half": np.float16, "char": np.int8, "uchar": np.uint8}
LAYOUT = np.dtype([("rank", "i4"), ("start", "i4"), ("size", "i4", 5), ("stride", "i4", 5)])
ORDERS = ["dense", "channels last", "window", "reversed"]
RESIZES = [
    ((2, 3, 7), (2, 3, 17)),
    ((2, 3, 17), (2, 3, 5)),
    ((1, 2, 1), (1, 2, 4)),
    ((2, 2, 3, 5), (2, 2, 8, 7)),
    ((1, 3, 10, 6), (1, 3, 3, 4)),
    ((2, 1, 4, 9), (2, 1, 11, 1)),
    ((2, 2, 2, 3, 4), (2, 2, 5, 4, 7)),
    ((1, 2, 7, 5, 6), (1, 2, 3, 2, 5)),
    ((2, 1, 3, 8, 5), (2, 1, 7, 3, 5)),
]
SMALL, LARGE = (2, 3, 5, 4), (2, 3, 3, 9)


def cast(values, dtype):
    if np.issubdtype(dtype, np.integer):
        values = np.clip(np.rint(values), np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.asarray(values).astype(dtype)


def random_values(shape, type_name="float"):
    dtype = TYPES[type_name]
    limits = np.iinfo(dtype) if type_name.endswith("char") else None
    low, high = (limits.min, limits.max) if limits else (-3, 3)
    return cast(np.random.default_rng(shape).uniform(low, high, shape), dtype)


class Tensor:
    """Values at some strides in a buffer. Whatever else the buffer holds is a filler."""

    FILLER = 77

    def __init__(self, values, order="dense"):
        shape = values.shape
        room = [2 * size + 1 for size in shape] if order == "window" else shape
        self.buffer = np.full(math.prod(room), self.FILLER, values.dtype)
        if order == "channels last":
            self.values = np.moveaxis(self.buffer.reshape(shape[0], *shape[2:], shape[1]), -1, 1)
        else:
            steps = {"dense": np.s_[:], "window": np.s_[1::2], "reversed": np.s_[::-1]}
            self.values = self.buffer.reshape(room)[(steps[order],) * len(shape)]
        self.values[...] = values

    @property
    def layout(self):
        rank, width = self.values.ndim, self.buffer.itemsize
        start = (self.values.ctypes.data - self.buffer.ctypes.data) // width
        strides, ignored = [stride // width for stride in self.values.strides], [-9] * (5 - rank)
        return np.array((rank, start, [*self.values.shape, *ignored], strides + ignored), LAYOUT)[
            ()
        ]

    def take(self):
        """The values, once it is clear that nothing around them was written."""
        values = self.values.copy()
        self.values[...] = self.FILLER
        assert (self.buffer == self.FILLER).all()
        return values


@cache
def build(file, options):
    return simtlab.compile_file(SOURCES / file, options)


def launch(program, kernel, args, work_items):
    result = program.run(kernel, (work_items,), None, args, timing=False)
    assert not result.findings


def type_options(in_dtype, out_dtype):
    names = {np.dtype(dtype): name for name, dtype in TYPES.items()}
    return f"-D IN_TYPE={names[in_dtype]} -D OUT_TYPE={names[out_dtype]}"


def run_forward(method, source, target, post_ops="", operands=(), work_items=37):
    options = f"{type_options(source.buffer.dtype, target.buffer.dtype)} -D INTERPOLATE={method}"
    joined = layouts = None
    if operands:
        joined = np.concatenate([operand.buffer for operand in operands])
        layouts = np.array([operand.layout for operand in operands])
        layouts["start"][1:] += np.cumsum(
            [operand.buffer.size for operand in operands[:-1]], dtype=int
        )
        name = next(name for name, dtype in TYPES.items() if dtype == joined.dtype)
        options += f" -D OPERAND_TYPE={name}"
    program = build("forward.cl", f"{options} -D 'POST_OPS={post_ops}'")
    out = target.buffer if "SUM" in post_ops else simtlab.Uninitialized(target.buffer)
    args = [source.buffer, source.layout, out, target.layout, joined, layouts]
    launch(program, "forward", args, work_items)
    return target.take()


def run_backward(method, gradient, target, work_items=37):
    program = build("backward.cl", type_options(target.buffer.dtype, gradient.buffer.dtype))
    args = [simtlab.Uninitialized(target.buffer), target.layout, gradient.buffer, gradient.layout]
    launch(program, f"backward_{method}", args, work_items)
    return target.take()


def blank(shape, type_name="float", order="dense"):
    return Tensor(np.full(shape, Tensor.FILLER, TYPES[type_name]), order)


def assert_rounds_from(actual, exact):
    """Arithmetic in float may move a value a little, and so across a boundary of rounding."""
    slack = 2e-6 * max(1, np.abs(exact).max())
    assert (cast(exact - slack, actual.dtype) <= actual).all()
    assert (actual <= cast(exact + slack, actual.dtype)).all()


def assert_both_ways(method, shapes, types=("float", "float"), orders=("dense", "dense")):
    ins, outs = zip(shapes, types, orders, strict=True)
    values, gradient = random_values(*ins[:2]), random_values(*outs[:2])
    resized = run_forward(method, Tensor(values, orders[0]), blank(*outs))
    assert_rounds_from(resized, resampling.forward(method, values, shapes[1]))
    gathered = run_backward(method, Tensor(gradient, orders[1]), blank(*ins))
    assert_rounds_from(gathered, resampling.backward(method, gradient, shapes[0]))


def test_the_reference_on_cases_worked_by_hand():
    # Doubling puts the outputs at -1/4, 1/4, 3/4 and 5/4. Going from 4 to 2 puts them at 1/2 and
    # 5/2, and from 5 to 3 at 1/3, 2 and 11/3.
    doubled = [[1, 0], [0.75, 0.25], [0.25, 0.75], [0, 1]]
    assert resampling.axis_matrix("linear", 2, 4).tolist() == doubled
    assert resampling.axis_matrix("nearest", 4, 2).argmax(axis=1).tolist() == [1, 3]
    assert resampling.axis_matrix("nearest", 5, 3).argmax(axis=1).tolist() == [0, 2, 4]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shapes", RESIZES, ids=str)
def test_every_rank_and_layout_up_and_down(method, shapes):
    for orders in zip(ORDERS, ORDERS[1:] + ORDERS[:1], strict=True):
        assert_both_ways(method, shapes, orders=orders)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("types", list(itertools.product(TYPES, repeat=2)), ids="-".join)
def test_every_pair_of_types(method, types):
    assert_both_ways(method, (SMALL, LARGE), types, ("channels last", "window"))


def test_eight_bits_round_to_even_and_saturate():
    values = Tensor(np.float32([[[-300, -1.5, 0.5, 1.5, 2.5, 127.5, 300]]]))
    signed, unsigned = (
        run_forward("nearest", values, blank((1, 1, 7), t)) for t in ("char", "uchar")
    )
    assert signed.ravel().tolist() == [-128, -2, 0, 2, 2, 127, 127]
    assert unsigned.ravel().tolist() == [0, 0, 0, 2, 2, 128, 255]


@pytest.mark.parametrize("method", METHODS)
def test_backward_is_the_transpose_of_forward_on_an_axis(method):
    # With an identity matrix as its channels, a kernel gives its own matrix.
    for ins, outs in itertools.product([1, 2, 3, 4, 6, 7, 15], repeat=2):
        each_input, each_output = (Tensor(np.eye(n, dtype=np.float32)[None]) for n in (ins, outs))
        forward = run_forward(method, each_input, blank((1, ins, outs)))[0]
        backward = run_backward(method, each_output, blank((1, outs, ins)))[0]
        np.testing.assert_array_equal(backward, forward.T)
        assert_rounds_from(backward, resampling.axis_matrix(method, ins, outs))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("in_shape", "out_shape"), RESIZES, ids=str)
def test_backward_is_the_transpose_of_forward_on_a_tensor(method, in_shape, out_shape):
    x, y = random_values(in_shape), random_values(out_shape)
    forward = run_forward(method, Tensor(x), blank(out_shape)).astype(float)
    backward = run_backward(method, Tensor(y), blank(in_shape)).astype(float)
    assert np.vdot(forward, y) == pytest.approx(np.vdot(x, backward), abs=1e-4)


def test_the_longest_axes_do_not_overflow():
    ins, outs = 32_767, 32_765
    ramp = Tensor(np.arange(ins, dtype=np.float32)[None, None])
    positions = (np.arange(outs) + 0.5) * ins / outs - 0.5
    resized = run_forward("linear", ramp, blank((1, 1, outs)), work_items=1024)
    np.testing.assert_allclose(resized[0, 0], positions, rtol=1e-6)
    ones = Tensor(np.ones((1, 1, outs), np.float32))
    for method in METHODS:
        gathered = run_backward(method, ones, blank((1, 1, ins)), work_items=1024)
        assert gathered.sum(dtype=float) == pytest.approx(outs, abs=0.01)


ELEMENTWISE = {
    "RELU(0.25f)": lambda x: np.maximum(x, x / 4),
    "LINEAR(1 + 1, -0.5f)": lambda x: 2 * x - 0.5,
    "CLIP(-1, 0.5f)": lambda x: np.clip(x, -1, 0.5),
    "ABS": np.abs,
    "SQUARE": np.square,
    "TANH": np.tanh,
    "LOGISTIC": lambda x: 0.5 + np.tanh(x / 2) / 2,
    "ELU(2)": lambda x: np.maximum(x, 0) + 2 * np.expm1(np.minimum(x, 0)),
    "SWISH(2)": lambda x: x * (0.5 + np.tanh(x) / 2),
    "GELU": np.vectorize(lambda x: x * math.erfc(-x / math.sqrt(2)) / 2),
}
BINARY = {
    "ADD": np.add,
    "SUBTRACT": np.subtract,
    "MULTIPLY": np.multiply,
    "DIVIDE": np.divide,
    "MINIMUM": np.minimum,
    "MAXIMUM": np.maximum,
}


@pytest.mark.parametrize("post_op", ELEMENTWISE)
def test_elementwise_post_operations(post_op):
    values = random_values(SMALL)
    actual = run_forward("linear", Tensor(values), blank(LARGE), post_op)
    assert_rounds_from(actual, ELEMENTWISE[post_op](resampling.forward("linear", values, LARGE)))


@pytest.mark.parametrize("name", BINARY)
@pytest.mark.parametrize(("in_shape", "out_shape"), RESIZES[::3], ids=str)
def test_binary_post_operations_broadcast_along_any_axes(name, in_shape, out_shape):
    values = random_values(in_shape)
    resized = resampling.forward("nearest", values, out_shape)
    for kept in [*np.eye(values.ndim, dtype=bool), False, True]:
        operand = random_values(tuple(np.where(kept, out_shape, 1)))
        operands = [Tensor(operand, "channels last")]
        actual = run_forward("nearest", Tensor(values), blank(out_shape), f"{name}(0)", operands)
        assert_rounds_from(actual, BINARY[name](resized, operand))


@pytest.mark.parametrize("type_name", TYPES)
def test_a_chain_of_post_operations_runs_in_order(type_name):
    values, old = random_values(SMALL), random_values(LARGE, type_name)
    scale, bias = random_values((1, 3, 1, 1), type_name), random_values((2, 1, 1, 9), type_name)
    operands = [Tensor(bias, "reversed"), Tensor(scale, "window")]
    chain = "MULTIPLY(1) SUM(0.5f, 3) RELU(0.25f) SUBTRACT(0)"
    actual = run_forward("linear", Tensor(values), Tensor(old, "window"), chain, operands)
    summed = resampling.forward("linear", values, LARGE) * scale + (old.astype(float) - 3) / 2
    assert_rounds_from(actual, np.maximum(summed, summed / 4) - bias)


@pytest.mark.parametrize("work_items", [1, 7, 161, 162, 163, 512])
def test_each_work_item_takes_one_run_of_an_even_split(work_items):
    # A post-operation may be any statement. This one signs each element.
    signature = "x = get_global_id(0);"
    target = blank(LARGE, order="channels last")
    owners = run_forward("nearest", blank(SMALL), target, signature, work_items=work_items)
    shares = np.array_split(owners.ravel(), work_items)
    assert all((share == owner).all() for owner, share in enumerate(shares))


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_tensor_is_no_work(method):
    source, target = blank((0, 2, 3), order="window"), blank((0, 2, 5), order="window")
    assert (
        run_forward(method, source, target).size == run_backward(method, target, source).size == 0
    )
