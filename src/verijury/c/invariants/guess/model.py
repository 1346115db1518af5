"""The cut program as one formula, in which a Boolean stands for the facts that are assumed at each pass of a cut."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend.protocol import END, ERROR, GAP, IS_BELOW, IS_FAR, PRIMITIVES, SAME_OBJECT, STOP
from verijury.c.invariants.facts import INDICES, READABLE
from verijury.c.invariants.flow.cycles import in_order
from verijury.c.invariants.flow.graph import Function, Step
from verijury.c.invariants.guess.evaluator import Evaluator
from verijury.c.invariants.guess.memory import Address, Block, Key, State, Value
from verijury.c.invariants.guess.smt import NO, YES, Truth, joined, negated, truth, whole
from verijury.c.invariants.plan import LEMMA, LOOP, STATEMENT, Cut, Plan
from verijury.c.invariants.terms.expression import Expr
from verijury.c.invariants.terms.types import INT, integer
from verijury.c.invariants.vocabulary import Vocabulary
from verijury.c.properties import ASSERTIONS, DEFINED, MEMORY, UNREACH
from verijury.core.verdict import GaveUp

_LINE_LIMIT = 60_000
#: Core C calls it where one of its own checks of memory fails.
_FAULT = f"{library.MODEL}fault"
#: A step, and the loops around it whose heads the run has passed.
_Position = tuple[Step, frozenset[Cut]]


class TooLarge(GaveUp):
    pass


class Visit(NamedTuple):
    """A run gets here if `guard` holds. At a cut, its facts are checked of `atoms`. Elsewhere the run fails."""

    guard: Truth
    sure: frozenset[int]
    possible: frozenset[int]
    cut: Cut | None = None
    atoms: tuple[str, ...] = ()


class Assumption(NamedTuple):
    """`instances` has a cut's atoms, first for the arbitrary indices and then for so many other values."""

    literal: str
    cut: Cut
    instances: list[tuple[int, tuple[str, ...]]]


class Model(Evaluator):
    def __init__(
        self,
        plan: Plan,
        words: Mapping[Cut, Vocabulary],
        instances: Mapping[Cut, Sequence[tuple[Expr, ...]]],
        property_name: str,
        required: Mapping[Cut, Sequence[Expr]],
    ) -> None:
        """That one of the `required` conditions does not hold at its cut is a failure too."""
        super().__init__(plan.unit.word, property_name)
        self._plan, self._words, self._instances, self._required = plan, words, instances, required
        self.checks: list[Visit] = []
        self.failures: list[Visit] = []
        self.assumptions: list[Assumption] = []
        self._active: list[Function] = []
        self._orders: dict[Function, list[_Position]] = {}
        self._cuts: dict[Step, list[Cut]] = defaultdict(list)
        self._around: dict[Step, set[Cut]] = defaultdict(set)
        for cut in plan.cuts:
            self._cuts[cut.point.step] += [cut] * (cut.kind in (LOOP, STATEMENT, LEMMA))
            for step in cut.steps:
                self._around[step].add(cut)
        for declaration in plan.unit.statics:
            self.declare(declaration)
        main = plan.unit.functions["main"]
        for variable in (*(index.value for index in INDICES), *main.parameters):
            self.fill(Address(variable), variable.type)
        self._run(main)

    def fail(self, condition: Truth) -> None:
        if (guard := joined("and", (self.state.guard, condition))) != NO:
            self.failures.append(Visit(Truth(self.named(guard)), self.state.sure, self.state.possible))
            self.assume(negated(condition))

    def call(self, call: Expr) -> Value:
        name, unit = call.value, self._plan.unit
        if name == _FAULT:
            self.fail(YES if self.watched == MEMORY else NO)
            return None
        if function := unit.functions.get(name):
            values = [
                self.converted(one, parameter.type)
                for one, parameter in zip(call.args, function.parameters, strict=False)
            ]
            return self._call(function, values)
        if name == READABLE:
            base = self.value(call.args[0])
            return self.is_in_bounds(base.moved(self.number(call.args[1])) if isinstance(base, Address) else None)
        if name in ("malloc", "calloc", "alloca", "__builtin_alloca", library.BUFFER) and call.args:
            sizes = [self.converted(one, integer(unit.word, False)) for one in call.args]
            factors = " ".join(whole(one) for one in sizes if isinstance(one, int | str))
            return Block(f"(* 1 {factors})", name == "calloc")
        for one in call.args:
            self.value(one)
        if name in (SAME_OBJECT, IS_BELOW, IS_FAR):
            # They ask whether a write goes to a constant or a pointer has strayed. No invariant would say that.
            return 0
        if name == GAP or (name == ERROR and self.watched in (UNREACH, ASSERTIONS, DEFINED)):
            self.fail(YES)
        if name in (GAP, ERROR, STOP, END):
            self.state.guard = NO
        elif not (name.startswith(library.NONDET) or name in library.OUTPUT or name in PRIMITIVES or name == "free"):
            self.is_inexact = True
        return self.arbitrary(call.type)

    def _call(self, function: Function, values: list[Value]) -> Value:
        keys = (
            [key for key in self.state.values if key[0].function == function.name and not key[0].is_static]
            if function in self._plan.contracts
            else []
        )
        saved = {key: self.state.values[key] for key in keys}
        for parameter, value in zip(function.parameters, values, strict=False):
            self.put(Address(parameter), parameter.type, value)
        result = Address(function.result)
        self.fill(result, function.result.type)
        if contract := self._plan.contracts.get(function):
            self._summarise(function, *contract)
        else:
            self._run(function)
        value = result if function.result.type.record else self.state.values.get(result[:2])
        self.state.values |= saved
        return value

    def _summarise(self, function: Function, before: Cut, after: Cut) -> None:
        self._check(before)
        if function not in self._active:
            caller, self.state = self.state, self.state.copy()
            self._forget(before)
            self._assume(before)
            kept = self._remember(after)
            self._active.append(function)
            self._run(function)
            self._active.pop()
            self.state.values |= kept
            self._check(after)
            self.state = caller
        self._remember(after)
        self._forget(after)
        self._assume(after)

    def _remember(self, after: Cut) -> dict[Key, Value]:
        olds = self._plan.olds_of(after)
        for old, place in olds.items():
            self.store(Address(old), self.value(place))
        keys = [Address(variable)[:2] for variable in (*olds, *after.function.parameters)]
        return {key: self.state.values.get(key) for key in keys}

    def _run(self, function: Function) -> None:
        if len(self.lines) > _LINE_LIMIT:
            raise TooLarge
        start: _Position = (function.entry, frozenset())
        if function not in self._orders:
            self._orders[function] = in_order([start], self._successors)
        waiting: dict[_Position, list[State]] = defaultdict(list, {start: [self.state]})
        ends: list[State] = []
        for position in (position for position in self._orders[function] if position in waiting):
            step, passed = position
            self.merge(waiting.pop(position))
            for cut in self._cuts[step]:
                self._check(cut)
                if cut.kind != STATEMENT and cut not in passed:
                    self._forget(cut)
                    self._assume(cut)
            successors = self._successors(position)
            if successors[1:] and step.expression:
                condition = truth(self.named(truth(self.number(step.expression))))
                states = [self.state.copy(), self.state]
                for self.state, premise in zip(states, (condition, negated(condition)), strict=True):
                    self.assume(premise)
            else:
                if step.expression:
                    self.value(step.expression)
                states = [self.state]
            ends += states * (step is function.exit)
            for successor, state in zip(successors, states, strict=False):
                if state.guard != NO:
                    waiting[successor].append(state)
        self.merge(ends or [State(self.state.values.copy(), NO)])

    def _successors(self, position: _Position) -> list[_Position]:
        step, passed = position
        heads = {cut for cut in self._cuts[step] if cut.kind == LOOP}
        return [] if heads & passed else [(one, (passed | heads) & self._around[one]) for one in step.successors]

    def _forget(self, cut: Cut) -> None:
        self.is_inexact |= bool(cut.declined)
        watched, self.watched = self.watched, ""
        stores = [step.expression for step in cut.function.steps if step in cut.steps and step.expression]
        guessed = [
            part.args[0] for one in stores for part in one.walk() if part.op == "=" and part.args[0].op == "variable"
        ]
        for place in guessed if cut.declined else cut.numbers:
            self.store(self.address(place), self.arbitrary(place.type))
        for place in cut.objects:
            if address := self.address(place):
                self.fill(Address(address.owner), address.owner.type)
        self.watched = watched

    def _check(self, cut: Cut) -> None:
        for condition in self._required.get(cut, ()):
            self.fail(negated(self.number(condition)))
        if cut in self._words and self.state.guard != NO:
            atoms = self._atoms(cut)
            self.checks.append(Visit(self.state.guard, self.state.sure, self.state.possible, cut, atoms))

    def _assume(self, cut: Cut) -> None:
        for condition in self._required.get(cut, ()):
            self.assume(self.number(condition))
        if cut not in self._words:
            return
        instances = [(0, self._atoms(cut))]
        watched, self.watched = self.watched, ""
        keys = [Address(index.value)[:2] for index in INDICES]
        arbitrary = {key: self.state.values[key] for key in keys}
        for terms in self._instances.get(cut, ()):
            values = [self.converted(term, INT) for term in terms]
            self.state.values |= dict(zip(keys, values, strict=False))
            instances.append((len(terms), self._atoms(cut)))
            self.state.values |= arbitrary
        self.watched = watched
        number = {len(self.assumptions)}
        self.assumptions.append(Assumption(self.fresh("Bool"), cut, instances))
        self.assume(Truth(self.assumptions[-1].literal))
        self.state.sure |= number
        self.state.possible |= number

    def _atoms(self, cut: Cut) -> tuple[str, ...]:
        watched, self.watched = self.watched, ""
        exactness = self.is_inexact, self.arithmetic.is_inexact
        atoms = tuple(whole(self.named(whole(self.number(atom)))) for atom in self._words[cut].atoms)
        self.watched, (self.is_inexact, self.arithmetic.is_inexact) = watched, exactness
        return atoms
