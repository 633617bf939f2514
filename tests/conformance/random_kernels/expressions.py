"""Random OpenCL C expressions that have one right value and no side effects.

Each is built to be safe whatever its operands hold: signed arithmetic gets small operands, divisors
cannot be 0 or -1, indices stay in range, and a NaN's bits are never looked at.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

BITS = {"char": 8, "short": 16, "int": 32, "long": 64, "float": 32, "double": 64}
INTEGERS = ("char", "uchar", "short", "ushort", "long", "ulong", *("int", "uint") * 3)
FLOATS = ("float", "float", "float", "double")
WIDTHS = (2, 3, 4, 4, 4, 8, 16)
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
INPUT_LENGTH = 1024
N = 5  # The value of the kernel's parameter `n`


class Type(NamedTuple):
    element: str
    width: int = 1

    def __str__(self):
        return self.element + (str(self.width) if self.width > 1 else "")

    @property
    def bits(self):
        return BITS[self.element.removeprefix("u")]

    @property
    def is_float(self):
        return self.element in FLOATS

    @property
    def is_unsigned(self):
        return self.element.startswith("u")

    @property
    def signed(self):
        """The signed integers of the same size, which is what comparing vectors gives."""
        return self._replace(element=next(name for name in BITS if BITS[name] == self.bits))

    @property
    def unsigned(self):
        return self._replace(element="u" + self.signed.element)


INT, UINT, ULONG = Type("int"), Type("uint"), Type("ulong")


class Place(NamedTuple):
    """A variable, a member or, if it has a length, an array."""

    text: str
    type: Type
    length: int = 0
    is_writable: bool = True
    is_private: bool = True


class Counter(NamedTuple):
    """An integer expression known to lie between 0 and `most`."""

    text: str
    most: int


class Helper(NamedTuple):
    name: str
    result: Type
    parameters: tuple[Type, ...]


@dataclass(frozen=True)
class Scope:
    places: tuple[Place, ...] = ()
    counters: tuple[Counter, ...] = ()
    helpers: tuple[Helper, ...] = ()
    exits: tuple[str, ...] = ()  # The jumps that are allowed here, such as `break;`
    in_kernel: bool = False

    def adding(self, **items):
        return replace(self, **{key: (*getattr(self, key), *new) for key, new in items.items()})


def convert(text, to):
    return f"convert_{to}({text})" if to.width > 1 else f"({to})({text})"


def swizzle(components):
    return ".s" + "".join(f"{component:x}" for component in components)


class Expressions:
    def __init__(self, random):
        self.random = random

    def pick(self, *choices):
        return self.random.choice(choices)

    def type(self, elements=INTEGERS + FLOATS, width=None):
        width = width or (self.pick(*WIDTHS) if self.random.random() < 0.25 else 1)
        return Type(self.pick(*elements), width)

    def of(self, type, scope, depth=2):
        """An expression of exactly this type."""
        if depth <= 0:
            return self._leaf(type, scope)
        makers = [self._leaf, self._conversion, self._choice, self._rearrangement, self._call]
        if type.is_float:
            makers += [self._float_arithmetic] * 4 + [self._float_builtin] * 2
        else:
            makers += [self._integer_arithmetic] * 4
            makers += [self._division, self._shift, self._comparison, self._integer_builtin]
        return self.pick(*makers)(type, scope, depth - 1)

    def condition(self, scope, depth=2):
        type = self.type(width=1)
        match self.random.randrange(7 if depth else 3):
            case 0 | 1:
                a, b = self.of(type, scope, 1), self.of(self.type(width=1), scope, 0)
                return f"({a} {self.pick(*COMPARISONS)} {b})"
            case 2:
                return f"({self.of(INT, scope, 1)} & {self.pick(1, 2, 3, 5)})"
            case 3:
                return f"!{self.condition(scope, depth - 1)}"
            case 4:
                mask = self.of(self.type(width=self.pick(*WIDTHS)).signed, scope, 1)
                return f"{self.pick('any', 'all')}({mask})"
        a, b = self.condition(scope, depth - 1), self.condition(scope, depth - 1)
        return f"({a} {self.pick('&&', '||')} {b})"

    def access(self, place, scope):
        return f"{place.text}[{self.index(place.length, scope)}]" if place.length else place.text

    def index(self, length, scope):
        """Mostly a sum of loop counters, which is what the address passes work on."""
        if self.random.random() < 0.2:
            plain = replace(scope, places=tuple(x for x in scope.places if not x.length))
            return f"{self.of(UINT, plain, 1)} % {length}"
        terms, most = [], 0
        for counter in self.random.sample(scope.counters, min(3, len(scope.counters))):
            text, factor = self.pick(("", 1), ("", 1), (" * 2", 2), (" * 3", 3), (" * n", N))
            if most + counter.most * factor < length:
                term = self.pick(counter.text, f"({counter.most} - {counter.text})")
                terms.append(term + text)
                most += counter.most * factor
        terms.append(str(self.random.randrange(min(length - most, 9))))
        self.random.shuffle(terms)
        return " + ".join(terms)

    def constant(self, type):
        if type.width > 1:
            parts = (self.constant(Type(type.element)) for _ in range(self.pick(1, type.width)))
            return f"(({type})({', '.join(parts)}))"
        if type.is_float:
            value = self.pick(0.0, -0.0, 1.0, 0.5, 4.0, 0.1, 1e-40, 3e20, self.random.gauss(0, 99))
            return f"({value!r}{'f' if type.bits == 32 else ''})"
        top = 1 << type.bits - 1
        edge = self.pick(top, top - 1, 2 * top - 1, 1 << self.random.randrange(type.bits))
        value = self.pick(0, 1, self.random.randrange(20), edge, self.random.getrandbits(type.bits))
        return f"(({type}){value:#x})"

    def _leaf(self, type, scope, depth=0):
        if self.random.random() < 0.2:
            return self.constant(type)
        place = self.pick(*([x for x in scope.places if x.type == type] * 3), *scope.places)
        text, source = self.access(place, scope), place.type._replace(width=type.width)
        if place.type.width == 1 < type.width:
            text = f"(({source})({text}))"
        elif place.type.width != type.width:
            text += swizzle(self.random.choices(range(place.type.width), k=type.width))
        return self._converted(text, source, type)

    def _conversion(self, type, scope, depth):
        source = self.type(width=type.width)
        return self._converted(self.of(source, scope, depth), source, type)

    def _converted(self, text, source, to):
        if source == to:
            return text
        if source.is_float and not to.is_float:
            # Out of range the result is undefined. `fmax` also gets rid of a NaN.
            low, high = (0, 255) if to.is_unsigned else (-128, 127)
            text = f"fmin(fmax({text}, ({source})({low})), ({source})({high}))"
        elif not to.is_float and self.random.random() < 0.1:
            return f"convert_{to}_sat({text})"
        return f"({convert(text, to)})"

    def _choice(self, type, scope, depth):
        a, b = self.of(type, scope, depth), self.of(type, scope, depth)
        if type.width == 1 or self.random.random() < 0.4:
            return f"(({type})({self.condition(scope, 1)} ? {a} : {b}))"
        mask = self.of(type.signed, scope, depth)
        return self.pick(f"select({a}, {b}, {mask})", f"({mask} ? {a} : {b})")

    def _rearrangement(self, type, scope, depth):
        if type.width in (1, 2, 4, 8) and self.random.random() < 0.5:
            double = self.of(type._replace(width=2 * type.width), scope, depth)
            return f"({double}).{self.pick('lo', 'hi', 'even', 'odd')}"
        if type.width == 1:
            vector = self.of(type._replace(width=4), scope, depth)
            return f"({vector})[{self.index(4, scope)}]"
        first = self.pick(*(w for w in (1, 2, 3, 4, 8) if type.width - w in (1, 2, 3, 4, 8)))
        parts = (self.of(type._replace(width=w), scope, depth) for w in (first, type.width - first))
        return f"(({type})({', '.join(parts)}))"

    def _call(self, type, scope, depth):
        helpers = [helper for helper in scope.helpers if helper.result.width == type.width]
        if not helpers:
            return self._leaf(type, scope)
        helper = self.pick(*helpers)
        arguments = ", ".join(self.of(each, scope, depth) for each in helper.parameters)
        return self._converted(f"{helper.name}(in, n, salt, {arguments})", helper.result, type)

    def _float_arithmetic(self, type, scope, depth):
        # A scalar operand of another type is converted by the usual rules.
        other = self.pick(type, type, Type(type.element), INT)
        a, b = self.of(type, scope, depth), self.of(other, scope, depth)
        return self.pick(*(f"({a} {op} {b})" for op in "+-*/"), f"({b} - {a})", f"(-{a})")

    def _float_builtin(self, type, scope, depth):
        a, b, c = (self.of(type, scope, each) for each in (depth, 0, 0))
        name = self.pick("fabs", "floor", "ceil", "trunc", "rint", "sqrt")
        # Adding zero hides which of 0.0 and -0.0 counts as the smaller.
        extreme = f"({self.pick('fmin', 'fmax')}({a}, {b}) + 0.0f)"
        return self.pick(f"{name}({a})", extreme, f"fma({a}, {b}, {c})")

    def _integer_arithmetic(self, type, scope, depth):
        other = self.type(INTEGERS, 1) if type.width == 1 and self.pick(0, 0, 1) else type
        a, b = self.of(type, scope, depth), self.of(other, scope, depth)
        op = self.pick(*"++--**&|^")
        widest = max(type, other, key=lambda each: (each.bits, each.is_unsigned))
        wraps = widest.is_unsigned and (widest.bits >= 32 or type.width > 1)
        if op in "+-*" and not wraps:
            bound = f"({type})({11 if type.bits <= 16 else 30011})"
            a, b = f"{a} % {bound}", f"({b} % {bound})"
        return f"(({type})({a} {op} {b}))"

    def _division(self, type, scope, depth):
        variable = f"(({self.of(type, scope, depth)} & ({type})(61)) + ({type})(2))"
        large = self.random.getrandbits(type.bits - 1) | 2
        constant = f"({type})({self.pick(1, 2, 3, 7, 8, 10, 64, large)})"
        divisor = self.pick(variable, constant, constant, f"-{variable}")
        return f"(({type})({self.of(type, scope, depth)} {self.pick('/', '%')} {divisor}))"

    def _shift(self, type, scope, depth):
        count = self.pick(self.of(type, scope, depth), self.random.randrange(type.bits))
        op = self.pick("<<", ">>") if type.is_unsigned else ">>"
        return f"(({type})({self.of(type, scope, depth)} {op} {count}))"

    def _comparison(self, type, scope, depth):
        if type.width == 1:
            return f"(({type})!!{self.condition(scope, 1)})"
        compared = self.type(width=type.width)
        a, b = self.of(compared, scope, depth), self.of(compared, scope, depth)
        return convert(f"{a} {self.pick(*COMPARISONS)} {b}", type)

    def _integer_builtin(self, type, scope, depth):
        a, b = self.of(type, scope, depth), self.of(type, scope, 0)
        binary = self.pick("min", "max", "add_sat", "sub_sat", "mul_hi", "rotate", "hadd")
        unary = self.pick("popcount", "clz", "~")
        return f"({convert(self.pick(f'{binary}({a}, {b})', f'{unary}({a})'), type)})"
