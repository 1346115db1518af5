"""Files as people save them, and files that are wrong."""

import codecs
import os
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CASES, HEAD, ROOT, SAFE, UNSAFE

import verijury
from verijury import InputError, Options, Verdict
from verijury.c.definition import SOURCE_LIMIT, define

PROPERTY = "CHECK( init(main()), LTL(G ! call(reach_error())) )\n"
TASK = f"""# Größe
format_version: '2.0'
input_files: '{CASES / "data_model.c"}'
properties:
  - property_file: overflow.prp
  - property_file: reach.prp
    expected_verdict: true
options:
  language: C
  data_model: ILP32
"""
SAVED = {
    "plain": str.encode,
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "Latin-1": lambda text: text.encode("latin-1"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "no last newline": lambda text: text.rstrip().encode(),
}


@pytest.fixture
def task(tmp_path):
    (tmp_path / "reach.prp").write_text(PROPERTY)
    (tmp_path / "overflow.prp").write_text("CHECK( init(main()), LTL(G ! overflow) )\n")
    (tmp_path / "task.yml").write_text(TASK)
    return tmp_path / "task.yml"


@pytest.mark.parametrize("suffix", [".c", ".i"])
@pytest.mark.parametrize("form", SAVED)
def test_source_as_people_save_it(tmp_path, form, suffix):
    path = tmp_path / f"größe (1){suffix}"
    path.write_bytes(SAVED[form](f'{HEAD}/* Größe */ char *s = "é";\n{UNSAFE}\n'))
    assert verijury.verify(path, use="cbmc").counterexample.location == (str(path), 3, "main")


@pytest.mark.parametrize("form", SAVED)
def test_task_and_property_as_people_save_them(task, form):
    task.write_bytes(SAVED[form](TASK))
    task.with_name("reach.prp").write_bytes(SAVED[form](PROPERTY))
    assert define(task, Options())[:3] == (CASES / "data_model.c", "ILP32", "reach_error")


def test_a_task_sets_the_data_model_and_its_expected_verdict_is_ignored(task):
    assert verijury.verify(task).verdict is Verdict.FALSE
    assert verijury.verify(task, data_model="LP64", property="unreach-call").verdict is Verdict.TRUE


def test_a_property_file_names_the_error_function(program, tmp_path):
    (tmp_path / "old.prp").write_text(PROPERTY.replace("reach_error", "__VERIFIER_error"))
    path = program("void __VERIFIER_error(void); int main(void) { __VERIFIER_error(); }")
    result = verijury.verify(path, property=tmp_path / "old.prp", strategy="ensemble")
    assert len(result.saying(Verdict.FALSE)) == 4


def test_a_preprocessed_file_with_headers(program, tmp_path):
    source = program("#include <stdlib.h>\n#include <math.h>\n" + SAFE)
    subprocess.run(["gcc", "-E", source, "-o", tmp_path / "made.i"], check=True)
    assert len(verijury.verify(tmp_path / "made.i", strategy="ensemble").saying(Verdict.TRUE)) == 5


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


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no function main"),
        (b"int x;\n\0\1\2", r"p.c:2: expected C source"),
        (b'\n#include "absent.h"\n', r"p.c:2:10: absent.h: No such file"),
        (b"int main(void) { return y; }", r"p.c:1:25: 'y' undeclared"),
        (b"int x = " + b"(" * 50_000, "nested deeper than the limit"),
    ],
    ids=range(5),
)
def test_a_bad_source(tmp_path, content, message):
    (tmp_path / "p.c").write_bytes(content)
    with pytest.raises(InputError, match=message):
        verijury.verify(tmp_path / "p.c")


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


@pytest.mark.parametrize("name", ["clear.pvl", "scr/access-control.scr"])
def test_witnesses_and_compositions_refuse_other_languages(tmp_path, name):
    (tmp_path / "w.yml").write_text("[]")
    with pytest.raises(InputError, match="witnesses are for C programs only"):
        verijury.validate(ROOT / "examples" / name, tmp_path / "w.yml")
    with pytest.raises(InputError, match="compositions are for C programs only"):
        verijury.execute(verijury.verifier("cbmc"), {"program": ROOT / "examples" / name})
