"""The little that the front end needs to know about a machine."""

from typing import NamedTuple


class Target(NamedTuple):
    address_bits: int = 64
    has_dma: bool = False  # Movidius DMA and the 2D2D and 3D3D copies
    has_shave_builtins: bool = False
