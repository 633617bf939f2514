"""The arithmetic of `#if`, in which every integer has 64 bits (C99 6.10.1)."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from simtlab.frontend.opencl.preprocessor.lexer import Line, stray_cause
from simtlab.frontend.opencl.tokens import Token, TokenKind
from simtlab.frontend.sources import Sources
from simtlab.ir.spans import Span

_BITS = 64

# An open `(` or `?` is never applied by a later operator, so they bind the loosest.
_LEVELS = (
    "( ?", ",", ":", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %",
)  # fmt: skip
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_OPEN = _PRECEDENCE["("]
_UNARY_PRECEDENCE = len(_LEVELS)

_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge,
}  # fmt: skip
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "/": lambda a, b: _quotient(a, b), "%": lambda a, b: a - b * _quotient(a, b),
}  # fmt: skip
_ESCAPES = dict(zip("abefnrtv\\'\"?", b"\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))


class _Value(NamedTuple):
    number: int
    unsigned: bool = False
    # A division by zero is an error only if its value is used, as `&&`, `||` and `?:` decide.
    zero_division: Span | None = None


def is_true(tokens: Line, directive: Span, sources: Sources) -> bool:
    """Evaluate a condition whose macros and `defined` are already replaced.

    Operators wait on a stack until one that binds less tightly comes, so nothing recurses.
    """
    values: list[_Value] = []
    waiting: list[tuple[int, Token]] = []
    previous: Token | None = None  # The last token, if it ended an operand.
    for token in tokens:
        if token.kind is TokenKind.OTHER:
            raise sources.error(token.span, stray_cause(token))
        if previous is not None:
            _take_operator(token, previous, values, waiting, sources)
            previous = token if token.text == ")" else None
        elif token.text in ("(", "+", "-", "~", "!"):
            waiting.append((_OPEN if token.text == "(" else _UNARY_PRECEDENCE, token))
        else:
            values.append(_operand(token, sources))
            previous = token
    if previous is None:
        where = tokens[-1].span if tokens else directive
        raise sources.error(where, "expected a value at the end of the condition")
    _apply_waiting(values, waiting, _OPEN + 1)
    if waiting:
        opener = waiting[-1][1]
        closer = ")" if opener.text == "(" else ":"
        raise sources.error(opener.span, f"this '{opener.text}' has no '{closer}'")
    if values[0].zero_division:
        raise sources.error(values[0].zero_division, "division by zero in a condition")
    return values[0].number != 0


def _take_operator(
    token: Token,
    previous: Token,
    values: list[_Value],
    waiting: list[tuple[int, Token]],
    sources: Sources,
) -> None:
    symbol = token.text
    if symbol in (")", ":"):
        _apply_waiting(values, waiting, _OPEN + 1)
        opener = "(" if symbol == ")" else "?"
        if not waiting or waiting.pop()[1].text != opener:
            raise sources.error(token.span, f"this '{symbol}' has no '{opener}'")
    elif symbol == "(" and previous.kind is TokenKind.NAME:
        cause = f"function-like macro '{previous.text}' is not defined"
        if previous.text == "sizeof":
            cause = "the preprocessor cannot evaluate 'sizeof'"
        raise sources.error(previous.span, cause)
    elif symbol == "(" or symbol not in _PRECEDENCE:
        raise sources.error(token.span, f"expected an operator in the condition, not '{symbol}'")
    else:
        _apply_waiting(values, waiting, _PRECEDENCE["||" if symbol == "?" else symbol])
    if symbol != ")":
        waiting.append((_PRECEDENCE[symbol], token))


def _apply_waiting(values: list[_Value], waiting: list[tuple[int, Token]], loosest: int) -> None:
    while waiting and waiting[-1][0] >= loosest:
        precedence, token = waiting.pop()
        right = values.pop()
        if precedence == _UNARY_PRECEDENCE:
            values.append(_unary(token.text, right))
        elif token.text == ":":
            left, condition = values.pop(), values.pop()
            chosen = left if condition.number else right
            fault = condition.zero_division or chosen.zero_division
            values.append(_wrap(chosen.number, left.unsigned or right.unsigned, fault))
        else:
            values.append(_binary(token, values.pop(), right))


def _unary(symbol: str, value: _Value) -> _Value:
    if symbol == "!":
        return _Value(int(not value.number), False, value.zero_division)
    number = {"+": value.number, "-": -value.number, "~": ~value.number}[symbol]
    return _wrap(number, value.unsigned, value.zero_division)


def _binary(token: Token, left: _Value, right: _Value) -> _Value:
    symbol = token.text
    fault = left.zero_division or right.zero_division
    if symbol in ("&&", "||"):
        if bool(left.number) == (symbol == "||"):
            return _Value(int(symbol == "||"), False, left.zero_division)
        return _Value(int(bool(right.number)), False, fault)
    if symbol == ",":
        return right._replace(zero_division=fault)
    if symbol in ("<<", ">>"):
        count = right.number if 0 <= right.number < _BITS else _BITS
        shifted = left.number << count if symbol == "<<" else left.number >> count
        return _wrap(shifted, left.unsigned, fault)
    unsigned = left.unsigned or right.unsigned
    a, b = _wrap(left.number, unsigned).number, _wrap(right.number, unsigned).number
    if symbol in _COMPARISONS:
        return _Value(int(_COMPARISONS[symbol](a, b)), False, fault)
    if symbol in ("/", "%") and b == 0:
        return _Value(0, unsigned, fault or token.span)
    return _wrap(_ARITHMETIC[symbol](a, b), unsigned, fault)


def _quotient(a: int, b: int) -> int:
    """C rounds towards zero."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _wrap(number: int, unsigned: bool, zero_division: Span | None = None) -> _Value:
    lowest = 0 if unsigned else -(1 << _BITS - 1)
    return _Value((number - lowest) % (1 << _BITS) + lowest, unsigned, zero_division)


def _operand(token: Token, sources: Sources) -> _Value:
    if token.kind is TokenKind.NAME:
        return _Value(int(token.text == "true"))
    if token.kind is TokenKind.NUMBER:
        return _integer(token, sources)
    if token.kind is TokenKind.CHARACTER:
        return _character(token, sources)
    raise sources.error(token.span, f"expected a value in the condition, not '{token.text}'")


def _integer(token: Token, sources: Sources) -> _Value:
    text = token.text.lower()
    match = re.fullmatch(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9][0-9]*)(u?l{0,2}|l{1,2}u)", text)
    if match is None:
        raise sources.error(token.span, f"a condition takes only integers, not '{token.text}'")
    digits, suffix = match.groups()
    is_octal = digits.startswith("0") and digits.isdigit()
    if len(digits) > 1000 or (number := int(digits, 8 if is_octal else 0)) >> _BITS:
        raise sources.error(token.span, f"integer literal does not fit in {_BITS} bits")
    return _Value(number, "u" in suffix or number >= 1 << _BITS - 1)


def _character(token: Token, sources: Sources) -> _Value:
    body = token.text[1:-1]
    if len(body) == 1 and body.isascii():
        code = ord(body)
    elif body[0] == "\\" and body[1:] in _ESCAPES:
        code = _ESCAPES[body[1:]]
    elif re.fullmatch(r"\\x0{0,8}[0-9a-fA-F]{1,2}", body):
        code = int(body[2:], 16)
    elif re.fullmatch(r"\\[0-3]?[0-7]{1,2}", body):
        code = int(body[1:], 8)
    else:
        raise sources.error(token.span, f"{token.text} is not a single character")
    return _Value(code - 256 if code > 127 else code)  # OpenCL's char is signed.
