"""Compiles a C expression over a running kernel's variables, for the debugger.

It goes through the same preprocessor, checker and lowering as the kernel, so it knows the
program's macros, types and functions, and means just what it would mean in the source.
"""

from collections.abc import Sequence

from simtlab import ir
from simtlab.base.errors import CompileError
from simtlab.frontend.limits import room_to_compile
from simtlab.frontend.opencl.lowering import memory
from simtlab.frontend.opencl.lowering.functions import FunctionLowering
from simtlab.frontend.opencl.lowering.memory import Memory
from simtlab.frontend.opencl.lowering.storage import Storage
from simtlab.frontend.opencl.options import parse_options
from simtlab.frontend.opencl.parser import parse_expression
from simtlab.frontend.opencl.pipeline import CompiledUnit, link_units
from simtlab.frontend.opencl.preprocessor import preprocess
from simtlab.frontend.opencl.semantics import typed
from simtlab.frontend.opencl.semantics.checker import Checker
from simtlab.frontend.opencl.semantics.context import QualifiedType
from simtlab.frontend.opencl.semantics.linking import Program
from simtlab.frontend.opencl.semantics.places import value_of
from simtlab.frontend.opencl.tokens import Token
from simtlab.frontend.sources import Sources
from simtlab.ir import types
from simtlab.ir.expression import Expression
from simtlab.ir.ordering import order_blocks
from simtlab.ir.types import AddressSpace

_SEPARATOR = "__simtlab_expression"
_EFFECTS = ir.Store | ir.Atomic | ir.Barrier | ir.Transfer | ir.Wait | ir.Print | ir.Collective


class DebugBuild:
    """A program compiled again without the passes, so that its variables keep their registers."""

    def __init__(self, original: ir.Module) -> None:
        self._inspectors = {each.file: Inspector(original, each) for each in original.recipes}
        self.module = link_units([each.unit for each in self._inspectors.values()], original.target)

    def inspector(self, file: str) -> "Inspector":
        """The one for a source file. A header is taken to belong to the first."""
        return self._inspectors.get(file) or next(iter(self._inspectors.values()))


class Inspector:
    """Checks a translation unit, and then compiles expressions as if they stood at its end."""

    def __init__(self, module: ir.Module, recipe: ir.Recipe) -> None:
        self.module = module
        self.recipe = recipe
        self.options = parse_options(recipe.options)._replace(optimise=False)
        self.checker = Checker(module.target, self.options, Sources())
        with room_to_compile():
            self.checker.read_unit(self._preprocess("")[0])
        sources = Sources()
        sources.texts.update(module.sources)
        self.unit = CompiledUnit(self.checker.unit, self.options, sources, recipe)

    def compile(self, text: str, variables: Sequence[ir.Variable], *, as_value: bool) -> Expression:
        """Later variables hide earlier ones. `as_value` reads a place rather than finding it."""
        checker, scope_depth = self.checker, len(self.checker.scopes)
        symbols = {_symbol_of(variable): variable for variable in variables}
        checker.open_scope()
        checker.scopes[-1].names.update((symbol.name, symbol) for symbol in symbols)
        try:
            with room_to_compile():
                _, tokens = self._preprocess(text)
                if not tokens:
                    raise _refusal("an expression is needed")
                type_names = [
                    name
                    for name in checker.visible_names()
                    if isinstance(checker.look_up(name), QualifiedType)
                ]
                node = checker.expression(
                    parse_expression(tokens, checker.sources, type_names, checker.features)
                )
                return self._lower(value_of(checker, node) if as_value else node, symbols)
        finally:
            del checker.scopes[scope_depth:]

    def _preprocess(self, expression: str) -> tuple[list[Token], list[Token]]:
        """The tokens of the program, and of the expression."""
        file, target = self.recipe.file, self.module.target
        text = f"{self.module.sources[file]}\n\n{_SEPARATOR} {expression}"
        tokens = preprocess(
            text, file, self.options, target, self.checker.sources, headers=self.module.sources
        )
        split = next(n for n, token in enumerate(tokens) if token.text == _SEPARATOR)
        return tokens[:split], tokens[split + 1 :]

    def _lower(
        self, node: typed.Place | typed.Value, symbols: dict[typed.Symbol, ir.Variable]
    ) -> Expression:
        if node.type == types.VOID:
            raise _refusal("the expression has no value")
        builder = ir.Builder(self.module.target, ir.Location(node.span, ir.Frame("expression")))
        lowering = _ExpressionLowering(builder, symbols)
        for symbol, variable in symbols.items():
            if symbol.is_addressed and isinstance(lowering.bindings[symbol], ir.Register):
                raise _refusal(f"'{variable.name}' lives in a register, and has no address")
        operand, is_in_memory, register = lowering.find(node)
        result = builder.compute(ir.Op.MOVE, operand)
        blocks = order_blocks(lowering.as_kernel().blocks)

        if lowering.storage.allocations:
            raise _refusal("the debugger cannot make the memory that this expression needs")
        kept = {variable.storage for variable in symbols.values()}
        for instruction in (each for block in blocks for each in block.instructions):
            if isinstance(instruction, _EFFECTS) or instruction.result in kept:
                raise _refusal("an expression may not change anything; to compare, write ==")
        return Expression(node.type, blocks, result, is_in_memory, register)


class _ExpressionLowering(FunctionLowering):
    def __init__(self, builder: ir.Builder, symbols: dict[typed.Symbol, ir.Variable]) -> None:
        nothing = typed.Function("", types.VOID, [], builder.location.span)
        super().__init__(builder, Storage(Program({}, {}, {})), nothing)
        for symbol, (name, ctype, storage, *_) in symbols.items():
            if isinstance(storage, ir.Register) and not types.is_aggregate(ctype):
                self.bindings[symbol] = storage
            else:
                pointer = ir.Address(storage) if isinstance(storage, ir.Allocation) else storage
                self.bindings[symbol] = Memory(pointer, 0, symbol.space, 1, name, symbol.span)

    def find(self, node: typed.Place | typed.Value) -> tuple[ir.Operand, bool, ir.Register | None]:
        """The last three fields of an Expression."""
        builder = self.builder
        found = self._reference(node, []) if isinstance(node, typed.Place) else self.evaluate(node)
        if isinstance(found, memory.Components) and isinstance(found.whole, Memory):
            first, *rest = found.picks
            if rest == list(range(first + 1, first + 1 + len(rest))):
                found = found.whole.past(first * found.whole_type.scalar.bits // 8, 1)
        if isinstance(found, Memory):
            return memory.address(builder, found), True, None
        if not isinstance(node, typed.Place):
            assert isinstance(found, ir.Operand)
            return found, False, None
        assert isinstance(found, ir.Register | memory.Components | memory.Subscript)
        whole: memory.Reference = found
        while isinstance(whole, memory.Components | memory.Subscript):
            whole = whole.whole
        value = memory.load(builder, found, ir.type_of(node.type))
        return value, False, whole if isinstance(whole, ir.Register) else None


def _symbol_of(variable: ir.Variable) -> typed.Symbol:
    storage = variable.storage
    space = AddressSpace.CONSTANT if types.is_aggregate(variable.ctype) else AddressSpace.PRIVATE
    if isinstance(storage, ir.Allocation):
        space = storage.space
    symbol = typed.Symbol(variable.name, variable.ctype, typed.Qualifiers(space), variable.declared)
    symbol.is_addressed = isinstance(storage, ir.Allocation)
    return symbol


def _refusal(message: str) -> CompileError:
    return CompileError(message, "<expression>", 1, 1)
