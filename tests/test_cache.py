import os
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hf_syncmt.cache import _lease, cached_folder
from hf_syncmt.model.errors import SyncMTError


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNCMT_CACHE", str(tmp_path))
    monkeypatch.setenv("SYNCMT_CACHE_GB", "0.0000025")  # Room for two entries.
    return tmp_path


def fill(folder):
    (folder / "data").write_bytes(bytes(1000))


def left_by_an_earlier_run(kind, key):
    folder = cached_folder(kind, key, fill)
    _lease(folder.parent, os.getpid()).release(force=True)
    time.sleep(0.02)
    return folder


def test_an_entry_is_built_once_by_callers_at_the_same_time():
    built = []
    with ThreadPoolExecutor(4) as pool:
        folders = set(pool.map(lambda _: cached_folder("corpora", "a", built.append), range(4)))
    assert len(built) == len(folders) == 1


def test_a_failed_build_leaves_no_entry():
    def fail(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_folder("corpora", "a", fail)
    assert [path.name for path in cached_folder("corpora", "a", fill).iterdir()] == ["data"]


def test_only_the_user_can_read_it(root):
    (root / "memories").mkdir(mode=0o755)
    cached_folder("memories", "a", fill)
    assert stat.S_IMODE((root / "memories").stat().st_mode) == 0o700


def test_the_entry_used_longest_ago_goes_first_whatever_its_kind(root):
    (mine := root / "weights" / "mine").mkdir(parents=True)
    fill(mine)
    first, second = left_by_an_earlier_run("memories", "a"), left_by_an_earlier_run("corpora", "b")
    left_by_an_earlier_run("memories", "a")
    third = cached_folder("weights", "c", fill)
    assert [folder.exists() for folder in (first, second, third, mine)] == [True, False, True, True]


def test_an_entry_in_use_stays():
    assert all(folder.exists() for folder in [cached_folder("corpora", key, fill) for key in "abcd"])


def test_a_limit_that_is_no_number_is_refused(monkeypatch):
    monkeypatch.setenv("SYNCMT_CACHE_GB", "5 GB")
    with pytest.raises(SyncMTError, match="SYNCMT_CACHE_GB must be a number"):
        cached_folder("corpora", "a", fill)
