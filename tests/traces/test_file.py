import gzip
import json
import random
import zlib

import numpy as np
import pytest

import simtlab
from simtlab.traces import container
from tests.support.traces import (
    KERNELS,
    SIGNATURE,
    VERSION_1,
    read_document,
    record,
    write_document,
)

FIELDS = [
    "kernel",
    "machine",
    "findings",
    "cycles",
    "counters",
    "lines",
    "output",
    "bound",
    "advice",
    "caveats",
    "expectations",
    "passed",
]
FILL = "kernel void fill(global int *out) { out[get_global_id(0)] = 7; }"


def assert_same(trace, result):
    for name in FIELDS:
        assert getattr(trace, name) == getattr(result, name), name
    for saved, live in zip(trace.launches, result.launches, strict=True):
        assert_same(saved, live)


def refusal(path):
    with pytest.raises(simtlab.TraceError) as caught:
        simtlab.load_trace(path)
    assert str(path) in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "machine", "switches"),
    [
        ("transpose", "hopper", {}),
        ("transpose", "vortex", {"window": simtlab.Window(cycles=range(900, 2000))}),
        ("collatz", simtlab.load_machine("vortex-mini", lanes=64), {}),
        ("stream", "myriad", {}),
        ("stages", "vortex-mini", {"check": True}),
        ("stages", "myriad", {"check": True}),
        ("stages", "vortex", {"check": True, "timing": False}),
        ("stages", "vortex", {"seed": 3}),
        ("transpose", "hopper", {"max_steps": 20}),
    ],
)
def test_a_trace_gives_back_the_result(tmp_path, name, machine, switches):
    result = record(tmp_path / "t", name, machine, switches)
    trace = simtlab.load_trace(tmp_path / "t")
    assert_same(trace, result)
    assert trace.sources[str(KERNELS / f"{name}.cl")] == (KERNELS / f"{name}.cl").read_text()


@pytest.mark.parametrize("machine", ["vortex", "vortex-mini", "hopper", "myriad"])
def test_odd_accesses_are_saved(tmp_path, machine):
    source = """
    constant int table[4] = {1, 2, 3, 4};
    kernel void k(global float16 *out, global int *count, local float16 *tile) {
        int i = get_local_id(0), stack[8] = {0};
        float4 wide[2] = {0};
        event_t copied = async_work_group_copy(tile, out, 4, 0);
        wait_group_events(1, &copied);
        stack[i] = table[i] + atomic_inc(count) + count[i - 2] + count[1000];
        wide[i & 1] = stack[3 - i];
        out[i] = tile[3 - i] + wide[i >> 1].x;
    }"""
    args = [np.zeros(64, np.float32), np.zeros(4, np.int32), simtlab.Local(256)]
    program = simtlab.compile(source, machine=machine)
    result = program.run("k", 4, 4, args, check=False, trace=tmp_path / "t")
    assert_same(simtlab.load_trace(tmp_path / "t"), result)


def test_the_detail_holds_each_lanes_address_and_pass(tmp_path):
    record(tmp_path / "t", "transpose", "hopper", N=32)
    launch = read_document(tmp_path / "t")["launches"][0]
    accesses, regions = launch["timing"]["detail"]["accesses"], launch["timing"]["regions"]
    texts = [launch["instructions"][pc]["text"] for pc in accesses["pc"]]
    rows = [row for row, text in enumerate(texts) if text == "tile[x][row]"]
    columns = []
    for row in rows:
        region = regions[accesses["region"][row]]
        assert region["name"] == "tile"
        words = (accesses["addresses"][row] - region["address"]) // 4
        assert (words // 32).tolist() == accesses["served_by"][row].tolist() == list(range(32))
        columns.append(words[0])
    assert sorted(columns) == list(range(32))


def test_the_same_run_gives_the_same_bytes(tmp_path):
    for name in "ab":
        record(tmp_path / name, "stages", switches={"check": True})
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_version_1_still_loads():
    """The figures are those of the run that the fixture was saved from. It is never made again."""
    trace = simtlab.load_trace(VERSION_1)
    assert [(each.kernel, each.machine, each.cycles) for each in trace.launches] == [
        ("gather", "vortex-mini", 852),
        ("reverse", "vortex-mini", 1129),
        ("transpose", "hopper", 5227),
        ("stream", "myriad", 17139),
    ]
    assert trace.counters["bank_conflicts"] == 32 * 31
    assert trace.counters["dma_bytes"] == 4 * 8192
    assert trace.output == "reversed\n"
    assert any("rows of 33" in advice for advice in trace.advice)
    [race] = trace.findings
    assert (race.kind, race.file, race.line) == ("data-race", "stages.cl", 14)
    assert race.related[0].line == 15


def test_the_documented_layout_is_enough_to_read_a_trace():
    signature, _, packed = VERSION_1.read_bytes().partition(b"\n")
    text, _, data = gzip.decompress(packed).partition(b"\n")
    offset = 0

    def read_array(entry):
        nonlocal offset
        if "$array" not in entry:
            return entry
        values = np.frombuffer(data, "<" + entry["$array"], np.prod(entry["shape"]), offset)
        offset += values.nbytes
        return (values.cumsum() if entry["delta"] else values).reshape(entry["shape"])

    launches = json.loads(text, object_hook=read_array)["launches"]
    assert (signature, offset) == (b"simtlab trace 1", len(data))
    for timing in (launch["timing"] for launch in launches):
        assert timing["pc_cycles"].sum() == timing["cycles"] * len(timing["core_cycles"])


def test_new_causes_counters_keys_and_fields_do_not_break_a_reader(tmp_path):
    document = read_document(VERSION_1)
    document["future"] = np.arange(3)
    for launch in document["launches"]:
        timing = launch["timing"]
        launch["machine"]["settings"]["tensor_units"] = 4
        timing["detail"]["issues"]["future"] = np.arange(5)
        next(each for each in timing["causes"] if each["name"] == "dispatch")["name"] = "tlb_miss"
        timing["counters"].append("tlb_misses")
        timing["result_counters"].append("tlb_misses")
        timing["pc_counters"] = np.pad(timing["pc_counters"], ((0, 0), (0, 1)))
    trace = simtlab.load_trace(write_document(tmp_path / "t", document))
    assert trace.counters == simtlab.load_trace(VERSION_1).counters | {"tlb_misses": 0}
    assert any("tlb_miss" in line.cycles for line in trace.lines)
    assert "<iframe" in trace._repr_html_()


def test_arrays_of_any_values_survive(tmp_path):
    extremes = np.array([np.iinfo(np.int64).min, np.iinfo(np.int64).max] * 3)
    arrays = [extremes, extremes[:1].repeat(9), np.arange(70_000), np.zeros((0, 4), np.int64)]
    arrays += [np.array([edge - 1, -edge, edge]) for edge in (1 << 7, 1 << 15, 1 << 31)]
    for saved, array in zip(
        read_document(write_document(tmp_path / "t", arrays)), arrays, strict=True
    ):
        assert saved.shape == array.shape and (saved == array).all()


def test_a_file_cut_anywhere_is_called_truncated(tmp_path):
    data = VERSION_1.read_bytes()
    for length in [*range(1, 40), *range(40, len(data), 251), *range(len(data) - 12, len(data))]:
        (tmp_path / "t").write_bytes(data[:length])
        assert "truncated" in refusal(tmp_path / "t"), length


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b'{"traceEvents": []}', "not a simtlab trace"),
        (b"\x80\x04\x95 a pickle", "not a simtlab trace"),
        (b"simtlab trace x\n", "not a simtlab trace"),
        (b"simtlab trace 2\nanything", "newer format 2"),
        (SIGNATURE + b"plain text", "corrupt"),
        (SIGNATURE + gzip.compress(b"{"), "not valid JSON"),
        (SIGNATURE + gzip.compress(b"[" * 100_000), "not valid JSON"),
        (SIGNATURE + gzip.compress(b"[]\n"), "Expected `object`"),
        (SIGNATURE + gzip.compress(b'{"launches": []}\n'), "no launch"),
        (SIGNATURE + gzip.compress(b'{"launches": [{}]}\n'), "field `kernel` - at `$.launches[0]`"),
        (SIGNATURE + gzip.compress(b'{"$array": "O", "shape": [1]}\n'), "unknown type"),
        (SIGNATURE + gzip.compress(b'{"$array": "i8", "shape": [9]}\n'), "shorter than"),
        (SIGNATURE + gzip.compress(b'{"$array": "i1", "shape": [99999, 99999]}\n'), "the limit"),
        (VERSION_1.read_bytes() + gzip.compress(b"more"), "after its end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, data, cause):
    (tmp_path / "t").write_bytes(data)
    assert cause in refusal(tmp_path / "t")


def test_a_small_file_cannot_unpack_without_bound(tmp_path):
    compressor = zlib.compressobj(1, wbits=31)
    spaces = compressor.compress(b" " * (container.MOST_JSON_BYTES + 1)) + compressor.flush()
    (tmp_path / "t").write_bytes(SIGNATURE + spaces)
    assert "over the limit of 64 MiB" in refusal(tmp_path / "t")


def test_what_is_no_file_is_refused(tmp_path):
    assert "No such file" in refusal(tmp_path / "absent")
    assert "directory" in refusal(tmp_path)
    for path in (None, 3, "", "a\0b"):
        with pytest.raises(simtlab.TraceError, match="name of a file"):
            simtlab.load_trace(path)


def test_a_flipped_bit_is_refused_or_changes_nothing(tmp_path):
    chance, original = random.Random(1), simtlab.load_trace(VERSION_1)
    refused = 0
    for _ in range(150):
        data = bytearray(VERSION_1.read_bytes())
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        (tmp_path / "t").write_bytes(data)
        try:
            assert simtlab.load_trace(tmp_path / "t") == original  # As in gzip's unused header
        except simtlab.TraceError:
            refused += 1
    assert refused > 140


@pytest.mark.parametrize(
    ("table", "column", "value"),
    [
        ("issues", "pc", 10_000),
        ("issues", "core", 99),
        ("issues", "cycle", 1 << 40),
        ("accesses", "region", 50),
    ],
)
def test_a_row_that_points_nowhere_is_refused(tmp_path, table, column, value):
    document = read_document(VERSION_1)
    document["launches"][0]["timing"]["detail"][table][column][0] = value
    assert "does not agree" in refusal(write_document(tmp_path / "t", document))


def test_cycles_that_do_not_add_up_are_refused(tmp_path):
    document = read_document(VERSION_1)
    document["launches"][0]["timing"]["pc_cycles"][0, 0] += 1
    assert "sum of the cycles" in refusal(write_document(tmp_path / "t", document))


def test_a_bad_destination_is_refused_before_the_run(tmp_path):
    (tmp_path / "k.cl").write_text(FILL)
    program, out = simtlab.compile_file(tmp_path / "k.cl"), np.zeros(4, np.int32)
    for path, cause in (("absent/t", "no folder"), (".", "is a folder"), ("k.cl", "is an input")):
        with pytest.raises(simtlab.TraceError, match=cause):
            program.run("fill", 4, 4, [out], trace=tmp_path / path)
    assert not out.any()
    assert (tmp_path / "k.cl").read_text() == FILL


def test_a_trace_too_large_to_read_is_not_written(tmp_path, monkeypatch):
    trace = simtlab.load_trace(VERSION_1)
    (tmp_path / "t").write_text("as it was")
    monkeypatch.setattr(container, "MOST_VALUES", 1000)
    with pytest.raises(simtlab.TraceError, match="smaller window"):
        trace.save(tmp_path / "t")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["as it was"]
