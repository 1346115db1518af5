"""Task definitions as people save them, and files that are refused before GCC reads them."""

import os
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CASES
from support.task_files import PROPERTY, SAVED, TASK, write_task

import verijury
from verijury import InputError, Options
from verijury.c.definition import SOURCE_LIMIT, define


@pytest.fixture
def task(tmp_path):
    return write_task(tmp_path)


@pytest.mark.parametrize("form", SAVED)
def test_task_and_property_as_people_save_them(task, form):
    task.write_bytes(SAVED[form](TASK))
    task.with_name("reach.prp").write_bytes(SAVED[form](PROPERTY))
    assert define(task, Options())[:3] == (CASES / "data_model.c", "ILP32", "reach_error")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("options:", "options: [", r"task.yml:\d+:\d+: not valid YAML"),
        ("input_files", "inputs", "with `input_files`"),
        ("data_model.c", "absent.c", "absent.c: cannot read the file"),
        ("'2.0'", "'3.0'", "format_version"),
        ("ILP32", "LP128", "data_model"),
        ("language: C", "language: Java", "must be C"),
        ("properties:", "properties: []\nothers:", "no property of the task is supported"),
        ("reach.prp", "absent.prp", "absent.prp: cannot read"),
        ("language: C", "deep: " + "[" * 5000, "nested deeper"),
    ],
    ids=range(9),
)
def test_a_bad_task(task, old, new, message):
    task.write_text(TASK.replace(old, new))
    with pytest.raises(InputError, match=message):
        verijury.verify(task)


def test_what_is_not_a_source_file(tmp_path):
    (tmp_path / "folder.c").mkdir()
    os.mkfifo(tmp_path / "pipe.c")
    with open(tmp_path / "huge.c", "wb") as file:
        file.truncate(SOURCE_LIMIT + 1)
    causes = {"folder.c": "not a folder", "pipe.c": "expected a file", "huge.c": "over the limit", "a.txt": "ends in"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            verijury.verify(tmp_path / name)


@given(st.integers(0, len(TASK)), st.integers(0, 12), st.text(":-[]{}&*!|'\"\n a0\0?", max_size=6))
def test_a_damaged_task_is_read_or_refused(tmp_path_factory, at, cut, junk):
    path = tmp_path_factory.mktemp("task") / "task.yml"
    path.with_name("reach.prp").write_text(PROPERTY)
    path.write_text(TASK[:at] + junk + TASK[at + cut :])
    with suppress(InputError):
        assert define(path, Options())[1:3] == ("ILP32", "reach_error")
