import shutil

import numpy as np

import simtlab
from simtlab.launches.saving import capture
from simtlab.program import prepare_launch
from simtlab.simulator.launch import Buffer

SOURCE = """#include <deep/gain.h>
typedef struct { char tag; int step; } Settings;
kernel void mix(global const float *in, global const float *again, global float *out, float3 v,
                float limit, Settings settings, local float *scratch, global int *absent) {
    int i = get_global_id(0) - 2;
    scratch[0] = fmin(in[i] + again[i], limit);
    out[i] = scratch[0] * GAIN + v.z + settings.step + (absent != 0) + BIAS;
}
"""


def test_a_saved_launch_runs_without_its_originals(tmp_path):
    headers = tmp_path / "my headers"
    (headers / "deep").mkdir(parents=True)
    (headers / "deep" / "gain.h").write_text("#define GAIN 10\n")
    options = f'-I "{headers}" -D BIAS=100 -D UNUSED=${{N}}'
    machine = simtlab.load_machine("vortex-mini", lanes=8)
    program = simtlab.compile(SOURCE, options, machine)
    values = np.float32([1, 2, 3])
    settings = np.array((1, 7), np.dtype([("tag", "i1"), ("step", "i4")], align=True))
    args = [values, values, np.zeros(3, np.float32), (0, 0, 0.5), np.inf, settings]
    launch, _ = prepare_launch(program, "mix", 3, 1, [*args, simtlab.Local(4), None], None, 2)
    capture(launch).save(tmp_path / "saved")
    shutil.rmtree(headers)
    (tmp_path / "saved").rename(tmp_path / "moved")

    loaded = simtlab.load_launch(tmp_path / "moved" / "mix.json")
    result = loaded.run(timing=False)
    assert result.passed
    assert result.buffers["out"].tolist() == (2 * values * 10 + 107.5).tolist()
    assert list(result.buffers) == ["in", "out"]
    assert loaded.machine == machine


def test_unwritten_bytes_and_read_only_buffers_are_saved(tmp_path):
    code = """kernel void k(global int *a, global int *b) {
        if (a[0] > 0) b[0] = 1;
        if (a[1] > 0) a[0] = 2;
    }"""
    half_written = Buffer(np.ones(8, np.uint8), written=np.uint8([1] * 4 + [0] * 4))
    args = [half_written, Buffer(np.zeros(4, np.uint8), is_readonly=True)]
    launch, _ = prepare_launch(simtlab.compile(code), "k", 1, 1, args)
    result = simtlab.load_launch(capture(launch).save(tmp_path)).run(timing=False)
    found = {(finding.kind, finding.line) for finding in result.findings}
    assert found == {("readonly-write", 2), ("uninitialized", 3)}


def test_images_and_samplers_are_saved(tmp_path):
    code = """kernel void k(read_only image1d_t row, sampler_t sampler, global float *out) {
        *out = read_imagef(row, sampler, 1.5f).x;
    }"""
    image = simtlab.Image(np.uint8([0, 255]), "R", "UNORM_INT8")
    args = [image, simtlab.Sampler(True, "repeat", "linear"), np.zeros(1, np.float32)]
    launch, _ = prepare_launch(simtlab.compile(code), "k", 1, 1, args)
    path = capture(launch).save(tmp_path)
    assert simtlab.load_launch(path).run(timing=False).buffers["out"].tolist() == [0.5]


def test_only_an_unedited_writable_capture_is_replaced(tmp_path):
    def saved(value):
        program = simtlab.compile("kernel void k(global int *a) {}")
        launch, _ = prepare_launch(program, "k", 1, 1, [np.int32([value])])
        return capture(launch).save(tmp_path / "k").parent.name

    assert [saved(1), saved(2)] == ["k", "k"]
    assert np.load(tmp_path / "k/a.npy").tolist() == [2]
    np.save(tmp_path / "k/a.npy", np.int32([9]))
    assert [saved(2), saved(3)] == ["k.2", "k.2"]
    (tmp_path / "k.2/k.json").chmod(0o444)
    assert saved(3) == "k.3"
    assert np.load(tmp_path / "k/a.npy").tolist() == [9]
