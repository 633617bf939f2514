"""Random statements: assignments, declarations and control flow that always ends."""

from dataclasses import replace
from itertools import count

from tests.conformance.random_kernels.expressions import (
    INPUT_LENGTH,
    INT,
    INTEGERS,
    UINT,
    ULONG,
    Counter,
    Expressions,
    N,
    Place,
    Type,
    convert,
    swizzle,
)

# One operation for each of the totals, so that the order of work-items does not matter
ATOMICS = ("atomic_add", "atomic_xor", "atomic_max", "atomic_or")

# A loop's heading, and an expression that goes through 0 to 7 or part of that. Several wrap.
_LOOPS = (
    ("int {i} = 0; {i} < {trips}; {i}++", "{i}"),
    ("int {i} = 0; {i} < n; ++{i}", "{i}"),
    ("int {i} = {start}; {i} < 8; {i} += 3", "{i}"),
    ("int {i} = {trips}; {i} >= 0; {i} -= n - 3", "{i}"),
    ("int {i} = -4; {i} < {trips} - 4 && {test}; {i}++", "({i} + 4)"),
    ("int {i} = 0; {i} < in[{start}] % 8; {i}++", "{i}"),
    ("int {i} = INT_MAX - 4; {i} < INT_MAX; {i}++", "({i} - (INT_MAX - 4))"),
    ("int {i} = 1; {i} < 8; {i} *= 2", "{i}"),
    ("uint {i} = {trips}; {i}-- > 0;", "{i}"),
    ("uint {i} = -3; {i} != 2; {i}++", "({i} + 3)"),
    ("uint {i} = 0x7ffffffe; {i} < 0x80000002; {i}++", "(int)({i} - 0x7ffffffe)"),
    ("uint {i} = salt; {i} != salt + {trips}; {i}++", "({i} - salt)"),
    ("uint {i} = salt - 1; {i} != salt + 4; {i}++", "(int)({i} + 1 - salt)"),
    ("uchar {i} = 253; {i} != 2; {i}++", "(uchar)({i} + 3)"),
    ("short {i} = 32765; {i} > 0; {i}++", "({i} - 32765)"),
    ("size_t {i} = {start}; {i} < 8; {i} += 2", "(int){i}"),
    ("long {i} = 0; {i} < {trips}; {i}++", "{i}"),
    (
        "ulong {i} = (ulong)salt << 29; {i} < ((ulong)salt << 29) + 3; {i}++",
        "({i} - ((ulong)salt << 29))",
    ),
)


class Statements(Expressions):
    def __init__(self, random, is_version_3):
        super().__init__(random)
        self.is_version_3 = is_version_3
        self._numbers = count()
        self.exchanges = self.pick(0, 1, 1, 2)  # Through local memory, each with its barriers
        self.structs = {}  # The members of each, by its name
        self.pointer_helpers = []  # Names, each with the type that it updates

    def name(self, stem):
        return f"{stem}{next(self._numbers)}"

    def block(self, scope, depth, most=3):
        lines = []
        declared = len(scope.places)
        for _ in range(self.random.randint(1, most)):
            if self.random.random() < 0.2:
                line, scope = self.declaration(scope)
                lines.append(line)
            lines.append(self.statement(scope, depth))
        lines += (self.observation(place, scope) for place in scope.places[declared:])
        return "{\n" + "\n".join(lines) + "\n}"

    def statement(self, scope, depth):
        makers = [self._assignment] * 4 + [self._update, self._swap, self._side_effect, self._exit]
        if depth > 0:
            makers += [self._if, self._for] * 3 + [self._while, self._switch, self._goto]
        return self.pick(*makers)(scope, depth - 1)

    def observation(self, place, scope):
        """Fold every component into the work-item's hash, so that no wrong value goes unseen."""
        type, value = place.type, self.access(place, scope)
        if type.is_float:
            value = f"as_{type.unsigned}(isnan({value}) ? ({type})(1) : {value})"
        wide = type._replace(element="ulong")
        parts = [f"seen{swizzle([i])}" for i in range(type.width)] if type.width > 1 else ["seen"]
        steps = " ".join(f"hash = hash * 1000003 + {part};" for part in parts)
        return f"{{ {wide} seen = {convert(value, wide)}; {steps} }}"

    def declaration(self, scope):
        makers = [self._variable] * 4 + [self._array, self._union, self._pointer]
        text, places = self.pick(*makers, *[self._struct] * bool(self.structs))(scope)
        return text, scope.adding(places=places)

    def _variable(self, scope):
        name, type = self.name("v"), self.type()
        value = self.of(type, scope)
        text = self.pick(f"{type} {name} = {value};", f"{type} {name}; {name} = {value};")
        return text, [Place(name, type)]

    def _array(self, scope):
        name, type, length = self.name("a"), self.type(), self.pick(3, 8, 12)
        values = ", ".join(self.of(type, scope, 0) for _ in range(self.pick(1, 3)))
        return f"{type} {name}[{length}] = {{{values}}};", [Place(name, type, length)]

    def _union(self, scope):
        name = self.name("u")
        text = f"union {{ ulong whole; uchar bytes[8]; short4 shorts; }} {name}"
        places = [
            Place(f"{name}.whole", ULONG),
            Place(f"{name}.bytes", Type("uchar"), 8),
            Place(f"{name}.shorts", Type("short", 4)),
        ]
        return f"{text} = {{{self.of(ULONG, scope)}}};", places

    def _struct(self, scope):
        struct, name, copy = self.pick(*self.structs), self.name("s"), self.name("s")
        members = self.structs[struct]
        values = [self.of(member.type, scope, 1) for member in members]
        values = [f"{{{x}}}" if each.length else x for each, x in zip(members, values, strict=True)]
        text = f"{struct} {name} = {{{', '.join(values)}}}, "
        second, path = self.pick(
            (f"{copy} = {name}", f"{copy}."), (f"*{copy} = &{name}", f"{copy}->")
        )
        paths = (f"{name}.", path)
        return f"{text}{second};", [x._replace(text=p + x.text) for p in paths for x in members]

    def _pointer(self, scope):
        name = self.name("p")
        target = self._addressable(scope)
        if self.pick(0, 1):
            text = f"global const uint *{name} = in + ({self.index(INPUT_LENGTH - 64, scope)});"
            return text, [Place(name, UINT, 64, is_writable=False, is_private=False)]
        first, second = (
            self.access(place, scope) for place in (target, self._addressable(scope, target.type))
        )
        text = f"{target.type} *{name} = {self.condition(scope, 0)} ? &{first} : &{second};"
        return text, [Place(f"(*{name})", target.type)]

    def _writable(self, scope):
        return self.pick(*(place for place in scope.places if place.is_writable))

    def _addressable(self, scope, type=None):
        """A union's members are left out, since C lets only the union itself mix their types."""
        places = [x for x in scope.places if x.is_writable and x.is_private and x.text[0] != "u"]
        matching = [place for place in places if type in (None, place.type)]
        return self.pick(*matching) if matching else None

    def _assignment(self, scope, depth):
        place = self._writable(scope)
        target, type = self.access(place, scope), place.type
        if type.width > 1 and self.pick(0, 1):
            width = self.pick(*(w for w in (1, 1, 2, 3, 4) if w <= type.width))
            target += swizzle(self.random.sample(range(type.width), width))
            type = type._replace(width=width)
        return f"{target} = {self.of(type, scope, self.pick(1, 2, 3))};"

    def _update(self, scope, depth):
        place = self._writable(scope)
        target, type = self.access(place, scope), place.type
        if type.is_float:
            return f"{target} {self.pick(*'+-*/')}= {self.of(type, scope)};"
        if type.is_unsigned and self.pick(0, 1):
            return self.pick(f"{target} += {self.of(type, scope)};", f"{target}++;", f"--{target};")
        return f"{target} {self.pick('^', '|', '&', '>>')}= {self.of(type, scope)};"

    def _swap(self, scope, depth):
        first = self._addressable(scope)
        places = (first, self._addressable(scope, first.type))
        a, b = (self.access(place, scope) for place in places)
        return f"{{ {first.type} kept = {a}; {a} = {b}; {b} = kept; }}"

    def _side_effect(self, scope, depth):
        choices = [
            self.observation(self.pick(*scope.places), scope),
            f"if ({self.condition(scope, 0)} {self.pick('&&', '||')} hash++ % 3) hash ^= 64;",
            f"hash += vload4({self.index(200, scope)}, in + 1).{self.pick(*'xyzw')};",
            f"for (global const uint *p = in + ({self.index(30, scope)}); p >= in + 7; p -= 7) "
            "hash += *p;",
        ]
        for name, type in self.pointer_helpers:
            if place := self._addressable(scope, type):
                choices.append(f"{name}(in, n, salt, &{self.access(place, scope)});")
        if scope.in_kernel:
            slot, value = self.random.randrange(len(ATOMICS)), self.of(UINT, scope)
            choices.append(f"{ATOMICS[slot]}(totals + {slot}, {value});")
            choices += [f"atomic_add(&sum, {value});"] * self.exchanges
            if self.is_version_3:
                choices += self._ordered_atomics(slot, value, scope)
        if self.is_version_3:
            type = self.type(INTEGERS, 1)
            choices.append(f"hash += ctz({self.of(type, scope)});")
            choices.append("hash += get_global_linear_id() * 7 + get_local_linear_id();")
        return self.pick(*choices)

    def _ordered_atomics(self, slot, value, scope):
        cell, operation = f"(global atomic_uint *)totals + {slot}", ATOMICS[slot][7:]
        chosen = f"({self.condition(scope, 0)}) ? memory_order_relaxed : memory_order_acq_rel"
        order = f"{self.pick(chosen, 'memory_order_release', 'memory_order_seq_cst')}"
        relaxed = "memory_order_relaxed, memory_scope_device"
        combined = {"add": "old + x", "xor": "old ^ x", "max": "max(old, x)", "or": "old | x"}
        return [
            f"atomic_fetch_{operation}_explicit({cell}, {value}, {order}, memory_scope_device);",
            f"{{ uint x = {value}, old = atomic_load_explicit({cell}, {relaxed}); "
            f"while (!atomic_compare_exchange_weak_explicit({cell}, &old, {combined[operation]}, "
            f"memory_order_relaxed, {relaxed})); }}",
            f"atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, {order}, memory_scope_work_group);",
        ]

    def _exit(self, scope, depth):
        if not scope.exits:
            return self._assignment(scope, depth)
        work = self.pick("", self._assignment(scope, depth))
        return f"if ({self.condition(scope, 1)}) {{ {work} {self.pick(*scope.exits)} }}"

    def _if(self, scope, depth):
        otherwise = f" else {self.block(scope, depth)}" if self.pick(0, 1) else ""
        return f"if ({self.condition(scope)}) {self.block(scope, depth)}{otherwise}"

    def _loop_body(self, scope, depth, counter):
        read = Place(f"((int){counter})", INT, is_writable=False)
        scope = scope.adding(
            counters=[Counter(counter, 7)] * 2, places=[read], exits=["break;", "continue;"]
        )
        return self.block(scope, depth)

    def _for(self, scope, depth):
        heading, counter = self.pick(*_LOOPS[:3], *_LOOPS)
        fields = {"i": self.name("i"), "test": self.condition(scope, 0)}
        # The bounds are fixed before the loop, since its body may change any variable.
        start, trips = self.name("start"), self.name("trips")
        bounds = ", ".join(
            f"{name} = {self.pick(f'{self.of(UINT, scope, 1)} % 8', self.random.randrange(N))}"
            for name in (start, trips)
        )
        heading = heading.format(start=start, trips=trips, **fields)
        body = self._loop_body(scope, depth, counter.format(**fields))
        return f"{{ int {bounds};\nfor ({heading}) {body} }}"

    def _while(self, scope, depth):
        i = self.name("i")
        body, test = self._loop_body(scope, depth, i), f"++{i} < 5 && {self.condition(scope, 1)}"
        loop = self.pick(
            f"while ({test}) {body}",
            f"do {body} while ({test});",
            f"for (;;) {{ if (!({test})) break; {body} }}",
        )
        return f"{{ int {i} = 0;\n{loop}\nhash += {i}; }}"

    def _switch(self, scope, depth):
        inner = scope.adding(exits=["break;"])
        labels = self.random.sample([*(f"case {k}" for k in range(-1, 4)), "default"], 3)
        arms = (f"{x}: {self.block(inner, depth, 2)} {self.pick('break;', '')}" for x in labels)
        selector = self.of(self.type(INTEGERS, 1), scope, 1)
        return f"switch ((int)({selector} % 4)) {{\n" + "\n".join(arms) + "\n}"

    def _goto(self, scope, depth):
        """A jump out of a block, or a loop of gotos, which may have two ways in."""
        label, middle, i = self.name("label"), self.name("label"), self.name("i")
        if self.pick(0, 1):
            return (
                f"{{ {self.block(scope.adding(exits=[f'goto {label};'] * 2), depth)} {label}:; }}"
            )
        inner = replace(scope, exits=(*scope.exits, f"goto {middle};"))
        # PoCL 3.1 crashes on a second way in if the kernel has a barrier.
        second_way = "" if self.exchanges else f"if ({self.condition(scope, 1)}) goto {middle};"
        return (
            f"{{ int {i} = 0; {second_way}\n"
            f"{label}: {self.block(inner, depth, 2)}\n{middle}: {self.block(scope, depth, 2)}\n"
            f"if (++{i} < 3) goto {label}; }}"
        )
