"""The pure operations of the IR. simulator/engine/operations.py defines what each computes.

Each works on every component separately, and its operands have the width of its result.
"""

from enum import Enum, IntEnum, StrEnum, auto


class Form(Enum):
    """Which types an operation takes and gives."""

    ANY = auto()  # Operands and result have one type.
    INTEGER = auto()  # Likewise, an integer type.
    FLOAT = auto()  # Likewise, a float type.
    LIBRARY = auto()  # Likewise, and real devices call a math library for it.
    # Operands have one type, and the result is an integer of any size. As in OpenCL C, true is 1
    # in a scalar and all ones in a vector.
    COMPARE_INTEGER = auto()  # Pointers too
    COMPARE_FLOAT = auto()
    CONVERT = auto()  # The result's type says what to convert to.
    MIXED = auto()  # See the operation's comment.


class Op(Enum):
    def __init__(self, mnemonic: str, form: Form, arity: int) -> None:
        self.mnemonic = mnemonic
        self.form = form
        self.arity = arity

    __hash__ = object.__hash__  # Enum's own is written in Python, and passes call it all the time.

    MOVE = "move", Form.ANY, 1
    # (condition, if true, if false). A scalar condition is true when it is not zero, a vector's
    # component when its top bit is set.
    SELECT = "select", Form.MIXED, 3
    # (pointer, signed byte offset). The offset is as wide as the machine's addresses, and wraps.
    POINTER_ADD = "pointer_add", Form.MIXED, 2
    # (pointer, pointer) to their distance in bytes, as an integer of any size
    POINTER_DIFFERENCE = "pointer_difference", Form.MIXED, 2

    ADD = "add", Form.INTEGER, 2
    SUB = "sub", Form.INTEGER, 2
    MUL = "mul", Form.INTEGER, 2
    # Division by zero gives 0, and the checker reports it. The lowest value over -1 wraps.
    SDIV = "sdiv", Form.INTEGER, 2
    UDIV = "udiv", Form.INTEGER, 2
    SREM = "srem", Form.INTEGER, 2
    UREM = "urem", Form.INTEGER, 2
    AND = "and", Form.INTEGER, 2
    OR = "or", Form.INTEGER, 2
    XOR = "xor", Form.INTEGER, 2
    # The count is taken modulo the number of bits (OpenCL 1.2, 6.3.j).
    SHL = "shl", Form.INTEGER, 2
    LSHR = "lshr", Form.INTEGER, 2
    ASHR = "ashr", Form.INTEGER, 2
    ROTATE = "rotate", Form.INTEGER, 2
    SMIN = "smin", Form.INTEGER, 2
    UMIN = "umin", Form.INTEGER, 2
    SMAX = "smax", Form.INTEGER, 2
    UMAX = "umax", Form.INTEGER, 2
    ABS = "abs", Form.INTEGER, 1
    CLZ = "clz", Form.INTEGER, 1
    POPCOUNT = "popcount", Form.INTEGER, 1
    SMUL_HI = "smul_hi", Form.INTEGER, 2
    UMUL_HI = "umul_hi", Form.INTEGER, 2
    SADD_SAT = "sadd_sat", Form.INTEGER, 2
    UADD_SAT = "uadd_sat", Form.INTEGER, 2
    SSUB_SAT = "ssub_sat", Form.INTEGER, 2
    USUB_SAT = "usub_sat", Form.INTEGER, 2

    FADD = "fadd", Form.FLOAT, 2
    FSUB = "fsub", Form.FLOAT, 2
    FMUL = "fmul", Form.FLOAT, 2
    FDIV = "fdiv", Form.FLOAT, 2
    FMA = "fma", Form.FLOAT, 3
    FNEG = "fneg", Form.FLOAT, 1
    FABS = "fabs", Form.FLOAT, 1
    FMIN = "fmin", Form.FLOAT, 2
    FMAX = "fmax", Form.FLOAT, 2
    COPYSIGN = "copysign", Form.FLOAT, 2
    SQRT = "sqrt", Form.FLOAT, 1
    RSQRT = "rsqrt", Form.FLOAT, 1
    FLOOR = "floor", Form.FLOAT, 1
    CEIL = "ceil", Form.FLOAT, 1
    TRUNC = "trunc", Form.FLOAT, 1
    RINT = "rint", Form.FLOAT, 1
    ROUND = "round", Form.FLOAT, 1

    # Named as in C's math library.
    ACOS = "acos", Form.LIBRARY, 1
    ACOSH = "acosh", Form.LIBRARY, 1
    ASIN = "asin", Form.LIBRARY, 1
    ASINH = "asinh", Form.LIBRARY, 1
    ATAN = "atan", Form.LIBRARY, 1
    ATAN2 = "atan2", Form.LIBRARY, 2
    ATANH = "atanh", Form.LIBRARY, 1
    CBRT = "cbrt", Form.LIBRARY, 1
    COS = "cos", Form.LIBRARY, 1
    COSH = "cosh", Form.LIBRARY, 1
    ERF = "erf", Form.LIBRARY, 1
    ERFC = "erfc", Form.LIBRARY, 1
    EXP = "exp", Form.LIBRARY, 1
    EXP2 = "exp2", Form.LIBRARY, 1
    EXPM1 = "expm1", Form.LIBRARY, 1
    FMOD = "fmod", Form.LIBRARY, 2
    HYPOT = "hypot", Form.LIBRARY, 2
    LGAMMA = "lgamma", Form.LIBRARY, 1
    LOG = "log", Form.LIBRARY, 1
    LOG10 = "log10", Form.LIBRARY, 1
    LOG1P = "log1p", Form.LIBRARY, 1
    LOG2 = "log2", Form.LIBRARY, 1
    LOGB = "logb", Form.LIBRARY, 1
    POW = "pow", Form.LIBRARY, 2
    REMAINDER = "remainder", Form.LIBRARY, 2
    SIN = "sin", Form.LIBRARY, 1
    SINH = "sinh", Form.LIBRARY, 1
    TAN = "tan", Form.LIBRARY, 1
    TANH = "tanh", Form.LIBRARY, 1
    TGAMMA = "tgamma", Form.LIBRARY, 1

    # Greater-than is written by swapping the operands.
    EQ = "eq", Form.COMPARE_INTEGER, 2
    NE = "ne", Form.COMPARE_INTEGER, 2
    SLT = "slt", Form.COMPARE_INTEGER, 2
    SLE = "sle", Form.COMPARE_INTEGER, 2
    ULT = "ult", Form.COMPARE_INTEGER, 2
    ULE = "ule", Form.COMPARE_INTEGER, 2
    FEQ = "feq", Form.COMPARE_FLOAT, 2
    FNE = "fne", Form.COMPARE_FLOAT, 2  # The only one that is true of a NaN
    FLT = "flt", Form.COMPARE_FLOAT, 2
    FLE = "fle", Form.COMPARE_FLOAT, 2

    TRUNCATE = "truncate", Form.CONVERT, 1
    SIGN_EXTEND = "sign_extend", Form.CONVERT, 1
    ZERO_EXTEND = "zero_extend", Form.CONVERT, 1
    # These three round to nearest even.
    FLOAT_TO_FLOAT = "float_to_float", Form.CONVERT, 1
    SIGNED_TO_FLOAT = "signed_to_float", Form.CONVERT, 1
    UNSIGNED_TO_FLOAT = "unsigned_to_float", Form.CONVERT, 1
    # These two round toward zero and saturate; a NaN gives 0.
    FLOAT_TO_SIGNED = "float_to_signed", Form.CONVERT, 1
    FLOAT_TO_UNSIGNED = "float_to_unsigned", Form.CONVERT, 1
    # The integer is as wide as the machine's addresses.
    POINTER_TO_INTEGER = "pointer_to_integer", Form.CONVERT, 1
    INTEGER_TO_POINTER = "integer_to_pointer", Form.CONVERT, 1


INTEGER_DIVISIONS = frozenset({Op.SDIV, Op.UDIV, Op.SREM, Op.UREM})
REDUCTIONS = frozenset({
    Op.ADD, Op.MUL, Op.SMIN, Op.UMIN, Op.SMAX, Op.UMAX, Op.AND, Op.OR, Op.XOR,
    Op.FADD, Op.FMUL, Op.FMIN, Op.FMAX,
})  # fmt: skip


class Domain(StrEnum):
    """Operands outside it give a result all the same, and the checker warns."""

    FITS_RESULT = auto()  # A float that the integer type can hold
    SIGNED_24_BITS = auto()
    UNSIGNED_24_BITS = auto()


class AtomicOp(StrEnum):
    ADD = auto()
    SUB = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    SMIN = auto()
    UMIN = auto()
    SMAX = auto()
    UMAX = auto()
    EXCHANGE = auto()
    COMPARE_EXCHANGE = auto()
    LOAD = auto()
    STORE = auto()
    FADD = auto()
    FMIN = auto()
    FMAX = auto()
    WRAPPING_INCREMENT = auto()  # Unsigned: old >= value ? 0 : old + 1
    WRAPPING_DECREMENT = auto()  # Unsigned: old == 0 || old > value ? value : old - 1

    @property
    def is_float(self) -> bool:
        return self in (AtomicOp.FADD, AtomicOp.FMIN, AtomicOp.FMAX)


class MemoryOrder(StrEnum):
    """As in C11."""

    RELAXED = auto()
    ACQUIRE = auto()
    RELEASE = auto()
    ACQUIRE_RELEASE = auto()
    SEQUENTIAL = auto()

    @property
    def acquires(self) -> bool:
        return self not in (MemoryOrder.RELAXED, MemoryOrder.RELEASE)

    @property
    def releases(self) -> bool:
        return self not in (MemoryOrder.RELAXED, MemoryOrder.ACQUIRE)


class Scope(IntEnum):
    """The work-items that an atomic or a fence concerns. A greater scope includes a lesser."""

    WORK_ITEM = 0
    SUB_GROUP = 1
    WORK_GROUP = 2
    DEVICE = 3  # Also the whole system, since the host never runs beside a kernel

    def __str__(self) -> str:
        return self.name.lower()


class Attendance(StrEnum):
    """Which of the lanes in a collective's mask must run it together, if the warp has them."""

    ANY = auto()  # None need to.
    ALL = auto()
    UNFINISHED = auto()  # All but those that have returned, or have nothing left to do but return


class Scan(StrEnum):
    """Whose values a reduction combines for a lane."""

    TOTAL = auto()  # Those of all its partners
    INCLUSIVE = auto()  # Its own, and those of its partners in lower lanes
    EXCLUSIVE = auto()  # Only the latter


class Quantity(StrEnum):
    """What a work-item can ask about its launch."""

    GLOBAL_ID = auto()
    LOCAL_ID = auto()
    GROUP_ID = auto()
    GLOBAL_SIZE = auto()
    LOCAL_SIZE = auto()  # Of its own group, which at the far edge of the range may be smaller
    NUM_GROUPS = auto()
    GLOBAL_OFFSET = auto()
    WORK_DIM = auto()
    ENQUEUED_LOCAL_SIZE = auto()  # Of a whole group
    # A warp is a run of work-items of one group, in the order of their linear local ids.
    LANE_ID = auto()
    WARP_ID = auto()  # Within the group
    WARP_WIDTH = auto()  # The machine's lanes, even in a warp that is not full
