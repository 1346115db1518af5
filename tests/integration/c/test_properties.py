"""Each property, by the whole jury and by each prover without the native search that backs it."""

import json
import subprocess

import pytest
from support import ROOT, cli
from support.faults import FAILING, HEAD, HOLDING, main

import verijury
from verijury import Verdict
from verijury.c.native import scrutiny

#: GCC compiles these away, or no run shows them.
UNSEEN = {"narrow compound", "unused", "cancelling", "literal", "index", "times zero", "handler", "row pointer"}
UNSEEN |= {"lost before abort", "literal written", "returned", "argument", "alloca after return", "constant written"}
UNSEEN |= {
    "literal in a list",
    "namesake of an open end",
    "row of a named type",
    "undefined array",
    "div",
    "errno",
    "address past a member",
    "constant struct written",
    "waiting",
}


def cases(table, *left_out):
    listed = [(name, text, f"{name}: {title}") for name, texts in table.items() for title, text in texts.items()]
    return [
        pytest.param(name, text, title.partition(": ")[2], id=title)
        for name, text, title in listed
        if name not in left_out
    ]


@pytest.mark.parametrize(("name", "text", "title"), cases(FAILING, "termination"))
def test_no_prover_proves_a_program_that_fails(program, monkeypatch, name, text, title):
    monkeypatch.setattr(scrutiny, "contradiction", lambda task, context: None)
    result = verijury.verify(program(text, head=HEAD), property=name, use="cbmc,esbmc-kind,eva", strategy="ensemble")
    assert not result.saying(Verdict.TRUE)
    assert result.confirmed or title in UNSEEN


@pytest.mark.parametrize(("name", "text", "title"), cases(HOLDING))
def test_a_program_that_holds_is_proved(program, name, text, title):
    assert verijury.verify(program(text, head=HEAD), property=name).properties == {name: Verdict.TRUE}


@pytest.mark.parametrize("model", ["LP64", "ILP32"])
@pytest.mark.parametrize("title", FAILING["termination"])
def test_an_endless_loop_is_found_and_never_proved(program, title, model):
    path = program(FAILING["termination"][title].replace("k * 2654435761u != 12345u", "k"), head=HEAD)
    result = verijury.verify(path, property="termination", use="search", data_model=model)
    assert (result.confirmed, "loop" in result.counterexample.fault) == (True, True)
    if model == "LP64":
        assert verijury.verify(path, property="termination", use="cbmc", time=0.7).verdict is Verdict.UNKNOWN


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("termination", main("for (unsigned n = 0; n < 100000; n++) y ^= 1;")),
        ("termination", main("while (g < 5000) g++;", "int g;")),
        ("termination", main("int *p = calloc(1, 4); while (p && *p < 5000) ++*p;")),
        ("valid-memsafety", main("g = malloc(4); g += !!g;", "char *g;")),
        ("valid-memsafety", main("void *p = malloc(4); exit(0);")),
        # The sanitizer's frames exhaust the stack, and the program's own do not.
        (
            "valid-memsafety",
            main("f(90000);", "int f(int n) { char a[1] = {0}, b[1] = {0}; return n ? f(n - 1) + a[!n] + b[!n] : 0; }"),
        ),
        *(("no-data-race", text) for text in HOLDING["no-data-race"].values()),
    ],
    ids=range(8),
)
def test_search_sees_no_failure_where_there_is_none(program, name, text):
    path = program(text.replace("k * 2654435761u != 12345u", "0"), head=HEAD)
    assert verijury.verify(path, property=name, use="search", time=1.5).verdict is Verdict.UNKNOWN


@pytest.mark.parametrize(
    ("name", "title", "said"),
    [
        ("no-overflow", "sum", "program.c:9:"),
        ("no-division-by-zero", "quotient", "division by zero"),
        ("valid-shifts", "too far", "shift exponent"),
        ("valid-memsafety", "no bytes", "AddressSanitizer"),
        ("valid-memsafety", "after return", "stack-use-after-return"),
        ("valid-memsafety", "failed allocation", "SEGV"),
        ("valid-memsafety", "lost", "not freed"),
        ("valid-memcleanup", "kept", "not freed"),
        ("assertions", "cbmc", "assertion has failed"),
    ],
)
def test_a_reproducer_shows_the_failure(program, tmp_path, name, title, said):
    result = verijury.verify(program(FAILING[name][title], head=HEAD), property=name)
    ended = subprocess.run(result.save_reproducer(tmp_path / "r.c"), shell=True, capture_output=True, text=True)
    assert (ended.returncode != 0, said in ended.stderr) == (True, True), ended.stderr
    assert result.counterexample.location.line == 9


def test_ordinary_c_has_a_verdict_for_each_property(program):
    ended = cli("verify", program(main("assert(x == x); return (k >> 1) / y;"), head=HEAD), "--json")
    said = json.loads(ended.stdout)
    assert ended.returncode == 1
    assert said["properties"] == dict.fromkeys(
        ("valid-memsafety", "no-overflow", "valid-shifts", "defined-behaviour", "assertions"), "true"
    ) | {"no-division-by-zero": "false"}
    assert (said["overruled"], said["counterexample"]["fault"]) == ([], "a division by zero")
    assert [drawn["source"] for drawn in said["counterexample"]["inputs"]] == ["nondet_int()"] * 2 + ["nondet_uint()"]


def test_a_task_has_all_its_properties_checked_under_its_own_rules(program, tmp_path):
    source = program(
        "#include <stdlib.h>\nint main(void) { int *p = malloc(4); *p = __VERIFIER_nondet_int(); ++*p; free(p); }"
    )
    formulas = {
        "a": ["G ! call(reach_error())"],
        "b": ["G ! overflow"],
        "c": ["G valid-free", "G valid-deref", "G valid-memtrack"],
    }
    for name, parts in (formulas | {"odd": ["G def-behavior"]}).items():
        (tmp_path / f"{name}.prp").write_text("".join(f"CHECK( init(main()), LTL({part}) )\n" for part in parts))
    (tmp_path / "cover.prp").write_text("COVER( init(main()), FQL(COVER EDGES(@DECISIONEDGE)) )")
    entries = [{"property_file": f"{name}.prp", "expected_verdict": True} for name in (*formulas, "odd", "cover")]
    task = tmp_path / "t.yml"
    task.write_text(json.dumps({"input_files": "program.c", "properties": entries, "options": {"data_model": "ILP32"}}))
    verdicts = {name: verdict.value for name, verdict in verijury.verify(task).properties.items()}
    assert verdicts == {"unreach-call": "true", "no-overflow": "false", "valid-memsafety": "true", "odd": "unknown"}
    assert verijury.verify(task, property="valid-memsafety").properties == {"valid-memsafety": Verdict.TRUE}
    assert verijury.verify(source, property=tmp_path / "c.prp").verdict is Verdict.TRUE
    assert verijury.verify(source, property="valid-memsafety").counterexample.inputs[0].value == "NULL"


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("void *p = malloc(4);", Verdict.UNKNOWN),
        ("void *p = malloc(4); p = 0;", Verdict.FALSE),
        (
            "void *p = malloc(4); long a = (long) p; free(p); p = malloc(4); if (a == (long) p) free(p); free(p);",
            Verdict.UNKNOWN,
        ),
    ],
)
def test_what_the_competitions_rules_leave_open_is_unknown(program, tmp_path, body, verdict):
    parts = ("valid-free", "valid-deref", "valid-memtrack")
    (tmp_path / "p.prp").write_text("".join(f"CHECK( init(main()), LTL(G {part}) )\n" for part in parts))
    path = program(f"int main(void) {{ {body} return 0; }}", head=HEAD)
    assert verijury.verify(path, property=tmp_path / "p.prp", time=10).verdict is verdict


def test_a_verifier_says_what_it_does_not_decide(program):
    (run,) = verijury.verify(program(main(""), head=HEAD), property="termination", use="eva").runs
    assert (run.reason.value, run.detail) == ("unsupported", "it does not decide termination")


@pytest.mark.parametrize(
    "member", ["cbmc", "esbmc", "eva", ROOT / "examples" / "compose" / "bounded_cbmc.toml"], ids=range(4)
)
def test_a_harness_for_cbmc_runs_with_each_prover(program, member):
    text = 'int nondet_int(); void check(void) { int x = nondet_int(); __CPROVER_assume(x > 5); __CPROVER_assert(x > N, "x"); }'
    verdicts = [
        verijury.verify(
            program(text, head=""), function="check", define=f"N={n}", property="assertions", use=member
        ).verdict
        for n in (5, 6)
    ]
    assert verdicts == [Verdict.TRUE, Verdict.UNKNOWN if member == "eva" else Verdict.FALSE]


def test_the_models_agree_with_the_c_library(tmp_path):
    words = ['""', '"a"', '"Ab"', '"abc"', '"cab c"', '" -12x"', '"+7"', '"99999999999999999999"', '"\\351"']
    calls = [
        f"{name}(c)"
        for name in [
            "isupper",
            "islower",
            "isalpha",
            "isdigit",
            "isxdigit",
            "isspace",
            "isprint",
            "isgraph",
            "isblank",
            "iscntrl",
            "isalnum",
            "ispunct",
            "tolower",
            "toupper",
            "htonl",
            "htons",
            "abs",
        ]
    ]
    pairs = [
        "strlen(s)",
        "strnlen(s, 2)",
        "atoi(s)",
        "atol(s)",
        "strchr(s, *t)",
        "strrchr(s, *t)",
        "strstr(s, t)",
        "strpbrk(s, t)",
    ]
    pairs += ["strspn(s, t)", "strcspn(s, t)", "memchr(s, *t, strlen(s))"]
    signs = ["strcmp(s, t)", "strncmp(s, t, 2)", "strcasecmp(s, t)", "memcmp(s, t, 1)"]
    checks = "".join(f'if ({call} != __vj_m_{call}) puts("{call}");' for call in pairs)
    checks += "".join(f'if (SIGN({call}) != SIGN(__vj_m_{call})) puts("{call}");' for call in signs)
    classes = "".join(f'if ({call} != __vj_m_{call}) puts("{call}");' for call in calls)
    library = (ROOT / "src" / "verijury" / "c" / "models" / "library.c").read_text()
    heads = "".join(
        line.partition(" {")[0] + ";"
        for line in library.splitlines()
        if "__vj_m_" in line.partition("(")[0] and line[0].isalpha()
    )
    (tmp_path / "t.c").write_text(
        f"#define __NO_CTYPE\n{HEAD}#include <arpa/inet.h>\n#define SIGN(x) ((x > 0) - (x < 0))\n{heads} int __vj_m_errno;\n{library}\n"
        f"const char *words[] = {{{', '.join(words)}}};\nint main(void) {{ for (int c = -128; c < 256; c++) {{ {classes} }}\n"
        f'for (int i = 0; i < 81; i++) {{ const char *s = words[i / 9], *t = words[i % 9]; {checks} }} puts("done"); }}'
    )
    flags = ["-w", "-fpermissive", "-fno-builtin", "-ffunction-sections", "-Wl,--gc-sections"]
    subprocess.run(["gcc", *flags, "t.c", "-o", "t"], cwd=tmp_path, check=True)
    assert set(subprocess.run([tmp_path / "t"], capture_output=True, text=True).stdout.splitlines()) == {"done"}


def test_an_index_that_leaves_its_member_is_seen_under_the_rules_of_the_competition(program, tmp_path):
    """CBMC would lose the write, and with it the second fault."""
    text = """struct s { int a[4], n; }; int b[2];
    void f(struct s *p) { unsigned k = __VERIFIER_nondet_uint() * 2654435761u; p->a[(k ^ k >> 15) * 40503 == 7 ? 4 : 0] = 99; }
    int main(void) { struct s s = {{0}, 0}; f(&s); b[s.n] = 1; }"""
    rules = tmp_path / "memory.prp"
    rules.write_text("".join(f"CHECK( init(main()), LTL(G valid-{part}) )\n" for part in ("free", "deref", "memtrack")))
    assert verijury.verify(program(text), use="cbmc", property=rules).verdict is Verdict.FALSE
