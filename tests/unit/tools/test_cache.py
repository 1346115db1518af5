"""Where the cache is."""

import pwd
import tempfile

import pytest

from verijury.tools.cache import cache_folder


@pytest.mark.parametrize("home", [None, "", "/", "relative", "~"])
def test_without_a_home_the_cache_is_private_and_not_in_the_working_folder(tmp_path, monkeypatch, home):
    def nobody(uid):
        raise KeyError(uid)

    monkeypatch.setattr(pwd, "getpwuid", nobody)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.delenv("VERIJURY_CACHE", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    monkeypatch.delenv("HOME") if home is None else monkeypatch.setenv("HOME", home)
    folder = cache_folder()
    assert (folder.parent, folder.stat().st_mode & 0o777) == (tmp_path, 0o700)
    folder.chmod(0o777)
    assert cache_folder() != folder


def test_a_tilde_in_the_name_of_the_cache_is_the_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("VERIJURY_CACHE", "~/cache")
    assert cache_folder() == tmp_path / "cache"
