"""Where the addresses that a prover gives to objects are not those of a real run."""

from collections.abc import Iterator

from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.quirks.taint import Tainted, tainted_by
from verijury.c.frontend.survey import Survey
from verijury.c.frontend.tree import NOWHERE, Binary, Cast, Conditional, Constant, Expr, Name, Unary
from verijury.c.frontend.types import BOOL, Integer, Pointer
from verijury.c.frontend.walk import operands, uncast

_ON_BITS = ("%", "/", "^", "&", "|", ">>", "<<", "*")


def is_address_as_number(expression: Expr) -> bool:
    match expression:
        case Cast(Integer() as type, operand) if type != BOOL:
            return isinstance(operand.type, Pointer) and not isinstance(operand, Constant)
    return False


def _casts_to_numbers(survey: Survey) -> list[int]:
    """The offsets at which the program's own code, and not a model, makes a number of an address."""
    return [at for at, cast in survey.all(Cast) if at != NOWHERE and is_address_as_number(cast)]


def bits_of_addresses(survey: Survey) -> Iterator[Finding]:
    """CBMC puts every object at a multiple of a large power of 2."""
    if not _casts_to_numbers(survey):
        return
    tainted = tainted_by(survey, _may_be_an_address)
    for at, operation in survey.all(Binary):
        is_on_bits = operation.operator in _ON_BITS and at != NOWHERE
        if is_on_bits and any(_may_be_an_address(operand, tainted) for operand in operands(operation)):
            yield Finding(at, "the bits of an address")


def _may_be_an_address(number: Expr, tainted: Tainted) -> bool:
    match number:
        case Name(_, variable):
            return variable in tainted
        case Cast(Integer(), operand) | Unary(_, "-" | "~", operand):
            return is_address_as_number(number) or _may_be_an_address(operand, tainted)
        case Binary(Integer(), "-", left, right):
            # The distance between two addresses is exact.
            return _may_be_an_address(left, tainted) != _may_be_an_address(right, tainted)
        case Binary(Integer(), "+", left, right) | Conditional(Integer(), _, left, right):
            return _may_be_an_address(left, tainted) or _may_be_an_address(right, tainted)
    return False


def reused_addresses(survey: Survey) -> Iterator[Finding]:
    """No prover gives a new block the address of a block that was freed."""
    if "free" in survey.externals or "realloc" in survey.externals:
        for at in _casts_to_numbers(survey):
            yield Finding(at, "an address as a number, which a later block may have again")


def resized_in_place(survey: Survey) -> Iterator[Finding]:
    """No prover lets `realloc` return the block that it was given."""
    results = {call.result for call in survey.calls_of("realloc") if call.result}
    if not results:
        return
    tainted = tainted_by(survey, _may_be_resized, seeds=results)
    for at, comparison in survey.all(Binary):
        if comparison.operator not in ("==", "!=") or at == NOWHERE:
            continue
        sides = [uncast(comparison.left), uncast(comparison.right)]
        is_of_two_pointers = all(isinstance(side.type, Pointer) and not isinstance(side, Constant) for side in sides)
        if is_of_two_pointers and any(_may_be_resized(side, tainted) for side in sides):
            yield Finding(at, "a comparison with the result of realloc, which may be the old block")


def _may_be_resized(pointer: Expr, tainted: Tainted) -> bool:
    match uncast(pointer):
        case Conditional(_, _, then, otherwise):
            return _may_be_resized(then, tainted) or _may_be_resized(otherwise, tainted)
        case Name(_, variable):
            return variable in tainted
    return False
