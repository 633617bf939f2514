"""Declarations of variables, typedefs and functions, with OpenCL's rules on address spaces."""

from simtlab.frontend.opencl.features import Feature, needs
from simtlab.frontend.opencl.names import ITEM_DMA_EVENT
from simtlab.frontend.opencl.parser import syntax
from simtlab.frontend.opencl.semantics import attributes, typed
from simtlab.frontend.opencl.semantics.context import Context, QualifiedType
from simtlab.frontend.opencl.semantics.conversions import are_compatible
from simtlab.frontend.opencl.semantics.declarators import (
    ANONYMOUS,
    Specifiers,
    derive,
    resolve_specifiers,
    type_of_operand,
)
from simtlab.frontend.opencl.semantics.objects import define
from simtlab.frontend.opencl.semantics.typed import Function, Qualifiers, Symbol
from simtlab.frontend.opencl.tokens import Token
from simtlab.ir import types
from simtlab.ir.types import AddressSpace, ArrayType, PointerType

# Their size on the host may differ from the device's (OpenCL 1.2, 6.9.k).
_NOT_FOR_KERNELS = ("bool", "size_t", "ptrdiff_t", "intptr_t", "uintptr_t", "event_t")
_BODY_SCOPE_DEPTH = 3  # Predefined types, the program, the function


def check_declaration(context: Context, node: syntax.Declaration) -> list[typed.Declare]:
    specifiers = resolve_specifiers(context, node.specifiers)
    declared = []
    for declarator, initialiser in node.declarators:
        name = declarator.name
        assert name
        is_function = any(isinstance(d, syntax.FunctionOf) for d in declarator.derivations[:1])
        if initialiser and (is_function or "typedef" in specifiers.storage):
            raise context.error(name.span, "only a variable can have an initialiser")
        if "typedef" in specifiers.storage:
            _typedef(context, name, specifiers, declarator)
        elif is_function:
            declare_function(context, specifiers, declarator)
        elif variable := _variable(context, name, specifiers, declarator, initialiser):
            declared.append(variable)
    return declared


def check_assertion(context: Context, node: syntax.Assertion) -> None:
    if not attributes.integer_constant(context, node.condition, "a static assertion's condition"):
        words = ["the static assertion fails", *(piece.text for piece in node.message)]
        raise context.error(node.span, " ".join(words))


def _typedef(
    context: Context, name: Token, specifiers: Specifiers, declarator: syntax.Declarator
) -> None:
    type, qualifiers = derive(context, specifiers, declarator)
    marks = specifiers.attributes + declarator.attributes
    if alignment := attributes.requested_alignment(context, marks):  # It may be lower, too.
        qualifiers = qualifiers._replace(alignment=alignment)
    if isinstance(type, types.StructType) and type.name == ANONYMOUS:
        type.name = name.text
    meaning = QualifiedType(type, qualifiers)
    earlier = context.scopes[-1].names.get(name.text)
    if not (isinstance(earlier, QualifiedType) and earlier == meaning):
        context.declare(name.text, meaning, name.span)


def _variable(
    context: Context,
    name: Token,
    specifiers: Specifiers,
    declarator: syntax.Declarator,
    initialiser: syntax.Initialiser | None,
) -> typed.Declare | None:
    type, qualifiers = derive(context, specifiers, declarator)
    if type == types.SAMPLER and context.function is None and qualifiers.is_const:
        qualifiers = qualifiers._replace(space=AddressSpace.CONSTANT)
    is_lasting = context.function is None or specifiers.storage & {"static", "extern"}
    if is_lasting and context.is_version_2 and qualifiers.space is None:
        space = AddressSpace.CONSTANT if type == types.SAMPLER else AddressSpace.GLOBAL
        qualifiers = qualifiers._replace(space=space)
    marks = specifiers.attributes + declarator.attributes
    if alignment := attributes.requested_alignment(context, marks):
        qualifiers = qualifiers._replace(alignment=max(alignment, type.alignment))
    symbol = Symbol(name.text, type, qualifiers, name.span)
    storage = specifiers.storage
    symbol.is_static = "static" in storage
    if problem := _misplacement(context, symbol, storage, is_initialised=initialiser is not None):
        raise context.error(name.span, f"'{name.text}' {problem}")

    if context.function is None or "extern" in storage:
        symbol = _program_variable(context, symbol, is_definition=initialiser is not None)
        if initialiser:
            define(context, symbol, initialiser)
            symbol.is_tentative = False
        elif "extern" not in storage and symbol.contents is None:
            define(context, symbol, None)
            symbol.is_tentative = True
        return None
    context.declare(name.text, symbol, name.span)
    declaration = define(context, symbol, initialiser)
    if symbol.space is AddressSpace.PRIVATE:
        context.locals.append(symbol)
        if symbol.is_used:  # In its own initialiser
            context.function.maybe_undefined.append(symbol)
    return declaration


def _misplacement(
    context: Context, symbol: Symbol, storage: frozenset[str], *, is_initialised: bool
) -> str | None:
    if stray := storage & {"kernel", "inline", "auto", "register"}:
        return f"is a variable, which OpenCL C does not allow to be '{min(stray)}'"
    if symbol.type in types.IMAGES:
        return "is an image, which only a parameter can be"
    if symbol.space is AddressSpace.CONSTANT:
        if "extern" in storage and context.function and is_initialised:
            return "is extern, so it cannot be initialised here"
        needs_value = not is_initialised and "extern" not in storage
        return "is in constant memory, so it needs an initialiser" if needs_value else None
    if symbol.space is AddressSpace.GENERIC:
        return "cannot be declared in the generic address space; only a pointer can lead there"
    if context.function is None or storage:
        subject = f"is {min(storage)}" if context.function else "is at program scope"
        if not context.is_version_2:
            later = needs("one in global memory")
            return f"{subject}, so it must be in the __constant address space; {later}"
        if symbol.space is not AddressSpace.GLOBAL:
            return f"{subject}, so it must be in the __global or __constant address space"
        is_misplaced = "extern" in storage and context.function and is_initialised
        return "is extern, so it cannot be initialised here" if is_misplaced else None
    if symbol.space is AddressSpace.GLOBAL:
        return "cannot be declared in global memory; only a pointer can lead there"
    if symbol.space is AddressSpace.LOCAL:
        if (
            not (context.function.is_kernel or context.options.is_library)
            or len(context.scopes) > _BODY_SCOPE_DEPTH
        ):
            return "is in local memory, so it must be declared in the outermost scope of a kernel"
        if is_initialised:
            return "is in local memory, which cannot have an initialiser"
    return None


def _program_variable(context: Context, symbol: Symbol, *, is_definition: bool) -> Symbol:
    """All of a unit's declarations of one name share a symbol."""
    earlier = context.externals.get(symbol.name)
    if earlier is None:
        context.externals[symbol.name] = earlier = symbol
        context.unit.variables.append(symbol)
    elif is_definition and earlier.contents is not None and not earlier.is_tentative:
        raise context.error(symbol.span, f"redefinition of '{symbol.name}'")
    elif not are_compatible(earlier.type, symbol.type):
        message = f"'{symbol.name}' was declared as '{earlier.type}', not '{symbol.type}'"
        raise context.error(symbol.span, message)
    elif types.is_complete(symbol.type):
        earlier.type = symbol.type
    if context.scopes[-1].names.get(symbol.name) is not earlier:
        context.declare(symbol.name, earlier, symbol.span)
    return earlier


def declare_function(
    context: Context, specifiers: Specifiers, declarator: syntax.Declarator
) -> tuple[Function, list[Symbol]]:
    """The function, which earlier declarations share, and this declaration's own parameters."""
    name, (signature, *derivations) = declarator.name, declarator.derivations
    assert name and isinstance(signature, syntax.FunctionOf)
    result = derive(context, specifiers, declarator._replace(derivations=derivations)).type
    if isinstance(result, ArrayType) or result in (types.SAMPLER, *types.IMAGES):
        raise context.error(name.span, f"a function cannot return '{result}'")
    parameters = [_parameter(context, each) for each in signature.parameters]
    if [(each.name, each.type) for each in parameters] == [("", types.VOID)]:
        parameters = []
    marks = specifiers.attributes + declarator.attributes
    declared = Function(name.text, result, parameters, name.span)
    declared.is_overloadable = bool(attributes.find(marks, "overloadable"))
    function = _merge(context, declared)
    function.is_kernel |= "kernel" in specifiers.storage
    storage = specifiers.storage
    function.is_private |= "static" in storage or ("inline" in storage and "extern" not in storage)
    if size := attributes.find(marks, "reqd_work_group_size"):
        x, y, z = attributes.integer_arguments(context, size, 3)
        if not x * y * z:
            raise context.error(size.span, "a required work-group size cannot be zero")
        function.required_group_size = x, y, z
    for attribute in ("reqd_sub_group_size", "intel_reqd_sub_group_size"):
        # Without sub-groups, a program cannot tell how wide they are.
        if (size := attributes.find(marks, attribute)) and Feature.SUB_GROUPS in context.features:
            [function.required_warp_width] = attributes.integer_arguments(context, size, 1)
            if not function.required_warp_width:
                raise context.error(size.span, "a required sub-group size cannot be zero")
            function.attributes[attribute] = str(function.required_warp_width)
    for attribute in ("reqd_work_group_size", "work_group_size_hint"):
        if size := attributes.find(marks, attribute):
            numbers = attributes.integer_arguments(context, size, 3)
            function.attributes[attribute] = ",".join(map(str, numbers))
    if (hint := attributes.find(marks, "vec_type_hint")) and hint.arguments:
        function.attributes[hint.name] = str(type_of_operand(context, hint.arguments[0]).type)
    if function.is_kernel:
        _check_kernel(context, declared, storage)
    return function, parameters


def _merge(context: Context, declared: Function) -> Function:
    name, span = declared.name, declared.span
    forms = context.program_scope.names.setdefault(name, [])
    if not isinstance(forms, list):
        raise context.error(span, f"redefinition of '{name}' as a function")
    if context.scopes[-1].names.get(name) is not forms:
        context.declare(name, forms, span)
    for earlier in forms:
        is_same = earlier.parameter_types == declared.parameter_types
        if is_same and earlier.result == declared.result:
            return earlier
        if is_same or not (earlier.is_overloadable or declared.is_overloadable):
            message = f"conflicting types for '{name}', declared on line {earlier.span.line}"
            raise context.error(span, message)
    forms.append(declared)
    context.unit.functions.append(declared)
    return declared


def _parameter(context: Context, node: syntax.TypeName) -> Symbol:
    specifiers = resolve_specifiers(context, node.specifiers)
    type, qualifiers = derive(context, specifiers, node.declarator)
    name = node.declarator.name
    span = name.span if name else node.span
    if specifiers.storage:
        raise context.error(span, f"a parameter cannot be '{min(specifiers.storage)}'")
    if isinstance(type, ArrayType):
        type, qualifiers = context.declared_pointer_to(type.element, qualifiers), Qualifiers()
    if type in types.IMAGES:
        qualifiers = Qualifiers(image_access=qualifiers.image_access or "read_only")
    elif qualifiers.image_access:
        raise context.error(span, f"only an image can be '{qualifiers.image_access}'")
    if qualifiers.space:
        message = f"a parameter is private; only what it points to can be {qualifiers.space}"
        raise context.error(span, message)
    symbol = Symbol(name.text if name else "", type, qualifiers, span)
    symbol.type_name = _spell(type, specifiers.spelling, len(node.declarator.derivations))
    return symbol


def _spell(type: types.CType, base: str, derivations: int) -> str:
    """As clang does for clGetKernelArgInfo: a pointer to rows of four is `int[4]*`."""
    stars = lengths = ""
    for _ in range(derivations):
        if isinstance(type, PointerType):
            type, stars = type.pointee, stars + "*"
        elif isinstance(type, ArrayType):
            lengths += f"[{type.length}]"
            type = type.element
    return base + lengths + stars


def _check_kernel(context: Context, kernel: Function, storage: frozenset[str]) -> None:
    if kernel.result != types.VOID:
        raise context.error(kernel.span, "a kernel must return void")
    if "static" in storage:
        raise context.error(kernel.span, "a kernel cannot be static")
    for parameter in kernel.parameters:
        type, span = parameter.type, parameter.span
        if isinstance(type, PointerType):
            if type.space in (AddressSpace.PRIVATE, AddressSpace.GENERIC):
                message = "a kernel's pointer parameter must be __global, __constant or __local"
                raise context.error(span, message)
            if isinstance(type.pointee, PointerType):
                context.require_version_2(span, "a kernel's parameter that points to a pointer")
        elif {parameter.type_name, str(type)} & {*_NOT_FOR_KERNELS, str(ITEM_DMA_EVENT)}:
            raise context.error(span, f"a kernel's parameter cannot be '{parameter.type_name}'")
