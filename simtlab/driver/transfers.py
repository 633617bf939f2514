"""Moving bytes to, from and within the device. Commands call these when they run."""

import numpy as np

from simtlab.driver.boxes import Box, read_host, write_host
from simtlab.driver.storage import Part


def upload(target: Part, source: Box) -> None:
    target.storage.write(target.box, read_host(source))


def download(source: Part, target: Box) -> None:
    write_host(target, source.storage.read(source.box))


def copy(source: Part, target: Part) -> None:
    content, written = source.storage.read(source.box), source.storage.written_in(source.box)
    target.storage.write(target.box, content, written)


def fill(target: Part, pattern: bytes) -> None:
    count = target.box.size // len(pattern)
    target.storage.write(target.box, np.frombuffer(pattern * count, np.uint8))
