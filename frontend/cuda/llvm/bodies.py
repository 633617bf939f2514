"""A function's instructions."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple, Protocol

from simtlab.frontend.cuda.llvm import calls, primitives
from simtlab.frontend.cuda.llvm.constants import EXPRESSIONS, WORDS, Constants, part_of
from simtlab.frontend.cuda.llvm.debug import DebugInfo
from simtlab.frontend.cuda.llvm.indices import Indices
from simtlab.frontend.cuda.llvm.listing import (
    FunctionText,
    Listing,
    Tokens,
    UnsupportedError,
    symbol_of,
)
from simtlab.frontend.cuda.llvm.types import POINTER, Types
from simtlab.frontend.importer import form
from simtlab.ir import Op, types
from simtlab.ir.types import AddressSpace, CType

_BINARY = {
    **{op.mnemonic: op for op in (Op.ADD, Op.SUB, Op.MUL, Op.SDIV, Op.UDIV, Op.SREM, Op.UREM)},
    **{op.mnemonic: op for op in (Op.AND, Op.OR, Op.XOR, Op.SHL, Op.LSHR, Op.ASHR)},
    **{op.mnemonic: op for op in (Op.FADD, Op.FSUB, Op.FMUL, Op.FDIV)},
    "frem": Op.FMOD,
}
_CONVERSIONS = {
    "trunc": Op.TRUNCATE,
    "sext": Op.SIGN_EXTEND,
    "zext": Op.ZERO_EXTEND,
    "fpext": Op.FLOAT_TO_FLOAT,
    "fptrunc": Op.FLOAT_TO_FLOAT,
    "sitofp": Op.SIGNED_TO_FLOAT,
    "uitofp": Op.UNSIGNED_TO_FLOAT,
    "fptosi": Op.FLOAT_TO_SIGNED,
    "fptoui": Op.FLOAT_TO_UNSIGNED,
    "ptrtoint": Op.POINTER_TO_INTEGER,
    "inttoptr": Op.INTEGER_TO_POINTER,
    "bitcast": None,
    "addrspacecast": None,
}
_TERMINATORS = (form.Switch, form.Return, form.Unreachable)
_ATTACHMENT = re.compile(r",? !([a-z][\w.]*) (!\d+)")
_DECLARE = re.compile(r"\s*#dbg_declare\(ptr (%[\w.]+), (!\d+), !DIExpression\(\), (!\d+)\)")
_LABEL = re.compile(r"([\w.]+):")
_ATTRIBUTE = re.compile(r"[a-z_]+")


class Names(Protocol):
    """What a body needs of its module."""

    listing: Listing
    types: Types
    debug: DebugInfo

    def named(self, name: str, type: CType) -> form.Value: ...

    def function(self, name: str) -> form.Function: ...

    def addressed_functions(
        self, signature: Sequence[CType]
    ) -> list[tuple[int, form.Function]]: ...


class Argument(NamedTuple):
    """What stands before a parameter's name, or an argument's value."""

    type: CType
    by_value: CType | None
    is_restrict: bool
    alignment: int


def read_argument(tokens: Tokens, reader: Types) -> Argument:
    type, by_value, is_restrict, alignment = reader.read(tokens), None, False, 1
    while _ATTRIBUTE.fullmatch(tokens.next) and tokens.next not in EXPRESSIONS | WORDS:
        attribute = tokens.take()
        is_restrict |= attribute == "noalias"
        if attribute == "align":
            alignment = tokens.power_of_two()
        elif attribute == "byval":
            tokens.expect("(")
            by_value = reader.read(tokens)
            tokens.expect(")")
        else:
            tokens.skip_parentheses()
    return Argument(type, by_value, is_restrict, alignment)


def attachments(line: str) -> dict[str, str]:
    return dict(_ATTACHMENT.findall(line))


class BodyReader(Constants):
    def __init__(self, module: Names, text: FunctionText, is_kernel: bool) -> None:
        super().__init__(module.types)
        self._module = module
        self._text = text
        self._is_kernel = is_kernel
        self._parameters: list[form.Parameter] = []
        self._locals: dict[str, form.Local] = {}
        self._defined: set[str] = set()
        self._allocated: set[form.Value] = set()
        self._indices = Indices()
        self._labelled: dict[str, form.Block] = {}
        self._blocks = [form.Block()]
        self._ends: dict[form.Block, form.Block] = {}  # Of a block that an indirect call has split
        self._first = self._blocks[0]  # The present block, before any split
        self._name = ""  # Of the present instruction's result
        self._is_in_phi = False  # Where no instruction may come before
        self._attached: dict[str, str] = {}
        self.place: form.Place | None = None

    def read(self) -> form.Body:
        try:
            self._read_parameters()
            # Only a switch takes several lines.
            text = re.sub(r"\n(?=    i\d|  \])", "", (self._text.body or "").removesuffix("}"))
            for line in filter(None, text.split("\n")):
                self._read_line(line)
        except UnsupportedError as error:
            refusal = [form.Unsupported(None, self.place, str(error)), form.Unreachable(None, None)]
            return form.Body(self._parameters, [form.Block(refusal)])
        self._finish()
        return form.Body(self._parameters, self._blocks)

    def _read_parameters(self) -> None:
        heading, debug = self._text.heading, self._module.debug
        self.place = debug.place(subprogram := attachments(heading).get("dbg", ""))
        tokens = Tokens(heading[heading.index("@") :], self._module.listing)
        tokens.take()

        def read() -> None:
            if tokens.accept("..."):
                raise UnsupportedError("a device function with `...`")
            type, by_value, is_restrict, alignment = read_argument(tokens, self.types)
            local = self._define(tokens.take(), type)
            self._parameters.append(
                form.Parameter(
                    local, by_value=by_value, is_restrict=is_restrict, alignment=alignment
                )
            )

        tokens.items("(", read)
        self._labelled[f"%{len(self._parameters)}"] = self._first
        if self._is_kernel:
            for index, written in enumerate(
                debug.parameter_types(subprogram)[: len(self._parameters)]
            ):
                self._parameters[index] = self._parameters[index]._replace(
                    name=f"argument{index}",
                    source_type=_in_global_memory(debug.type(written)),
                    type_name=debug.spelling(written),
                )

    def _finish(self) -> None:
        listing, started = self._module.listing, set(self._blocks)
        missing = self._locals.keys() - self._defined
        missing |= {label for label, block in self._labelled.items() if block not in started}
        if missing:
            raise listing.error(f"{min(missing)} is not defined")
        for block in self._blocks:
            ends = [isinstance(each, _TERMINATORS) for each in block.instructions]
            if ends[-1:] != [True] or sum(ends) > 1:
                raise listing.error("a block does not end with its one jump or return")
            for phi in block.instructions:
                if isinstance(phi, form.Phi):
                    phi.inputs = tuple((self._ends.get(at, at), value) for at, value in phi.inputs)

    # Values and blocks

    def named(self, name: str, type: CType) -> form.Value:
        if name.startswith("@"):
            return self._module.named(name, type)
        if name not in self._locals:
            self._locals[name] = form.Local(type)
        if self._locals[name].type != type:
            raise self._module.listing.error(f"{name} is used as two types")
        return self._locals[name]

    def _define(self, name: str, type: CType) -> form.Local:
        if name in self._defined or not name.startswith("%"):
            raise self._module.listing.error(f"{name} cannot be defined here")
        self._defined.add(name)
        self.named(name, type)
        return self._locals[name]

    def result(self, type: CType) -> form.Local:
        return self._define(self._name, type) if self._name else form.Local(type)

    def emit(self, instruction: form.Instruction) -> None:
        self._blocks[-1].instructions.append(instruction)

    def expression(self, tokens: Tokens, type: CType) -> form.Value:
        """Subscripts stay instructions, so that the importer sees which array each is into."""
        if tokens.next in ("addrspacecast", "bitcast") or self._is_in_phi:
            return super().expression(tokens, type)
        operation = tokens.take()
        while not tokens.accept("("):
            if tokens.take() == "inrange":
                tokens.skip_parentheses()
        name, self._name = self._name, ""
        self.emit(instruction := self._instruction(operation, tokens))
        self._name = name
        tokens.expect(")")
        assert instruction.result
        return instruction.result

    def _block(self, label: str) -> form.Block:
        return self._labelled.setdefault(label, form.Block())

    def _target(self, tokens: Tokens) -> form.Block:
        tokens.expect("label")
        return self._block(tokens.take())

    def _following(self, tokens: Tokens) -> form.Value:
        tokens.expect(",")
        return self.typed_value(tokens)

    # Lines

    def _read_line(self, line: str) -> None:
        if label := _LABEL.match(line):
            self._first = self._block(f"%{label[1]}")
            self._blocks.append(self._first)
        elif line.lstrip().startswith("#dbg_"):
            if declaration := _DECLARE.match(line):
                self._declare(*declaration.groups())
        else:
            self._attached = attachments(line)
            self.place = self._module.debug.place(self._attached.get("dbg", ""))
            tokens = Tokens(_ATTACHMENT.sub("", line), self._module.listing)
            self._name = tokens.take() if tokens.next.startswith("%") else ""
            if self._name:
                tokens.expect("=")
            self._is_in_phi = tokens.next == "phi"
            if (operation := tokens.take()) == "call":
                self._call(tokens)
            else:
                self.emit(self._indices.simplify(self._instruction(operation, tokens)))

    def _declare(self, name: str, reference: str, location: str) -> None:
        debug, pointer = self._module.debug, self.named(name, POINTER)
        if not (variable := debug.variable(reference, debug.place(location))):
            return
        index = debug.node(reference).number("arg") - 1
        if self._is_kernel and 0 <= index < len(self._parameters):
            self._parameters[index] = self._parameters[index]._replace(name=variable.name)
            variable = replace(variable, source_type=_in_global_memory(variable.source_type))
        elif index < 0 and pointer in self._allocated:
            self.emit(form.Forget(None, variable.place, pointer))  # On each trip of a loop
        self.emit(form.Declare(None, variable.place, pointer, variable))

    # Instructions

    def _binary(self, tokens: Tokens, op: Op) -> form.Instruction:
        type, flags = self.types.read_after_flags(tokens)
        left = self.value(tokens, type)
        tokens.expect(",")
        is_expression = tokens.next.startswith("i") and tokens.next[1:].isdigit()
        right = self.typed_value(tokens) if is_expression else self.value(tokens, type)
        return form.Compute(self.result(type), self.place, op, (left, right), "nsw" in flags)

    def _operand(self, tokens: Tokens) -> form.Value:
        return self.value(tokens, self.types.read_after_flags(tokens)[0])

    def _negate(self, tokens: Tokens) -> form.Instruction:
        value = self._operand(tokens)
        return form.Compute(self.result(value.type), self.place, Op.FNEG, (value,))

    def _freeze(self, tokens: Tokens) -> form.Instruction:
        value = self._operand(tokens)
        return form.Cast(self.result(value.type), self.place, value)

    def _convert(self, tokens: Tokens, op: Op | None) -> form.Instruction:
        value = self._operand(tokens)
        tokens.expect("to")
        result = self.result(self.types.read(tokens))
        if op is None:
            return form.Cast(result, self.place, value)
        return form.Compute(result, self.place, op, (value,))

    def _compare(self, tokens: Tokens) -> form.Instruction:
        type, flags = self.types.read_after_flags(tokens)
        relations = [each for each in form.Relation if each.value in flags]
        if len(relations) != 1:
            raise tokens.error("one relation")
        left = self.value(tokens, type)
        tokens.expect(",")
        right = self.value(tokens, type)
        result = self.result(types.vector_of(types.BOOL, types.width_of(type)))
        return form.Compare(result, self.place, relations[0], left, right)

    def _select(self, tokens: Tokens) -> form.Instruction:
        operands = self._operand(tokens), self._following(tokens), self._following(tokens)
        return form.Compute(self.result(operands[1].type), self.place, Op.SELECT, operands)

    def _phi(self, tokens: Tokens) -> form.Instruction:
        type, _ = self.types.read_after_flags(tokens)
        inputs: list[tuple[form.Block, form.Value]] = []
        while not inputs or tokens.accept(","):
            tokens.expect("[")
            value = self.value(tokens, type)
            tokens.expect(",")
            inputs.append((self._block(tokens.take()), value))
            tokens.expect("]")
        return form.Phi(self.result(type), self.place, tuple(inputs))

    def _path(self, tokens: Tokens, type: CType) -> tuple[tuple[int | form.Value, ...], CType]:
        if isinstance(type, types.VectorType):
            index = self._following(tokens)
            return (index.bits if isinstance(index, form.Number) else index,), type.element
        path = []
        while tokens.accept(","):
            path.append(number := tokens.integer())
            type = part_of(type, number, tokens)[0]
        return tuple(path), type

    def _extract(self, tokens: Tokens) -> form.Instruction:
        whole = self.typed_value(tokens)
        path, type = self._path(tokens, whole.type)
        return form.Extract(self.result(type), self.place, whole, path)

    def _insert(self, tokens: Tokens) -> form.Instruction:
        whole, part = self.typed_value(tokens), self._following(tokens)
        path, _ = self._path(tokens, whole.type)
        return form.Insert(self.result(whole.type), self.place, whole, path, part)

    def _allocate(self, tokens: Tokens) -> form.Instruction:
        type = self.types.read(tokens)
        if tokens.accept(",") and tokens.next != "align":
            raise UnsupportedError("an array whose length is not a constant")
        result = self.result(POINTER)
        self._allocated.add(result)
        return form.Allocate(result, self.place, type, tokens.alignment() or type.alignment)

    def _element(self, tokens: Tokens) -> form.Instruction:
        pointee, _ = self.types.read_after_flags(tokens)
        pointer, indices = self._following(tokens), []
        while tokens.next == ",":
            indices.append(self._following(tokens))
        return form.Element(self.result(pointer.type), self.place, pointer, pointee, tuple(indices))

    def _access(self, tokens: Tokens) -> tuple[CType, bool]:
        type, flags = self.types.read_after_flags(tokens)
        if "atomic" in flags:
            raise UnsupportedError("an atomic of C++'s library")
        return type, "volatile" in flags

    def _load(self, tokens: Tokens) -> form.Instruction:
        type, is_volatile = self._access(tokens)
        pointer = self._following(tokens)
        alignment = tokens.alignment() or type.alignment
        return form.Load(self.result(type), self.place, pointer, alignment, is_volatile)

    def _store(self, tokens: Tokens) -> form.Instruction:
        type, is_volatile = self._access(tokens)
        value, pointer = self.value(tokens, type), self._following(tokens)
        alignment = tokens.alignment() or type.alignment
        return form.Store(None, self.place, pointer, value, alignment, is_volatile)

    def _branch(self, tokens: Tokens) -> form.Instruction:
        if tokens.next == "label":
            branch = form.Switch(None, self.place, self._target(tokens))
        else:
            condition = self.typed_value(tokens)
            tokens.expect(",")
            if_true = self._target(tokens)
            tokens.expect(",")
            branch = form.Switch(None, self.place, if_true, condition, ((0, self._target(tokens)),))
        if "llvm.loop" in self._attached:  # This is the backward edge.
            branch.default.unroll = self._module.debug.unroll_count(self._attached["llvm.loop"])
        return branch

    def _switch(self, tokens: Tokens) -> form.Instruction:
        value = self.typed_value(tokens)
        tokens.expect(",")
        default, cases = self._target(tokens), []
        tokens.expect("[")
        while not tokens.accept("]"):
            if not isinstance(number := self.typed_value(tokens), form.Number):
                raise tokens.error("a number")
            tokens.expect(",")
            cases.append((number.bits, self._target(tokens)))
        return form.Switch(None, self.place, default, value, tuple(cases))

    def _return(self, tokens: Tokens) -> form.Instruction:
        value = None if tokens.accept("void") else self.typed_value(tokens)
        return form.Return(None, self.place, value)

    def _unreachable(self, tokens: Tokens) -> form.Instruction:
        return form.Unreachable(None, self.place)

    _READERS: ClassVar[dict[str, Callable[[BodyReader, Tokens], form.Instruction]]] = {
        "fneg": _negate,
        "freeze": _freeze,
        "icmp": _compare,
        "fcmp": _compare,
        "select": _select,
        "phi": _phi,
        "extractvalue": _extract,
        "extractelement": _extract,
        "insertvalue": _insert,
        "insertelement": _insert,
        "alloca": _allocate,
        "getelementptr": _element,
        "load": _load,
        "store": _store,
        "br": _branch,
        "switch": _switch,
        "ret": _return,
        "unreachable": _unreachable,
    }

    def _instruction(self, operation: str, tokens: Tokens) -> form.Instruction:
        if operation in _BINARY:
            return self._binary(tokens, _BINARY[operation])
        if operation in _CONVERSIONS:
            return self._convert(tokens, _CONVERSIONS[operation])
        if operation in self._READERS:
            return self._READERS[operation](self, tokens)
        raise UnsupportedError(f"LLVM's instruction `{operation[:40]}`")

    # Calls

    def _call(self, tokens: Tokens) -> None:
        type, _ = self.types.read_after_flags(tokens)
        tokens.skip_parentheses()  # The type of a function with `...`
        if tokens.next == "asm":
            raise UnsupportedError("inline PTX")
        name, alignments = tokens.take(), []

        def read() -> form.Value:
            argument = read_argument(tokens, self.types)
            alignments.append(argument.alignment)
            return self.value(tokens, argument.type)

        arguments = tuple(tokens.items("(", read))
        result = None if type == types.VOID else self.result(type)
        if not name.startswith("@"):
            self._call_through(self.named(name, POINTER), result, arguments)
            return
        callee = self._module.function(name)
        self._indices.note_call(symbol_of(name), result)
        call = calls.Call(result, self.place, arguments, alignments, self.emit)
        if callee.read or not calls.lower(symbol_of(name), call):
            self.emit(form.Call(result, self.place, callee, arguments))

    def _call_through(
        self, pointer: form.Value, result: form.Local | None, arguments: tuple[form.Value, ...]
    ) -> None:
        """A call through a pointer chooses among the functions whose addresses are taken."""
        signature = [result.type if result else types.VOID, *(each.type for each in arguments)]
        number, wild, join = form.Local(types.LONG), form.Block(), form.Block()
        trap = primitives.trap("the pointer through which this calls is to no function of its type")
        wild.instructions += [
            form.Direct(None, self.place, trap),
            form.Unreachable(None, self.place),
        ]
        cases, inputs = [], []
        for address, callee in self._module.addressed_functions(signature):
            returned = result and form.Local(result.type)
            call = form.Call(returned, self.place, callee, arguments)
            cases.append(
                (address, block := form.Block([call, form.Switch(None, self.place, join)]))
            )
            inputs += [(block, returned)] if returned else []
        self.emit(form.Compute(number, self.place, Op.POINTER_TO_INTEGER, (pointer,)))
        self.emit(form.Switch(None, self.place, wild, number, tuple(cases)))
        self._blocks += [*(block for _, block in cases), wild, join]
        self._ends[self._first] = join
        if result:
            self.emit(form.Phi(result, self.place, tuple(inputs)))


def _in_global_memory(type: CType) -> CType:
    """A kernel's pointers come from the host."""
    return replace(type, space=AddressSpace.GLOBAL) if isinstance(type, types.PointerType) else type
