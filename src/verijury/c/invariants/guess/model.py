"""The cut program as one formula. At each pass of a cut point, a Boolean stands for the candidates that are assumed.

So the formula is built once, and serves for every set of candidates.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend.protocol import END, ERROR, GAP, IS_BELOW, IS_FAR, PRIMITIVES, SAME_OBJECT, STOP
from verijury.c.invariants.candidates import INDICES, Instance
from verijury.c.invariants.cut_points import Contract, CutKind, CutPoint
from verijury.c.invariants.flow.cycles import reverse_postorder
from verijury.c.invariants.flow.graph import Function, Step
from verijury.c.invariants.guess.evaluator import Evaluator
from verijury.c.invariants.guess.memory import Address, Block, Key, State, Value
from verijury.c.invariants.guess.smt import ALWAYS, NEVER, Formula, Term, as_bool, as_int, conjunction, negated
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.expression import Assign, Call, Expr, Read
from verijury.c.invariants.terms.types import INT, unsigned
from verijury.c.invariants.vocabulary import Vocabulary
from verijury.c.properties import ASSERTIONS, DEFINED, MEMORY, UNREACH
from verijury.core.verdict import GaveUp

#: Each call is inlined, so the formula can grow exponentially. It may have about so many lines.
_LINE_LIMIT = 60_000
#: Core C calls it where one of its own checks of memory fails.
_FAULT = f"{library.MODEL}fault"
_ALLOCATORS = ("malloc", "calloc", "alloca", "__builtin_alloca", library.BUFFER)


class TooLarge(GaveUp):
    pass


class Visit(NamedTuple):
    """The runs that get to some place. The fields mean what they do in a `State`."""

    guard: Formula
    surely_passed: frozenset[int]
    possibly_passed: frozenset[int]


class Check(NamedTuple):
    """At this visit of the cut point, its candidates must hold of these values of its atoms."""

    visit: Visit
    cut: CutPoint
    atoms: tuple[str, ...]


class Assumption(NamedTuple):
    """If the `literal` is true, the cut point's candidates hold of these values of its atoms."""

    literal: str
    cut: CutPoint
    atoms: tuple[str, ...]
    #: For each instance: its count of indices, and the values of the atoms at those indices.
    instances: list[tuple[int, tuple[str, ...]]]


class _Node(NamedTuple):
    """A step of the cut program, which has no cycles as a run ends at its second visit of a loop's head."""

    step: Step
    #: The loops around the step whose heads the run has passed.
    passed: frozenset[CutPoint]


class Model(Evaluator):
    def __init__(
        self,
        plan: Plan,
        vocabularies: Mapping[CutPoint, Vocabulary],
        instances: Mapping[CutPoint, Sequence[Instance]],
        property_name: str,
        required: Mapping[CutPoint, Sequence[Expr]],
    ) -> None:
        """A run fails too if a `required` condition does not hold at its cut point. Raises `TooLarge`."""
        super().__init__(plan.unit.pointer_bits, property_name)
        self.checks: list[Check] = []
        self.failures: list[Visit] = []
        self.assumptions: list[Assumption] = []
        self._plan = plan
        self._vocabularies = vocabularies
        self._instances = instances
        self._required = required
        #: The recursive functions whose contracts are being verified.
        self._verifying: set[Function] = set()
        self._orders: dict[Function, list[_Node]] = {}
        self._cuts_at: dict[Step, list[CutPoint]] = defaultdict(list)
        self._loops_around: dict[Step, set[CutPoint]] = defaultdict(set)
        for cut in plan.cuts:
            if cut.is_in_a_body:
                self._cuts_at[cut.point.step].append(cut)
            for step in cut.steps:
                self._loops_around[step].add(cut)
        self._run_program()

    def fail(self, condition: Formula) -> None:
        guard = conjunction((self.state.guard, condition))
        if guard != NEVER:
            self.failures.append(self._visit(self.named_formula(guard)))
            self.assume(negated(condition))

    def call(self, call: Call) -> Value:
        unit = self._plan.unit
        if call.name == _FAULT:
            if self.watched == MEMORY:
                self.fail(ALWAYS)
            return None
        if function := unit.functions.get(call.name):
            pairs = zip(call.operands, function.parameters, strict=False)
            return self._enter(function, [self.converted(argument, parameter.type) for argument, parameter in pairs])
        if call.name in _ALLOCATORS and call.operands:
            sizes = [self.converted(argument, unsigned(unit.pointer_bits)) for argument in call.operands]
            factors = " ".join(as_int(size) for size in sizes if isinstance(size, Term))
            return Block(f"(* 1 {factors})", is_zeroed=call.name == "calloc")
        return self._call_external(call)

    def _visit(self, guard: Formula) -> Visit:
        return Visit(guard, self.state.surely_passed, self.state.possibly_passed)

    def _call_external(self, call: Call) -> Value:
        name = call.name
        for argument in call.operands:
            self.value(argument)
        if name in (SAME_OBJECT, IS_BELOW, IS_FAR):
            # They ask whether a write goes to a constant or a pointer has strayed. No invariant would say that.
            return 0
        if name == GAP or (name == ERROR and self.watched in (UNREACH, ASSERTIONS, DEFINED)):
            self.fail(ALWAYS)
        if name in (GAP, ERROR, STOP, END):
            self.state.guard = NEVER
        elif not (name.startswith(library.NONDET) or name in library.OUTPUT or name in PRIMITIVES or name == "free"):
            self.is_inexact = True
        return self.arbitrary(call.type)

    def _enter(self, function: Function, arguments: list[Value]) -> Value:
        contract = self._plan.contracts.get(function)
        # A state has one value for each local, so those of the outer call of a recursive function are put aside.
        outer_locals = self._locals_of(function) if contract else {}
        for parameter, argument in zip(function.parameters, arguments, strict=False):
            self.put(Address(parameter), parameter.type, argument)
        result = Address(function.result)
        self.fill(result, function.result.type)
        if contract:
            self._summarise(function, contract)
        else:
            self._run(function)
        value = result if function.result.type.record else self.state.values.get(result.key)
        self.state.values |= outer_locals
        return value

    def _locals_of(self, function: Function) -> dict[Key, Value]:
        values = self.state.values.items()
        return {key: value for key, value in values if key.owner.function == function.name and not key.owner.is_static}

    def _summarise(self, function: Function, contract: Contract) -> None:
        """A call is answered from the contract. On the side, the outermost call verifies that contract."""
        self._check(contract.precondition)
        if function not in self._verifying:
            caller = self.state
            self.state = caller.copy()
            self._verify(function, contract)
            self.state = caller
        self._set_old_values(contract.postcondition)
        self._havoc(contract.postcondition)
        self._assume(contract.postcondition)

    def _verify(self, function: Function, contract: Contract) -> None:
        precondition, postcondition = contract
        self._havoc(precondition)
        self._assume(precondition)
        self._set_old_values(postcondition)
        # In a postcondition, a parameter means the value that it had at the call.
        keys = map(Key, (*postcondition.old_values, *function.parameters))
        at_the_call = {key: self.state.values.get(key) for key in keys}
        self._verifying.add(function)
        self._run(function)
        self._verifying.remove(function)
        self.state.values |= at_the_call
        self._check(postcondition)

    def _set_old_values(self, postcondition: CutPoint) -> None:
        for ghost, place in postcondition.old_values.items():
            self.store(Address(ghost), self.value(place))

    def _run_program(self) -> None:
        for declaration in self._plan.unit.statics:
            self.declare(declaration)
        main = self._plan.unit.functions["main"]
        for variable in [index.variable for index in INDICES] + main.parameters:
            self.fill(Address(variable), variable.type)
        self._run(main)

    def _run(self, function: Function) -> None:
        """Each node is run once, on the merge of all states that reach it."""
        if len(self.lines) > _LINE_LIMIT:
            raise TooLarge
        start = _Node(function.entry, frozenset())
        if function not in self._orders:
            self._orders[function] = reverse_postorder([start], self._successors)
        waiting = {start: [self.state]}
        returning: list[State] = []
        for node in self._orders[function]:
            if node not in waiting:
                continue
            self.merge(waiting.pop(node))
            self._pass_cuts(node)
            successors = self._successors(node)
            states = self._take_step(node.step.expression, is_branch=len(successors) > 1)
            if node.step is function.exit:
                returning += states
            for successor, state in zip(successors, states, strict=False):
                if state.guard != NEVER:
                    waiting.setdefault(successor, []).append(state)
        self.merge(returning or [State(self.state.values.copy(), NEVER)])

    def _pass_cuts(self, node: _Node) -> None:
        for cut in self._cuts_at[node.step]:
            self._check(cut)
            if cut.kind is not CutKind.STATEMENT and cut not in node.passed:
                self._havoc(cut)
                self._assume(cut)

    def _take_step(self, expression: Expr | None, *, is_branch: bool) -> list[State]:
        """The state for each successor."""
        if expression is None:
            return [self.state]
        if not is_branch:
            self.value(expression)
            return [self.state]
        condition = self.named_formula(as_bool(self.integer(expression)))
        states = [self.state.copy(), self.state]
        for state, premise in zip(states, (condition, negated(condition)), strict=True):
            self.state = state
            self.assume(premise)
        return states

    def _successors(self, node: _Node) -> list[_Node]:
        heads = {cut for cut in self._cuts_at[node.step] if cut.kind is CutKind.LOOP}
        if heads & node.passed:
            return []
        passed = node.passed | heads
        return [_Node(successor, passed & self._loops_around[successor]) for successor in node.step.successors]

    def _havoc(self, cut: CutPoint) -> None:
        """The model cuts even a loop that the plan declines. It then havocs just the variables that are assigned."""
        numbers = cut.havoc.numbers
        if cut.declined:
            self.is_inexact = True
            targets = [step.expression.target for step in cut.loop_steps if isinstance(step.expression, Assign)]
            numbers = tuple(target for target in targets if isinstance(target, Read))
        with self.unwatched():
            for place in numbers:
                self.store(self.address(place), self.arbitrary(place.type))
            for place in cut.havoc.objects:
                if address := self.address(place):
                    self.fill(Address(address.owner), address.owner.type)

    def _check(self, cut: CutPoint) -> None:
        for condition in self._required.get(cut, ()):
            self.fail(negated(self.integer(condition)))
        if cut in self._vocabularies and self.state.guard != NEVER:
            # Reading the atoms adds their ranges to the guard, so it comes first.
            atoms = self._atoms(cut)
            self.checks.append(Check(self._visit(self.state.guard), cut, atoms))

    def _assume(self, cut: CutPoint) -> None:
        for condition in self._required.get(cut, ()):
            self.assume(self.integer(condition))
        if cut not in self._vocabularies:
            return
        atoms = self._atoms(cut)
        instances = [(len(instance), self._atoms_at(cut, instance)) for instance in self._instances.get(cut, ())]
        literal = Formula(self.fresh("Bool"))
        self.assume(literal)
        number = len(self.assumptions)
        self.assumptions.append(Assumption(literal, cut, atoms, instances))
        self.state.surely_passed |= {number}
        self.state.possibly_passed |= {number}

    def _atoms_at(self, cut: CutPoint, instance: Instance) -> tuple[str, ...]:
        """With the instance's values in the place of the arbitrary indices."""
        keys = [Key(index.variable) for index in INDICES]
        arbitrary = {key: self.state.values[key] for key in keys}
        with self.unwatched():
            values = [self.converted(term, INT) for term in instance]
        self.state.values.update(zip(keys, values, strict=False))
        atoms = self._atoms(cut)
        self.state.values |= arbitrary
        return atoms

    def _atoms(self, cut: CutPoint) -> tuple[str, ...]:
        """Their present values. An atom that cannot be modelled does not make the model of the program inexact."""
        inexactness = self.is_inexact, self.operators.is_inexact
        with self.unwatched():
            atoms = tuple(as_int(self.named(as_int(self.integer(atom)))) for atom in self._vocabularies[cut].atoms)
        self.is_inexact, self.operators.is_inexact = inexactness
        return atoms
