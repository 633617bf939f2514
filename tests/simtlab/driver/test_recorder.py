import numpy as np

import simtlab
from simtlab.base.mangling import readable_name
from simtlab.driver import recorder
from simtlab.driver.recorder import Choice, Recorder
from simtlab.program import make_switches, prepare_launch
from tests.support.outside import program_path


def test_repeated_launches_share_one_budget_of_detail(monkeypatch):
    monkeypatch.setattr(recorder, "GLIMPSE", simtlab.Window(max_events=10))
    program = simtlab.compile("kernel void k(global int *a) { while (a[0]++ < 500); }")
    tracer = Recorder(events=1000)

    def events(is_in_full):
        launch, _ = prepare_launch(program, "k", 1, 1, [np.zeros(1, np.int32)])
        _, result = tracer.trace(launch, make_switches(False, True, None), is_in_full)
        return len(result.records[0].timing.detail.issues.pc)

    repeats = [events(False) for _ in range(12)]
    assert repeats[0] > 400 and repeats[-1] > 0
    assert sum(repeats) <= 1000 + 12 * 10
    assert events(True) > 1000


def test_a_templates_plain_name_chooses_its_instances():
    choices = [Choice("window", 2), Choice("window<float,2>", None), Choice("win", None)]
    chooser = Recorder(choices=choices)
    assert chooser.choose("window<float, 2>", 2, 7) == set(choices[:2])
    assert chooser.unused_choices == {choices[2]}


def test_sycl_kernels_are_shown_by_their_own_names():
    program_path("c++filt")
    assert readable_name("_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_E4vadd") == "vadd"
    assert readable_name("_ZTSZ6eventsRN4sycl3_V15queueEEUlNS0_2idILi1EEEE_") == "events::lambda"
