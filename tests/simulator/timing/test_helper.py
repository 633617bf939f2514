"""A second thread changes nothing that a launch gives, whenever it comes and goes."""

import threading

import numpy as np
import pytest

import simtlab
from simtlab.simulator import progress, slices
from simtlab.simulator.timing import helper
from tests.support.timing import TEMPLATE

SIZE = 1 << 12
BODIES = {
    "a race": "for (int r = 0; r < n; r++) out[(i * 7 + r) % 4096] += in[r] + i;",
    "tickets": """for (int r = 0; r < n / 8; r++)
        out[1 + atomic_inc((global int *)out) % 4000] = i;""",
    "barriers": """local float t[64];
        for (int r = 0; r < n; r++) {
            t[l] = in[(i + r * 64) % 4096]; barrier(CLK_LOCAL_MEM_FENCE);
            if (l < r) out[i] += t[l * 5 % 64];
            barrier(CLK_LOCAL_MEM_FENCE);
        }""",
    "copies": """local float t[64];
        for (int r = 0; r < n / 4; r++) {
            event_t e = async_work_group_copy(t, in + r, 64, 0);
            wait_group_events(1, &e);
            out[i] += t[63 - l];
            barrier(CLK_LOCAL_MEM_FENCE);
        }""",
    "an endless loop": "do out[i] += 1; while (i > 700);",
}


@pytest.fixture
def helpers(monkeypatch):
    """The threads that are started. They come and go after every few slices."""
    started, switch = [], helper.Helper._switch

    def note(self):
        switch(self)
        started.extend([self._thread] * bool(self._thread))

    monkeypatch.setattr(helper.Helper, "_switch", note)
    monkeypatch.setattr(helper, "TRIAL_SECONDS", 1e-4)
    monkeypatch.setattr(helper, "LONGEST_SPELL", 2)
    monkeypatch.setattr(slices, "SLICE", 1 << 12)
    return started


def launch(body, machine, **switches):
    program = simtlab.compile(TEMPLATE % body, machine=simtlab.load_machine(machine, cores=3))
    args = [np.arange(SIZE, dtype=np.float32), np.zeros(SIZE, np.float32), 40]
    window = simtlab.Window(max_events=50)
    result = program.run("k", SIZE, 64, args, window=window, **{"max_steps": 20_000} | switches)
    return result, args[1].tobytes()


@pytest.mark.parametrize("machine", ["vortex", "hopper", "myriad"])
@pytest.mark.parametrize("name", BODIES)
def test_results_findings_and_cycles_are_those_of_one_thread(helpers, name, machine):
    alone = launch(BODIES[name], machine, threads=1)
    assert not helpers
    assert launch(BODIES[name], machine) == alone
    assert helpers and not any(each.is_alive() for each in helpers)


def test_a_limit_on_cycles_ends_both_at_one_place(helpers):
    results = [launch(BODIES["a race"], "vortex", threads=n, max_cycles=20_000) for n in (1, 2)]
    assert helpers and results[0] == results[1]
    assert "cycle-limit" in [each.kind for each in results[0][0].findings]


def test_an_interrupt_leaves_no_thread(helpers):
    class Impatient(progress.Listener):
        def running(self, status):
            if any(each.is_alive() for each in helpers):
                raise KeyboardInterrupt

    before, token = threading.active_count(), progress.listener.set(Impatient())
    with pytest.raises(KeyboardInterrupt, match="running at"):
        launch(BODIES["an endless loop"], "vortex", max_steps=None)
    progress.listener.reset(token)
    assert threading.active_count() <= before and not helpers[-1].is_alive()
