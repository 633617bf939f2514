"""How many planted bugs the checker misses: `python -m tests.conformance.mutants`.

Each correct example, and each seed kernel that is at hand, is changed in one place. An oracle that
knows nothing of the checker then runs the mutant under several schedules, with different rubbish in
all memory and variables that start undefined. If the outputs differ and the checker has reported
nothing, that is a miss.
"""

import argparse
import functools
import hashlib
import random
import re
import shutil
import tempfile
import tomllib
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import simtlab
from simtlab import ir
from simtlab.launches.file import launches_of
from simtlab.program import prepare_launch
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.launch import Buffer
from simtlab.simulator.run import Switches, simulate
from tests.support import workloads

KERNELS = Path(__file__).parents[2] / "kernels"
SEEDS = Path(__file__).parents[3] / "shared" / "seeds"
TYPES = r"(?:u?(?:int|long|short|char)|float|half|double|bool|size_t)\d*"
# What to look for, and what each match becomes
MUTATIONS = {
    "drop a barrier": (r"\b(?:work_group_|sub_group_)?barrier\([^;]*\);", [";"]),
    "swap a fence flag": (r"CLK_LOCAL_MEM_FENCE(?=\))", ["CLK_GLOBAL_MEM_FENCE"]),
    "drop a wait": (r"\b(?:wait_group_events|WaitWorkItemDmaEvents)\([^;]*\);", [";"]),
    "shift an index": (
        r"(?<=[\w\]])\[([^\[\]\n]*[a-z][^\[\]\n]*)\]",
        [r"[(\1) + 1]", r"[(\1) - 1]"],
    ),
    "drop an initialiser": (
        rf"\b({TYPES} \w+(?:\[\w+\])*) = (?:\{{[^;]*\}}|[^;,\n]*)(?=[;,])",
        [r"\1"],
    ),
    "drop a store": (r"(?m)^ *\w+(?:\[[^;=\n]*\])+ = [^;]*;", [";"]),
}
# A seed for the schedule, and a byte with which undefined memory starts
TRIALS = [(None, 0x00), (None, 0x3C), (1, 0xC1), (2, 0x01), (3, 0x00)]
MAX_STEPS = 2_000_000


def example_launches(name, folder):
    return launches_of(simtlab.load_launch(folder / name), max_steps=MAX_STEPS)


def seed_launches(make, folder):
    job = make()
    program = simtlab.compile_file(folder / job.source.name, job.options)
    for call in job.calls:
        launch, binding = prepare_launch(program, *call, MAX_STEPS)
        yield launch
        binding.write_back()


def subjects():
    """Each is a name, a folder, and a function from a copy of that to the launches."""
    sources = set()
    for path in sorted(KERNELS.glob("*/*.toml")):
        source = path.parent, str(tomllib.loads(path.read_text()).get("source", path.name))
        if source not in sources:
            sources.add(source)
            yield path.stem, path.parent, functools.partial(example_launches, path.name)
    seeds = {
        "seed_eltwise": lambda: workloads.eltwise(8, 64),
        "seed_integral": lambda: workloads.integral(264, 264),
        "seed_sad": lambda: workloads.sad(1, 1),
        "seed_correlate": lambda: workloads.correlate(20, 6, 13, 3, 3, 2, 2, 1),
    }
    for name, make in seeds.items() if SEEDS.exists() else ():
        yield name, SEEDS, functools.partial(seed_launches, make)


def mutants_of(text, mutation, lines):
    """Only on `lines`, outside comments."""
    pattern, replacements = MUTATIONS[mutation]
    for match in re.finditer(pattern, text):
        before = text[: match.end()].split("\n")
        if len(before) in lines and "//" not in before[-1]:
            for each in replacements:
                yield len(before), text[: match.start()] + match.expand(each) + text[match.end() :]


def kinds_found(launches):
    return {
        each.kind
        for launch in launches
        for each in simulate(launch, Switches(timing=False)).findings
    }


def with_rubbish(kernel, byte):
    """Its variables without an initialiser start with this in every byte."""

    def filled(instruction):
        result = instruction.result
        if not (isinstance(instruction, ir.Undefine) and result):
            return instruction
        bits = int.from_bytes(bytes([byte]) * (result.type.scalar.bits // 8), "little")
        rubbish = ir.Constant(result.type, (bits,) * result.type.width)
        return ir.Compute(result, (rubbish,), instruction.location, ir.Op.MOVE)

    blocks = [
        each._replace(instructions=tuple(map(filled, each.instructions))) for each in kernel.blocks
    ]
    return replace(kernel, blocks=tuple(blocks))


def outputs(launches, seed, byte):
    """The buffers after all launches have run unobserved."""
    buffers = {}
    for launch in launches:
        for each in launch.arguments:
            if isinstance(each, Buffer) and each.data.ctypes.data not in buffers:
                buffers[each.data.ctypes.data] = each.data
                if each.written is not None and each.data.flags.writeable:
                    each.data[each.written == 0] = byte
        engine = Engine(replace(launch, kernel=with_rubbish(launch.kernel, byte)), seed=seed)
        engine.control.prints = 0
        groups = list(range(launch.ndrange.group_count))
        if seed is not None:
            random.Random(seed).shuffle(groups)
        for group in groups:
            engine.start_group(0, group)
            engine.state.slot_memory[:] = byte
            while not (engine.finish_group(0, 1 << 20) or engine.control.stop):
                pass
    return np.concatenate(list(buffers.values()))


def can_change(launches):
    """A byte that no launch writes does not count, although it keeps its rubbish."""
    first_seed, first_byte = TRIALS[0]
    first = outputs(launches(), first_seed, first_byte)
    for seed, byte in TRIALS[1:]:
        other = outputs(launches(), seed, byte)
        if ((other != first) & ((other != byte) | (first != first_byte))).any():
            return True
    return False


def measure(name, original, launches_in, most, counts):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(
            shutil.copytree(original, Path(scratch, "copy"), copy_function=shutil.copyfile)
        )
        launches = functools.partial(launches_in, folder)
        if kinds_found(launches()) or can_change(launches):
            return
        spans = {
            each.location.span for launch in launches() for each in launch.kernel.instructions()
        }
        texts = {file: Path(file).read_text() for file in sorted({span.file for span in spans})}
        for mutation in MUTATIONS:
            mutants = [
                (Path(file), *mutant)
                for file, text in texts.items()
                for mutant in mutants_of(text, mutation, {s.line for s in spans if s.file == file})
            ]
            mutants.sort(key=lambda each: hashlib.sha256(each[2].encode()).digest())
            for path, line, text in mutants[:most]:
                path.write_text(text)
                try:
                    is_found, changes = bool(kinds_found(launches())), can_change(launches)
                except simtlab.CompileError:
                    continue
                finally:
                    path.write_text(texts[str(path)])
                counts[mutation, changes, is_found] += 1
                if changes and not is_found:
                    changed = text.splitlines()[line - 1].strip()
                    print(f"MISSED in {name}: {path.name}:{line}: {changed}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the subjects whose names hold one of these")
    parser.add_argument("--most", type=int, default=8, help="mutants of one kind for each subject")
    arguments, counts = parser.parse_args(), Counter()
    for name, folder, launches in subjects():
        if any(part in name for part in arguments.names or [""]):
            measure(name, folder, launches, arguments.most, counts)
    print("| Mutation | Mutants | Output can change | Missed | Reported, with the same output |")
    print("|---|--:|--:|--:|--:|")
    for mutation in MUTATIONS:
        quiet, same, missed, found = (
            counts[mutation, a, b] for a in (False, True) for b in (False, True)
        )
        total = quiet + same + missed + found
        print(f"| {mutation} | {total} | {missed + found} | {missed} | {same} |")
    return int(any(counts[mutation, True, False] for mutation in MUTATIONS))


if __name__ == "__main__":
    raise SystemExit(main())
