import itertools
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from simtlab.base import cache


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for variable in ("SIMTLAB_CACHE_DIR", "XDG_CACHE_HOME", "HOME"):
        monkeypatch.setenv(variable, str(tmp_path / variable / "inner"))
    return cache.cache_directory()


def test_folders_in_order_of_preference(folder, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    choices = {"SIMTLAB_CACHE_DIR": "", "XDG_CACHE_HOME": "simtlab", "HOME": ".cache/simtlab"}
    for variable, below in choices.items():
        assert cache.cache_directory() == tmp_path / variable / "inner" / below
        monkeypatch.setenv(variable, str(tmp_path / "file"))

    private = tmp_path / f"simtlab-{os.getuid()}"
    assert cache.cache_directory() == private
    private.chmod(0o777)
    assert cache.cache_directory() is None
    private.rmdir()
    private.symlink_to(tmp_path / "HOME")
    assert cache.cache_directory() is None
    assert cache.cached("a", lambda: b"made") == b"made"


@pytest.mark.filterwarnings("ignore:SIMTLAB_CACHE_DIR")
@pytest.mark.parametrize("mode", [0o777, 0o770])
@pytest.mark.parametrize("opened", ["entries/a", "entries", ".", ".."])
def test_nothing_that_another_user_can_write_is_loaded(folder, opened, mode):
    cache.store("a", b"planted")
    assert cache.load("a") == b"planted"
    (folder / opened).chmod(mode)
    cache._entries_folder.cache_clear()  # As in the next process
    assert cache.cached("a", lambda: b"made") == b"made"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_the_folder_of_another_user_is_passed_over_with_a_warning(folder):
    cache.store("a", b"planted")
    os.chown(folder, 12345, -1)
    cache._entries_folder.cache_clear()
    with pytest.warns(UserWarning, match="other users can write"):
        assert cache.load("a") is None


def test_a_damaged_or_renamed_entry_is_made_again(folder):
    path = cache.cached_file("a", lambda: b"first")
    path.with_name("b").write_bytes(path.read_bytes())
    path.write_bytes(b"F" + path.read_bytes()[1:])
    assert [cache.cached(name, lambda: b"again") for name in "ab"] == [b"again"] * 2


def test_simultaneous_users_make_an_entry_once(folder):
    made = itertools.count()
    with ThreadPoolExecutor(4) as pool:
        got = pool.map(lambda _: cache.cached("a", lambda: b"%d" % next(made)), range(4))
    assert list(got) == [b"0"] * 4


@pytest.mark.parametrize(("limit", "value"), [("MAX_ENTRIES", 2), ("MAX_BYTES", 2500)])
def test_the_entries_unused_for_longest_go(folder, monkeypatch, limit, value):
    for age, name in enumerate("abc"):
        cache.store(name, bytes(1000))
        os.utime(folder / "entries" / name, (age, age))
    cache.load("a")
    monkeypatch.setattr(cache, limit, value)
    monkeypatch.setattr(cache, "_stores", itertools.count())
    cache.store("d", bytes(1000))
    assert [name for name in "abcd" if cache.load(name)] == ["a", "d"]
