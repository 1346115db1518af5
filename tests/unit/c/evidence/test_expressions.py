"""The expressions and constants of a witness."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import HEAD

from verijury.c.analysis.program import Program
from verijury.c.evidence.expressions import InputType, constant, pure

PROGRAM = Program(HEAD + "typedef int T; int f(int); int (*p)(int); int main(void) { T x = f(p(1)); return x; }")


@pytest.mark.parametrize(
    "text", ["x == (unsigned char)(300)", "sizeof(int) > -a[1].b->c", "(T *)(0) != &x ? 'a' : .5e3"]
)
def test_a_pure_expression_is_kept(text):
    assert pure(text, PROGRAM).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    "text",
    ["x = 1", "x += 1", "x++", "f(1)", "(f)(1)", "(*p)(1)", "(T)(1)", "a[0](1)", "1) || (1", "({ 1; })", "x /* ", "x, 1", '"s"', "1\n#include <x>", "__vj_m_state", "x <<= 1", "\\result", ""],
)  # fmt: skip
def test_anything_else_stays_text(text):
    assert "/*" not in (kept := pure(text, PROGRAM) or "")
    assert kept == ("x / *" if "/*" in text else "")


@given(st.integers(-(2**63), 2**64 - 1), st.sampled_from(["{}", "({})", "{}LL", " {}u ", "{:#x}"]))
def test_whole_numbers_are_read(value, form):
    is_negated_unsigned = value < 0 and ("u" in form or ("x" in form and value <= -(2**31)))
    assert constant(form.format(value)) == (None if is_negated_unsigned else value)


@given(st.floats(allow_nan=False), st.sampled_from([repr, float.hex]))
def test_real_numbers_keep_their_bits(value, form):
    double = InputType("double", 64)
    assert double.bits(constant(form(value))) == double.bits(value)
