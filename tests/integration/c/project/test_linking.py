"""Several files as one text: it runs as the files do when GCC compiles them apart, or there is no verdict."""

import json
import random
import subprocess
from pathlib import Path

import pytest

import verijury
from verijury import InputError, Options, Verdict
from verijury.c.definition import define_all
from verijury.c.preprocess import Preprocessor
from verijury.c.project.assemble import Project
from verijury.c.toolchain import compiler_for
from verijury.core.events import Executed, ignore
from verijury.core.verdict import Undecided
from verijury.jury.session import session

SHOW = 'int printf(const char *, ...); int main(void) { printf("%%ld", (long) (%s)); }'
WEAK = "__attribute__((weak))"
CONSTRUCTOR = "__attribute__((constructor)) static void start(void)"


@pytest.fixture(autouse=True)
def in_a_repository(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


def written(texts):
    names = [f"{letter}.c" for letter in "abcdef"[: len(texts)]]
    for name, text in zip(names, texts, strict=True):
        Path(name).write_text(text + "\n")
    return names


def assembled(*texts, in_a_build=None):
    """With `in_a_build`, only the first file is named, and a database lists all with that command."""
    first, *others = written(texts)
    options = Options(link=others)
    if in_a_build:
        Path("db.json").write_text(json.dumps([{"file": name, "command": in_a_build} for name in (first, *others)]))
        options = Options(compile_commands="db.json")
    return assembled_with(first, options)


def assembled_with(first, options, observer=ignore):
    definition = define_all(Path(first), options)[0]
    with session(options, definition.source, observer) as context:
        preprocessor = Preprocessor(compiler_for("LP64"), context.workspace.scratch, context)
        return Project(definition, definition.source.read_bytes(), options, preprocessor).assembled()


def output_of(files):
    subprocess.run(["gcc", "-w", "-fcommon", *files], check=True)
    return subprocess.run("./a.out", capture_output=True, check=True).stdout


def check_runs_like_its_files(*texts, in_a_build=None):
    linked = assembled(*texts, in_a_build=in_a_build)
    Path("linked.i").write_text(linked.text)
    assert output_of(["linked.i"]) == output_of(written(texts))
    return linked


ALIKE = {
    "a local, a member and a label with the name of a static": (
        "static int n = 1; int f(void);" + SHOW % "n + f()",
        "static int n = 20; struct s { int n; int (*g)(int n); };"
        "int f(void) { struct s s = {.n = n, 0}; { int n = 300; s.n += n; } goto n; n: return s.n + n; }",
    ),
    "a static with the name of another file's function": (
        "static int g(void) { return 1; } int f(void);" + SHOW % "g() + f()",
        "int f(void) { extern int g(void); return g(); }",
        "int g(void) { return 20; }",
    ),
    "a function that is static by an earlier declaration": (
        "static int g(void); int g(void) { return 1; } int f(void);" + SHOW % "g() + f()",
        "static int g(void); extern int g(void) { return 20; } int f(void) { return g(); }",
    ),
    "names in attributes": (
        "enum { N = 4 }; static void done(int *p) {} static int aligned; int f(void);"
        + SHOW % "(done(0), N + aligned + f())",
        "enum { N = 64 }; static int aligned; static void done(int *p) { aligned = *p; }"
        "struct s { char c __attribute__((aligned(N))); };"
        "int f(void) { { int x __attribute__((cleanup(done))) = 100; } return aligned + sizeof(struct s); }",
    ),
    "names in types within expressions": (
        "typedef char T; struct s { T a, b; }; int f(void);" + SHOW % "sizeof(struct s) + f()",
        "typedef long T; struct s { T a, b; }; int f(void) { T x = 0; return _Generic(x, T: 100, default: 0)"
        "+ __builtin_offsetof(struct s, b) + __builtin_types_compatible_p(T, long) + _Alignof(__typeof__((T){0})); }",
    ),
    "a struct that two later files share": (
        "struct s { char c; }; int f(void);" + SHOW % "sizeof(struct s) + f()",
        "struct s { long l; }; int g(struct s); int f(void) { return g((struct s){20}); }",
        "struct s { long l; }; int g(struct s s) { return s.l; }",
    ),
    "a struct that looks alike and holds another type": (
        "typedef char T; struct s { T t; struct s *next; }; int f(void);" + SHOW % "(struct s){255}.t + f()",
        "typedef unsigned char T; struct s { T t; struct s *next; }; int f(void) { return (struct s){255}.t; }",
    ),
    "an opaque struct with the tag of another": (
        "typedef struct s S; S *make(void); int get(S *), f(void);" + SHOW % "get(make()) + f()",
        "struct s { char c; }; static int size(void) { return sizeof(struct s); } int (*p)(void) = size;",
        "typedef struct s S; struct s { int i; }; extern int (*p)(void); int f(void) { return p(); }"
        "S *make(void) { static S s = {20}; return &s; } int get(S *s) { return s->i; }",
    ),
    "a tag that a function defines after its use": (
        "struct s { char a, b; }; int f(void);" + SHOW % "sizeof(struct s) + f()",
        "int f(void) { struct s *p; struct s { long b, a; }; return sizeof *p; }",
    ),
    "a struct and a union with one tag": (
        "struct s { int a, b; }; int f(void);" + SHOW % "sizeof(struct s) + f()",
        "union s { int a, b; }; int f(void) { return sizeof(union s); }",
    ),
    "a tag and a constant within a struct": (
        "struct o { struct i { char c; } i; enum { K = 1 } e; }; int f(void);" + SHOW % "K + sizeof(struct i) + f()",
        "struct p { struct i { long l; } i; enum { K = 20 } e; }; int f(void) { return K + sizeof(struct i); }",
    ),
    "the name of a renamed function": (
        "static int g(void) { return 0; } int f(void);" + SHOW % "g() + f()",
        "static int g(void) { return sizeof __func__; } int f(void) { return g(); }",
    ),
    "a pragma that stays open": (
        "#pragma pack(1)\nstruct s { char c; int i; }; int f(void);" + SHOW % "sizeof(struct s) + 9 * f()",
        "struct s { char c; int i; }; int f(void) { return sizeof(struct s); }\n"
        "void unused(void) {\n#pragma GCC unroll 2\nfor (int i = 0; i < 4; i++); }",
    ),
    "a nested function": (
        "static int n = 1; int f(void);" + SHOW % "n + f()",
        "static int n = 20; struct s { int n; }; int f(void) { int g(struct s s) { return n + s.n; } return g((struct s){n}); }",
    ),
    "weak definitions": (
        f"{WEAK} int n = 1; {WEAK} int f(a) int a; {{ return 2; }} int g(void);" + SHOW % "n + f(0) + g()",
        "int n = 10; int f(int a) { return 200; } int g(void) { return 3000; }",
        f"int g(void) {WEAK}; int g(void) {{ return 3; }} int n {WEAK} = 4;",
    ),
    "a weak and a tentative definition": (f"{WEAK} int n = 1;" + SHOW % "n", "int n;"),
    "tentative definitions": (
        "int n; struct { int a; } s; void f(void);" + SHOW % "(f(), n + s.a)",
        "int n = 1; struct { int a; } s; void f(void) { s.a = 20; }",
        "int n;",
    ),
    "an inline definition from a header": (
        "inline int f(void) { return 1; } int g(void);" + SHOW % "f() + g()",
        "inline int f(void) { return 1; } extern inline int f(void); int g(void) { return f(); }",
    ),
    "a call without a prototype that suits": (SHOW % "f(1, 2.0)", "int f(int a, double b) { return a + b; }"),
    "an alias": (
        "int f(void);" + SHOW % "f()",
        'static int g(void) { return 2; } int f(void) __attribute__((alias("g"))); int unused;',
    ),
    "a constructor": ("int n;" + SHOW % "n", f"extern int n; {CONSTRUCTOR} {{ n = 5; }}"),
    "attributes of C23": (
        "int f(void);" + SHOW % "f()",
        "static int n; [[gnu::constructor]] static void start(void) { n = 5; } [[nodiscard]] int f(void) { return n; }",
    ),
}


@pytest.mark.parametrize("case", ALIKE)
def test_a_name_stands_for_what_it_does_in_its_file(case):
    assert check_runs_like_its_files(*ALIKE[case]).doubt is None


def test_a_header_that_an_earlier_file_has_shown_still_gives_what_a_file_needs():
    Path("h.h").write_text(
        "typedef long T;\nenum { K = 3 };\nstruct s { T t[K]; };\nint unused(void);\n"
        "static inline int size(void) { return sizeof(struct s); }\n"
        "static inline int line(void) { return __builtin_LINE(); }\n"
    )
    linked = check_runs_like_its_files(
        '#include <stdlib.h>\n#include "h.h"\nint f(void);' + SHOW % "f()",
        '#include <stdlib.h>\n#include "h.h"\nint f(void) { return size() + 100 * line() + div(7, 2).rem; }',
    )
    assert "unused" not in linked.text


def test_a_header_that_an_earlier_file_has_shown_may_be_within_a_struct():
    first = '#include "h.h"\nint f(void);' + SHOW % "f()"
    inside = 'struct s { char c;\n#include "h.h"\n};\nint f(void) { return sizeof(struct s); }'
    Path("h.h").write_text("struct { long a; };\n")
    check_runs_like_its_files(first, inside)


@pytest.mark.parametrize("seed", range(15))
def test_a_linked_text_runs_like_its_files_compiled_apart(seed):
    draw = random.Random(seed)
    parts = [
        ("static int v = {n};", "v++"),
        ("typedef struct node node; struct node {{ char a[{n}]; node *next; }};", "sizeof(node)"),
        ("enum {{ K = {n} }};", "K"),
        ("typedef char T[{n}]; struct w {{ T t; int v; }};", "sizeof(struct w) + __builtin_offsetof(struct w, v)"),
        ("static int next(void) {{ static int c; return ++c * {n}; }}", "next()"),
        ("#pragma pack(push, {n})\nstruct p {{ char c; long l; }};\n#pragma pack(pop)", "sizeof(struct p)"),
        ("static struct q {{ int v; }} q = {{{n}}};", "q.v++"),
    ]
    units = []
    for number in range(3):
        chosen = draw.sample(parts, 4)
        heads = "\n".join(head.format(n=draw.choice([1, 2, 4])) for head, _ in chosen)
        uses = "".join(f"r = r * 31 + {use};" for _, use in chosen)
        units.append(f"{heads}\nint f{number}(void) {{ int r = 0; {uses} return r; }}\n")
    units[0] += "int f1(void), f2(void), printf(const char *, ...);"
    units[0] += 'int main(void) { for (int i = 0; i < 6; i++) printf("%d ", i % 3 ? i % 3 > 1 ? f2() : f1() : f0()); }'
    check_runs_like_its_files(*units)


REFUSED = {
    "different weak definitions": (f"{WEAK} int n = 1;" + SHOW % "n", f"{WEAK} int n = 2;"),
    "different inline definitions": (
        "inline int f(void) { return 1; } int g(void);" + SHOW % "f() + g()",
        "inline int f(void) { return 2; } int g(void) { return f(); }",
    ),
    "a call may use either": (
        "inline __attribute__((always_inline)) int f(void) { return 1; }" + SHOW % "f()",
        "int f(void) { return 2; }",
    ),
    "one size in": ("int a[2];" + SHOW % "a[0]", "int a[4];"),
    "a call of g without a prototype": (
        "long g(void) { return 1L << 40; } int f(void);" + SHOW % "f()",
        "int f(void) { return g() > 0; }",
    ),
    "a call of h without a prototype": (
        "int h(double d) { return d; } int f(void);" + SHOW % "f()",
        "int h(); int f(void) { return h(1); }",
    ),
    "a private g that must keep its name": (
        "static int g(void) { return 1; } int f(void);" + SHOW % "f() + g()",
        'static int g(void) { return 2; } int f(void) __attribute__((alias("g")));',
    ),
    "a private reach_error": (
        "static void reach_error(void) {} void f(void); int main(int n) { if (n < 0) reach_error(); f(); }",
        "static void reach_error(void) {} void f(void) { reach_error(); }",
    ),
    "b.c:1 has code that clang rejects": ("int n;" + SHOW % "n", "_Decimal32 d = 1, n2; int n = (int) 2.0DF;"),
    "#pragma weak": ("#pragma weak f\nint f(void) { return 1; }" + SHOW % "f()", "int f(void) { return 2; }"),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_files_whose_meaning_together_is_not_clear_are_not_linked(reason):
    with pytest.raises(Undecided) as refusal:
        assembled(*REFUSED[reason])
    assert reason in refusal.value.detail


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("int main(void) { return 1; }", "b.c:1: main is also defined in a.c"),
        ("\nlong f(void) { return 1; }", "b.c:2:6: conflicting types for 'f'"),
        ("int f(void) { return sizeof(T); }", "'T' undeclared"),
    ],
)
def test_files_that_gcc_would_not_build_are_bad_input(other, message):
    with pytest.raises(InputError, match=message):
        assembled("typedef int T; T f(void); int main(void) { return f(); }", other)


def test_what_clang_rejects_does_not_matter_unless_it_is_reached():
    check_runs_like_its_files("int f(void);" + SHOW % "f()", "_Decimal32 d; int f(void) { return 1; }")


def test_the_order_of_constructors_in_several_files_is_not_known():
    first = f"int n; int m; {CONSTRUCTOR} {{ n = 1; }}" + SHOW % "n"
    assert "both use n" in assembled(first, f"extern int n; {CONSTRUCTOR} {{ n = 2; }}").doubt.detail
    assert assembled(first, f"extern int m; {CONSTRUCTOR} {{ m = 2; }}").doubt is None


@pytest.mark.parametrize(("inline", "external", "verdict"), [(1, 0, Verdict.FALSE), (0, 1, Verdict.UNKNOWN)])
def test_an_inline_definition_that_differs_from_the_external_one_gives_no_proof(inline, external, verdict):
    first = f"inline int f(void) {{ return {inline}; }} int main(void) {{ return 7 / f(); }}"
    written([first, f"int f(void) {{ return {external}; }}"])
    result = verijury.verify("a.c", link="b.c", property="no-division-by-zero", use="cbmc")
    assert result.verdict is verdict
    assert verdict is Verdict.FALSE or "inline definition of f (a.c:1)" in result.runs[0].detail


@pytest.mark.parametrize(
    "texts",
    [
        ("inline int f(void) { return 1; }" + SHOW % "f()", "int f(void) { return 2; }"),
        ("extern int n; void f(void);" + SHOW % "(f(), n)", "int n;", "int n;\nvoid f(void) { n = 2; }"),
        ("extern int n;" + SHOW % "n", "int n;", "int n = 2;"),
        ("int n;" + SHOW % "n", "int n;"),
        ("int f(void);" + SHOW % "f()", "#define GETTER(name) int name(void) { return 2; }\nGETTER(f)"),
        ("int f(void);" + SHOW % "f()", "int f(void) { return 2; }\n#ifdef TEST\nint main(void) {}\n#endif"),
        ("int f(void);" + SHOW % "f()", "#if 0\nint f(void) { return 1; }\n#endif", "int f(void) { return 2; }"),
    ],
)
def test_a_build_gives_the_definition_that_the_linker_takes(texts):
    check_runs_like_its_files(*texts, in_a_build="cc -fcommon")


@pytest.mark.parametrize(
    "other", ['#define IMPLEMENTATION\n#include "body.h"', "#define ON(x) int x##ok(void)\nON(ho) { return 1; }"]
)
def test_a_weak_definition_may_be_replaced_by_a_file_that_does_not_spell_its_name(other):
    Path("body.h").write_text("#ifdef IMPLEMENTATION\nint hook(void) { return 1; }\n#endif\n")
    with pytest.raises(Undecided, match=r"b\.c defines hook too"):
        assembled(f"{WEAK} int hook(void) {{ return 0; }}" + SHOW % "hook()", other, in_a_build="cc")


def test_a_common_variable_may_get_its_value_in_a_file_that_is_not_linked():
    texts = ("int n;" + SHOW % "n", "int n = 2;")
    with pytest.raises(Undecided, match=r"b\.c defines n too"):
        assembled(*texts, in_a_build="cc -fcommon")
    assert "n = 2" not in assembled(*texts, in_a_build="cc").text


@pytest.mark.parametrize(
    ("other", "used"),
    [
        (f"extern int n; {CONSTRUCTOR} {{ n = 0; }}", "n"),
        (f"void elsewhere(void); {CONSTRUCTOR} {{ elsewhere(); }}", "elsewhere"),
        ("#include <outer.h>\nextern int n; AT_START { n = 0; }", "n"),
        (
            'extern int n; static void f(void) { n = 0; } void (*p)(void) __attribute__((section(".init_array"))) = f;',
            "n",
        ),
        (f"extern int n; {CONSTRUCTOR} {{ n = 0; }}\n#ifdef TEST\nint main(void) {{}}\n#endif", "n"),
        ("extern int n; __attribute__((destructor)) static void end(void) { n = 1 / n; }", "n"),
        (f"int own; {CONSTRUCTOR} {{ own = 1; }}", None),
        (f"extern int n; {CONSTRUCTOR} {{ n = 0; }} int main(void) {{}}", None),
        ("#include <outer.h>\nextern int n; void f(void) { n = 0; }", None),
    ],
)
def test_a_constructor_in_a_file_that_is_not_linked_gives_no_verdict_if_it_can_matter(other, used):
    Path("inc").mkdir()
    Path("inc/outer.h").write_text('#include "inner.h"\n')
    Path("inc/inner.h").write_text(f"#define AT_START {CONSTRUCTOR}\n")
    first = "int n = 1; int main(void) { return 7 / n; }"
    if used:
        with pytest.raises(Undecided, match=rf"b\.c has a constructor or destructor that uses {used},"):
            assembled(first, other, in_a_build="cc -Iinc")
    else:
        assert "start" not in assembled(first, other, in_a_build="cc -Iinc").text


def chain(length):
    """Each file calls the next. One has a header of its own beside it, in a folder with a name to quote."""
    folder = Path("it's a $folder")
    folder.mkdir()
    (folder / "one.h").write_text("#define ONE 1\n")
    files = {Path("main.c"): "int f0(void);" + SHOW % "f0()"}
    for number in range(length):
        rest = f"f{number + 1}()" if number + 1 < length else "0"
        text = f'#include "one.h"\nint f{number + 1}(void);\nint f{number}(void) {{ return ONE + {rest}; }}\n'
        files[folder / f"f{number}.c"] = text
    for path, text in files.items():
        path.write_text(text)
    Path("db.json").write_text(json.dumps([{"file": str(path), "command": "cc"} for path in files]))
    return [str(path) for path in files]


@pytest.mark.parametrize("is_named", [True, False])
def test_many_files_are_preprocessed_together(is_named):
    first, *others = chain(24)
    options = Options(link=others) if is_named else Options(compile_commands="db.json")
    commands = []
    Path("linked.i").write_text(assembled_with(first, options, commands.append).text)
    assert output_of(["linked.i"]) == b"24"
    assert sum(isinstance(event, Executed) and "-E" in event.argv for event in commands) < 10
    Path(others[20]).write_text("int f20(void) { return 0; }\n#error broken\n")
    with pytest.raises(InputError, match=r"f20\.c:2:2: #error broken"):
        assembled_with(first, options)
