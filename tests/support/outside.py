"""Things that tests need from outside the checkout."""

import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"


def require(present, what):
    """Skip the test for want of `what`; in CI, where nothing may be missing, fail it."""
    if present:
        return
    if os.environ.get("CI") == "true":
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}", allow_module_level=True)


def shared_path(relative):
    """A clone has no such folder, so even CI may lack it. If it is there, it must be whole."""
    if not SHARED.is_dir():
        pytest.skip("needs the folder ../shared", allow_module_level=True)
    path = SHARED / relative
    require(path.exists(), f"../shared/{relative}")
    return path


def program_path(name):
    path = shutil.which(name)
    require(path, f"the program {name}")
    return path
