"""A pytest plug-in that sends the OpenCL C of any tests through clang, SPIR-V and the importer.

    python -m pytest -p tests.frontend.spirv.detour --clang="-O0 -g" tests/frontend/opencl/builtins

A test is skipped if clang or the translator refuses its source.
"""

import pytest

from simtlab.frontend.languages import OpenCL
from tests.support.spirv import NotTranslatedError, compile_by_way_of_spirv


def take_detour(monkeypatch, flags):
    monkeypatch.setattr(OpenCL, "compile", lambda _, *rest: compile_by_way_of_spirv(flags, *rest))


def pytest_addoption(parser):
    parser.addoption("--clang", default="-O0 -g", help="clang's flags")


@pytest.fixture(autouse=True)
def _detour(monkeypatch, request):
    take_detour(monkeypatch, request.config.getoption("--clang"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except NotTranslatedError as refusal:
        pytest.skip(next((line for line in str(refusal).split("\n") if "error" in line), "refused"))
