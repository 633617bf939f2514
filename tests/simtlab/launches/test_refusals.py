import contextlib
import copy
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simtlab
from simtlab.launches.arguments import BUFFER_KEYS
from simtlab.launches.file import launches_of
from simtlab.launches.reader import KEYS, launch_from_data
from tests.support.launch_files import write_launch

FIXTURES = Path(__file__).parent / "fixtures"
IN = {"name": "in", "dtype": "int32", "count": 4}


def with_out(**keys):
    return {"args": [IN, {"name": "out", **keys}]}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"globl": [4]}, "a launch file has no key 'globl'; did you mean 'global'?"),
        ({"format": 2}, "format: this simtlab reads format 1, not 2"),
        ({"kernel": "cpy"}, "kernel: there is no kernel 'cpy'; did you mean 'copy'?"),
        ({"source": "absent.cl"}, "source: there is no file"),
        ({"global": [4, 0]}, "global[1]: must be a whole number from 1 up, not 0"),
        ({"global": [True]}, "global[0]: must be a number or a formula, not true"),
        ({"global": "N / 3", "parameters": {"N": 4}}, "not 'N / 3', which is 1.33"),
        ({"global": "SIZ", "parameters": {"SIZE": 4}}, "did you mean 'SIZE'?"),
        ({"global": "__import__('os')"}, "global: cannot work out"),
        ({"options": "-D X=${1 // 0}"}, "options: cannot work out '1 // 0'"),
        ({"parameters": {"A": "A + 1"}}, "parameters: these depend on each other: A"),
        ({"local": [3]}, "not a multiple of the local size 3"),
        ({"machine": "vortx"}, "machine: there is no machine 'vortx'; did you mean 'vortex'?"),
        ({"machine": {"name": "vortex", "lanes": 8}}, "machine: needs a 'base'"),
        ({"machine": {"base": "vortex", "lane": 8}}, "did you mean 'lanes'?"),
        ({"args": [IN]}, "args: kernel 'copy' takes (in, out), but got no argument for out"),
        ({"args": [IN, IN]}, "args[1]: argument 'in' is given twice"),
        ({"args": {"in": IN}}, "args: must be a list, not a table"),
        ({"buffers": {"../up": IN}}, "buffers: a name has only letters"),
        ({"launches": []}, "launches: needs at least one launch"),
        (with_out(), "args[out]: there is no buffer 'out'"),
        (with_out(value=3), "is a global int *, so it needs a buffer"),
        (with_out(dtype="int32"), "args[out]: needs a 'count', 'data' or 'file'"),
        (with_out(count=4), "args[out]: the key 'dtype' is missing"),
        (with_out(dtype="flaot32", count=4), "did you mean 'float32'?"),
        (with_out(dtype="int32", count=10**15), "do not fit in this computer's memory"),
        (with_out(dtype="int32", count=4, fill="randm"), "did you mean 'random'?"),
        (with_out(dtype="int32", count=4, seed=1), "'seed' goes only with fill"),
        (with_out(dtype="int32", count=4, fill="random", low=100), "must be less than 'high'"),
        (with_out(dtype="int32", count=4, readonly="no"), "readonly: must be true or false"),
        (with_out(dtype="int32", data=[1], fill=0), "has both 'data' and 'fill'"),
        (
            with_out(dtype="uint8", data=[1, 256]),
            "data[1]: uint8 holds whole numbers from 0 to 255",
        ),
        (with_out(dtype="int32", data=[1.5]), "data[0]: int32 holds whole numbers"),
        (with_out(dtype="half", data=[1e6]), "is too large for float16"),
        (with_out(dtype="int32", data=[[1, 2], [3]]), "data[1]: has 1 values"),
        ({"expect": {"buffers": {"ot": [1]}}}, "expect.buffers: "),
        ({"expect": {"buffers": {"out": [1]}}}, "has 1 values, but the buffer has 4"),
        ({"expect": {"rtol": -1}}, "expect.rtol: must be a number from 0 up"),
        ({"expect": {"findings": [{"kind": "data_race"}]}}, "did you mean 'data-race'?"),
        ({"\x1b[2J": 1}, r"no key '\x1b[2J'"),
    ],
)
def test_a_refusal_names_the_file_the_key_and_the_cause(tmp_path, keys, message):
    path = write_launch(tmp_path, **keys)
    with pytest.raises(simtlab.LaunchError) as refusal:
        simtlab.load_launch(path).run()
    assert str(refusal.value).startswith(f"{path}: ")
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("k.toml", "", "k.toml: the file is empty"),
        ("k.toml", "```toml\nglobal = 4\n```", "k.toml:1: this is a Markdown fence"),
        ("k.json", "{\n// Sizes\n}", "k.json:2: JSON has no comments"),
        ("k.json", "[]", "k.json: must be a table of keys and values, not a list"),
        ("k.yaml", "", "k.yaml: a launch file ends in .toml, .json or .sim"),
    ],
)
def test_what_is_no_launch_file(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(simtlab.LaunchError, match=message):
        simtlab.load_launch(tmp_path / name)


def test_a_parameter_that_the_file_lacks_is_refused():
    with pytest.raises(simtlab.LaunchError, match="no parameter 'GRUOP' to set; did you mean"):
        simtlab.load_launch(FIXTURES / "format1.toml", parameters={"GRUOP": 1})


def test_a_fault_in_the_last_launch_is_refused_before_the_first():
    data = tomllib.loads((FIXTURES / "format1.toml").read_text())
    data["launches"][1]["local"] = [3]
    with pytest.raises(simtlab.LaunchError, match=r"launches\[1\]: the global size 1"):
        next(launches_of(launch_from_data(data, FIXTURES)))


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for each in value.values() if isinstance(value, dict) else value:
            yield from containers(each)


FORMS = ["name", "value", "null", "bytes", "sampler", "buffer", "local_bytes"]
TEXTS = [
    "random",
    "iota",
    "nan",
    "N",
    "1e999",
    "9**9",
    "${N}",
    "int8",
    "scaled",
    "format1.cl",
    "\0",
]
WORDS = st.sampled_from([*KEYS, *BUFFER_KEYS, *FORMS, *TEXTS])
NUMBERS = st.integers(-3, 300) | st.sampled_from(
    [2**63, -(2**64), 10**400, 1e308, float("nan"), 0.5]
)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | WORDS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=200)
@given(st.data())
def test_any_change_to_a_file_gives_launches_or_an_error(choose):
    data = tomllib.loads((FIXTURES / "format1.toml").read_text())
    for _ in range(choose.draw(st.integers(1, 2))):
        places = [each for each in containers(data) if each]
        place = places[choose.draw(st.integers(0, len(places) - 1))]
        keys = st.sampled_from(list(place if isinstance(place, dict) else range(len(place))))
        if choose.draw(st.booleans()):
            del place[choose.draw(keys)]
        if place:
            key = choose.draw(keys | WORDS) if isinstance(place, dict) else -1
            place[key] = copy.deepcopy(choose.draw(VALUES))
    with contextlib.suppress(simtlab.Error):
        launch = launch_from_data(data, FIXTURES)
        assert len(list(launches_of(launch))) == len(data.get("launches", [data]))
