"""Damages modules at random. Each must load, or be refused with an error that names its place.

python -m tests.frontend.spirv.fuzz --count 5000 [MODULE.spv ...]
"""

import argparse
import random
import signal
import struct
import traceback
from pathlib import Path

from simtlab.base.errors import CompileError
from simtlab.frontend.importer.pipeline import import_module
from simtlab.frontend.limits import room_to_compile
from simtlab.frontend.spirv.modules import read_modules
from simtlab.ir.target import Target
from tests.support.spirv import translate

SAMPLE = Path(__file__).with_name("kernels") / "everything.cl"
ODD_WORDS = [0, 1, 2, 3, 4, 7, 8, 16, 64, 255, 1 << 16, (1 << 31) - 1, 1 << 31, (1 << 32) - 1]
HEADER_WORDS = 5


def samples():
    return [translate(SAMPLE, f"-cl-std=CL2.0 {flags}") for flags in ("-O0 -g", "-O0", "-O1 -g")]


def split(data):
    words = list(struct.unpack(f"<{len(data) // 4}I", data))
    instructions, start = [], HEADER_WORDS
    while start < len(words):
        instructions.append(words[start : start + (words[start] >> 16)])
        start += words[start] >> 16
    return words[:HEADER_WORDS], instructions


def damage(data, seed):
    """Most changes keep the instructions' lengths right, so that they reach past the decoder."""
    chance = random.Random(seed)
    header, instructions = split(data)
    for _ in range(chance.choice([1, 1, 1, 2, 5])):
        at = chance.randrange(len(instructions))
        words, other = instructions[at], chance.choice(instructions)
        near = instructions[max(at - chance.randrange(1, 12), 0)]
        place = chance.randrange(len(words))
        match chance.randrange(10):
            case 0:
                words[place] = chance.choice(ODD_WORDS)
            case 1:
                words[place] ^= 1 << chance.randrange(32)
            case 2 | 3:
                words[place] = chance.choice(chance.choice([near, other]))
            case 4:
                words[place] = chance.randrange(header[3])
            case 5:
                words[0] = chance.choice([other[0], chance.randrange(370)])
            case 6:
                del words[max(place, 1) :]
            case 7:
                words.append(chance.choice(other))
            case 8:
                del instructions[at]
            case 9:
                instructions.insert(chance.randrange(len(instructions)), instructions.pop(at))
        if chance.random() < 0.97:
            words[0] = len(words) << 16 | words[0] % (1 << 16)
    words = header + [word for each in instructions for word in each]
    damaged = struct.pack(f"<{len(words)}I", *words)
    return damaged[: chance.randrange(len(damaged))] if chance.random() < 0.03 else damaged


def load(data, optimise):
    """Whether it loads. Any exception but CompileError is a failure."""
    try:
        with room_to_compile():
            read = read_modules(data, "fuzzed.spv", {})
        list(import_module(read, Target(), optimise=optimise).kernels.values())
    except CompileError as error:
        assert error.file
        assert error.line >= 1
        return False
    return True


def _give_up(*_):
    raise TimeoutError


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0)
    arguments = parser.parse_args()
    modules = [each.read_bytes() for each in arguments.modules] or samples()
    signal.signal(signal.SIGVTALRM, _give_up)
    loaded, failures = 0, {}
    for seed in range(arguments.first, arguments.first + arguments.count):
        signal.setitimer(signal.ITIMER_VIRTUAL, 20)
        try:
            loaded += load(damage(modules[seed % len(modules)], seed), optimise=seed % 4 > 0)
        except Exception as failure:
            place = traceback.extract_tb(failure.__traceback__)[-1]
            failures.setdefault((place.filename, place.lineno), (seed, traceback.format_exc(-3)))
    for seed, text in failures.values():
        print(f"seed {seed}: {text}")
    print(f"{loaded} of {arguments.count} loaded; {len(failures)} places failed")
    return bool(failures)


if __name__ == "__main__":
    raise SystemExit(main())
