"""Core C computes what the program does, however its functions are defined. GCC is the judge."""

import subprocess

from hypothesis import given, settings
from support.definitions import programs

import verijury
from verijury.c.analysis.program import Program


def exit_code(folder, source):
    (folder / "p.i").write_bytes(source)
    subprocess.run(["gcc", "-std=gnu11", "-fpermissive", "-w", "p.i", "-o", "p"], cwd=folder, check=True)
    return subprocess.run(folder / "p").returncode


@given(programs())
@settings(max_examples=40)
def test_core_c_computes_what_the_program_does(tmp_path_factory, text):
    folder, program = tmp_path_factory.mktemp("copy"), Program(text)
    assert program.externals == frozenset()
    (folder / "p.c").write_text(text)
    assert exit_code(folder, verijury.to_core(folder / "p.c", property="unreach-call").encode()) == exit_code(
        folder, text.encode()
    )
