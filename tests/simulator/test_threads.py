"""Work-groups on threads give what one thread gives."""

import numpy as np
import pytest

import simtlab
from simtlab.simulator import progress

RESULTS_ONLY = {"check": False, "timing": False}
GROUPS, SIZE = 301, 8


def run(body, threads, **switches):
    program = simtlab.compile(
        f"kernel void k(global int *out) {{ int i = get_global_id(0);\n{body} }}"
    )
    out = np.zeros(GROUPS * SIZE, np.int32)
    return out, program.run("k", out.size, SIZE, [out], threads=threads, **RESULTS_ONLY, **switches)


@pytest.mark.parametrize("threads", [2, 3, 16])
def test_each_group_runs_once_with_its_own_local_memory(threads):
    body = """local int tile[8]; tile[i % 8] = i; barrier(CLK_LOCAL_MEM_FENCE);
              for (int n = 0; n < 100; n++) out[i] += tile[7 - i % 8];"""
    out, result = run(body, threads)
    np.testing.assert_array_equal(out, 100 * np.arange(out.size).reshape(-1, 8)[:, ::-1].ravel())
    assert not result.findings


def test_faults_add_up_and_name_the_lowest_work_item():
    _, result = run("for (int n = 0; n < 100; n++) out[i < 1000 ? i : -i] = 1;", 4)
    (finding,) = result.findings
    assert (finding.count, finding.work_item[0]) == (100 * (GROUPS * SIZE - 1000), 1000)


def test_the_first_endless_group_is_blamed():
    _, result = run("while (i >= 800) out[i]++;", 4, max_steps=100_000)
    assert [(f.kind, f.work_item[0]) for f in result.findings] == [("step-limit", 800)]


def test_global_atomics_and_printf_keep_their_order():
    out, _ = run("if (i) out[i] = atomic_inc(out);", 4)
    np.testing.assert_array_equal(out[1:], np.arange(out.size - 1))
    _, result = run('if (i % 8 == 0) printf("%d ", i / 8);', 4)
    assert result.output.split() == [str(group) for group in range(GROUPS)]


def test_an_interrupt_stops_every_thread():
    class Impatient(progress.Listener):
        def running(self, *_):
            raise KeyboardInterrupt

    token = progress.listener.set(Impatient())
    with pytest.raises(KeyboardInterrupt, match="running at <source>:2"):
        run("for (;;) out[i]++;", 2, max_steps=None)
    progress.listener.reset(token)


def test_there_must_be_a_thread():
    with pytest.raises(simtlab.LaunchError, match="from 1 to"):
        simtlab.compile("kernel void k() {}").run("k", 1, 1, [], threads=0)
