"""Guesses at what holds in each mode. Induction keeps those that it can prove."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from verijury.scr.expression import COMPARISONS, TRUE, Expr, before, nodes, of, old, reads
from verijury.scr.machine import Machine, evaluator
from verijury.scr.spec import Spec, State
from verijury.scr.walks import Walker

GUESS_LIMIT = 3_000
#: Walks may evaluate so many tables to weed guesses out.
_EFFORT = 40_000


class Guess(NamedTuple):
    """`fact` holds whenever the mode class `variable` is in `mode`, or always if there is no `variable`."""

    variable: int | None
    mode: int
    fact: Expr

    def expr(self, spec: Spec) -> Expr:
        if self.variable is None:
            return self.fact
        return of("=>", of("=", old(self.variable), spec.variables[self.variable].type.constant(self.mode)), self.fact)


def guesses(machine: Machine) -> list[Guess]:
    """Those that hold on some random walks. Past the limit, each mode keeps its share, nearest variables first."""
    spec, states = machine.spec, _samples(machine)
    facts = _facts(spec)
    tests = {fact: evaluator(fact, machine.width) for fact in facts}

    def holding(own: Sequence[Expr], where: Sequence[State]) -> Iterator[Expr]:
        return (fact for fact in own if all(map(tests[fact], where)))

    groups = [[Guess(None, 0, fact) for fact in holding(facts, states)]]
    for index, variable in enumerate(spec.variables):
        if variable.role == "mode" and variable.type.size <= 200:
            near = _neighbours(spec, index)
            own = sorted((f for f in facts if reads(f) != [index]), key=lambda fact: not near.issuperset(reads(fact)))
            for mode in variable.type.values:
                where = [state for state in states if state[index] == mode]
                groups.append([Guess(index, mode, fact) for fact in islice(holding(own, where), GUESS_LIMIT // 10)])
    return list(islice((guess for turn in zip_longest(*groups) for guess in turn if guess), GUESS_LIMIT))


def _samples(machine: Machine) -> list[State]:
    walker, seen = Walker(machine, 0), {machine.spec.initial: None}
    for _ in range(_EFFORT // (len(machine.spec.tables) + 10) // 60 + 1):
        seen |= {
            state: None
            for _, state in islice(walker.walk(machine.spec.initial), 60)
            if machine.out_of_range(state) is None
        }
    return list(seen)


def _neighbours(spec: Spec, mode_class: int) -> set[int]:
    groups = ({table.variable, *reads(*table.expressions)} for table in spec.tables)
    return {one for group in groups if mode_class in group for one in group}


def _facts(spec: Spec) -> list[Expr]:
    """Each value that a variable may lack, each bound that the text suggests, and its comparisons both ways."""
    claims = (claim.on_step for claim in (*spec.assumptions, *spec.assertions))
    expressions = [*claims, *(expr for table in spec.tables for expr in table.expressions)]
    numbers: dict[int, set[int]] = defaultdict(set)
    relations: dict[Expr, None] = {}
    for node in nodes(*expressions):
        if node.op in COMPARISONS and (read := reads(node)):
            for index in read:
                numbers[index] |= _numbers(node)
            is_of_one_state = not (reads(node, states=("old",)) and reads(node, states=("new",)))
            if len(read) > 1 and is_of_one_state:
                relations |= {before(node): None, of("not", before(node)): None}
    for table in spec.tables:
        numbers[table.variable] |= _numbers(*(row.value for row in table.rows))
    facts: list[Expr] = []
    for index, variable in enumerate(spec.variables):
        own, name = variable.type, old(index)
        if own.kind == "bool":
            facts += [name, of("not", name)]
        elif own.kind == "literal":
            facts += [of("!=", name, own.constant(value)) for value in own.values]
        else:
            near = {number + step for number in (*numbers[index], variable.initial) for step in (-1, 0, 1)}
            cuts = sorted(
                one for one in (own.values if own.size <= 12 else near) if one + 1 in own.values and one in own.values
            )
            facts += [
                of(op, name, own.constant(cut + more)) for cut in cuts[:60] for op, more in (("<=", 0), (">=", 1))
            ]
    return [fact for fact in (*facts, *relations) if fact != TRUE]


def _numbers(*expressions: Expr) -> set[int]:
    signed = (node for node in nodes(*expressions) if (node.args[0] if node.op == "neg" else node).op == "int")
    return {-node.args[0].value if node.args else node.value for node in signed}
