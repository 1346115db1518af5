"""Clauses as C that does not overflow."""

from collections.abc import Sequence
from functools import partial, reduce

from verijury.c.invariants.guess.linear import Summand
from verijury.c.invariants.guess.regions import Clause
from verijury.c.invariants.terms.constructors import ZERO, all_of, binary, cast, implies, negation, number, unary
from verijury.c.invariants.terms.expression import (
    MIRRORED,
    Arithmetic,
    BinaryOperator,
    Cast,
    Comparison,
    Constant,
    Expr,
    Number,
    Place,
    Sum,
    Unary,
)
from verijury.c.invariants.terms.types import INT, LONG_LONG, UNSIGNED_LONG_LONG, Type, common, unsigned
from verijury.c.invariants.terms.values import may_overflow


def spelled(clause: Clause) -> Expr:
    return implies(all_of(*map(_in_c, clause.premises)), _in_c(clause.body))


def _in_c(term: Expr) -> Expr:
    """Signed arithmetic wraps in the model, so where it may overflow it is done in an unsigned type."""
    match term:
        case Place():
            return term
        case Comparison(operator, Sum() as total):
            return _relation(operator, total)
        case Comparison(operator, Arithmetic("%", Sum() as total, Number(modulus))):
            is_a_multiple = _congruence(total, modulus)
            return is_a_multiple if operator == "==" else negation(is_a_multiple)
        case Comparison("==" | "!=", left, right) if left.type.is_integer and right.type.is_integer:
            # Equal bits are equal values, so no cast back to the signed type is needed.
            if may_overflow(left) or may_overflow(right):
                return binary(term.operator, *_unsigned_operands(left, right, common(left.type, right.type)))
    if may_overflow(term):
        return cast(term.type, _without_overflow(term, term.type))
    return term.mapped(_in_c)


def _without_overflow(term: Expr, type: Type) -> Expr:
    """It has the same bits as the term would have if arithmetic in this type wrapped."""
    if term.type != type or not may_overflow(term):
        return _in_c(term)
    match term:
        case Unary(_, operand):
            return unary("-", cast(unsigned(type.bits), _without_overflow(operand, type)))
        case Arithmetic("<<", left, count):
            return binary("<<", cast(unsigned(type.bits), _without_overflow(left, type)), _in_c(count))
    assert isinstance(term, Arithmetic)
    return binary(term.operator, *_unsigned_operands(term.left, term.right, type))


def _unsigned_operands(left: Expr, right: Expr, type: Type) -> tuple[Expr, Expr]:
    """One unsigned operand is enough, as C converts the other."""
    left = _without_overflow(left, type)
    right = _without_overflow(right, type)
    if unsigned(type.bits) in (left.type, right.type):
        return left, right
    if isinstance(left, Constant):
        return left, _made_unsigned(right, type)
    return _made_unsigned(left, type), right


def _made_unsigned(term: Expr, type: Type) -> Expr:
    """A cast to the signed type is replaced, as it would be of no use."""
    return cast(unsigned(type.bits), term.operand if isinstance(term, Cast) and term.type == type else term)


def _sides(total: Sum) -> tuple[list[Summand], list[Summand]]:
    """What it adds and what it subtracts, both with positive coefficients."""
    added = [(atom, coefficient) for atom, coefficient in total.summands if coefficient > 0]
    subtracted = [(atom, -coefficient) for atom, coefficient in total.summands if coefficient < 0]
    return added, subtracted


def _relation(operator: BinaryOperator, total: Sum) -> Expr:
    """`total operator 0`, rearranged as people write it: `left operator right + constant`."""
    left, right = _sides(total)
    constant = -total.constant
    # `0 <= k` stays as it is, since it mostly starts a range.
    starts_a_range = len(right) == 1 and constant == 0 and operator in ("<=", "<")
    if not left and not starts_a_range:
        left, right = right, left
        constant = -constant
        operator = MIRRORED[operator]
    if right and (operator, constant) == ("<=", -1):
        operator, constant = "<", 0
    elif right and (operator, constant) == ("<", 1):
        operator, constant = "<=", 0

    types = [atom.type for atom in total.operands]
    is_wide = any(type.bits > INT.bits for type in types)
    if UNSIGNED_LONG_LONG in types or (is_wide and operator in ("==", "!=")):
        return _wrapping_relation(operator, left, right, constant)
    return _exact_relation(operator, left, right, constant)


def _wrapping_relation(operator: BinaryOperator, left: list[Summand], right: list[Summand], constant: int) -> Expr:
    """For atoms so wide that no type holds their exact sum. Subtracting from a small value would wrap, so it adds."""
    if constant < 0 and right:
        return binary(operator, _sum(left, -constant, UNSIGNED_LONG_LONG), _sum(right, 0, UNSIGNED_LONG_LONG))
    return binary(operator, _sum(left, 0, UNSIGNED_LONG_LONG), _sum(right, constant, UNSIGNED_LONG_LONG))


def _exact_relation(operator: BinaryOperator, left: list[Summand], right: list[Summand], constant: int) -> Expr:
    first = _sum(left, 0, LONG_LONG)
    second = _sum(right, constant, LONG_LONG)
    # An unsigned comparison would take a negative value for a large one.
    has_a_signed_side = any(side.type.promoted.signed and side.variables for side in (first, second))
    is_mixed = has_a_signed_side and not common(first.type, second.type).signed
    if is_mixed or (constant < 0 and not first.type.promoted.signed):
        first = cast(LONG_LONG, first)
    return binary(operator, first, second)


def _congruence(total: Sum, modulus: int) -> Expr:
    """`total % modulus == 0`."""
    added, subtracted = _sides(total)
    constant = total.constant
    if modulus in (1 << 32, 1 << 64):
        # That is an equation in the unsigned type of this size.
        type = unsigned(modulus.bit_length() - 1)
        sides = _sum(added, max(constant, 0) % modulus, type), _sum(subtracted, max(-constant, 0) % modulus, type)
        return binary("==", *(cast(type, side) if side.variables else side for side in sides))
    if total.coefficients == (1,):
        (atom,) = total.operands
        # C's remainder of a negative value is not its residue, unless that is 0.
        if constant == 0 or not atom.type.signed:
            return binary("==", binary("%", atom, number(modulus)), number(-constant % modulus))
    type = _type_for_residues(modulus)
    value = cast(type, _sum(added, constant, type))
    if subtracted:
        value = binary("-", value, _sum(subtracted, 0, type))
    return binary("==", binary("%", value, number(modulus)), ZERO)


def _type_for_residues(modulus: int) -> Type:
    """Wrapping keeps the residue modulo a power of 2. Any other modulus needs the exact value."""
    if modulus.bit_count() > 1:
        return LONG_LONG
    return UNSIGNED_LONG_LONG if modulus > INT.highest else unsigned(INT.bits)


def _sum(summands: Sequence[Summand], constant: int, type: Type) -> Expr:
    """It is computed in the type, with no more casts than that takes."""
    match summands:
        case []:
            return number(constant)
        case [(atom, 1)] if constant == 0:
            return atom
    terms: list[Expr] = []
    for atom, coefficient in summands:
        if coefficient != 1:
            terms.append(binary("*", number(coefficient), cast(type, atom)))
        else:
            terms.append(atom if terms else cast(type, atom))
    total = reduce(partial(binary, "+"), terms)
    if constant == 0:
        return total
    return binary("+" if constant > 0 else "-", total, number(abs(constant)))
