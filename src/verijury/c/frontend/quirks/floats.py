"""Where a prover computes another floating-point number than the machine does."""

import math
from collections.abc import Iterator

from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.survey import Survey
from verijury.c.frontend.tree import Binary, Cast, Constant, Member, Unary
from verijury.c.frontend.types import FLOAT, Float, Integer, Pointer, is_union


def negative_zeros(survey: Survey) -> Iterator[Finding]:
    """Where a variable is 0.0 on one path and -0.0 on another, ESBMC keeps only one of them."""
    if _has_negative_floats(survey):
        for at in _places_that_show_a_sign(survey):
            yield Finding(at, "the sign of a floating-point zero")


def _has_negative_floats(survey: Survey) -> bool:
    if any(unary.operator == "-" and isinstance(unary.type, Float) for _, unary in survey.all(Unary)):
        return True
    reals = (constant.value for _, constant in survey.all(Constant) if isinstance(constant.type, Float))
    return any(math.copysign(1, real) < 0 for real in reals)


def _places_that_show_a_sign(survey: Survey) -> Iterator[int]:
    """A division by a variable, a function such as `signbit`, and each way to read the bytes of a float."""
    for at, division in survey.all(Binary):
        if division.operator == "/" and isinstance(division.type, Float) and not isinstance(division.right, Constant):
            yield at
    sign_functions = [name for name in survey.externals if "sign" in name]
    for call in survey.calls_of(*sign_functions):
        yield call.at
    for at, member in survey.all(Member):
        if isinstance(member.type, Float) and is_union(member.record.type):
            yield at
    for at, cast in survey.all(Cast):
        if isinstance(cast.operand.type, Pointer) and isinstance(cast.operand.type.target, Float):
            yield at


def double_rounding(survey: Survey) -> Iterator[Finding]:
    """Eva rounds a 64-bit integer to `double` on its way to `float`."""
    for at, cast in survey.all(Cast):
        if cast.type == FLOAT and isinstance(cast.operand.type, Integer) and cast.operand.type.bits > 32:
            yield Finding(at, "a conversion of a 64-bit integer to float")
