"""Candidate invariants: what may hold always, or in one mode.

Induction keeps those that it can prove, so nothing here is trusted. The limits only bound its work.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from verijury.scr.expression import (
    COMPARISONS,
    Constant,
    Expr,
    Op,
    Operation,
    Side,
    Sort,
    before,
    equal,
    implies,
    nodes,
    not_,
    old,
    operation,
    unequal,
    variables_read,
)
from verijury.scr.machine import Machine, evaluator
from verijury.scr.spec import Role, Spec, State, Variable
from verijury.scr.walks import Walker

_CANDIDATE_LIMIT = 3_000
_CANDIDATES_PER_MODE = 300
#: A mode class with more modes gets no candidates of its own.
_MODE_LIMIT = 200
#: An integer type of up to so many values has a bound at each. A wider one has bounds only near the text's numbers.
_SMALL_TYPE = 12
_CUTS_PER_VARIABLE = 60
#: The walks that weed candidates out may evaluate about so many tables.
_EFFORT = 40_000
_WALK_LENGTH = 60


class Mode(NamedTuple):
    """The states in which the variable `mode_class` has `value`."""

    mode_class: int
    value: int


class Candidate(NamedTuple):
    """`predicate` holds whenever the specification is in `mode`, or always if there is no mode."""

    mode: Mode | None
    predicate: Expr

    def formula(self, spec: Spec) -> Expr:
        if self.mode is None:
            return self.predicate
        mode_class, value = self.mode
        return implies(equal(old(mode_class), spec.constant(mode_class, value)), self.predicate)


def candidates(machine: Machine) -> list[Candidate]:
    """The candidates that hold on some random walks. Past the limit, each mode keeps an equal share."""
    spec = machine.spec
    samples = _sample_states(machine)
    predicates = _predicates(spec)
    tests = {predicate: evaluator(predicate, machine.width) for predicate in predicates}

    def surviving(mode: Mode | None, tried: Sequence[Expr], states: Sequence[State]) -> Iterator[Candidate]:
        return (Candidate(mode, predicate) for predicate in tried if all(map(tests[predicate], states)))

    groups = [list(surviving(None, predicates, samples))]
    for mode_class in spec.with_role(Role.MODE):
        modes = spec.variables[mode_class].type
        if modes.size > _MODE_LIMIT:
            continue
        ranked = _nearest_first(spec, mode_class, predicates)
        for value in modes.values:
            in_mode = [state for state in samples if state[mode_class] == value]
            groups.append(list(islice(surviving(Mode(mode_class, value), ranked, in_mode), _CANDIDATES_PER_MODE)))
    in_turns = chain.from_iterable(zip_longest(*groups))
    return list(islice((candidate for candidate in in_turns if candidate is not None), _CANDIDATE_LIMIT))


def _sample_states(machine: Machine) -> list[State]:
    initial = machine.spec.initial
    walker = Walker(machine, seed=0)
    # Drawing and checking a step is counted as ten more tables.
    steps = _EFFORT // (len(machine.spec.tables) + 10)
    states = [initial]
    for _ in range(steps // _WALK_LENGTH + 1):
        for _, successor in islice(walker.walk(initial), _WALK_LENGTH):
            if machine.out_of_range(successor) is None:
                states.append(successor)
    return list(dict.fromkeys(states))


def _nearest_first(spec: Spec, mode_class: int, predicates: Sequence[Expr]) -> list[Expr]:
    """The predicates to try in each mode of a class. Those on variables that share a table with it come first."""
    neighbours: set[int] = set()
    for table in spec.tables:
        in_table = {table.variable, *variables_read(*table.expressions)}
        if mode_class in in_table:
            neighbours |= in_table
    near: list[Expr] = []
    far: list[Expr] = []
    for predicate in predicates:
        variables = variables_read(predicate)
        if variables == [mode_class]:
            continue
        if neighbours.issuperset(variables):
            near.append(predicate)
        else:
            far.append(predicate)
    return near + far


def _predicates(spec: Spec) -> list[Expr]:
    """Predicates on each single variable, and then the text's comparisons of several variables, both ways."""
    suggested: dict[int, set[int]] = defaultdict(set)
    relations: list[Expr] = []
    for node in nodes(*spec.claim_expressions, *spec.table_expressions):
        if isinstance(node, Operation) and node.op in COMPARISONS:
            compared = variables_read(node)
            for index in compared:
                suggested[index] |= _numbers_in(node)
            if len(compared) > 1 and not _reads_both_states(node):
                relations += [before(node), not_(before(node))]
    for table in spec.tables:
        suggested[table.variable] |= _numbers_in(*(row.value for row in table.rows))
    predicates: list[Expr] = []
    for index, variable in enumerate(spec.variables):
        predicates += _predicates_on(index, variable, suggested[index])
    return [*predicates, *dict.fromkeys(relations)]


def _reads_both_states(expr: Expr) -> bool:
    return all(variables_read(expr, side=side) for side in Side)


def _predicates_on(index: int, variable: Variable, suggested: set[int]) -> Iterator[Expr]:
    """Each value that it may lack, or for an integer each bound that it may keep."""
    type_ = variable.type
    match type_.sort:
        case Sort.BOOL:
            yield old(index)
            yield not_(old(index))
        case Sort.LITERAL:
            for code in type_.values:
                yield unequal(old(index), type_.constant(code))
        case Sort.INT:
            for cut in _cuts(variable, suggested):
                yield operation(Op.LE, old(index), type_.constant(cut))
                yield operation(Op.GE, old(index), type_.constant(cut + 1))


def _cuts(variable: Variable, suggested: set[int]) -> list[int]:
    """The values after which the variable's type is cut into a lower and an upper part."""
    type_ = variable.type
    if type_.size <= _SMALL_TYPE:
        cuts = set(type_.values)
    else:
        cuts = {number + offset for number in (*suggested, variable.initial) for offset in (-1, 0, 1)}
    return sorted(cut for cut in cuts if type_.low <= cut < type_.high)[:_CUTS_PER_VARIABLE]


def _numbers_in(*expressions: Expr) -> set[int]:
    """A negated number is there with both signs."""
    numbers = set()
    for node in nodes(*expressions):
        match node:
            case Constant(Sort.INT, value):
                numbers.add(value)
            case Operation(Op.NEGATE, (Constant(Sort.INT, value),)):
                numbers.add(-value)
    return numbers
