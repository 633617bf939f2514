"""Values that follow other values, such as `min(4 * lanes, 64)`. They are read, never executed."""

import ast
import math
import operator
from collections.abc import Callable

_LONGEST = 200
_OPERATORS: dict[type[ast.AST], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}
_HELP = "a formula has numbers, keys, + - * / //, min(), max() and power_of_two()"


def evaluate(formula: str, look_up: Callable[[str], float]) -> float:
    """Raises ValueError, with the reason, for anything that is not such a formula."""
    if len(formula) > _LONGEST:
        raise ValueError(f"a formula has at most {_LONGEST} characters")
    try:
        return _value(ast.parse(" ".join(formula.split()), mode="eval").body, look_up)
    except SyntaxError:
        raise ValueError(_HELP) from None
    except ArithmeticError as error:
        raise ValueError(str(error)) from None


def _value(node: ast.expr, look_up: Callable[[str], float]) -> float:
    match node:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            return number
        case ast.Name(key):
            return look_up(key)
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand, look_up)
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left, look_up), _value(right, look_up))
        case ast.Call(ast.Name("min" | "max" as name), [_, *_] as arguments, []):
            return (min if name == "min" else max)(_value(each, look_up) for each in arguments)
        case ast.Call(ast.Name("power_of_two"), [argument], []):  # The next one up
            return 1 << (math.ceil(_value(argument, look_up)) - 1).bit_length()
    raise ValueError(_HELP)
