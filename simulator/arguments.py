"""Turns the caller's Python values into a kernel's arguments, refusing those that do not fit."""

import math
import numbers
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.base.spelling import suggest
from simtlab.ir import types
from simtlab.ir.types import AddressSpace
from simtlab.simulator import images
from simtlab.simulator.launch import Argument, Buffer, LocalBuffer


@dataclass(frozen=True)
class Local:
    """The argument for a `local` pointer: this many bytes for each work-group."""

    nbytes: int


@dataclass(frozen=True, eq=False)
class Uninitialized:
    """A buffer or image whose contents count as never written."""

    array: "NDArray[Any] | Bytes | images.Image"


@dataclass(frozen=True, eq=False)
class Bytes:
    """A buffer of the array's bytes, whatever type the parameter points to."""

    array: NDArray[Any] | Uninitialized


Arguments = Sequence[object] | Mapping[str, object]


class _RefusalError(Exception):
    """Says what a parameter needs; the caller adds which parameter."""


class _Staged:
    """An array that is not plain little-endian bytes, and the copy that the kernel gets."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array
        self.copy = np.asarray(array).astype(array.dtype.newbyteorder("<"), order="C")
        self._before = self._elements().copy()

    def _elements(self) -> NDArray[np.void]:
        """As bytes, so that NaN equals itself."""
        return self.copy.view(f"V{self.copy.itemsize}")

    def write_back(self) -> None:
        """Only what changed, since the kernel may have written the rest through another view."""
        if self.array.flags.writeable:
            np.copyto(self.array, self.copy, where=self._elements() != self._before)
            self._before[...] = self._elements()


class Binding:
    """The arguments of one launch.

    A value may also be an Argument already, or the raw `bytes` of a number, vector or struct.
    """

    def __init__(self, kernel: ir.Kernel, values: Arguments) -> None:
        self._staged: dict[object, _Staged] = {}  # By where the array's elements lie
        arguments = []
        for parameter, value in zip(kernel.parameters, _in_order(kernel, values), strict=True):
            try:
                arguments.append(self._bind(parameter, value))
            except _RefusalError as refusal:
                file, line, _, _ = parameter.declared
                raise LaunchError(
                    f"{file}:{line}: argument '{parameter.name}' ({parameter.ctype}) of kernel "
                    f"'{kernel.name}' {refusal}"
                ) from None
        self.arguments: tuple[Argument, ...] = tuple(_with_writable_bytes(arguments))

    def write_back(self) -> None:
        for staged in self._staged.values():
            staged.write_back()

    def _bind(self, parameter: ir.Parameter, value: object) -> Argument:
        if isinstance(value, Buffer | LocalBuffer | ir.Constant):
            return value
        match parameter.ctype:
            case types.PointerType(space=AddressSpace.LOCAL):
                return _local_buffer(value)
            case types.PointerType(pointee=pointee):
                return ir.Constant.of(ir.PTR, 0) if value is None else self._buffer(value, pointee)
            case types.StructType() as struct:
                content = _record_bytes(value, struct)
                return Buffer(np.frombuffer(content, np.uint8), is_readonly=True)
            case types.ScalarType() | types.VectorType() as ctype:
                return _constant(value, ctype)
            case types.OpaqueType(is_image=True):
                return self._image(value, parameter)
            case types.SAMPLER:
                return _sampler(value)
        raise _RefusalError(f"cannot take {_describe(value)}")

    def _image(self, value: object, parameter: ir.Parameter) -> Buffer:
        if isinstance(value, Uninitialized):
            buffer = self._image(value.array, parameter)
            return buffer._replace(written=np.zeros(buffer.data.size, np.uint8))
        if not isinstance(value, images.Image):
            raise _RefusalError(f"needs an Image(pixels), not {_describe(value)}")
        kind = str(parameter.ctype)
        try:
            is_addressable = images.is_addressable(value, kind)
        except LaunchError as error:
            raise _RefusalError(f"cannot take this image: {error}") from None
        is_readonly = parameter.image_access == "read_only" or not value.pixels.flags.writeable
        if not is_addressable:
            value = replace(value, pixels=self._stage(value.pixels))
        return images.as_buffer(value, kind)._replace(is_readonly=is_readonly)

    def _buffer(self, value: object, pointee: types.CType) -> Buffer:
        array, wrappers = value, set[type]()
        while isinstance(array, Uninitialized | Bytes):
            wrappers.add(type(array))
            array = array.array
        if not isinstance(array, np.ndarray):
            raise _RefusalError(f"needs a numpy array, not {_describe(array)}")
        if array.dtype.hasobject or array.dtype.kind in "UT":
            raise _RefusalError(f"needs an array of numbers or records, not of {array.dtype}")
        if Bytes not in wrappers and (needed := needed_dtype(array.dtype, pointee)):
            raise _RefusalError(
                f"needs an array of {needed}, not of {array.dtype.name}; convert it with "
                f".astype(np.{needed}), or pass Bytes(array) if you mean its bytes"
            )
        plain = np.asarray(array)
        if not array.flags.c_contiguous or array.dtype != array.dtype.newbyteorder("<"):
            plain = self._stage(array)
        data = plain.reshape(-1).view(np.uint8)
        written = np.zeros(data.size, np.uint8) if Uninitialized in wrappers else None
        return Buffer(data, not array.flags.writeable, written)

    def _stage(self, array: NDArray[Any]) -> NDArray[Any]:
        place = array.ctypes.data, array.shape, array.strides, array.dtype, array.flags.writeable
        if place not in self._staged:
            self._staged[place] = _Staged(array)
        return self._staged[place].copy


def needed_dtype(given: np.dtype[Any], pointee: types.CType) -> str | None:
    """The dtype that a pointer needs instead of `given`, or None if that one will do."""
    while isinstance(pointee, types.ArrayType):
        pointee = pointee.element
    element = types.element_of(pointee)
    if element is None or element.size == 1:
        return None
    kinds = "iu" if not element.is_float else "fiu" if element.bits == 16 else "f"
    # A complex number is two floats, and a record can stand for a vector, as in pyopencl.
    fits = all(
        (each.kind in kinds and each.itemsize == element.size)
        or (each.kind == "c" and element.is_float and each.itemsize == 2 * element.size)
        or each.kind in "VS"
        for each in _leaves(given)
    )
    return None if fits else np.dtype(element.dtype).name


def _leaves(dtype: np.dtype[Any]) -> Iterator[np.dtype[Any]]:
    if dtype.base.names is None:
        yield dtype.base
    for name in dtype.base.names or ():
        yield from _leaves(dtype.base[name])


def _with_writable_bytes(arguments: Sequence[Argument]) -> Iterator[Argument]:
    """A device performs a stray write to a read-only buffer, so a read-only array gets a copy.

    One that overlaps a writable argument must see that one's writes, and so stays as it is.
    """
    buffers = [each.data for each in arguments if isinstance(each, Buffer)]
    writable = [data for data in buffers if data.flags.writeable]
    copies: dict[tuple[int, int], NDArray[np.uint8]] = {}
    for argument in arguments:
        if isinstance(argument, Buffer) and not (data := argument.data).flags.writeable:
            place = data.ctypes.data, data.size
            if place not in copies and not any(np.may_share_memory(data, w) for w in writable):
                copies[place] = data.copy()
            yield argument._replace(data=copies.get(place, data))
        else:
            yield argument


def _in_order(kernel: ir.Kernel, values: Arguments) -> Sequence[object]:
    names = [parameter.name for parameter in kernel.parameters]
    takes = f"kernel '{kernel.name}' takes ({', '.join(names)})"
    if isinstance(values, Mapping):
        for name in values:
            if name not in names:
                guess = suggest(str(name), names)
                hint = f"; did you mean '{guess}'?" if guess else ""
                raise LaunchError(f"{takes}, and has no parameter '{name}'{hint}")
        if missing := [name for name in names if name not in values]:
            raise LaunchError(f"{takes}, but got no argument for {', '.join(missing)}")
        return [values[name] for name in names]
    if not isinstance(values, Sequence) or isinstance(values, str | bytes):
        raise LaunchError(f"{takes}; pass them in a list or a dict, not {_describe(values)}")
    if len(values) != len(names):
        raise LaunchError(f"{takes}: {len(names)} arguments, but got {len(values)}")
    return values


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with shape {value.shape}"
    if isinstance(value, int) and value.bit_length() > 256:
        return f"a {value.bit_length()}-bit integer"
    text = repr(value)
    return text if len(text) <= 60 else f"a {type(value).__name__}"


def _local_buffer(value: object) -> LocalBuffer:
    if not isinstance(value, Local):
        raise _RefusalError(f"needs a size of local memory, Local(nbytes), not {_describe(value)}")
    if not isinstance(value.nbytes, numbers.Integral) or value.nbytes < 1:
        raise _RefusalError(f"needs a positive whole number of bytes, not {value.nbytes!r}")
    return LocalBuffer(int(value.nbytes))


def _sampler(value: object) -> ir.Constant:
    if not isinstance(value, images.Sampler):
        raise _RefusalError(f"needs a Sampler(), not {_describe(value)}")
    return ir.Constant.of(ir.I32, value.bits)


def _is_record(value: object) -> bool:
    return isinstance(value, np.void | np.ndarray) and value.dtype.kind == "V" and value.size == 1


def _record_bytes(value: Any, ctype: types.CType) -> bytes:
    if _is_record(value) and not value.dtype.hasobject:
        _check_fields(value.dtype, ctype)
        value = np.asarray(value).astype(value.dtype.newbyteorder("<")).tobytes()
    if not isinstance(value, bytes):
        raise _RefusalError(f"needs a numpy record, not {_describe(value)}")
    if len(value) != ctype.size:
        raise _RefusalError(
            f"takes {ctype.size} bytes, but got {len(value)}; "
            "a numpy dtype needs align=True to be padded as a struct is"
        )
    return value


def _check_fields(dtype: np.dtype[Any], ctype: types.CType) -> None:
    """A record is passed as bytes, so a field that is named after a member must lie as it does."""
    if not isinstance(ctype, types.StructType) or dtype.fields is None:
        return
    for member in ctype.members or ():
        if member.name not in dtype.fields:
            continue
        field, offset, *_ = dtype.fields[member.name]
        if offset != member.offset:
            raise _RefusalError(
                f"has '{member.name}' at byte {member.offset}, but the record has it at {offset}; "
                "give the numpy dtype align=True, or offsets where the struct has vectors"
            )
        element = types.element_of(member.type)
        # A host often keeps a half as its 16 bits.
        needs_float = element in (types.FLOAT, types.DOUBLE) and field.base.kind != "V"
        has_float = field.base.kind == "f"
        if (
            element
            and (needs_float or has_float)
            and field.base.name != np.dtype(element.dtype).name
        ):
            raise _RefusalError(
                f"has '{member.name}' as {member.type}, but the record has it as {field.base}"
            )
        _check_fields(field, member.type)


def _constant(value: Any, ctype: types.ScalarType | types.VectorType) -> ir.Constant:
    type = ir.type_of(ctype)
    if isinstance(value, bytes) or _is_record(value):
        bits = np.frombuffer(_record_bytes(value, ctype), f"<u{type.scalar.bits // 8}")
        return ir.Constant(type, tuple(map(int, bits[: type.width])))
    if isinstance(ctype, types.ScalarType):
        return ir.Constant.of(type, _number(value, ctype))
    components = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(components, Sequence) or len(components) != ctype.width:
        raise _RefusalError(f"needs a sequence of {ctype.width} numbers, not {_describe(value)}")
    values = (_number(component, ctype.element) for component in components)
    return ir.Constant(type, tuple(ir.to_bits(type.scalar, each) for each in values))


def _number(value: Any, ctype: types.ScalarType) -> float:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, numbers.Real):
        raise _RefusalError(f"needs a number, not {_describe(value)}")
    number: Any = value
    is_special = isinstance(number, float) and not math.isfinite(number)
    if ctype.is_float:
        scalar = ir.type_of(ctype).scalar
        if is_special or (
            abs(number) <= sys.float_info.max
            and math.isfinite(ir.from_bits(scalar, ir.to_bits(scalar, float(number))))
        ):
            return float(number)
        raise _RefusalError(f"cannot hold {_describe(value)}, which overflows {ctype}")
    limits = np.iinfo(ctype.dtype)
    if is_special or number != int(number) or not limits.min <= number <= limits.max:
        raise _RefusalError(
            f"cannot hold {_describe(value)}: it takes whole numbers "
            f"from {limits.min} to {limits.max}"
        )
    return int(number)
