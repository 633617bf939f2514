import csv
import json
import re
from collections import Counter
from itertools import pairwise

import pytest

import simtlab
from tests.support.command_line import run_command
from tests.support.traces import (
    VERSION_1,
    mutant,
    read_document,
    record,
    record_hostile,
)


@pytest.fixture(scope="module")
def transpose(tmp_path_factory):
    path = tmp_path_factory.mktemp("view") / "transpose.trace"
    record(path, "transpose", "hopper", N=64)
    return path


def test_the_screen_has_the_summary_lines_banks_and_timeline(capsys, transpose):
    status, out, _ = run_command(capsys, "view", transpose)
    assert status == 0
    assert f"{simtlab.load_trace(transpose).cycles:,} modelled cycles, not time on hardware" in out
    assert simtlab.load_machine("hopper").caveat in out
    # 128 runs, each of 32 passes where 1 would do
    assert re.search(r" 3,968 +14 +out\[", out)
    assert "tile[x][row], line 14: 32 passes where 1 would do" in out
    for number in range(1, 7):
        [row] = re.findall(rf"pass {number} (.*)", out)
        assert Counter(row.split()) == {str(number - 1): 1, ".": 31}
    legend = dict(
        re.findall(r"(\S) (\w+(?: \w+)?)(?:   |$)", out.split("slot 3")[-1], re.MULTILINE)
    )
    [core] = re.findall(r"core 0 +(.*)", out)
    assert legend[core[0]] == "dispatch"
    assert "bank conflict" in {legend[letter] for letter in core.replace(" ", "")}


def test_a_terminal_of_80_columns_gets_every_bank(capsys, monkeypatch, transpose):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "80"}.items():
        monkeypatch.setenv(name, value)
    out = re.sub(r"\x1b\[[\d;]*m", "", run_command(capsys, "view", transpose, "--line", 11).out)
    assert max(map(len, out.splitlines())) <= 80
    assert re.search(r"pass 1 +#{32}  0-31\n", out)


def test_a_cores_row_agrees_with_the_totals(capsys, tmp_path):
    # Here the warp that issues next has mostly waited for its fetch, and the others for the banks.
    simtlab.load_launch("broadcast_vortex").run(check=False, trace=tmp_path / "t")
    out = run_command(capsys, "view", tmp_path / "t").out
    assert re.search(r"Causes +\d+% +bank conflict", out)
    [core] = re.findall(r"core 0 +(.*)", out)
    assert core.count("B") > len(core) / 2


def test_a_line_chooses_the_accesses(capsys, transpose):
    out = run_command(capsys, "view", transpose, "--line", 11).out
    [row] = re.findall(r"pass 1 (.*)", out)
    assert row.split() == [str(lane) for lane in range(32)]
    assert "The lanes use 128 of the 128 bytes moved." in out
    assert "no access ran on line 7" in run_command(capsys, "view", transpose, "--line", 7).out


def test_a_launch_can_be_chosen(capsys):
    out = run_command(capsys, "view", VERSION_1).out
    assert "4 launches" in out and "data-race" in out and "reversed" in out
    assert re.search(r"DMA +=+", run_command(capsys, "view", VERSION_1, "--launch", 4).out)
    out = run_command(capsys, "view", VERSION_1, "--launch", 1).out
    assert re.search(r"Segments +in\[get_global_id\(0\) \* 64\], line 6: 8 transactions", out)
    assert re.search(r"in\+256 +#+\.+ +1\n", out)
    status, _, err = run_command(capsys, "view", VERSION_1, "--launch", 5)
    assert status == 2 and "from 1 to 4" in err


def test_tables_hold_each_lines_cost(capsys, tmp_path, transpose):
    table = run_command(capsys, "view", transpose, "--json", "--csv", tmp_path / "t.csv").json
    with (tmp_path / "t.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    for line, entry, row in zip(simtlab.load_trace(transpose).lines, table, rows, strict=True):
        assert line.line == entry["line"] == int(row["line"])
        assert sum(line.cycles.values()) == entry["modelled_cycles"] == int(row["modelled_cycles"])
        for cause, cycles in line.cycles.items():
            assert cycles == entry["cycles"][cause] == int(row[f"cycles_{cause}"])
        for name, count in line.counters.items():
            assert count == entry["counters"][name] == int(row[name])


def test_perfetto_gets_every_event_on_tracks_without_overlap(capsys, tmp_path):
    assert run_command(capsys, "view", VERSION_1, "--perfetto", tmp_path / "t.json").status == 0
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    timings = [launch["timing"] for launch in read_document(VERSION_1)["launches"]]

    def recorded(table):
        return sum(len(timing["detail"][table]["pc"]) for timing in timings)

    assert sum(event.get("cat") == "issue" for event in events) == recorded("issues")
    slices = {}
    for event in events:
        if event["ph"] == "X":
            slices.setdefault((event["pid"], event["tid"]), []).append(event)
    for track in slices.values():
        assert all(one["ts"] + one["dur"] <= other["ts"] for one, other in pairwise(track))
    assert [each["dur"] for each in slices[1, 1]] == [timing["cycles"] for timing in timings]
    begun, ended = ({e["id2"]["local"]: e for e in events if e["ph"] == phase} for phase in "be")
    assert begun.keys() == ended.keys()
    assert len(begun) == recorded("barriers") + recorded("transfers")
    assert {e["args"]["bytes"] for e in begun.values() if "DMA engine" in e["name"]} == {8192}


def test_an_untimed_trace_shows_its_findings(capsys, tmp_path):
    record(tmp_path / "t", "stages", switches={"check": True, "timing": False})
    status, out, _ = run_command(capsys, "view", tmp_path / "t")
    assert status == 0 and "data-race" in out and "not timed" in out
    status, _, err = run_command(capsys, "view", tmp_path / "t", "--perfetto", tmp_path / "p")
    assert status == 2 and "without --no-timing" in err


def test_an_unchecked_run_is_not_called_clean(capsys, transpose):
    assert "none, but checks were off" in run_command(capsys, "view", transpose).out


def test_users_text_stays_text(capsys, tmp_path):
    trace = record_hostile(tmp_path)
    for words in (
        ["view", trace, "--csv", tmp_path / "t.csv"],
        ["view", trace],
        ["compare", trace, trace],
    ):
        status, out, _ = run_command(capsys, *words)
        assert status == 0 and "\x1b" not in out and "\u202e" not in out
    assert "<img src=x" in out
    with (tmp_path / "t.csv").open(newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert any(cell.startswith("'-1 + printf") for cell in cells)
    assert not any(cell.startswith(("=", "+", "-", "@")) or "\x1b" in cell for cell in cells)


def test_nothing_is_lost_to_a_bad_request(capsys, tmp_path, transpose):
    saved = transpose.read_bytes()
    for words, cause in [
        ([transpose, "--html", transpose], "is an input"),
        ([transpose, "--csv", tmp_path / "a.csv", "--html", tmp_path / "no" / "a"], "no folder"),
        ([transpose, "--csv", tmp_path / "a", "--html", tmp_path / "a"], "named twice"),
        ([__file__, "--html", tmp_path / "a.html"], "not a simtlab trace"),
    ]:
        status, _, err = run_command(capsys, "view", *words)
        assert status == 2 and cause in err
    assert transpose.read_bytes() == saved
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("batch", range(2))
def test_a_tampered_trace_is_refused_or_shown(capsys, tmp_path, batch):
    statuses = Counter()
    for seed in range(20 * batch, 20 * batch + 20):
        trace = mutant(tmp_path / "t", seed)
        exports = [
            word for kind in ("html", "perfetto", "csv") for word in (f"--{kind}", tmp_path / kind)
        ]
        outcomes = [run_command(capsys, "view", trace, *exports)]
        if outcomes[0].status == 0:
            outcomes += [run_command(capsys, "view", trace, "--launch", n) for n in range(1, 5)]
            outcomes += [run_command(capsys, "compare", trace, VERSION_1)]
        assert all(each.status == 0 or "simtlab: error: " in each.err for each in outcomes), seed
        statuses[outcomes[0].status] += 1
    assert statuses.keys() == {0, 2}
