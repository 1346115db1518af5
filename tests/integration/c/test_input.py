"""Files as people save them, and files that are wrong."""

import subprocess

import pytest
from support import HEAD, SAFE, UNSAFE
from support.task_files import PROPERTY, SAVED, write_task

import verijury
from verijury import InputError, Verdict


@pytest.fixture
def task(tmp_path):
    return write_task(tmp_path)


@pytest.mark.parametrize("suffix", [".c", ".i"])
@pytest.mark.parametrize("form", SAVED)
def test_source_as_people_save_it(tmp_path, form, suffix):
    path = tmp_path / f"größe (1){suffix}"
    path.write_bytes(SAVED[form](f'{HEAD}/* Größe */ char *s = "é";\n{UNSAFE}\n'))
    assert verijury.verify(path, use="cbmc").counterexample.location == (str(path), 3, "main")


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
