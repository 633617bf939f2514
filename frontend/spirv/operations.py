"""The SPIR-V instructions that are one operation, or one built-in function, under another name."""

from simtlab.frontend.importer.form import Relation
from simtlab.ir import AtomicOp, Op

UNARY = {"FNegate": Op.FNEG, "BitCount": Op.POPCOUNT}
BINARY = {
    "IAdd": Op.ADD,
    "ISub": Op.SUB,
    "IMul": Op.MUL,
    "SDiv": Op.SDIV,
    "UDiv": Op.UDIV,
    "SRem": Op.SREM,
    "UMod": Op.UREM,
    "FAdd": Op.FADD,
    "FSub": Op.FSUB,
    "FMul": Op.FMUL,
    "FDiv": Op.FDIV,
    "FRem": Op.FMOD,
    "BitwiseAnd": Op.AND,
    "BitwiseOr": Op.OR,
    "BitwiseXor": Op.XOR,
    "LogicalAnd": Op.AND,
    "LogicalOr": Op.OR,
    "LogicalNotEqual": Op.XOR,
    "ShiftLeftLogical": Op.SHL,
    "ShiftRightLogical": Op.LSHR,
    "ShiftRightArithmetic": Op.ASHR,
}
# The importer truncates in place of an extension that would narrow.
CONVERSIONS = {
    "UConvert": Op.ZERO_EXTEND,
    "SConvert": Op.SIGN_EXTEND,
    "FConvert": Op.FLOAT_TO_FLOAT,
    "ConvertFToU": Op.FLOAT_TO_UNSIGNED,
    "ConvertFToS": Op.FLOAT_TO_SIGNED,
    "ConvertUToF": Op.UNSIGNED_TO_FLOAT,
    "ConvertSToF": Op.SIGNED_TO_FLOAT,
    "ConvertPtrToU": Op.POINTER_TO_INTEGER,
    "ConvertUToPtr": Op.INTEGER_TO_POINTER,
}
_ORDERINGS = {
    "LessThan": "lt",
    "LessThanEqual": "le",
    "GreaterThan": "gt",
    "GreaterThanEqual": "ge",
}
_EQUALITIES = {"Equal": "eq", "NotEqual": "ne"}
RELATIONS = {
    prefix + name: Relation(letter + suffix)
    for prefix, letter, names in (
        ("I", "", _EQUALITIES),
        ("Ptr", "", _EQUALITIES),
        ("S", "s", _ORDERINGS),
        ("U", "u", _ORDERINGS),
        ("FOrd", "o", _ORDERINGS | _EQUALITIES),
        ("FUnord", "u", _ORDERINGS | _EQUALITIES),
    )
    for name, suffix in names.items()
} | {
    "LogicalEqual": Relation.EQ,
    "LessOrGreater": Relation.ONE,
    "Ordered": Relation.ORD,
    "Unordered": Relation.UNO,
}
FUNCTIONS = {
    "Dot": "dot",
    "BitReverse": "bit_reverse",
    "Any": "any",
    "All": "all",
    "IsNan": "isnan",
    "IsInf": "isinf",
    "IsFinite": "isfinite",
    "IsNormal": "isnormal",
    "SignBitSet": "signbit",
}
# Those that take one value
ATOMICS = {
    "AtomicExchange": AtomicOp.EXCHANGE,
    "AtomicIAdd": AtomicOp.ADD,
    "AtomicISub": AtomicOp.SUB,
    "AtomicSMin": AtomicOp.SMIN,
    "AtomicUMin": AtomicOp.UMIN,
    "AtomicSMax": AtomicOp.SMAX,
    "AtomicUMax": AtomicOp.UMAX,
    "AtomicAnd": AtomicOp.AND,
    "AtomicOr": AtomicOp.OR,
    "AtomicXor": AtomicOp.XOR,
    "AtomicFAddEXT": AtomicOp.FADD,
    "AtomicFMinEXT": AtomicOp.FMIN,
    "AtomicFMaxEXT": AtomicOp.FMAX,
}
