"""Candidates as C that does not overflow."""

from functools import reduce

from verijury.c.invariants.guess.regions import Candidate
from verijury.c.invariants.terms.expression import FALSE, PLACES, Expr, all_of, binary, cast, implies, negation, number
from verijury.c.invariants.terms.types import INT, LONG_LONG, UNSIGNED_LONG_LONG, Type, common, integer
from verijury.c.invariants.terms.values import may_overflow

_Terms = list[tuple[Expr, int]]
_MIRRORED = {"<=": ">=", "<": ">", ">=": "<=", ">": "<"}


def spelled(candidate: Candidate) -> Expr:
    premises = [_in_c(premise) for premise in candidate.premises]
    return implies(all_of(*premises), _in_c(candidate.body))


def _in_c(expression: Expr) -> Expr:
    op, args = expression.op, expression.args
    if op in PLACES:
        return expression
    if args and args[0].op == "sum":
        return _relation(op, args[0])
    if args and args[0].op == "%" and args[0].args[0].op == "sum":
        divisible = _congruence(args[0].args[0], args[0].args[1].value)
        return divisible if op == "==" else negation(divisible)
    if op in ("==", "!=") and any(map(may_overflow, args)) and all(one.type.is_integer for one in args):
        return binary(op, *_unsigned_operands(args, common(args[0].type, args[1].type)))
    if may_overflow(expression):
        return cast(expression.type, _unsigned(expression, expression.type))
    return expression.mapped(_in_c)


def _unsigned(term: Expr, type: Type) -> Expr:
    """It has the same bits as the term would have if it wrapped."""
    if term.type != type or not may_overflow(term):
        return _in_c(term)
    if term.op in ("negate", "<<"):
        first = cast(integer(type.bits, False), _unsigned(term.args[0], type))
        return Expr(term.op, first.type, (first, *map(_in_c, term.args[1:])))
    return binary(term.op, *_unsigned_operands(term.args, type))


def _unsigned_operands(args: tuple[Expr, ...], type: Type) -> list[Expr]:
    wanted, operands = integer(type.bits, False), [_unsigned(one, type) for one in args]
    if wanted not in (one.type for one in operands):
        which = int(operands[0].op == "number")
        inner = operands[which]
        operands[which] = cast(wanted, inner.args[0] if inner.op == "cast" and inner.type == type else inner)
    return operands


def _sides(total: Expr) -> tuple[_Terms, _Terms]:
    pairs = list(zip(total.args, total.value[1:], strict=True))
    return [(atom, n) for atom, n in pairs if n > 0], [(atom, -n) for atom, n in pairs if n < 0]


def _relation(op: str, total: Expr) -> Expr:
    (left, right), constant = _sides(total), -total.value[0]
    if not left and not (len(right) == 1 and not constant and op in ("<=", "<")):
        left, right, constant, op = right, left, -constant, _MIRRORED.get(op, op)
    if right and (op, constant) in (("<=", -1), ("<", 1)):
        op, constant = "<" if op == "<=" else "<=", 0
    is_wide = any(atom.type.bits > 32 for atom in total.args)
    is_modular = any(atom.type == UNSIGNED_LONG_LONG for atom in total.args) or (is_wide and op in ("==", "!="))
    type = UNSIGNED_LONG_LONG if is_modular else LONG_LONG
    if is_modular and constant < 0 and right:
        return binary(op, _sum(left, -constant, type), _sum(right, 0, type))
    first, second = _sum(left, 0, type), _sum(right, constant, type)
    is_mixed = not common(first.type, second.type).signed and any(
        one.type.promoted.signed and one.variables for one in (first, second)
    )
    if not is_modular and (is_mixed or (constant < 0 and not first.type.promoted.signed)):
        first = cast(LONG_LONG, first)
    return binary(op, first, second)


def _congruence(total: Expr, modulus: int) -> Expr:
    (left, right), constant = _sides(total), total.value[0]
    if modulus in (1 << 32, 1 << 64):
        type = integer(modulus.bit_length() - 1, False)
        sides = _sum(left, max(constant, 0) % modulus, type), _sum(right, max(-constant, 0) % modulus, type)
        return binary("==", *(cast(type, side) if side.variables else side for side in sides))
    if len(total.args) == 1 and total.value[1] == 1 and (not constant or not total.args[0].type.signed):
        return binary("==", binary("%", total.args[0], number(modulus)), number(-constant % modulus))
    is_modular = modulus & (modulus - 1) == 0
    type = (UNSIGNED_LONG_LONG if modulus > INT.highest else integer(32, False)) if is_modular else LONG_LONG
    value = cast(type, _sum(left, constant, type))
    value = binary("-", value, _sum(right, 0, type)) if right else value
    return binary("==", binary("%", value, number(modulus)), FALSE)


def _sum(terms: _Terms, constant: int, type: Type) -> Expr:
    if len(terms) == 1 and terms[0][1] == 1 and not constant:
        return terms[0][0]
    parts = [
        binary("*", number(n), cast(type, atom)) if n != 1 else atom if index else cast(type, atom)
        for index, (atom, n) in enumerate(terms)
    ]
    if not parts:
        return number(constant)
    value = reduce(lambda left, right: binary("+", left, right), parts)
    return binary("+" if constant > 0 else "-", value, number(abs(constant))) if constant else value
