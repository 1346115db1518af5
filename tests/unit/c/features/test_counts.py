"""The counted features of C, and the kinds of syntax node."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import HEAD, SAFE
from support.texts import RICH

from verijury.c.analysis.lexer import WORD, mask, names_in
from verijury.c.features.calls import recursion_and_depth
from verijury.c.features.description import CDescription, whole_program
from verijury.c.properties import Checks

COUNTED_BY_EYE = {
    "global.all": 10, "global.scalar.int": 1, "global.scalar.float": 1, "global.scalar.long": 1, "global.array.int": 2,
    "global.pointer.char": 1, "global.pointer.function": 1, "global.pointer.void": 1, "global.pointer.aggregate": 1,
    "global.aggregate.union": 1, "local.all": 8, "local.scalar.int": 3, "local.pointer.int": 1, "local.array.int": 1,
    "local.scalar.float": 1, "local.aggregate.struct": 1, "local.unsigned": 1, "parameter.all": 6, "parameter.pointer": 2,
    "arrays.variable_length": 1, "arrays.multidimensional": 1, "types.structs": 1, "types.unions": 1, "types.bit_fields": 1,
    "loops.all": 5, "loops.for": 2, "loops.while": 1, "loops.do": 1, "loops.goto": 1, "loops.nested": 1, "loops.deepest": 2,
    "loops.to_constant": 1, "loops.to_variable": 1, "loops.on_pointer": 1, "loops.on_input": 1, "loops.bound_digits": 4,
    "expressions.non_linear": 1, "expressions.multiplications": 3, "expressions.dereferences": 2, "expressions.indexing": 4,
    "expressions.addresses": 2, "expressions.bitwise": 1, "expressions.casts": 2, "statements.if": 2, "statements.goto": 1,
    "functions.defined": 5, "functions.recursive": 2, "functions.most_parameters": 3, "functions.mean_parameters": 1.2,
    "calls.indirect": 1, "calls.inputs": 2, "calls.allocation": 1, "threads.created": 1, "cyclomatic.most": 7,
    "property.unreach-call": 1, "property.termination": 0, "property.check_sites": 1, "property.bit_vector": 1,
}  # fmt: skip


def described(text):
    return CDescription(whole_program(HEAD + text, "reach_error"), Checks(), "LP64")


def test_the_counts_are_those_that_a_reader_finds():
    found = described(RICH).features()
    assert len(found) > 100
    assert {name: found[name] for name in COUNTED_BY_EYE} == COUNTED_BY_EYE


@pytest.mark.parametrize(
    ("body", "feature", "count"),
    [
        ("int x = 1, *p = &x, **q = &p; return x * *p + **q;", "expressions.dereferences", 3),
        ("int x = 1, *p = &x; if (x) *p = 2; return 0;", "expressions.dereferences", 1),
        ("int x = 1, *p = &x; if (x) *p = 2; return 0;", "expressions.multiplications", 0),
        ("int x = 1, y = 2; return x * 3 + 4 * y;", "expressions.non_linear", 0),
        ("int x = 1, y = 2; x *= y; return x % y + (x + 1) * (y + 1);", "expressions.non_linear", 3),
        ("struct s { int a, b; } v; return v.a;", "local.all", 1),
        ("for (;;) break; while (1) { break; } return 0;", "loops.endless", 2),
        ('char *s = "for (;;) while (1) x * y"; return 0;', "loops.all", 0),
        ("int x = 1; x <<= 3; x >>= 1; return x;", "expressions.shifts", 2),
        ("int s = 0; for (;;) if (s) s++; else for (;;) s--;", "loops.nested", 1),
        ("int s = 0; if (s) for (;;) s++; else for (;;) s--;", "loops.nested", 0),
        ("int free = 1, abort = 2; return free + abort;", "functions.external", 0),
        ("struct { int main; } s; s.main = 1; return s.main;", "functions.addressed", 0),
        ("return strange() + strlen(0);", "calls.memory", 1),
        ("goto end; end: return 0;", "loops.goto", 0),
        ("double x = 1e3, y = .5f; return x < y;", "constants.floats", 2),
    ],
)
def test_lookalikes_are_told_apart(body, feature, count):
    assert described(f"int main(void) {{ {body} }}").features()[feature] == count


def test_an_enum_constant_is_no_variable():
    found = described("enum { N = 4, K }; int main(void) { int a[N], x = 0; while (x < K) x = x * K; }").features()
    assert [found[name] for name in ("arrays.variable_length", "expressions.non_linear", "loops.to_constant")] == [
        0,
        0,
        1,
    ]


WORDS = (
    "int struct typedef enum for while do if goto x y T main f 0 1.5 09 0x ( ) [ ] { } ; , * = : ? -> \" ' # \\ \xe9 \n"
)


@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=60), st.booleans())
def test_any_tokens_have_features(words, within):
    soup = " ".join(words)
    description = described(f"int main(void) {{ {soup} }}" if within else soup)
    assert description.features().keys() == described(SAFE).features().keys()
    assert all(math.isfinite(value) and value >= 0 for value in description.features().values())
    assert all(kinds for function in description.outline() for kinds in function)


@given(st.lists(st.sampled_from([*"ab1e+-.LuR_$ (,*\"'\n\t", "u8", "\xe9"]), max_size=30).map("".join))
def test_the_names_of_a_span_are_its_words(text):
    assert names_in(text, 0, len(text)) == set(WORD.findall(text)) - {""}
    assert len(mask(text)) == len(text)


def test_deep_nests_need_no_recursion():
    nest = described(
        "int main(void) { int x = 1; " + "while (x) " * 3000 + "x--; return " + "(" * 3000 + "x" + ")" * 3000 + "; }"
    )
    assert nest.features()["loops.deepest"] == nest.constructs().nodes["while_statement"] == 3000


@given(st.lists(st.sets(st.integers(0, 6)), min_size=7, max_size=7))
def test_recursive_functions_are_those_that_reach_themselves(edges):
    reached = [set(callees) for callees in edges]
    for _ in edges:
        reached = [own.union(*(edges[callee] for callee in own)) for own in reached]
    graph = {str(name): set(map(str, callees)) for name, callees in enumerate(edges)}
    assert recursion_and_depth(graph)[0] == sum(name in own for name, own in enumerate(reached))


def test_each_statement_has_its_own_kinds():
    description = described("int main(void) { int x = 2; while (x > 0) x = x * x; }")
    assert sorted(description.outline()[0]) == [
        ("assignment_expression:=", "binary_expression:*", "expression_statement", "identifier"),
        ("binary_expression:>", "identifier", "number_literal", "while_statement"),
        ("declaration", "identifier", "init_declarator", "number_literal", "type:int"),
    ]
    assert description.constructs().special == {"type:int": 1, "special:non-linear": 1}
