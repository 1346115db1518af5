"""Properties of the C reader and of the rewritten copies."""

from hypothesis import given
from hypothesis import strategies as st
from support.definitions import programs

from verijury.c.analysis.inputs import constants, find_sites
from verijury.c.analysis.lexer import apply, mask
from verijury.c.analysis.program import Program


@given(programs())
def test_removing_dead_items_keeps_the_lines(text):
    pruned = Program(apply(text, Program(text).without_dead_items()))
    assert pruned.location(pruned.text.index("main(")) == Program(text).location(text.index("main("))


@given(st.text("ab \n\"'\\#(){};R", max_size=40))
def test_every_view_has_the_length_of_the_source(text):
    assert len(mask(text)) == len(Program(text).plain) == len(text)


def test_sites_are_calls_and_not_declarations():
    text = """int __VERIFIER_nondet_int(); int main(void) { extern void *__VERIFIER_nondet_pointer(void);
      int x = 2 * __VERIFIER_nondet_int(); return x * __VERIFIER_nondet_int () + !__VERIFIER_nondet_pointer(); }"""
    assert [site.function.rpartition("_")[2] for site in find_sites(Program(text))] == ["int", "int", "pointer"]


def test_constants():
    text = "int unused = 99; int main(void) { return x1 + 0x1F + 017u + 10LL + 2.5f + 1e3 + 0x1p-1 + 'a'; }"
    assert constants(Program(text)) == [31, 15, 10, 2.5, 1000, 0.5, 97]
