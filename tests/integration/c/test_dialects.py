"""Each file is read in its own dialect of C. `scripts/test` runs these with the newest GCC too."""

import json
import subprocess

import pytest
from support import CASES, PROVERS, cli

import verijury
from verijury import InputError, Reason, Verdict
from verijury.c.toolchain import compiler_for

ASSERT = "#include <assert.h>\n"
VERSIONS = {"c99": 199901, "gnu99": 199901, "c11": 201112, "gnu11": 201112, "c17": 201710, "iso9899:2018": 201710}
OLD_C = """typedef int bool;
enum { false, true };
int twice();
thrice(n) int n; { return 3 * n; }
int main() { bool b = 2; assert(b == 2 && twice(1) + thrice(1) == 5); }
int twice(n) { return 2 * n; }"""
#: Each is true in its dialect, and false or no C at all in GNU C17.
MEANINGS = {
    "names": ("c89", "int main(void) { int restrict = 1, inline = 2, asm = 3; assert(restrict + inline == asm); }"),
    "typeof": ("c11", "int main(void) { int typeof = 1; assert(typeof == 1); }"),
    "comment": ("c89", "int main(void) { int a = 4 //**/ 2\n; assert(a == 2); }"),
    "trigraph": ("c99", 'int main(void) { assert(sizeof "??(" == 2); }'),
    "constant": ("gnu89", "int main(void) { assert(-9223372036854775808 > 0); }"),
}


@pytest.fixture
def with_c23(monkeypatch):
    """The private GCC stands in for one that has no C23."""
    if compiler_for("LP64").major_version < 13:
        monkeypatch.setenv("PATH", "")


def build(tmp_path, **files):
    """Each file is given as its flags and its text."""
    for name, (_, text) in files.items():
        (tmp_path / f"{name}.c").write_text(text + "\n")
    entries = [
        {"directory": str(tmp_path), "file": f"{name}.c", "command": f"{command} -c {name}.c"}
        for name, (command, _) in files.items()
    ]
    (tmp_path / "compile_commands.json").write_text(json.dumps(entries))
    return {"compile_commands": tmp_path / "compile_commands.json", "property": "assertions"}


def test_what_gcc_compiles_by_default_is_accepted():
    path = CASES / "machines" / "c23.c"
    is_compiled = subprocess.run(["gcc", "-fsyntax-only", path], capture_output=True).returncode == 0
    assert cli("verify", path, "--function", "is_set", "--no-cache").returncode == (0 if is_compiled else 2)


def test_old_c_is_accepted_by_any_gcc(program):
    assert verijury.verify(program(OLD_C, head=ASSERT)).verdict is Verdict.TRUE
    assert verijury.verify(program(OLD_C.replace("== 5", "== 6"), head=ASSERT)).confirmed


@pytest.mark.parametrize("std", VERSIONS)
def test_the_dialect_sets_the_version(program, std):
    text = f"int f(int *p) {{ assert(__STDC_VERSION__ != {VERSIONS[std]}); return *p; }}"
    assert verijury.verify(program(text, head=ASSERT), function="f", std=std, use="search").confirmed


@pytest.mark.parametrize("case", MEANINGS)
def test_a_file_means_what_its_dialect_says(program, case):
    std, text = MEANINGS[case]
    assert verijury.verify(program(text, head=ASSERT), std=std).verdict is Verdict.TRUE
    assert verijury.verify(program(text.replace("assert(", "assert(0 && "), head=ASSERT), std=std).confirmed


def test_a_harness_is_written_for_c89(program):
    text = "struct s { char *name; int n; };\nint last(struct s *p, int *a, unsigned n) { return a[n] + *p->name; }"
    assert verijury.verify(program(text, head=""), function="last", std="c89").confirmed


def test_extern_inline_of_gnu89_may_stand_beside_the_definition(program):
    text = "extern inline int f(void) { return 1; }\nint f(void) { return 2; }\nint main(void) { assert(f() == 1); }"
    assert verijury.verify(program(text, head=ASSERT), std="gnu89").confirmed


@pytest.mark.parametrize("prover", PROVERS)
def test_c23_is_proved(with_c23, program, prover):
    text = """static_assert(1'000 == 1000);
    int main() { bool b = 2; int *p = nullptr; assert(b == true && !p && sizeof true == 1 && 0b11 == 3); }"""
    result = verijury.verify(program(text, head=ASSERT), std="c23", use=prover, property="assertions")
    assert result.verdict is Verdict.TRUE


@pytest.mark.parametrize(
    "body",
    [
        "enum e : unsigned char { A }; enum e x = (enum e) n; assert(x == n || n != 300);",
        "auto x = n / 2.0; assert(n != 301 || x == 150);",
        "constexpr int k = 300; assert(n != k);",
        "unsigned _BitInt(4) x = n; assert(n != 300 || x == 44);",
        'assert(n != 300 || u8"\\xff"[0] < 0);',
        "assert(n != 300 || _Generic(nullptr, void *: 1, default: 0));",
        "int a[2] = {}; assert(n != 300 || a[1]);",
    ],
)
def test_a_failure_in_c23_is_found_and_never_proved_away(with_c23, program, body):
    if "_BitInt" in body and compiler_for("LP64").major_version < 14:
        body = body.replace("_BitInt(4)", "")
    path = program(f"void f(int n) {{ {body} }}", head=ASSERT)
    options = {"function": "f", "std": "gnu23", "property": "assertions"}
    assert verijury.verify(path, **options).confirmed
    for prover in ("cbmc", "esbmc"):
        assert all(run.proof is None for run in verijury.verify(path, use=prover, **options).runs)


def test_each_file_of_a_build_has_its_own_dialect(with_c23, tmp_path):
    options = build(
        tmp_path,
        main=("cc -std=c99 -std=c23", ASSERT + "int old(void); int main() { bool b = old(); assert(b + old() == 3); }"),
        old=("cc -ansi", "typedef int bool; int old(void) { bool inline = 2; return inline; }"),
    )
    assert verijury.verify(tmp_path / "main.c", **options).verdict is Verdict.TRUE
    with pytest.raises(InputError, match="bool"):
        verijury.verify(tmp_path / "main.c", std="c11", **options)


def test_microsofts_flag_names_a_dialect(tmp_path):
    options = build(tmp_path, main=("cl /std:c11", ASSERT + "int main(void) { assert(__STDC_VERSION__ != 201112); }"))
    assert verijury.verify(tmp_path / "main.c", data_model="LP64", **options).confirmed


def test_an_unknown_dialect_is_named(tmp_path):
    options = build(tmp_path, main=("cc -std=c2y", "int main(void) { return 0; }"))
    (run, *_) = verijury.verify(tmp_path / "main.c", **options).runs
    assert (run.reason, "-std=c2y" in run.detail) == (Reason.UNSUPPORTED, True)
    ended = cli("verify", tmp_path / "main.c", "--std", "c++17")
    assert (ended.returncode, "c++17" in ended.stderr) == (2, True)


def test_the_cache_tells_dialects_apart(program):
    path = program("int main(void) { assert(-9223372036854775808 > 0 && __LINE__); }", head=ASSERT)
    (path.parent / "verijury.toml").write_text('std = "gnu89"\n')
    assert cli("verify", path, "--cache").returncode == 0
    assert not json.loads(cli("verify", path, "--cache", "--json", "--std", "gnu99").stdout).get("cached")
