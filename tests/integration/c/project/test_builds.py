"""A program is verified as its own build compiles it, or not at all."""

import json
from pathlib import Path

import pytest

import verijury
from verijury import InputError, Reason, UsageError, Verdict
from verijury.cli.main import main

ASSERT = "#include <assert.h>\n"
NESTED = {"lib/lib.h": '#include "config.h"', "cfg/config.h": "#define N 8", "src/config.h": "#define N 4"}


@pytest.fixture(autouse=True)
def in_a_repository(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text + "\n")


def built_by(command, body, folder=None, others=(), **options):
    write({"m.c": ASSERT + body})
    entries = [{"directory": folder or str(Path.cwd()), "file": name, "command": command} for name in ("m.c", *others)]
    Path("compile_commands.json").write_text(json.dumps(entries))
    options = {"compile_commands": "compile_commands.json", "property": "assertions", **options}
    return verijury.verify("m.c", use="cbmc", **options)


def test_a_header_does_not_look_beside_the_source():
    write(NESTED | {"src/m.c": ASSERT + '#include "lib.h"\nint main(void) { assert(N <= 4); }'})
    assert verijury.verify("src/m.c", include=["lib", "cfg"], property="assertions").confirmed


@pytest.mark.needs("spin")
def test_a_header_of_a_model_does_not_look_beside_the_model():
    write(NESTED | {"src/p.pml": '#include "lib.h"\ninit { assert(N <= 4) }'})
    assert verijury.verify("src/p.pml", include=["lib", "cfg"]).verdict is Verdict.FALSE


def test_a_failure_in_a_header_beside_the_source_has_its_path():
    write({"a b/x.h": "static int f(int n) { return 1 / n; }", "a b/m.c": '#include "x.h"\nint main(void) { f(0); }'})
    assert verijury.verify("a b/m.c").counterexample.stack[0][:2] == ("a b/x.h", 1)
    write({"a b/x.h": "#error no"})
    with pytest.raises(InputError, match=r"a b/x\.h:1"):
        verijury.verify("a b/m.c")


@pytest.mark.needs("spin")
def test_a_model_may_include_a_file_of_any_name():
    write(
        {
            "model.pml": "init { assert(false) }",
            "check.pml": '#pragma once\n#include "model.pml"\nactive proctype p() { skip }',
        }
    )
    assert verijury.verify("check.pml").verdict is Verdict.FALSE


@pytest.mark.parametrize(
    "body", ["char *p = malloc(4); if (p) p[0] = 1; free(p);", "volatile double x = -2.5; assert(fabs(x) == 2.5);"]
)
def test_old_c_may_call_a_built_in_function_without_its_header(body):
    write({"m.c": f"{ASSERT}int main(void) {{ {body} return 0; }}"})
    assert verijury.verify("m.c").verdict is Verdict.TRUE


@pytest.mark.parametrize(("std", "call"), [("c99", 'strdup("a")'), ("c89", "llabs(1)"), ("gnu11", 'atol("1")')])
def test_a_result_that_may_be_cut_to_an_int_gives_no_verdict(std, call):
    write({"m.c": f"#include <string.h>\nint main(void) {{ return !{call}; }}"})
    (run, *_) = verijury.verify("m.c", std=std).runs
    assert (run.reason, "without a declaration" in run.detail) == (Reason.UNSUPPORTED, True)


@pytest.mark.parametrize(
    "text",
    [
        'void abort(void); int puts(const char *);\n#define assert(c) if (!(c)) puts("assert failed"), abort()\nint main(void) { assert(0); }',
        "int main(void) { int x = 1; /*@slevel 10; assert x == 2; */ }",
        "int main(void) { /*@loop unroll 3; loop invariant i < 0; */ for (int i = 0; i < 3; i++); }",
    ],
)
def test_a_claim_that_no_verifier_sees_gives_no_proof(text):
    write({"m.c": text})
    assert verijury.verify("m.c", property="assertions", use="cbmc").verdict is Verdict.UNKNOWN


@pytest.mark.parametrize(
    ("flag", "macro"),
    [("-O2", "__OPTIMIZE__"), ("-pthread", "_REENTRANT"), ("-msse4.2", "__SSE4_2__"), ("--std c99", "__STRICT_ANSI__")],
)
def test_a_flag_defines_its_macro(flag, macro):
    assert built_by(f"gcc {flag} -c m.c", f"int main(void) {{\n#ifdef {macro}\nassert(0);\n#endif\n}}").confirmed


@pytest.mark.parametrize("command", ["cc -fopenmp", "cc -fsingle-precision-constant", "cc -Ofast", "g++", "cc -x c++"])
def test_a_flag_that_may_change_the_meaning_is_named(command):
    (run, *_) = built_by(f"{command} -c m.c", "int main(void) {}").runs
    assert (run.reason, command.split()[-1] in run.detail) == (Reason.UNSUPPORTED, True)


@pytest.mark.parametrize(
    "command",
    [
        "aarch64-linux-gnu-clang",
        "arm-none-eabi-gcc-10.3.1",
        "ccache emcc",
        "gcc -march=armv7-a",
        "gcc -mx32",
        "cc --sysroot /x",
    ],
)
def test_a_build_for_another_machine_needs_a_data_model(command):
    with pytest.raises(UsageError, match="--data-model"):
        built_by(f"{command} -c m.c", "int main(void) {}")
    assert built_by(f"{command} -c m.c", "int main(void) {}", data_model="LP64").verdict is Verdict.TRUE


def test_the_usual_flags_of_a_distribution_are_accepted():
    flags = (
        "-g -O2 -fPIC -Wall -fstack-protector-strong -fcf-protection -ffile-prefix-map=/a=. -flto=auto -m64 -MD -MF m.d"
    )
    for compiler in ("ccache /usr/bin/x86_64-linux-gnu-gcc-12", "clang-18 -target x86_64-linux-gnu"):
        assert built_by(f"{compiler} {flags} -o m.o -c m.c", "int main(void) { assert(1); }").verdict is Verdict.TRUE


def test_a_moved_build_without_one_of_its_folders_is_refused():
    write({"include/config.h": "#define N 4"})
    with pytest.raises(InputError, match="/build/gen"):
        built_by(
            "gcc -I/build/gen -I/old/include -c m.c", '#include "config.h"\nint main(void) { assert(N == 4); }', "/old"
        )


@pytest.mark.parametrize(
    ("own", "other"),
    [
        ('int puts(const char *); int main(void) { puts("a"); }', "int puts(const char *s) { return 0; }"),
        ("__attribute__((weak)) int n = 4; int main(void) { assert(n == 4); }", "int n = 8;"),
        (
            "int f(void) __attribute__((weak)); int f(void) { return 4; } int main(void) { assert(f() == 4); }",
            "int f(void) { return 8; }\nint main(void) {}",
        ),
    ],
)
def test_a_definition_that_another_file_may_replace_gives_no_verdict(own, other):
    write({"b.c": other})
    (run, *_) = built_by("cc -c", own, others=["b.c"]).runs
    assert (run.reason, "b.c defines" in run.detail) == (Reason.UNSUPPORTED, True)
    write({"b.c": f"#ifdef OTHER_SYSTEM\n{other}\n#endif"})
    assert built_by("cc -c", own, others=["b.c"]).verdict is Verdict.TRUE


@pytest.mark.parametrize("flags", ["-Icfg -include config.h", "-Ilink/../cfg -include config.h", "-Wp,-DN=8 -UN"])
def test_a_macro_comes_from_where_the_build_finds_it(flags):
    write(
        {
            "cfg/config.h": "#define N 8",
            "vendor/cfg/config.h": "#define N 8",
            "vendor/src/x": "",
            "sub/config.h": "#define N 4",
        }
    )
    Path("link").symlink_to("vendor/src")
    if "link" in flags:
        write({"cfg/config.h": "#define N 4"})
    write({"sub/m.c": ASSERT + "int main(void) { assert(N == 4); }"})
    Path("compile_commands.json").write_text(
        json.dumps([{"directory": ".", "file": "sub/m.c", "command": f"cc {flags}"}])
    )
    assert verijury.verify("sub/m.c", compile_commands="compile_commands.json", property="assertions").confirmed


@pytest.mark.parametrize("flags", ["-fwrapv", "-fno-wrapv -fno-strict-overflow"])
def test_signed_arithmetic_may_wrap(flags):
    body = "int nondet_int(void); int main(void) { int n = nondet_int(); assert(%s); return -n * 3 << 4; }"
    assert built_by(f"cc {flags} -c m.c", body % "n + 1 != n", property=None).verdict is Verdict.TRUE
    assert built_by(f"cc {flags} -c m.c", body % "n + 1 > n").confirmed
    assert built_by(f"cc {flags} -fno-wrapv -c m.c", body % "n + 1 != n", property="no-overflow").confirmed


@pytest.mark.parametrize(
    ("name", "text", "detail"),
    [
        ("b.c", "extern int n; __attribute__((constructor)) static void start(void) { n = 1; }", "has a constructor"),
        ("b.c", "int hook(void) { return 1; }", None),
        ("b.cpp", 'extern "C" int hook(void) { return 1; }', "is not C"),
    ],
)
def test_another_file_of_the_build_may_be_in_utf_16(name, text, detail):
    program = "int n; __attribute__((weak)) int hook(void) { return n; } int main(void) { assert(!hook()); }"
    Path(name).write_text(text, encoding="utf-16")
    outcome = built_by("cc -c", program, others=[name])
    if detail:
        assert detail in outcome.runs[0].detail
    else:
        assert outcome.confirmed


def test_a_weak_definition_may_be_replaced_in_another_language():
    program = "__attribute__((weak)) int hook(void) { return 0; } int main(void) { assert(!hook()); }"
    write({"hook.cpp": 'extern "C" int other(void) { return 1; }'})
    assert built_by("cc", program, others=["hook.cpp"]).verdict is Verdict.TRUE
    write({"hook.cpp": 'extern "C" int hook(void) { return 1; }'})
    assert "hook.cpp is not C" in built_by("cc", program, others=["hook.cpp"]).runs[0].detail


@pytest.mark.parametrize(
    ("command", "name"),
    [("cc -c m.c", "m.c"), ("cc -c {here}/m.c", "{here}/m.c"), ("cc -ffile-prefix-map={here}=. {here}/m.c", "./m.c")],
)
def test_a_file_has_the_name_that_its_build_gives_it(command, name):
    name = name.format(here=Path.cwd())
    sizes = f'sizeof __FILE__ == sizeof "{name}" && sizeof __BASE_FILE__ == sizeof "{name}"'
    assert built_by(command.format(here=Path.cwd()), f"int main(void) {{ assert({sizes}); }}").verdict is Verdict.TRUE


@pytest.mark.parametrize(
    ("flags", "verdict"),
    [
        ("-O2", Verdict.TRUE),
        ("-O2 -march=x86-64-v2", Verdict.TRUE),
        ("-O2 -march=haswell", Verdict.UNKNOWN),
        ("-O2 -march=haswell -ffp-contract=off", Verdict.TRUE),
        ("-m32", Verdict.UNKNOWN),
    ],
)
def test_no_proof_rests_on_a_rounding_that_the_build_may_skip(flags, verdict):
    program = "double a = 0.1, b = 10, c = -1; int main(void) { assert(a * b + c == 0); }"
    assert built_by(f"cc {flags}", program, data_model="ILP32" if flags == "-m32" else "LP64").verdict is verdict


@pytest.mark.parametrize(
    ("flags", "condition", "verdict"),
    [
        ("-DNDEBUG", "start()", Verdict.UNKNOWN),
        ("-DNDEBUG", "++count", Verdict.UNKNOWN),
        ("-DNDEBUG", "is_idle()", Verdict.TRUE),
        ("-DNDEBUG -UNDEBUG", "start()", Verdict.TRUE),
    ],
)
def test_no_proof_rests_on_a_side_effect_that_the_build_drops_with_an_assertion(flags, condition, verdict):
    functions = "int count; int start(void) { return ++count; } int is_idle(void) { int n = 0; n += count; return !n; }"
    assert built_by(f"cc {flags}", f"{functions} int main(void) {{ assert({condition}); }}").verdict is verdict


def test_a_found_file_links_a_source_whose_main_is_only_for_its_own_tests(capsys):
    write(
        {
            "verijury.toml": 'link = ["*.c"]',
            "uart.c": "int hook(void) { return 1; }\n#ifdef SELFTEST\nint main(void) {}\n#endif",
            "m.c": ASSERT + "__attribute__((weak)) int hook(void) { return 0; } int main(void) { assert(!hook()); }",
        }
    )
    assert main(["verify", "m.c", "--property", "assertions"]) == 1
    assert "uart.c" in capsys.readouterr().out
