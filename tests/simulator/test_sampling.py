"""A sample's cycles are held to the full model's, and its results to numpy's."""

import json

import numpy as np
import pytest

import simtlab
from simtlab.cli import main
from tests.support.timing import TEMPLATE

GROUP = 64
LOOP = "float s = in[i]; for (int k = 0; k < (%s); k++) s = s * s + k; out[i] = s;"
BODIES = {
    "even": LOOP % "n",
    "streaming": "out[i] += 2 * in[i];",
    "rising": LOOP % "get_group_id(0) * 3 * n / get_num_groups(0)",
    "every seventh": LOOP % "get_group_id(0) % 7 == 3 ? 6 * n : 1",
    "sines in some": """float s = in[i];
        for (int k = 0; k < 4; k++) if (get_group_id(0) % 5 < 2) s = sin(s); else s += k;
        out[i] = s;""",
}
MACHINES = {
    "static": simtlab.load_machine("vortex", warps=8),
    "dynamic": simtlab.load_machine("hopper", cores=4, warps=16),
}


def run(body, machine, timing, groups=4000, **switches):
    size = groups * GROUP
    args = [np.linspace(0, 1, size, dtype=np.float32), np.ones(size, np.float32), 8]
    program = simtlab.compile(TEMPLATE % body, machine=MACHINES.get(machine, machine))
    return program.run("k", size, GROUP, args, timing=timing, **switches), args


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("name", BODIES)
def test_an_estimate_is_near_the_full_model(name, machine):
    (full, _), (sampled, _) = (run(BODIES[name], machine, each) for each in (True, "sampled"))
    assert sampled.is_estimate and not full.is_estimate
    assert sampled.timings[0].timed_groups < 4000 / 2
    assert sampled.cycles == pytest.approx(full.cycles, rel=0.03)
    for counter in ("warp_instructions", "flops", "global_load_transactions"):
        assert sampled.counters[counter] == pytest.approx(full.counters[counter], rel=0.03)


def test_a_few_cores_stand_for_many_in_a_launch_of_few_waves():
    body = "local float t[64]; t[l] = in[i]; barrier(CLK_LOCAL_MEM_FENCE); float s = 0;"
    body += "for (int k = 0; k < 16 * n; k++) s += t[(l + k) % 64]; out[i] = s;"
    machine = simtlab.load_machine("hopper", cores=40, warps=16)
    (full, _), (sampled, _) = (run(body, machine, each, 1000) for each in (True, "sampled"))
    assert sampled.timings[0].timed_groups == 100
    assert sampled.cycles == pytest.approx(full.cycles, rel=0.03)
    assert sampled.occupancy == full.occupancy


@pytest.mark.parametrize("machine", MACHINES)
def test_one_long_group_is_not_lost(machine):
    body = LOOP % "get_group_id(0) == 2711 ? 2000 * n : 2"
    (full, _), (sampled, _) = (run(body, machine, each) for each in (True, "sampled"))
    assert sampled.cycles == pytest.approx(full.cycles, rel=0.03)


@pytest.mark.parametrize("machine", MACHINES)
def test_every_group_runs_once_and_is_checked(machine):
    body = """float s = in[i];
        for (int k = 0; k < 4 * n; k++) s = max(s, -k * s);
        out[i] += s;
        if (i == 171717) { in[-1] = 0; printf("once"); }"""
    result, (given, out, _) = run(body, machine, "sampled")
    assert result.is_estimate and result.output == "once"
    np.testing.assert_array_equal(out, 1 + given)
    assert [(each.kind, each.count) for each in result.findings] == [("out-of-bounds", 1)]


def test_the_sample_sees_the_buffers_as_they_were_at_the_start():
    body = "for (int k = 0; k < 9 * out[i]; k++) in[i] += 1; out[i] = 0;"
    (full, _), (sampled, _) = (run(body, "dynamic", each) for each in (True, "sampled"))
    assert sampled.is_estimate and sampled.cycles == pytest.approx(full.cycles, rel=0.03)


@pytest.mark.parametrize(
    ("body", "groups"),
    [
        (BODIES["even"], 40),
        ("while (atomic_inc((global int *)in) < 500000) out[i]++;", 1000),
        ("do out[i]++; while (i == 60000);", 1000),
    ],
    ids=["few groups", "a queue of work", "an endless group"],
)
def test_what_cannot_be_sampled_is_timed_whole(body, groups):
    (full, _), (sampled, _) = (
        run(body, "static", each, groups, max_steps=9000) for each in (True, "sampled")
    )
    assert not sampled.is_estimate and "Every group was timed" in sampled.caveats[0]
    assert sampled.cycles == full.cycles
    assert [each.kind for each in sampled.findings] == [each.kind for each in full.findings]


@pytest.mark.parametrize(
    ("switches", "words"),
    [
        ({"timing": "quick"}, '"sampled"'),
        ({"seed": 1}, "seed"),
        ({"max_cycles": 9}, "limit on cycles"),
        ({"window": simtlab.Window(groups=range(2))}, "window"),
    ],
)
def test_refusals(switches, words):
    with pytest.raises(simtlab.LaunchError, match=words):
        run(BODIES["even"], "static", **{"timing": "sampled"} | switches)


def test_an_estimate_is_marked_wherever_it_shows(tmp_path, capsys):
    source, trace = tmp_path / "k.cl", str(tmp_path / "k.trace")
    source.write_text(TEMPLATE % BODIES["even"])
    command = ["run", str(source), "--global", "262144", "--local", "256", "--sample"]
    command += ["--arg", "in=zeros:262144", "--arg", "out=zeros:262144", "--arg", "n=4"]

    def shown(*arguments):
        assert main(list(arguments)) == 0
        return " ".join(capsys.readouterr().out.split())

    data = json.loads(shown(*command, "--json", "--trace", trace))
    spelt = f"~{data['cycles']:,}"
    assert data["is_estimate"] and simtlab.load_trace(trace).is_estimate
    assert f"{spelt} modelled cycles (an estimate, from 128 groups)" in shown(*command)
    assert spelt in shown("view", trace)
    compared = shown("compare", trace, trace)
    assert compared.count(spelt) == 2 and "by estimate" in compared
