"""Copying and filling."""

from simtlab.driver import transfers
from simtlab.driver.allocations import MARGIN
from simtlab.driver.boxes import Box
from simtlab.driver.channel import host
from simtlab.driver.cuda.calls import Code, Int, entry, give, require
from simtlab.driver.cuda.memory import live_allocation
from simtlab.driver.cuda.process import Stream, process

_HOST_TO_HOST, _HOST_TO_DEVICE, _DEVICE_TO_HOST, _DEVICE_TO_DEVICE, _BY_ADDRESS = range(5)
_KINDS = ("HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice")


def _is_device_only(address: int) -> bool:
    found = live_allocation(address)
    return bool(found and found.storage and not found.storage.host_address)


def _checked(box: Box, role: str, must_be_known: bool, why: str) -> Box:
    """At the address by which the transfers know it."""
    require(box.start, f"the {role} is NULL")
    is_wide = box.height == 1 or box.width <= box.row_pitch
    words = f"the width, {box.width:,} bytes, is more than the {role}'s pitch of {box.row_pitch:,}"
    require(is_wide, words, Code.InvalidPitchValue)
    owner = process()
    if must_be_known and not live_allocation(box.start):
        is_near = owner.allocations.find(box.start, MARGIN)  # Its own message says more.
        is_variable = box.start in owner.code.variables
        what = "a device variable, which needs cudaMemcpyToSymbol or cudaGetSymbolAddress"
        require(is_near, f"the {role} is {what if is_variable else f'not device memory{why}'}")
    box = box._replace(start=owner.code.in_host(box.start))
    owner.allocations.part_at(box)
    return box


def _copy(name: str, target: Box, source: Box, kind: int, stream: Stream | None = None) -> None:
    """Without a stream, it is one of the calls that block."""
    words = f"{kind} is not a cudaMemcpyKind"
    require(_HOST_TO_HOST <= kind <= _BY_ADDRESS, words, Code.InvalidMemcpyDirection)
    if not target.size:
        return
    why = "" if kind == _BY_ADDRESS else f", yet the copy is cudaMemcpy{_KINDS[kind]}"
    target = _checked(target, "destination", kind in (_HOST_TO_DEVICE, _DEVICE_TO_DEVICE), why)
    source = _checked(source, "source", kind in (_DEVICE_TO_HOST, _DEVICE_TO_DEVICE), why)
    is_within_device = _is_device_only(target.start) and _is_device_only(source.start)
    is_to_pageable = not live_allocation(target.start)
    waits = is_to_pageable or not (stream or is_within_device)
    command = (stream or Stream.find(0)).enqueue(
        name,
        lambda: transfers.copy_memory(target, source),
        uses_host_at_once=waits or not live_allocation(source.start),
    )
    if waits:
        process().wait_for(command)


def _fill(name: str, target: Box, byte: int, stream: Stream | None = None) -> None:
    if not target.size:
        return
    target = _checked(target, "destination", True, "")
    waits = not stream and not _is_device_only(target.start)
    command = (stream or Stream.find(0)).enqueue(
        name, lambda: transfers.fill_memory(target, bytes([byte & 0xFF])), uses_host_at_once=waits
    )
    if waits:
        process().wait_for(command)


@entry("cudaMemcpy")
def copy(target: int, source: int, size: int, kind: Int) -> None:
    _copy("cudaMemcpy", Box(target, size), Box(source, size), kind)


@entry("cudaMemcpyAsync")
def copy_async(target: int, source: int, size: int, kind: Int, stream: Stream) -> None:
    _copy("cudaMemcpyAsync", Box(target, size), Box(source, size), kind, stream)


@entry("cudaMemcpy2D")
def copy_2d(
    target: int, to_pitch: int, source: int, from_pitch: int, width: int, height: int, kind: Int
) -> None:
    boxes = Box(target, width, height, 1, to_pitch), Box(source, width, height, 1, from_pitch)
    _copy("cudaMemcpy2D", *boxes, kind)


@entry("cudaMemcpy2DAsync")
def copy_2d_async(
    target: int,
    to_pitch: int,
    source: int,
    from_pitch: int,
    width: int,
    height: int,
    kind: Int,
    stream: Stream,
) -> None:
    boxes = Box(target, width, height, 1, to_pitch), Box(source, width, height, 1, from_pitch)
    _copy("cudaMemcpy2DAsync", *boxes, kind, stream)


def _box_at(address: int) -> Box:
    box = Box(*host().read_words(address, len(Box._fields)))
    fits = box.depth == 1 or box.height * box.row_pitch <= box.slice_pitch
    require(fits, f"the height, {box.height:,}, is more than the pitched pointer's ysize")
    return box


@entry("cudaMemcpy3D", is_forwarded=False)
def copy_3d(target: int, source: int, kind: Int) -> None:
    _copy("cudaMemcpy3D", _box_at(target), _box_at(source), kind)


@entry("cudaMemcpy3DAsync", is_forwarded=False)
def copy_3d_async(target: int, source: int, kind: Int, stream: Stream) -> None:
    _copy("cudaMemcpy3DAsync", _box_at(target), _box_at(source), kind, stream)


@entry("cudaMemset")
def fill(target: int, byte: Int, size: int) -> None:
    _fill("cudaMemset", Box(target, size), byte)


@entry("cudaMemsetAsync")
def fill_async(target: int, byte: Int, size: int, stream: Stream) -> None:
    _fill("cudaMemsetAsync", Box(target, size), byte, stream)


@entry("cudaMemset2D")
def fill_2d(target: int, pitch: int, byte: Int, width: int, height: int) -> None:
    _fill("cudaMemset2D", Box(target, width, height, 1, pitch), byte)


@entry("cudaMemset2DAsync")
def fill_2d_async(
    target: int, pitch: int, byte: Int, width: int, height: int, stream: Stream
) -> None:
    _fill("cudaMemset2DAsync", Box(target, width, height, 1, pitch), byte, stream)


@entry("cudaMemset3D", is_forwarded=False)
def fill_3d(target: int, byte: Int) -> None:
    _fill("cudaMemset3D", _box_at(target), byte)


# Symbols


def _in_symbol(symbol: int, size: int, offset: int, kind: int, usual_kind: int) -> Box:
    variable = process().code.variable(symbol)
    is_allowed = kind in (usual_kind, _DEVICE_TO_DEVICE, _BY_ADDRESS)
    require(
        is_allowed,
        f"the kind should be cudaMemcpy{_KINDS[usual_kind]}",
        Code.InvalidMemcpyDirection,
    )
    words = f"{size:,} bytes at offset {offset:,} do not fit in the {variable.size:,}"
    require(offset + size <= variable.size, f"{words} of {variable.name}")
    return Box(variable.address + offset, size)


@entry("cudaMemcpyToSymbol")
def copy_to_symbol(symbol: int, source: int, size: int, offset: int, kind: Int) -> None:
    target = _in_symbol(symbol, size, offset, kind, _HOST_TO_DEVICE)
    _copy("cudaMemcpyToSymbol", target, Box(source, size), kind)


@entry("cudaMemcpyToSymbolAsync")
def copy_to_symbol_async(
    symbol: int, source: int, size: int, offset: int, kind: Int, stream: Stream
) -> None:
    target = _in_symbol(symbol, size, offset, kind, _HOST_TO_DEVICE)
    _copy("cudaMemcpyToSymbolAsync", target, Box(source, size), kind, stream)


@entry("cudaMemcpyFromSymbol")
def copy_from_symbol(target: int, symbol: int, size: int, offset: int, kind: Int) -> None:
    source = _in_symbol(symbol, size, offset, kind, _DEVICE_TO_HOST)
    _copy("cudaMemcpyFromSymbol", Box(target, size), source, kind)


@entry("cudaMemcpyFromSymbolAsync")
def copy_from_symbol_async(
    target: int, symbol: int, size: int, offset: int, kind: Int, stream: Stream
) -> None:
    source = _in_symbol(symbol, size, offset, kind, _DEVICE_TO_HOST)
    _copy("cudaMemcpyFromSymbolAsync", Box(target, size), source, kind, stream)


@entry("cudaGetSymbolAddress")
def get_symbol_address(pointer: int, symbol: int) -> None:
    give(pointer, "Q", process().code.variable(symbol).address)


@entry("cudaGetSymbolSize")
def get_symbol_size(size: int, symbol: int) -> None:
    give(size, "Q", process().code.variable(symbol).size)
