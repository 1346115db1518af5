"""SMT-LIB terms as text. Python builds text much faster than it builds Z3's objects."""

from collections.abc import Iterable

from verijury.c.invariants.terms.types import Type


class Formula(str):
    """A term of sort Bool."""


#: A plain `str` is a term of sort Int, or an array. An `int` is a constant.
Term = int | str
ALWAYS = Formula("true")
NEVER = Formula("false")


def as_int(term: Term) -> str:
    if isinstance(term, int):
        return str(term) if term >= 0 else f"(- {-term})"
    return f"(ite {term} 1 0)" if isinstance(term, Formula) else term


def as_bool(term: Term) -> Formula:
    if isinstance(term, int):
        return ALWAYS if term else NEVER
    return term if isinstance(term, Formula) else Formula(f"(distinct {term} 0)")


def negated(term: Term) -> Formula:
    condition = as_bool(term)
    if condition == ALWAYS:
        return NEVER
    if condition == NEVER:
        return ALWAYS
    return Formula(f"(not {condition})")


def conjunction(terms: Iterable[Term]) -> Formula:
    return _joined("and", terms, neutral=ALWAYS, absorbing=NEVER)


def disjunction(terms: Iterable[Term]) -> Formula:
    return _joined("or", terms, neutral=NEVER, absorbing=ALWAYS)


def _joined(connective: str, terms: Iterable[Term], neutral: Formula, absorbing: Formula) -> Formula:
    parts = [part for part in dict.fromkeys(map(as_bool, terms)) if part != neutral]
    if absorbing in parts:
        return absorbing
    if not parts:
        return neutral
    return parts[0] if len(parts) == 1 else Formula(f"({connective} {' '.join(parts)})")


def if_then_else(condition: Term, then: Term, otherwise: Term) -> Term:
    test = as_bool(condition)
    if test == NEVER:
        return otherwise
    if test == ALWAYS or then == otherwise:
        return then
    if isinstance(then, Formula) and isinstance(otherwise, Formula):
        return Formula(f"(ite {test} {then} {otherwise})")
    return f"(ite {test} {as_int(then)} {as_int(otherwise)})"


def in_range(term: Term, type: Type) -> Formula:
    return Formula(f"(<= {as_int(type.lowest)} {as_int(term)} {type.highest})")


def sort_of(dimensions: int) -> str:
    """Of an array of integers with so many indices, or of an integer."""
    return f"(Array Int {sort_of(dimensions - 1)})" if dimensions else "Int"
