import contextlib
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import simtlab
from simtlab.launches.oclgrind import format_dumps
from tests.support.outside import program_path

SOURCE = """
typedef struct { int a; int b; } Pair;
kernel void mix(global float *f, global const char *c, global uint *u, global void *bytes,
                global long *out, local int *scratch, int2 v, Pair pair, global int *absent) {
    int i = get_global_id(0);
    scratch[i] = v.y + pair.b;
    out[i] = c[i] * scratch[i] + (int)get_work_dim() + (absent ? 1000 : 0);
    f[i] *= 3;
    u[i] += 1;
}
kernel void one(global int *a) { if (a[0] == 5) a[1] = 1; }
"""

EVERY_TAG = """# A comment
k.cl
mix   # The kernel
4 1 1
4 1 1

<size=16 range=0:0.1:0.3 dump>
<size=4 ro dump>
-1 2
3 100
<size=16 hex fill=fe dump>
<size=8 short range=9:-3:0 dump>
<size=32 noinit wo dump>
<size=16>
<size=8>
6 7
<size=8 int fill=3>
<null>
"""


def load(folder, text):
    (folder / "k.cl").write_text(SOURCE)
    (folder / "k.sim").write_text(text)
    return simtlab.load_launch(folder / "k.sim")


def test_every_tag(tmp_path):
    result = load(tmp_path, EVERY_TAG).run(timing=False)
    assert result.passed
    assert result.buffers["out"].tolist() == [-7, 23, 33, 1003]
    assert result.buffers["u"].tolist() == [0xFF] * 4
    assert result.buffers["bytes"].tolist() == [9, 6, 3, 0]


def test_dumps_are_those_of_oclgrind(tmp_path):
    launch = load(tmp_path, EVERY_TAG)
    command = [program_path("oclgrind-kernel"), "k.sim"]
    theirs = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    ours = format_dumps(launch, launch.run(timing=False).buffers)
    assert ours.split() == theirs.stdout.split()


@pytest.mark.parametrize(
    ("tags", "kind"),
    [("fill=5 ro", "readonly-write"), ("noinit", "uninitialized"), ("fill=5 wo", "writeonly-read")],
)
def test_access_tags_give_findings(tmp_path, tags, kind):
    result = load(tmp_path, f"k.cl one 1 1 1 1 1 1 <size=8 {tags}>").run(timing=False)
    assert [finding.kind for finding in result.findings] == [kind]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("", "k.sim: the file ends before argument 'a'"),
        ("<size=8 dmup> 1 2", "k.sim:2: argument 'a': there is no tag 'dmup'; did you mean 'dump'"),
        ("<size=8> 1", "needs 2 values after it, not 1"),
        ("<size=8>\n1\n1.5", "k.sim:4: argument 'a': '1.5' is no value of type int32"),
        ("<size=6 fill=0>", "not a whole number of int32 values"),
        ("<size=8 range=0:1:5>", "does not make the 2 values"),
        ("<fill=0>", "needs size=BYTES"),
        ("<size=8 fill=0", "expected a header"),
        ("<size=8 fill=0 noinit>", "has both 'fill' and 'noinit'"),
        ("<size=8000000000000000 fill=0>", "do not fit in this computer's memory"),
        ("<null> <null>", "left over"),
    ],
)
def test_refusals(tmp_path, argument, message):
    with pytest.raises(simtlab.LaunchError, match=message):
        load(tmp_path, f"k.cl one 1 1 1 1 1 1\n{argument}")


def test_a_pasted_column_of_line_numbers_is_named(tmp_path):
    with pytest.raises(simtlab.LaunchError, match=r"k\.sim:1: .* line numbers"):
        load(tmp_path, "1 k.cl\n2 one\n3 1 1 1\n4 1 1 1\n5 <size=8 fill=0>")


NUMBERS = st.sampled_from(["0", "1", "-1", "3", "255", "1e39", "nan", "inf", "0x1f", "9" * 400, ""])
TAGS = (
    st.sampled_from(["char", "ulong", "half", "float", "hex", "dump", "noinit", "ro", "null"])
    | st.builds("fill={}".format, NUMBERS)
    | st.builds("range={}:{}:{}".format, NUMBERS, NUMBERS, NUMBERS)
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(tags=st.lists(TAGS, max_size=3), values=st.lists(NUMBERS, max_size=2))
def test_any_header_gives_a_buffer_or_an_error(tmp_path, tags, values):
    text = f"k.cl one 1 1 1 1 1 1 <size=8 {' '.join(tags)}> {' '.join(values)}"
    with contextlib.suppress(simtlab.LaunchError):
        assert load(tmp_path, text).inputs()["a"].nbytes == 8


@pytest.mark.parametrize("tags", ["", "fill=5", "noinit", "range=0:1:0"])
def test_a_buffer_may_be_empty(tmp_path, tags):
    file = load(tmp_path, f"k.cl one 1 1 1 1 1 1 <size=0 dump {tags}>")
    result = file.run(timing=False)
    assert [finding.kind for finding in result.findings] == ["out-of-bounds"]
    assert format_dumps(file, result.buffers) == "\nArgument 'a': 0 bytes\n"
