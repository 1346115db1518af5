"""Properties of the C reader and of the rewritten copies. GCC is the judge."""

import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

import verijury
from verijury.c.analysis.inputs import constants, find_sites
from verijury.c.analysis.lexer import apply, mask
from verijury.c.analysis.program import Program
from verijury.c.verifiers.builtin import traced_inputs

# Ways to define a function {f} that returns {value}. Each {n} is a name of the definition's own.
SHAPES = [
    "int {f}(void) {{ return {value}; }}",
    "static inline __attribute__((unused)) int ({f})(void) {{ return {value}; }}",
    "{f}() {{ return {value}; }}",
    "int {n}(a, b) int a; char *b; {{ return {value}; }} int {f}() {{ return {n}(1, (char *)0); }}",
    "typedef struct {{ int {f}; }} {n}; int {f}(void) {{ {n} s = {{ {value} }}; return s.{f}; }}",
    "enum {{ {n}0, {n} = 7 }}; int {f}(void) {{ return {value} + {n}; }}",
    "int {n}; int {n} = 3, {n}0[2] = {{1, 2}}; int {f}(void) {{ return {n} + {value}; }}",
    "int {n}0(void) {{ return {value}; }} int (*{n})(void) = {n}0; int {f}(void) {{ return {n}(); }}",
    "int {n}0(void) {{ return {value}; }} int (*{n}(int x))(void) {{ return {n}0; }} int {f}() {{ return {n}(1)(); }}",
    'struct {n} *{n}0; int {f}(void) {{ return {value} + sizeof "}};\\"{f}(" + \'{{\' + sizeof __func__; }}',
    "struct {n} {{ char c; int i; }} {n}0(void) {{ return (struct {n}){{1, {value}}}; }} int {f}() {{ return {n}0().i; }}",
    "int *{n} = (int[]){{4, 5}}; __typeof__(*{n}) {f}(void) {{ return {n}[1] + ({{ {value}; }}); }}",
]


@st.composite
def programs(draw):
    parts = []
    for index, shape in enumerate(draw(st.lists(st.sampled_from(SHAPES), min_size=1, max_size=8))):
        callees = draw(st.lists(st.integers(0, index - 1), max_size=2)) if index else []
        value = " + ".join([str(index + 1), *(f"f{callee}()" for callee in callees)])
        parts.append(shape.format(f=f"f{index}", n=f"n{index}x", value=f"({value})"))
    parts.append(f"int main(void) {{ return f{draw(st.integers(0, len(parts) - 1))}() % 251; }}")
    return draw(st.sampled_from([" ", "\n", '\n# 7 "other.h"\n'])).join(parts) + "\n"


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


@given(programs())
def test_removing_dead_items_keeps_the_lines(text):
    pruned = Program(apply(text, Program(text).without_dead_items()))
    assert pruned.location(pruned.text.index("main(")) == Program(text).location(text.index("main("))


@given(st.text("ab \n\"'\\#(){};R", max_size=40))
def test_every_view_has_the_length_of_the_source(text):
    assert len(mask(text)) == len(Program(text).plain) == len(text)


@given(st.lists(st.tuples(st.integers(1, 99), st.integers(0, 2**32 - 1)), max_size=5), st.booleans())
def test_traces_give_back_their_bits(inputs, esbmc):
    form = "  __vj_v{} = 1.5e+3 ({})\n" if esbmc else "  12: __vj_v{}=-1 ({})\n  3: x__vj_v1=2 (00000010)\n"
    trace = "".join(form.format(site, " ".join(f"{b:08b}" for b in bits.to_bytes(4))) for site, bits in inputs)
    assert [traced[:2] for traced in traced_inputs(trace)] == inputs


def test_sites_are_calls_and_not_declarations():
    text = """int __VERIFIER_nondet_int(); int main(void) { extern void *__VERIFIER_nondet_pointer(void);
      int x = 2 * __VERIFIER_nondet_int(); return x * __VERIFIER_nondet_int () + !__VERIFIER_nondet_pointer(); }"""
    assert [site.function.rpartition("_")[2] for site in find_sites(Program(text))] == ["int", "int", "pointer"]


def test_constants():
    text = "int unused = 99; int main(void) { return x1 + 0x1F + 017u + 10LL + 2.5f + 1e3 + 0x1p-1 + 'a'; }"
    assert constants(Program(text)) == [31, 15, 10, 2.5, 1000, 0.5, 97]
