"""Sub-group functions: `cl_khr_subgroups`, its companions, and `cl_intel_subgroups`.

A sub-group is a warp. All of these are built from the IR's four collectives.
"""

import math
from functools import partial

from simtlab import ir
from simtlab.frontend.opencl.builtins.atomics import scopes
from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.family import Family, GenericEmitter
from simtlab.frontend.opencl.builtins.generics import NUMBERS, width_suffix
from simtlab.frontend.opencl.features import Feature
from simtlab.ir import I32, I64, Attendance, Op, Operand, Quantity, Scan
from simtlab.ir.types import INT, INTEGERS, AddressSpace, ScalarType

FAMILY = Family(Feature.SUB_GROUPS)

_EVERY_LANE = ir.Constant.of(I64, -1)
_BALLOT = ir.integer(32, 4)
ALL, ANY = Attendance.ALL, Attendance.ANY


# Ids and sizes


def _lane(call: Call) -> Operand:
    return call.builder.query(Quantity.LANE_ID)


def _warp(call: Call) -> Operand:
    return call.builder.query(Quantity.WARP_ID)


def _width(call: Call) -> Operand:
    return call.builder.query(Quantity.WARP_WIDTH)


def _group_size(call: Call, quantity: Quantity = Quantity.LOCAL_SIZE) -> Operand:
    x, y, z = (call.builder.query(quantity, dimension) for dimension in range(3))
    return call.op(Op.MUL, call.op(Op.MUL, x, y), z)


@FAMILY.define("uint get_sub_group_size()")
def _size(call: Call) -> Operand:
    left = call.op(Op.SUB, _group_size(call), call.op(Op.MUL, _warp(call), _width(call)))
    return call.op(Op.UMIN, left, _width(call))


def _count(quantity: Quantity, call: Call) -> Operand:
    last = call.op(Op.SUB, _group_size(call, quantity), 1)
    return call.op(Op.ADD, call.op(Op.UDIV, last, _width(call)), 1)


FAMILY.add("uint get_sub_group_local_id()", _lane)
FAMILY.add("uint get_sub_group_id()", _warp)
FAMILY.add("uint get_max_sub_group_size()", _width)
FAMILY.add("uint get_num_sub_groups()", partial(_count, Quantity.LOCAL_SIZE))
FAMILY.add("uint get_enqueued_num_sub_groups()", partial(_count, Quantity.ENQUEUED_LOCAL_SIZE))


@FAMILY.define("void sub_group_barrier(uint)")
@FAMILY.define("void sub_group_barrier(uint, memory_scope)")
def _barrier(call: Call, flags: Operand, given: Operand | None = None) -> None:
    for scope in scopes(call, given, ir.Scope.SUB_GROUP):
        operands = (call.fence_flags(flags), _EVERY_LANE)
        call.builder.emit(ir.WarpBarrier(None, operands, call.location, ALL, scope))


# Shuffles


def _read(attendance: Attendance, call: Call, value: Operand, lane: Operand) -> Operand:
    result = ir.Register(value.type)
    call.builder.emit(ir.ReadLane(result, (value, lane, _EVERY_LANE), call.location, attendance))
    return result


def _relative(op: Op, call: Call, value: Operand, amount: Operand) -> Operand:
    return _read(ANY, call, value, call.op(op, _lane(call), amount))


def _first(call: Call, value: Operand) -> Operand:
    return _read(ANY, call, value, _lowest(call, _active(call)))


def _two_windows(op: Op, call: Call, own: Operand, other: Operand, distance: Operand) -> Operand:
    """Past either end of the warp's `own` values come its `other` ones."""
    lane = call.op(op, _lane(call), distance)
    wrapped = call.op(Op.SUB if op is Op.ADD else Op.ADD, lane, _width(call))
    is_inside = call.compare(Op.ULT, lane, _width(call))
    mask = call.builder.splat(call.op(Op.SUB, 0, is_inside), call.width)
    return call.select(mask, _read(ANY, call, own, lane), _read(ANY, call, other, wrapped))


def _rotate(
    call: Call, value: Operand, distance: Operand, cluster: Operand | None = None
) -> Operand:
    size, lane = cluster or _width(call), _lane(call)
    start = call.op(Op.SUB, lane, call.op(Op.UREM, lane, size))
    # The remainder of a negative distance is negative.
    ahead = call.op(Op.ADD, call.op(Op.ADD, call.op(Op.SREM, distance, size), size), lane)
    return _read(ANY, call, value, call.op(Op.ADD, start, call.op(Op.UREM, ahead, size)))


def _shuffle_up(call: Call, previous: Operand, own: Operand, distance: Operand) -> Operand:
    return _two_windows(Op.SUB, call, own, previous, distance)


_SHUFFLES: dict[str, GenericEmitter] = {
    "sub_group_broadcast(gentype, uint)": partial(_read, ALL),
    "sub_group_non_uniform_broadcast(gentype, uint)": partial(_read, ANY),
    "sub_group_broadcast_first(gentype)": _first,
    "sub_group_shuffle(gentype, uint)": partial(_read, ANY),
    "sub_group_shuffle_xor(gentype, uint)": partial(_relative, Op.XOR),
    "sub_group_shuffle_up(gentype, uint)": partial(_relative, Op.SUB),
    "sub_group_shuffle_down(gentype, uint)": partial(_relative, Op.ADD),
    "sub_group_rotate(gentype, int)": _rotate,
    "sub_group_clustered_rotate(gentype, int, uint)": _rotate,
    "intel_sub_group_shuffle(gentype, uint)": partial(_read, ANY),
    "intel_sub_group_shuffle_xor(gentype, uint)": partial(_relative, Op.XOR),
    "intel_sub_group_shuffle_up(gentype, gentype, uint)": _shuffle_up,
    "intel_sub_group_shuffle_down(gentype, gentype, uint)": partial(_two_windows, Op.ADD),
}
for _signature, _emitter in _SHUFFLES.items():
    FAMILY.add(f"gentype {_signature}", _emitter, NUMBERS)


# Votes and ballots


def _ballot(call: Call, condition: Operand, attendance: Attendance = ANY) -> Operand:
    result = ir.Register(I64)
    call.builder.emit(ir.Ballot(result, (condition, _EVERY_LANE), call.location, attendance))
    return result


def _active(call: Call) -> Operand:
    return _ballot(call, ir.Constant.of(I32, 1))


def _any(attendance: Attendance, call: Call, condition: Operand) -> Operand:
    return call.compare(Op.NE, _ballot(call, condition, attendance), 0)


def _all(attendance: Attendance, call: Call, condition: Operand) -> Operand:
    return call.compare(Op.EQ, _ballot(call, call.compare(Op.EQ, condition, 0), attendance), 0)


for _prefix, _attendance in (("sub_group", ALL), ("sub_group_non_uniform", ANY)):
    FAMILY.add(f"int {_prefix}_any(int)", partial(_any, _attendance))
    FAMILY.add(f"int {_prefix}_all(int)", partial(_all, _attendance))


@FAMILY.define("int sub_group_non_uniform_all_equal(gentype)", NUMBERS, (1,))
def _all_equal(call: Call, value: Operand) -> Operand:
    equals = Op.FEQ if call.scalar.is_float else Op.EQ
    return _all(ANY, call, call.compare(equals, value, _first(call, value)))


@FAMILY.define("int sub_group_elect()")
def _elect(call: Call) -> Operand:
    return call.compare(Op.EQ, _lane(call), _lowest(call, _active(call)))


def _narrow(call: Call, number: Operand) -> Operand:
    return call.builder.compute(Op.TRUNCATE, number, type=I32)


def _wide(call: Call, number: Operand) -> Operand:
    return call.builder.compute(Op.ZERO_EXTEND, number, type=I64)


def _lowest(call: Call, bits: Operand) -> Operand:
    return _narrow(call, call.trailing_zeros(bits))


def _low_bits(call: Call, count: Operand) -> Operand:
    """`count` is from 1 to 64."""
    return call.op(Op.LSHR, _EVERY_LANE, _wide(call, call.op(Op.SUB, 64, count)))


def _as_ballot(call: Call, bits: Operand) -> Operand:
    return call.bitcast(call.builder.shuffle((0, 1), bits, ir.Constant.of(I64, 0)), _BALLOT)


def _bits(call: Call, ballot: Operand) -> Operand:
    """No warp has more than 64 lanes."""
    return call.bitcast(call.builder.shuffle((0, 1), ballot), I64)


def _lanes(relation: str, call: Call) -> Operand:
    """The bits of the sub-group's lanes whose ids have that relation to this one's."""
    own = call.op(Op.SHL, 1, _wide(call, _lane(call)))
    if relation == "eq":
        return own
    below = call.op(Op.SUB, own, 1)
    if relation in ("le", "gt"):
        below = call.op(Op.OR, below, own)
    return (
        below if relation in ("lt", "le") else call.op(Op.XOR, below, _low_bits(call, _size(call)))
    )


def _lane_mask(relation: str, call: Call) -> Operand:
    return _as_ballot(call, _lanes(relation, call))


def _within(call: Call, ballot: Operand, lanes: Operand | None = None) -> Operand:
    return call.op(Op.AND, _bits(call, ballot), lanes or _low_bits(call, _size(call)))


def _count_bits(relation: str | None, call: Call, ballot: Operand) -> Operand:
    lanes = _lanes(relation, call) if relation else None
    return _narrow(call, call.op(Op.POPCOUNT, _within(call, ballot, lanes)))


for _relation in ("eq", "ge", "gt", "le", "lt"):
    FAMILY.add(f"uint4 get_sub_group_{_relation}_mask()", partial(_lane_mask, _relation))
for _name, _counted in (("bit_count", None), ("inclusive_scan", "le"), ("exclusive_scan", "lt")):
    FAMILY.add(f"uint sub_group_ballot_{_name}(uint4)", partial(_count_bits, _counted))
FAMILY.add("uint4 sub_group_ballot(int)", lambda call, x: _as_ballot(call, _ballot(call, x)))
FAMILY.add("uint sub_group_ballot_find_lsb(uint4)", lambda call, x: _lowest(call, _within(call, x)))


@FAMILY.define("uint sub_group_ballot_find_msb(uint4)")
def _highest(call: Call, ballot: Operand) -> Operand:
    return call.op(Op.SUB, 63, _narrow(call, call.op(Op.CLZ, _within(call, ballot))))


@FAMILY.define("int sub_group_inverse_ballot(uint4)")
@FAMILY.define("int sub_group_ballot_bit_extract(uint4, uint)")
def _extract_bit(call: Call, ballot: Operand, lane: Operand | None = None) -> Operand:
    shifted = call.op(Op.LSHR, _bits(call, ballot), _wide(call, lane or _lane(call)))
    return call.op(Op.AND, _narrow(call, shifted), 1)


# Reductions and scans

# For signed, unsigned and floating values
_COMBINATIONS: dict[str, tuple[Op, ...]] = {
    "add": (Op.ADD, Op.ADD, Op.FADD),
    "mul": (Op.MUL, Op.MUL, Op.FMUL),
    "min": (Op.SMIN, Op.UMIN, Op.FMIN),
    "max": (Op.SMAX, Op.UMAX, Op.FMAX),
    "and": (Op.AND, Op.AND),
    "or": (Op.OR, Op.OR),
    "xor": (Op.XOR, Op.XOR),
}
COMBINED_SCALARS: dict[str, tuple[ScalarType, ...]] = {
    **{name: NUMBERS if len(ops) == 3 else INTEGERS for name, ops in _COMBINATIONS.items()},
    **{f"logical_{name}": (INT,) for name in ("and", "or", "xor")},
}
SCANS = {"reduce": Scan.TOTAL, "scan_inclusive": Scan.INCLUSIVE, "scan_exclusive": Scan.EXCLUSIVE}


def combination(name: str, scalar: ScalarType) -> tuple[Op, ir.Constant]:
    """The operation that a name such as "min" stands for, and the value that changes nothing."""
    ops = _COMBINATIONS[name.removeprefix("logical_")]
    op = ops[2] if scalar.is_float else ops[0] if scalar.is_signed else ops[1]
    sign_bit = 1 << scalar.bits - 1
    identities: dict[Op, float] = {
        Op.MUL: 1,
        Op.FMUL: 1,
        Op.AND: 1 if name == "logical_and" else -1,
        Op.UMIN: -1,
        Op.SMIN: sign_bit - 1,
        Op.SMAX: -sign_bit,
        Op.FMIN: math.inf,
        Op.FMAX: -math.inf,
    }
    return op, ir.Constant.of(ir.type_of(scalar), identities.get(op, 0))


def _reduce(
    name: str,
    scan: Scan,
    attendance: Attendance,
    call: Call,
    value: Operand,
    cluster: Operand | None = None,
) -> Operand:
    if name.startswith("logical_"):
        value = call.compare(Op.NE, value, 0)
    op, identity = combination(name, call.scalar)
    result, mask = ir.Register(value.type), _cluster(call, cluster) if cluster else _EVERY_LANE
    call.builder.emit(
        ir.Reduce(result, (value, identity, mask), call.location, attendance, op, scan)
    )
    return result


def _cluster(call: Call, size: Operand) -> Operand:
    if isinstance(size, ir.Constant) and (size.bits[0].bit_count() != 1 or size.bits[0] > 64):
        raise call.error("a cluster's size must be a power of two, up to 64")
    start = call.op(Op.AND, _lane(call), call.op(Op.SUB, 0, size))
    return call.op(Op.SHL, _low_bits(call, size), _wide(call, start))


for _name, _scalars in COMBINED_SCALARS.items():
    for _form, _scan in SCANS.items():
        _signature = f"{_form}_{_name}(gentype)"
        FAMILY.add(
            f"gentype sub_group_non_uniform_{_signature}",
            partial(_reduce, _name, _scan, ANY),
            _scalars,
            (1,),
        )
        if _name in ("add", "min", "max"):
            FAMILY.add(
                f"gentype sub_group_{_signature}",
                partial(_reduce, _name, _scan, ALL),
                _scalars,
                (1,),
            )
    _signature = f"gentype sub_group_clustered_reduce_{_name}(gentype, uint)"
    FAMILY.add(_signature, partial(_reduce, _name, Scan.TOTAL, ANY), _scalars, (1,))


# Intel's block reads and writes: component i of a lane's value is word `i * width + lane`.


def _block_words(call: Call, block: Operand) -> list[Operand]:
    _ballot(call, ir.Constant.of(I32, 1), ALL)  # Every lane has to make the call.
    offsets = (
        call.op(Op.ADD, call.op(Op.MUL, _width(call), i), _lane(call)) for i in range(call.width)
    )
    in_bytes = (call.op(Op.SHL, offset, 2) for offset in offsets)
    if call.builder.address_type == I64:
        in_bytes = (_wide(call, offset) for offset in in_bytes)
    return [call.builder.compute(Op.POINTER_ADD, block, each, type=ir.PTR) for each in in_bytes]


def _block_read(call: Call, block: Operand) -> Operand:
    words = [ir.Register(I32) for _ in range(call.width)]
    for word, pointer in zip(words, _block_words(call, block), strict=True):
        call.builder.emit(ir.Load(word, (pointer,), call.location, call.space, 4, call.text))
    return call.builder.shuffle(tuple(range(call.width)), *words)


def _block_write(call: Call, block: Operand, value: Operand) -> None:
    for word, pointer in zip(call.components(value), _block_words(call, block), strict=True):
        call.builder.emit(ir.Store(None, (pointer, word), call.location, call.space, 4, call.text))


_IMAGE_BLOCK_READ = """
uintn read(image2d_t image, int2 at) {
    sub_group_all(1);
    uintn words;
    for (int i = 0; i < sizeof(words) / 4; i++)
        ((uint *)&words)[i] = __simtlab_block_read(__simtlab_bytes(image), at + (int2)(0, i));
    return words;
}"""
_IMAGE_BLOCK_WRITE = """
void write(image2d_t image, int2 at, uintn words) {
    sub_group_all(1);
    for (int i = 0; i < sizeof(words) / 4; i++)
        __simtlab_block_write(__simtlab_bytes(image), at + (int2)(0, i), ((uint *)&words)[i]);
}"""

for _count_of_words in (1, 2, 4, 8):
    _instances = (INT,), (_count_of_words,), (AddressSpace.GLOBAL,)
    _read_head = f"uintn intel_sub_group_block_read{width_suffix(_count_of_words)}"
    _write_head = f"void intel_sub_group_block_write{width_suffix(_count_of_words)}"
    FAMILY.add(f"{_read_head}(const global uint *)", _block_read, *_instances)
    FAMILY.add(f"{_write_head}(global uint *, uintn)", _block_write, *_instances)
    FAMILY.add(f"{_read_head}(image2d_t, int2)", _IMAGE_BLOCK_READ, *_instances)
    FAMILY.add(f"{_write_head}(image2d_t, int2, uintn)", _IMAGE_BLOCK_WRITE, *_instances)
