"""Which tasks a benchmark finds."""

import pytest
from support import HEAD, SAFE
from support.benching import task, tasks

import verijury
from verijury.studies.benchmark.task_set import task_set


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def found(*words, shard=None, **options):
    return [str(entry.path) for entry in task_set(list(words), verijury.Options(**options), shard).tasks]


def test_folders_globs_and_sets(tmp_path):
    tasks(tmp_path / "a", 2)
    task(tmp_path / "a" / "deep", "other", wanted="termination")
    for name in ("a/deep/plain.c", "a/deep/both.c", "a/deep/both.i", "a/.hidden.c"):
        (tmp_path / name).write_text(HEAD + SAFE)
    (tmp_path / "a" / "ci.yml").write_text("jobs: []")
    assert found("a", property="unreach-call") == ["a/deep/both.i", "a/deep/plain.c", "a/t00.yml", "a/t01.yml"]
    assert found("**/*.yml") == ["a/deep/other.yml", "a/t00.yml", "a/t01.yml"]
    (tmp_path / "a" / "some.set").write_bytes(b"\xef\xbb\xbf# remark\r\n\r\n t01.* \r\ndeep\\plain.c\r\n")
    assert found("a/some.set", "a/t01.yml") == ["a/deep/plain.c", "a/t01.yml"]
    (tmp_path / "latin.set").write_bytes("a/t01.yml\ngröße.c".encode("latin-1"))
    with pytest.raises(verijury.InputError, match=r"latin\.set:2: .*save the file as UTF-8"):
        found("latin.set")
    (tmp_path / "loop.set").write_text("loop.set")
    with pytest.raises(verijury.InputError, match="circle"):
        found("loop.set")
