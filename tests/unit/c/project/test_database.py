"""The flags that a compilation database gives a file."""

import shutil
from pathlib import Path

import pytest
from support.projects import flags_of, write_project


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_project(tmp_path)


@pytest.mark.parametrize("old", ["/ci/project", "", "C:\\Users\\me\\my project", "\\\\server\\share"])
def test_a_database_of_another_path_is_moved_here(old):
    Path("inc").mkdir()
    Path("main.c").write_text("")
    entries = [
        {
            "directory": f"{old}/build",
            "file": f"{old}/{name}",
            "arguments": ["cc", f"-I{old}/inc", "-I../src", f"-DN={n}"],
        }
        for n, name in enumerate(("src/limit.c", "main.c", "src/main.c"))
    ]
    assert flags_of("src/main.c", entries, "build/compile_commands.json") == "-I ./inc -I ./src -D N=2"


def test_a_database_of_another_copy_gives_this_copys_headers(tmp_path_factory):
    other = tmp_path_factory.mktemp("copy")
    shutil.copytree("src", other / "src")
    entries = [{"directory": str(other), "file": "src/main.c", "command": "cc -Isrc -I/usr/include/x"}]
    assert flags_of("src/main.c", entries) == "-I ./src -I /usr/include/x"


def test_a_harness_has_the_flags_of_the_source_that_it_includes():
    Path("check.c").write_text('#include "src/limit.c"\n')
    entries = [{"file": f"src/{name}.c", "command": f"cc -D{name}"} for name in ("main", "limit")]
    assert flags_of("check.c", entries) == "-D limit"


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        (r'"C:\Program Files\cl.exe" /nologo /DA /D B#1 -DNDEBUG /UC /MDd /link /DEBUG', "-D A -D B=1 -U C -D _DEBUG"),
        (
            r'cl /I"..\my include" /external:I c:\P\src /FI..\src\limit.c',
            "-I ./my include -isystem ./src -include ./src/limit.c",
        ),
        (r'sccache clang-cl.exe /DS=\"a\\\" "/DT=""b c""" /clang:-DU /c C:\p\src\main.c', r'-D S="a\" -D T="b c" -D U'),
        (r"C:\mingw\gcc.exe -I..\src -DA", "-I ./src -D A"),
    ],
)
def test_commands_of_windows(command, flags):
    assert flags_of("src/main.c", [{"directory": r"C:\p\out", "file": r"C:\p\src\main.c", "command": command}]) == flags
