"""Candidate invariants: what may be stated at a cut point, and how it is shown. This part is trusted."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from verijury.c.frontend.tree import NOWHERE
from verijury.c.invariants.cut_points import CutPoint
from verijury.c.invariants.definedness import defined
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.constructors import all_of, flattened, implies, negation
from verijury.c.invariants.terms.exchange import Encoded, decoded
from verijury.c.invariants.terms.expression import Expr, Member, Place, Read, Unreadable
from verijury.c.invariants.terms.printing import printed
from verijury.c.invariants.terms.types import ADDED, INT, Kind, Variable

#: The arbitrary indices, which are Skolem constants. The cut program gives them any values when it starts and never
#: changes them, so a candidate that is proved for these holds for all indices.
INDICES = tuple(Read(Variable(f"__vj_k{number}", INT, is_static=True)) for number in range(3))
#: The values for which a candidate's first arbitrary indices are instantiated.
Instance = tuple[Expr, ...]
#: A guard repeats the operands of what it guards, so nested operators can make it exponentially large.
_NODE_LIMIT = 20_000
#: People see the arbitrary indices under the first of these names that the program does not use.
_INDEX_NAMES = ("k", "l", "m", "k1", "k2", "k3", "k_", "l_", "m_")


class Candidate(NamedTuple):
    """A condition that may be an invariant at a cut point."""

    cut: CutPoint
    condition: Expr
    #: The condition as it is checked, which can neither trap nor overflow. Where `condition` is undefined, this is
    #: true if it is about an arbitrary index, and else false.
    guarded: Expr

    @property
    def dimensions(self) -> int:
        return dimensions_of(self.condition)


class Annotation(NamedTuple):
    """The candidates of a whole program."""

    candidates: tuple[Candidate, ...] = ()
    #: For each cut point, the indices at which its quantified candidates are assumed, besides the arbitrary ones.
    instances: Mapping[CutPoint, Sequence[Instance]] = {}


def dimensions_of(term: Expr) -> int:
    """How many arbitrary indices it is quantified over: all up to the last one that it names."""
    named = (part for part in term.walk() if isinstance(part, Read) and part in INDICES)
    return max((INDICES.index(index) + 1 for index in named), default=0)


def candidate_at(plan: Plan, cut: CutPoint, condition: Expr) -> Candidate:
    """Raises `Unreadable`."""
    _check_term(cut, condition)
    is_defined = defined(condition, plan, cut)
    guarded = implies(is_defined, condition) if dimensions_of(condition) else all_of(is_defined, condition)
    if len(list(islice(guarded.walk(), _NODE_LIMIT))) == _NODE_LIMIT:
        raise Unreadable("an expression that is too large")
    return Candidate(cut, condition, guarded)


def term_at(plan: Plan, cut: CutPoint, data: Encoded) -> Expr:
    """The term that the data encodes. Raises `Unreadable`."""
    indices = {index.variable.name: index for index in INDICES}
    term = decoded(data, plan.unit.variables, {**cut.ghosts, **indices})
    _check_term(cut, term)
    return term


def _check_term(cut: CutPoint, term: Expr) -> None:
    """Raises `Unreadable` unless it computes a number from numbers that exist at the cut point."""
    for part in term.walk():
        if not part.is_pure_node:
            raise Unreadable("an operator that it does not evaluate")
        # An array, a pointer or a record may only be the way to a number within it.
        must_be_numbers = [term] if part is term else []
        if not isinstance(part, Place):
            must_be_numbers += [part, *part.operands]
        if part.type.kind is Kind.UNKNOWN or not all(value.type.is_number for value in must_be_numbers):
            raise Unreadable("a value that is not a number")
        if isinstance(part, Read):
            is_ghost = part in INDICES or part in cut.ghosts.values()
            if not is_ghost and not cut.has_in_scope(part.variable):
                raise Unreadable("a variable that is not in scope")


def is_in_users_terms(plan: Plan, cut: CutPoint, term: Expr) -> bool:
    """Whether the cut point is in the user's code, and that code has a name there for all that the term is about."""
    for part in term.walk():
        match part:
            case Member(_, name) if name.startswith(ADDED):
                return False
            case Read(variable) if variable.number is not None and not plan.is_visible(variable, cut):
                return False
    return cut.at != NOWHERE


def shown(plan: Plan, candidate: Candidate) -> str:
    """For people."""
    free_names = [name for name in _INDEX_NAMES if not plan.unit.uses_name(name)]
    names = {index.variable: name for index, name in zip(INDICES, free_names, strict=False)}
    names |= {old: f"\\old({printed(place)})" for old, place in candidate.cut.old_values.items()}
    if not candidate.dimensions:
        return printed(candidate.condition, names)
    quantifier = "for all int " + ", ".join(printed(index, names) for index in INDICES[: candidate.dimensions])
    *alternatives, conclusion = flattened("||", candidate.condition)
    if alternatives:
        premise = all_of(*map(negation, alternatives))
        quantifier += f" with {printed(premise, names)}"
    return f"{quantifier}: {printed(conclusion, names)}"
