import re
import sys

import numpy as np

import simtlab
from tests.support.hosts import HOSTS, case_names, launches_in, run_cases, run_exec

SCRIPT = "with_pyopencl.py"
MESSAGES = {
    # A true race: one work-item reads another's global write after a barrier(CLK_LOCAL_MEM_FENCE).
    "scan": "the barrier between them does not fence global memory",
    "profiling": "every event takes 1 ns; use `simtlab exec --timing`",
    "definedness": "uninitialized: ",
    "a_required_group_size": "CL_INVALID_WORK_GROUP_SIZE: kernel 'pairs' requires the local size 2",
    "read_only_buffers": "readonly-write: ",
    "a_launch_while_mapped": "argument 'a' of kernel 'twice' is still mapped for writing",
}


def test_pyopencl(tmp_path):
    """One session serves every case, as starting pyopencl takes longer than most of them."""
    done, cases = run_cases(SCRIPT, tmp_path, "--capture", tmp_path)
    assert list(cases) == case_names(SCRIPT)
    for name, (passed, said) in cases.items():
        assert passed, f"{name}: {said}"
        if name in MESSAGES:
            assert MESSAGES[name] in said
        else:
            assert not re.search(r"simtlab: (error|warning|in launch)", said), said

    kernels = launches_in(done.stderr)
    assert {"axpbyz", "shift", "squares_stage1", "scan_lev1"} <= kernels.keys()
    reported = re.findall(r"of kernel '(\w+)':", cases["definedness"].stderr)
    assert reported == [name for name in kernels if name.startswith("undefined")]

    assert (
        "Of 40 bytes that the host read back from kernel 'most' (argument 'out'), 8 were never "
        "written; the first is byte 32." in " ".join(done.stderr.split())
    )

    def replay(kernel):
        return simtlab.load_launch(*tmp_path.glob(f"*/{kernel}.json")).run(timing=False)

    assert replay("linked").buffers["a"].tolist() == [27]
    assert replay("answer").buffers["a"].tolist() == [42]
    assert replay("version").buffers["a"].tolist() == [200, 41, 0, 0, 0]
    assert replay("walk").buffers["node"][8] == 321 % 256
    aliased = replay("aliases").buffers
    assert aliased["whole"][[2, 32, 33]].tolist() == [5, 3, 4]
    assert aliased["a"].ravel().tolist() == [1, 0, 0, 2]
    assert replay("halfway").buffers["out"].all()
    assert [each.kind for each in replay("undefined_beside_that").findings] == ["uninitialized"]


def test_event_times_are_the_models_cycles_at_the_machines_clock():
    done = run_exec("--timing", "--set", "clock_mhz=250", "--", sys.executable, HOSTS / "timed.py")
    program = simtlab.compile("kernel void bump(global int *a) { a[get_global_id(0)]++; }")
    cycles = program.run("bump", 512, 64, [np.zeros(512, np.int32)]).cycles
    assert int(done.stdout) == 4 * cycles
    assert "event times are modelled, not measured" in done.stderr
    assert re.search(rf"bump +1 +{cycles:,}  none", done.stderr)


def test_warnings_and_silenced_findings_are_counted_and_fail_only_a_strict_run():
    host = ["--", sys.executable, HOSTS / "verdicts.py"]
    lenient, strict = run_exec(*host), run_exec("--strict", *host)
    assert "no findings, 1 warning, 1 silenced by comments" in lenient.stderr
    assert "1 finding, 1 warning\n" in strict.stderr
    assert (lenient.returncode, strict.returncode) == (0, 1)
