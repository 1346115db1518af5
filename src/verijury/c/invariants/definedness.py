"""The condition under which C defines the evaluation of a term. This part is trusted.

The order of the conjuncts matters. Each is defined if those before it hold, so the whole condition is always defined.
"""

from typing import NamedTuple

from verijury.c.invariants.cut_points import CutPoint
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.constructors import TRUE, ZERO, all_of, any_of, binary, cast, implies, negation, number
from verijury.c.invariants.terms.expression import (
    Arithmetic,
    Cast,
    Comparison,
    Conditional,
    Dereference,
    Expr,
    Index,
    Logical,
    Number,
    Read,
    Readable,
    Unary,
    Unreadable,
)
from verijury.c.invariants.terms.places import may_be_flexible
from verijury.c.invariants.terms.types import INT, LONG_LONG, UNSIGNED_LONG_LONG, Type, common
from verijury.c.invariants.terms.values import interval_of, may_overflow


class DivisionConditions(NamedTuple):
    has_a_divisor: Expr
    #: The one quotient that overflows is that of the lowest value and -1.
    does_not_overflow: Expr


def defined(term: Expr, plan: Plan, cut: CutPoint) -> Expr:
    """That it neither overflows, divides by zero, shifts too far nor reads out of bounds. Raises `Unreadable`."""
    of_operands = [defined(operand, plan, cut) for operand in term.operands]
    has_only_integers = all(operand.type.is_integer for operand in term.operands)
    match term:
        case Logical(operator, left):
            of_left, of_right = of_operands
            evaluates_right = left if operator == "&&" else negation(left)
            return all_of(of_left, _only_if(evaluates_right, of_right))
        case Conditional(condition):
            of_condition, of_then, of_otherwise = of_operands
            return all_of(of_condition, _only_if(condition, of_then), _only_if(negation(condition), of_otherwise))
        case Index(base, index):
            return all_of(*of_operands, _in_bounds(base, index, plan, cut))
        case Dereference(base):
            return all_of(*of_operands, _in_bounds(base, ZERO, plan, cut))
        case Cast() if term.type.is_integer and not has_only_integers:
            raise Unreadable("a conversion of a real number to an integer")
        case Arithmetic("%" | "&" | "|" | "^" | "<<" | ">>") | Unary("~") if not has_only_integers:
            raise Unreadable(f"{term.operator} on a real number")
        case Arithmetic() | Unary() if term.type.is_integer:
            return all_of(*of_operands, *map(_simplified, operator_conditions(term)))
    return all_of(*of_operands)


def operator_conditions(term: Arithmetic | Unary) -> list[Expr]:
    """The conditions of an operator on integers, given that its operands are defined."""
    match term:
        case Arithmetic("/" | "%"):
            return list(division_conditions(term))
        case Arithmetic("<<" | ">>"):
            return _shift_conditions(term)
    if not may_overflow(term):
        return []
    if isinstance(term, Unary):
        return [binary("!=", term.operand, Number(term.type.lowest, term.type))]
    if term.type.bits <= INT.bits:
        exact = binary(term.operator, cast(LONG_LONG, term.left), term.right)
        return [binary(">=", exact, number(term.type.lowest)), binary("<=", exact, number(term.type.highest))]
    return [_wide_result_fits(term)]


def division_conditions(term: Arithmetic) -> DivisionConditions:
    type = term.type
    dividend = _converted(term.left, type)
    divisor = _converted(term.right, type)
    has_a_divisor = binary("!=", divisor, ZERO)
    if not type.signed:
        return DivisionConditions(has_a_divisor, TRUE)
    is_not_lowest = _simplified(binary("!=", dividend, Number(type.lowest, type)))
    is_not_minus_one = _simplified(binary("!=", divisor, Number(-1, type)))
    return DivisionConditions(has_a_divisor, any_of(is_not_lowest, is_not_minus_one))


def _converted(operand: Expr, type: Type) -> Expr:
    return Number(type.wrapped(operand.value), type) if isinstance(operand, Number) else cast(type, operand)


def _shift_conditions(term: Arithmetic) -> list[Expr]:
    type = term.type
    count = term.right
    conditions: list[Expr] = [binary(">=", count, ZERO), binary("<", count, number(type.bits))]
    if term.operator == "<<" and type.signed:
        largest = binary(">>", Number(type.highest, type), count)
        conditions += [binary(">=", term.left, ZERO), binary("<=", term.left, largest)]
    return conditions


def _wide_result_fits(term: Arithmetic) -> Expr:
    """For `+`, `-` or `*` on 64 bits. No wider type holds the exact result, so the wrapped result is tested."""
    type = term.type
    left = cast(type, term.left)
    right = cast(type, term.right)
    wrapped = cast(type, binary(term.operator, cast(UNSIGNED_LONG_LONG, left), cast(UNSIGNED_LONG_LONG, right)))
    if term.operator == "*":
        # A product fits if division undoes it. A division by 0 or by -1 may be undefined itself, so those come first.
        right_can_be_negated = binary("!=", right, Number(type.lowest, type))
        is_undone = binary("==", binary("/", wrapped, left), right)
        fits = Conditional(binary("==", left, number(-1)), right_can_be_negated, is_undone, INT)
        return any_of(binary("==", left, ZERO), fits)
    # A sum fits if it lies below `left` just when `right` is negative. For a difference, read "above".
    moves_as_if_negative = binary("<" if term.operator == "+" else ">", wrapped, left)
    return binary("==", binary("<", right, ZERO), moves_as_if_negative)


def _only_if(premise: Expr, condition: Expr) -> Expr:
    return TRUE if condition == TRUE else implies(premise, condition)


def _simplified(condition: Expr) -> Expr:
    """`TRUE` for a comparison that holds for all values in the intervals of its operands."""
    if not isinstance(condition, Comparison) or condition.operator in (">", "=="):
        return condition
    left = interval_of(condition.left)
    right = interval_of(condition.right)
    # An unsigned comparison first converts a negative operand to a large one.
    if min(left.low, right.low) < 0 and not common(condition.left.type, condition.right.type).signed:
        return condition
    always_holds = {
        "<": left.high < right.low,
        "<=": left.high <= right.low,
        ">=": left.low >= right.high,
        "!=": left.high < right.low or left.low > right.high,
    }
    return TRUE if always_holds[condition.operator] else condition


def _in_bounds(base: Expr, index: Expr, plan: Plan, cut: CutPoint) -> Expr:
    if not index.type.is_integer or not base.type.is_address:
        raise Unreadable("an index that is not an integer, or not one of an array")
    if base.type.is_pointer:
        return Readable(base, index)
    length = _length_of(base, plan, cut)
    if length is None:
        raise Unreadable("an array whose length is not known")
    # The comparison must be signed, so that a negative index does not count as a large one or the other way round.
    if not (index.type.promoted == INT and length.type.signed and length.type.bits <= INT.bits):
        index = cast(LONG_LONG, index)
        length = cast(LONG_LONG, length)
    return all_of(_simplified(binary(">=", index, ZERO)), _simplified(binary("<", index, length)))


def _length_of(array: Expr, plan: Plan, cut: CutPoint) -> Expr | None:
    """A variable length is spelled as in the declaration, if the variables in that cannot have changed since."""
    length = array.type.length
    if length is None or may_be_flexible(array):
        return None
    if isinstance(length, int):
        return number(length)
    declared = plan.declared_length(length)
    if declared and all(cut.has_in_scope(name) and plan.is_visible(name, cut) for name in declared.variables):
        return declared
    return Read(length) if cut.has_in_scope(length) else None
