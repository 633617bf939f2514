"""The allocations of a module's global variables."""

from simtlab import ir
from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import MalformedError
from simtlab.frontend.importer.layout import image_of
from simtlab.frontend.importer.places import Texts
from simtlab.frontend.limits import MAX_VARIABLE_BYTES
from simtlab.ir.spans import Span
from simtlab.ir.types import AddressSpace, CType

_MAX_OFFSET = 1 << 40


def shown_type(layout: CType, source: form.SourceVariable | None) -> CType:
    """The source's type, unless it does not describe the memory that the compiler made."""
    return source.source_type if source and source.source_type.size == layout.size else layout


def require_room(name: str, size: int) -> None:
    if size > MAX_VARIABLE_BYTES:
        limit = f"the limit of {MAX_VARIABLE_BYTES >> 20} MiB"
        raise MalformedError(f"'{name}' takes the variables' memory past {limit}")


class Storage:
    def __init__(self, texts: Texts, nowhere: Span) -> None:
        self._texts = texts
        self._nowhere = nowhere
        self._allocations: dict[form.Global, ir.Allocation] = {}
        self._initial_bytes = 0
        self.variables: dict[ir.Allocation, ir.Variable] = {}

    def address(self, pointer: form.Address) -> ir.Address:
        if abs(pointer.offset) > _MAX_OFFSET:
            raise MalformedError(f"a constant pointer is far outside '{pointer.variable.name}'")
        return ir.Address(self.allocation(pointer.variable), pointer.offset)

    def allocation(self, variable: form.Global) -> ir.Allocation:
        if variable in self._allocations:
            return self._allocations[variable]
        source, size = variable.source, variable.type.size
        name = source.name if source else variable.name
        if not variable.is_defined:
            raise MalformedError(f"'{name}' is used, but not defined")
        require_room(name, self._initial_bytes + size)
        image = None
        if variable.space is not AddressSpace.LOCAL:
            self._initial_bytes += size
            initial = variable.initial or form.Data(variable.type)
            if initial.type.size != size:
                raise MalformedError(f"the initialiser of '{name}' is not of its type")
            image = image_of(initial, {})
        span = self._texts.span(source.place) if source else self._nowhere
        allocation = self._allocations[variable] = ir.Allocation(
            name,
            shown_type(variable.type, source),
            variable.space,
            variable.alignment,
            span,
            image.content if image else None,
            symbol=variable.symbol,
            is_dynamic=variable.is_sized_at_launch,
        )
        if source:
            self.variables[allocation] = ir.Variable(
                name, allocation.ctype, allocation, None, span, span
            )
        # This has to wait, since variables may point to each other.
        relocations = tuple(
            (at, self.address(each)) for at, each in (image.pointers if image else {}).items()
        )
        object.__setattr__(allocation, "relocations", relocations)
        return allocation
