"""What may be said at a cut, and when saying it is defined. This part is trusted."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from verijury.c.frontend.tree import NOWHERE
from verijury.c.invariants.plan import Cut, Plan
from verijury.c.invariants.terms.exchange import decoded
from verijury.c.invariants.terms.expression import (
    FALSE,
    PLACES,
    PURE,
    TRUE,
    Expr,
    Unreadable,
    Variable,
    all_of,
    any_of,
    binary,
    cast,
    implies,
    negation,
    number,
    operands,
    read,
)
from verijury.c.invariants.terms.printing import printed
from verijury.c.invariants.terms.types import ADDED, INT, LONG_LONG, UNSIGNED_LONG_LONG, Kind, common
from verijury.c.invariants.terms.values import may_overflow, span_of

#: A fact that names these holds for all their values.
INDICES = tuple(read(Variable(f"__vj_k{number}", INT, is_static=True)) for number in range(3))
READABLE = "__vj_readable"
_PART_LIMIT = 20_000


class Fact(NamedTuple):
    """`claim` as it is checked is `meaning`, which can neither trap nor overflow.

    A fact about an arbitrary index says nothing where its claim is undefined. Any other is false there.
    """

    cut: Cut
    claim: Expr
    meaning: Expr

    @property
    def dimensions(self) -> int:
        return dimensions_of(self.claim)


def dimensions_of(claim: Expr) -> int:
    return max((INDICES.index(one) + 1 for one in claim.walk() if one.op == "variable" and one in INDICES), default=0)


def fact_of(plan: Plan, cut: Cut, claim: Expr) -> Fact:
    """Raises `Unreadable`."""
    check_term(cut, claim)
    safe = defined(claim, plan, cut)
    meaning = implies(safe, claim) if dimensions_of(claim) else all_of(safe, claim)
    if sum(1 for _ in zip(meaning.walk(), range(_PART_LIMIT), strict=False)) == _PART_LIMIT:
        raise Unreadable("an expression that is too large")
    return Fact(cut, claim, meaning)


def term_at(plan: Plan, cut: Cut, data: Sequence[Any]) -> Expr:
    """One that was `encoded`. Raises `Unreadable`."""
    term = decoded(data, plan.unit.variables, cut.extra | {index.value.name: index for index in INDICES})
    check_term(cut, term)
    return term


def check_term(cut: Cut, term: Expr) -> None:
    """Raises `Unreadable` unless it computes a number from numbers that exist at the cut."""
    for part in term.walk():
        if part.op not in PURE:
            raise Unreadable("an operator that it does not evaluate")
        is_used = part is term or part.op not in PLACES
        if (is_used and not part.type.is_number) or part.type.kind is Kind.UNKNOWN:
            raise Unreadable("a value that is not a number")
        if part.op not in PLACES and not all(one.type.is_number for one in part.args):
            raise Unreadable("a value that is not a number")
        if part.op == "variable" and not (part in INDICES or part in cut.extra.values() or cut.has(part.value)):
            raise Unreadable("a variable that is not in scope")


def is_the_users(plan: Plan, cut: Cut, term: Expr) -> bool:
    """Whether the user's code has a name at the cut for all that it is about."""
    for part in term.walk():
        if part.op == "member" and part.value.startswith(ADDED):
            return False
        if part.op == "variable" and part.value.number is not None and not plan.is_visible(part.value, cut):
            return False
    return cut.at != NOWHERE


def shown(plan: Plan, fact: Fact) -> str:
    """For people: the arbitrary indices get names that the program does not use."""
    free = [name for name in ("k", "l", "m", "k1", "k2", "k3", "k_", "l_", "m_") if not plan.unit.is_a_name(name)]
    names = {index.value: name for index, name in zip(INDICES, free, strict=False)}
    names |= {old: f"\\old({printed(place)})" for old, place in plan.olds.items()}
    indices = ", ".join(printed(index, names) for index in INDICES[: fact.dimensions])
    if indices and fact.claim.op == "||":
        *others, conclusion = operands("||", fact.claim)
        premise = all_of(*map(negation, others))
        return f"for all int {indices} with {printed(premise, names)}: {printed(conclusion, names)}"
    return f"for all int {indices}: " * bool(indices) + printed(fact.claim, names)


def defined(term: Expr, plan: Plan, cut: Cut) -> Expr:
    """The condition under which evaluating the term is defined. Evaluating the condition always is."""
    op, args = term.op, term.args
    parts = [defined(one, plan, cut) for one in args]
    if op in ("&&", "||"):
        return all_of(parts[0], _if(args[0] if op == "&&" else negation(args[0]), parts[1]))
    if op == "?:":
        return all_of(parts[0], _if(args[0], parts[1]), _if(negation(args[0]), parts[2]))
    if op in ("index", "*p"):
        return all_of(*parts, _in_bounds(args[0], args[1] if args[1:] else FALSE, plan, cut))
    if op == "cast" and term.type.is_integer and not args[0].type.is_integer:
        raise Unreadable("a conversion of a real number to an integer")
    if op in ("%", "&", "|", "^", "<<", ">>", "~") and not all(one.type.is_integer for one in args):
        raise Unreadable(f"{op} on a real number")
    return all_of(*parts, *map(_unless_certain, own_conditions(term))) if term.type.is_integer else all_of(*parts)


def own_conditions(term: Expr) -> list[Expr]:
    """Those of an operator on integers, given that its operands are defined."""
    op, type, args = term.op, term.type, term.args
    if op in ("/", "%"):
        left, right = (cast(type, one) if one.op != "number" else number(type.wrapped(one.value), type) for one in args)
        signs = [_unless_certain(binary("!=", one, number(n, type))) for one, n in ((left, type.lowest), (right, -1))]
        return [binary("!=", right, FALSE), *[any_of(*signs)] * type.signed]
    if op in ("<<", ">>"):
        counts = [binary(">=", args[1], FALSE), binary("<", args[1], number(type.bits))]
        fits = [binary(">=", args[0], FALSE), binary("<=", args[0], binary(">>", number(type.highest, type), args[1]))]
        return counts + fits * (op == "<<" and type.signed)
    if not may_overflow(term):
        return []
    if op == "negate":
        return [binary("!=", args[0], number(type.lowest, type))]
    if type.bits <= 32:
        exact = binary(op, cast(LONG_LONG, args[0]), args[1])
        return [binary(">=", exact, number(type.lowest)), binary("<=", exact, number(type.highest))]
    left, right = (cast(type, one) for one in args)
    wrapped = cast(type, binary(op, cast(UNSIGNED_LONG_LONG, left), cast(UNSIGNED_LONG_LONG, right)))
    if op == "*":
        unless_lowest = binary("!=", right, number(type.lowest, type))
        undone = Expr(
            "?:", INT, (binary("==", left, number(-1)), unless_lowest, binary("==", binary("/", wrapped, left), right))
        )
        return [any_of(binary("==", left, FALSE), undone)]
    return [binary("==", binary("<", right, FALSE), binary("<" if op == "+" else ">", wrapped, left))]


def _if(premise: Expr, condition: Expr) -> Expr:
    return TRUE if condition == TRUE else implies(premise, condition)


def _unless_certain(condition: Expr) -> Expr:
    """`TRUE` for a comparison that the ranges of its operands settle."""
    if condition.op not in ("<", "<=", ">=", "!="):
        return condition
    (low, high), (other_low, other_high) = map(span_of, condition.args)
    if min(low, other_low) < 0 and not common(*(one.type for one in condition.args)).signed:
        return condition
    settled = {"<": high < other_low, "<=": high <= other_low, ">=": low >= other_high}
    return TRUE if settled.get(condition.op, high < other_low or low > other_high) else condition


def _in_bounds(base: Expr, index: Expr, plan: Plan, cut: Cut) -> Expr:
    if not index.type.is_integer or not base.type.is_address:
        raise Unreadable("an index that is not an integer, or not one of an array")
    if base.type.kind is Kind.POINTER:
        return Expr("call", INT, (base, index), READABLE)
    if (length := length_of(base, plan, cut)) is None:
        raise Unreadable("an array whose length is not known")
    is_wide = index.type.bits > 32 or length.type.bits > 32 or not (index.type.promoted.signed and length.type.signed)
    below = binary("<", cast(LONG_LONG, index) if is_wide else index, cast(LONG_LONG, length) if is_wide else length)
    return all_of(_unless_certain(binary(">=", below.args[0], FALSE)), _unless_certain(below))


def length_of(array: Expr, plan: Plan, cut: Cut) -> Expr | None:
    """A variable length is spelled as in the declaration, if the variables in that cannot have changed since."""
    length = array.type.length
    if array.op == "member" and (array.type.count or 0) <= 1:
        return None
    if length is None or length.op == "number":
        return length
    written = plan.lasting_value(length.value)
    if written and all(cut.has(one) and plan.is_visible(one, cut) for one in written.variables):
        return written
    return length if cut.has(length.value) else None
