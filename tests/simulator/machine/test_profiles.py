import copy
import json
from pathlib import Path

import numpy as np
import pytest

from simtlab import LaunchError, Local, compile, load_machine
from simtlab.simulator.machine import SETTINGS, machine_names, profile_text

DOCS = Path(__file__).parents[3] / "docs" / "machines.md"


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("vortex", (4, 32, 32, 64, 65536, 1024)),
        ("vortex-mini", (1, 4, 4, 32, 16384, 16)),
        ("myriad", (16, 1, 1, 32, 102400, 4096)),
        ("hopper", (132, 64, 32, 64, 233472, 1024)),
    ],
)
def test_bundled_shapes(name, shape):
    m = load_machine(name)
    assert (
        m.cores,
        m.warps,
        m.lanes,
        m.address_bits,
        m.local_memory_bytes,
        m.max_group_size,
    ) == shape


@pytest.mark.parametrize("name", machine_names())
def test_a_copied_profile_is_the_same_machine(name, tmp_path):
    path = tmp_path / f"{name}.toml"
    path.write_text(profile_text(name))
    machine = load_machine(name)
    assert load_machine(path) == load_machine(str(path)) == machine == copy.deepcopy(machine)
    assert load_machine(json.loads(json.dumps(machine.to_data()))).rows() == machine.rows()


def test_an_edited_copy_does_not_claim_to_be_validated(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(profile_text("hopper"))
    assert load_machine(path).caveat == load_machine("hopper").caveat
    path.write_text(profile_text("hopper").replace("value = 750", "value = 75"))
    assert load_machine(path).caveat.startswith("Differs from hopper in dram_latency.")


def test_derived_values_follow_overrides():
    machine = load_machine("vortex-mini", warps=np.int64(8), lanes="16", has_dma="true")
    assert (machine.banks, machine.segment_bytes, machine.max_group_size) == (16, 64, 128)
    assert (machine.integer_latency, machine.local_latency, machine.branch_latency) == (12, 19, 17)
    assert machine.target.has_dma
    assert load_machine(machine.to_data(), lanes=3).segment_bytes == 16
    assert load_machine("vortex-mini").banks == 4
    assert load_machine("vortex-mini", banks="2\xa0*\xa0lanes").banks == 8


def test_format_1():
    machine = load_machine(Path(__file__).with_name("profile-format-1.toml"))
    assert (machine.name, machine.warps, machine.banks) == ("profile-format-1", 4, 16)
    rows = {row.key: row for row in machine.rows()}
    assert (rows["banks"].formula, rows["banks"].source) == ("2 * lanes", "assumed")
    assert (rows["local_latency"].value, rows["local_latency"].source) == (30, "my board")


def test_a_machine_is_immutable():
    with pytest.raises(AttributeError, match="immutable"):
        load_machine("vortex").lanes = 8


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"lane": 8}, "no key 'lane'; did you mean 'lanes'"),
        ({"lanes": 65}, "lanes must be a whole number from 1 to 64, not 65"),
        ({"lanes": 2.5}, "lanes must be a whole number"),
        ({"lanes": True}, "lanes must be a whole number"),
        ({"lanes": None}, "lanes must be a whole number"),
        ({"lanes": float("nan")}, "lanes must be a whole number"),
        ({"lanes": ""}, "lanes must be"),
        ({"lanes": "warps * 4"}, "which is 128"),
        ({"lanes": "1 / 0"}, "division by zero"),
        ({"lanes": "9 ** 9 ** 9"}, "a formula has"),
        ({"lanes": "open('x')"}, "a formula has"),
        ({"lanes": "banks"}, "depends on itself"),
        ({"banks": "lanse"}, "did you mean 'lanes'"),
        ({"banks": "dispatch"}, "dispatch is not a number"),
        ({"has_dma": "maybe"}, "has_dma must be true or false"),
        ({"dispatch": "fast"}, "one of dynamic, static"),
        ({"address_bits": 48}, "one of 32, 64"),
        ({"segment_bytes": 128}, "must not be more than line_bytes"),
        ({"cache_bytes": 16}, r"cache_bytes \(16\) holds less than one line of 64 bytes"),
        ({"l2_bytes": 1}, "l2_bytes .* less than one line"),
    ],
)
def test_bad_overrides_are_refused_by_name(overrides, message):
    with pytest.raises(LaunchError, match=message):
        load_machine("vortex", **overrides)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2", "reads profiles of format 1"),
        ("base = 'hoper'", "did you mean 'hopper'"),
        ("about = 3", "about must be text"),
        ("core = 2", "did you mean 'cores'"),
        ("cores = 0", "cores must be"),
        ("cores = { valeu = 2 }", "cores must be"),
        ("cores = [2]", "cores must be"),
        ("cores = ", ""),
        ("# Nothing\n", "empty"),
    ],
)
def test_bad_files_are_named(text, message, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(LaunchError, match=rf"mine\.toml.*{message}"):
        load_machine(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("what", "message"),
    [("vortx", "did you mean 'vortex'"), ("absent.toml", "absent.toml"), (3, "name or path")],
)
def test_unknown_machines(what, message):
    with pytest.raises(LaunchError, match=message):
        load_machine(what)


def test_hopper_gives_a_group_227_kib_and_64_in_z():
    """The limits of NVIDIA's programming guide for compute capability 9.0."""
    source = """kernel void k(local char *t, global int *depth) {
        if (get_global_id(2) == 0) *depth = get_local_size(2);
    }"""
    program, depth = compile(source, machine="hopper"), np.zeros(1, np.int32)
    assert program.run("k", (1, 1, 1024), None, [Local(227 << 10), depth]).passed
    assert depth[0] == 64
    with pytest.raises(LaunchError, match="has 232,448 for a group"):
        program.run("k", 1, 1, [Local((227 << 10) + 1), depth])
    with pytest.raises(LaunchError, match="at most 64 in z"):
        program.run("k", (1, 1, 65), (1, 1, 65), [Local(4), depth])


def test_every_key_is_documented():
    text = DOCS.read_text()
    assert [key for key in SETTINGS if f"`{key}`" not in text] == []
