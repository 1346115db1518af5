"""Core C, in two halves. Compiled, it behaves as the original does. And each prover agrees with GCC on it."""

import random
import re
import subprocess

import pytest
from support import ROOT, cli
from support.respelling import respelled

import verijury
from verijury import Reason, Verdict
from verijury.c.analysis.library import ERRNO, FAILING
from verijury.c.core import core_of
from verijury.c.frontend.guards import GUARDS
from verijury.c.language import C
from verijury.c.models.adapt import MODELLED
from verijury.c.toolchain import compiler_for
from verijury.c.verifiers.esbmc import Esbmc
from verijury.core.events import ignore
from verijury.jury.session import session

CORPUS = ROOT / "tests" / "corpus"
LOWERED = sorted((CORPUS / "lowered").glob("*.c"))
MODELS = ("LP64", "ILP32")
CHECK = "void reach_error(void);\n#define check(holds) ((holds) ? (void) 0 : reach_error())\n"
PRIMITIVES = """void exit(int);
void __vj_error(void) { exit(66); } void reach_error(void) __attribute__((weak, alias("__vj_error")));
void __vj_stop(void) { exit(67); } void __vj_end(void) { exit(0); } void __vj_size(unsigned long long size) {}
int __vj_is_below(void *pointer) { return 0; } int __vj_is_far(void *pointer, unsigned long bytes) { return 0; }
int __VERIFIER_nondet_choice(void) { return 0; } unsigned __VERIFIER_nondet_uint(void) { return 1; }
"""
CSMITH = "/usr/include/csmith"


def ending(folder, text, data_model, *flags):
    """The exit status and the output. A gap gives the status 68, unless it only doubts the order of evaluation."""
    found = re.findall(r"(__vj_gap\d+)\(\); /\* (operands whose order)?", text)
    gaps = "".join(f"void {gap}(void) {{ {'' if order else 'exit(68);'} }}\n" for gap, order in found)
    (folder / "run.c").write_text(text)
    (folder / "primitives.c").write_text(PRIMITIVES + gaps)
    compiler = compiler_for(data_model)
    command = [
        compiler.gcc,
        *compiler.language_flags,
        "-w",
        "-Wno-packed-bitfield-compat",
        "-fno-strict-aliasing",
        *flags,
        "run.c",
        "primitives.c",
    ]
    subprocess.run([*command, "-o", "run"], cwd=folder, check=True)
    ended = subprocess.run([folder / "run"], capture_output=True, text=True, timeout=60)
    return ended.returncode, ended.stdout.splitlines()


def assert_behaves_alike(folder, text, data_model, include=()):
    (folder / "original.c").write_text(text)
    core = verijury.to_core(folder / "original.c", data_model=data_model, property="unreach-call", include=include)
    original = ending(folder, text, data_model, *(f"-I{directory}" for directory in include))
    assert original[0] == 0
    assert ending(folder, core, data_model, "-fno-builtin") == original


def findings_in(path):
    options = verijury.Options()
    with session(options, path, ignore) as context:
        task = C().ask_all(path, options)[0].load(context.workspace.scratch, context)
        return core_of(task.program, task, context).findings


@pytest.fixture
def unscrutinised(monkeypatch):
    monkeypatch.setattr("verijury.c.native.scrutiny.contradiction", lambda task, context: None)


@pytest.mark.parametrize("data_model", MODELS)
@pytest.mark.parametrize("file", LOWERED, ids=lambda file: file.stem)
def test_compiled_core_c_passes_the_programs_own_checks(tmp_path, file, data_model):
    assert_behaves_alike(tmp_path, CHECK + file.read_text(), data_model)


@pytest.mark.parametrize(
    ("prover", "data_model"), [("cbmc", "LP64"), ("cbmc", "ILP32"), ("esbmc", "LP64"), ("eva", "ILP32")]
)
@pytest.mark.parametrize("file", LOWERED, ids=lambda file: file.stem)
def test_a_prover_agrees_with_gcc(program, unscrutinised, file, prover, data_model):
    """It raises no alarm at a check, and does not prove that the end is never reached. CBMC proves every check."""
    options = {"use": prover, "data_model": data_model, "cpu_time": 20}
    (run,) = verijury.verify(program(file.read_text(), head=CHECK), **options).runs
    excused = [Reason.GUARD, Reason.INCONCLUSIVE, Reason.UNSUPPORTED]
    if prover == "esbmc" and findings_in(program(file.read_text(), head=CHECK)).keys() & set(Esbmc.guards):
        excused.append(Reason.REFUTED)
    assert run.proof or (prover != "cbmc" and run.reason in excused), run.detail
    to_the_end = "reach_error();".join(file.read_text().rsplit("return 0;", 1))
    assert verijury.verify(program(to_the_end, head=CHECK), **options).saying(Verdict.TRUE) == ()


@pytest.mark.parametrize("seed", [1, 2, 3, 4, 5, 6])
def test_compiled_core_c_prints_the_checksum_of_a_csmith_program(tmp_path, seed):
    command = ["csmith", "--seed", str(seed), "--no-argc", "--max-funcs", "4"]
    text = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert_behaves_alike(tmp_path, text, MODELS[seed % 2], include=[CSMITH])


def random_struct(draw, number, pack):
    """Its definition, and statements that print its size and the bytes that each member covers."""
    members, statements = [], [f'printf("%d\\n", (int) sizeof s{number});']
    for place in range(draw.randint(1, 6)):
        type, bits = draw.choice(
            [("char", 8), ("unsigned short", 16), ("int", 32), ("unsigned", 32), ("long long", 64)]
        )
        width = draw.choice([None, draw.randint(1, min(bits, 32)), draw.randint(1, min(bits, 32))])
        alignments = ["aligned(8)"] if width else ["aligned(1)", "aligned(2)", "aligned(8)"]
        attribute = draw.choice(["", "", "", "packed", *([] if width and pack else alignments)])
        members.append(f"{type} m{place}{f' : {width}' if width else ''} __attribute__(({attribute}));")
        members.append(draw.choice(["", "", "", f"{type} : 0;", f"{type} : 3;"]))
        statements.append(
            f"s{number}.m{place} = -3; show(&s{number}, sizeof s{number}, s{number}.m{place}); s{number}.m{place} = 0;"
        )
    attribute, pragma = draw.choice(["", "", "packed"]), f"#pragma pack({draw.choice([1, 2, 4])})\n" if pack else ""
    definition = f"{pragma}struct __attribute__(({attribute})) {{ {' '.join(members)} }} s{number};\n"
    return definition, statements


@pytest.mark.parametrize("data_model", MODELS)
@pytest.mark.parametrize("pack", [False, True])
def test_structs_are_laid_out_as_gcc_does(tmp_path, data_model, pack):
    """Clang places some aligned bit-fields otherwise. Those are gaps, and are not drawn."""
    head = """int printf(const char *, ...);
    void show(void *bytes, int size, long long value) { printf("%lld", value); while (size--) printf(" %x", *(unsigned char *) bytes++); printf("\\n"); }
    """
    draw = random.Random(1)
    structs = [random_struct(draw, number, pack) for number in range(150)]
    text = (
        head
        + "".join(definition for definition, _ in structs)
        + f"int main(void) {{ {' '.join(s for _, own in structs for s in own)} }}"
    )
    assert_behaves_alike(tmp_path, text, data_model)


@pytest.mark.parametrize("data_model", MODELS)
def test_the_models_of_memory_functions_do_what_glibcs_do(tmp_path, data_model):
    draw, statements = random.Random(2), []
    for _ in range(250):
        type, size = draw.choice(
            [("char", 1), ("short", 2), ("int", 4), ("long long", 8), ("struct three", 3), ("void", 1)]
        )
        to, source = (f"({type} *) (bytes + {size * draw.randint(0, 8)})" for _ in range(2))
        count = draw.choice([0, 1, 2, 8, 9, 20])
        length = draw.choice(
            [f"{count * size}", f"{count * size + 1}", f"(zero + {count}) * {size}", f"zero + {count * size + 2}"]
        )
        statements += [
            draw.choice(
                [
                    f"memmove({to}, {source}, {length});",
                    f"memcpy({to}, {source} + 28, {length});",
                    f"memset({to}, {draw.choice(['0', '0x1a5', 'zero - 7'])}, {length});",
                    f"bzero({to}, {length});",
                ]
            ),
            "show();",
        ]
    text = f"""#include <stdio.h>\n#include <string.h>\nstruct three {{ char c[3]; }}; _Alignas(8) unsigned char bytes[512]; unsigned zero;
    void show(void) {{ for (int i = 0; i < 512; i++) {{ printf("%x ", bytes[i]); bytes[i] = i * 7 + 1; }} puts(""); }}
    int main(void) {{ {" ".join(statements)} }}"""
    assert_behaves_alike(tmp_path, text, data_model)


@pytest.mark.parametrize("data_model", MODELS)
def test_the_models_of_string_functions_do_what_glibcs_do(tmp_path, data_model):
    """Of a comparison only the sign is fixed, and of a character class only whether it is 0."""
    calls = {
        "%ld": ["strlen(a)", "strnlen(a, n)", "strspn(a, b)", "strcspn(a, b)", "atoi(a)", "atol(a)", "atoll(a)"],
        "sign": ["strcmp(a, b)", "strncmp(a, b, n)", "strcasecmp(a, b)", "strncasecmp(a, b, n)", "memcmp(a, b, n)"],
        "place": ["strchr(a, *b)", "strrchr(a, *b)", "memchr(a, *b, n)", "strstr(a, b + n)", "strpbrk(a, b)"],
        "copy": ["strcpy(to, a)", "strncpy(to, a, n)", "strcat(to, a)", "strncat(to, a, n)"],
        "text": ["strdup(a)", "strndup(a, n)"],
    }
    classes = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit"
    calls["%ld"] += [f"!is{name}(c)" for name in classes.split()]
    calls["%ld"] += [f"{name}(c)" for name in ("tolower", "toupper", "abs", "labs", "llabs")]
    calls["%ld"] += [f"{name}(seed)" for name in ("htons", "ntohs", "htonl", "ntohl")]
    showing = {
        "%ld": 'printf("%lld\\n", (long long) @);',
        "sign": '{ int r = @; printf("%d\\n", (r > 0) - (r < 0)); }',
        "place": '{ char *r = @; printf("%d\\n", r ? (int) (r - a) : -1); }',
        "copy": '{ char to[64] = "x\\0yyyyyy"; @; for (int i = 0; i < 32; i++) printf("%x", to[i]); puts(""); }',
        "text": '{ char *r = @; while (*r) printf("%x", *r++); puts(""); }',
    }
    statements = [showing[kind].replace("@", call) for kind, own in calls.items() for call in own]
    assert {call.lstrip("!").partition("(")[0] for own in calls.values() for call in own} == MODELLED - {ERRNO}
    headers = "".join(f"#include <{name}.h>\n" for name in ("arpa/inet", "ctype", "stdio", "stdlib", "string"))
    text = f"""{headers}unsigned seed = 1;
    unsigned draw(unsigned below) {{ seed = seed * 1103515245 + 12345; return (seed >> 8) % below; }}
    void fill(char *s, const char *letters, int count) {{ for (int i = draw(23); i--;) {{ char c = letters[draw(count)]; s[i] = c; }} }}
    int main(void) {{
      for (int c = -128; c < 256; c++) {{
        char a[24] = "", b[24] = ""; unsigned n = draw(24);
        fill(a, c & 1 ? "aAb\\351 -" : "9012789345678- +", c & 1 ? 6 : 10 + draw(7)); fill(b, "aAb\\351 -", 6);
        if (c % 3 == 0) memcpy(b, a, n);
        {" ".join(statements)}
      }} }}"""
    (tmp_path / "original.c").write_text(text)
    core = verijury.to_core(tmp_path / "original.c", data_model=data_model, property="assertions")
    failing = "".join(f"_Bool {FAILING}{name}(void) {{ return 0; }}" for name in ("malloc", "calloc", "realloc"))
    assert "__vj_m_strpbrk" in core
    assert ending(tmp_path, core + failing, data_model, "-fno-builtin") == ending(tmp_path, text, data_model)


def test_the_models_of_built_in_functions_do_what_gccs_do(tmp_path):
    on_bits = [name + width for name in ("clz", "ctz", "popcount", "parity", "ffs", "clrsb") for width in ("", "ll")]
    calls = [
        f'printf("%lld\\n", (long long) __builtin_{name}(x | 1u << i % 32));'
        for name in (*on_bits, "bswap16", "bswap32", "bswap64")
    ]
    for name in ("add", "sub", "mul"):
        for left, right, result in (
            ("int", "unsigned", "short"),
            ("long", "unsigned long", "long"),
            ("unsigned long",) * 3,
        ):
            calls.append(
                f'{{ {result} r; int o = __builtin_{name}_overflow(({left}) x, ({right}) y, &r); printf("%d %ld\\n", o, (long) r); }}'
            )
    text = f"""int printf(const char *, ...);
    int main(void) {{ unsigned long seed = 1;
      for (int i = 0; i < 500; i++) {{ seed = seed * 6364136223846793005 + 1; long x = (long) seed >> i % 64, y = (long) (seed << 9) >> i % 61; {" ".join(calls)} }} }}"""
    assert_behaves_alike(tmp_path, text, "LP64")


@pytest.mark.parametrize("guard", GUARDS)
def test_each_guard_finds_its_example_in_any_spelling(program, guard):
    path = CORPUS / "guards" / f"{guard}.c"
    assert guard in findings_in(path)
    assert guard in findings_in(program(respelled(path.read_text()), head=""))
    assert f"| `{guard}` |" in (ROOT / "docs" / "internals" / "soundness.md").read_text()


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ('__asm__("nop");', "assembly code"),
        ("volatile long double x = n;", "long double"),
        ("_Complex double z = n;", "_Complex double"),
        ("n = __builtin_clz(n - n);", "__builtin_clz of 0"),
        ("n = (int) (float) 2147483647;", "out of range"),
        ("n = next() - next();", "order of evaluation"),
    ],
)
def test_a_gap_costs_the_proof_only_if_a_run_gets_there(program, code, named):
    text = "int g; int next(void) { return ++g; }\nint main(void) { int n = __VERIFIER_nondet_int() & 1; if (n == %d) { %s } if (g > 2) reach_error(); }"
    assert verijury.verify(program(text % (2, code)), use="cbmc").verdict is Verdict.TRUE
    (run,) = verijury.verify(path := program(text % (1, code)), use="cbmc").runs
    assert (run.reason, named in run.detail, f"({path}:3)" in run.detail) == (Reason.GUARD, True, True)


def test_what_clang_rejects_is_named_and_search_goes_on(program):
    path = program(
        "int main(void) { int inner(int n) { return n == 5; } if (inner(__VERIFIER_nondet_int())) reach_error(); }"
    )
    result = verijury.verify(path, use="cbmc,search", strategy="sequence")
    assert (result.runs[0].reason, f"{path}:2" in result.runs[0].detail, result.confirmed) == (
        Reason.UNSUPPORTED,
        True,
        True,
    )


def test_core_c_is_printed_with_the_users_names_and_lines():
    ended = cli("verify", "examples/ring/ring.c", "--function", "ring_skip", "--print-core", cwd=ROOT)
    assert "return (place + steps) % 8;  // examples/ring/ring.c:7" in ended.stdout
    refused = cli("verify", ROOT / "examples" / "clear.pvl", "--print-core")
    assert (refused.returncode, "only a C program" in refused.stderr) == (2, True)
