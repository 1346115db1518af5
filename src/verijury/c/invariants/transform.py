"""The cut program: core C with each loop cut at its invariant, and each recursion at its contract. It is trusted.

Code is only put in. The loop's own statements stay, so every jump means what it meant. The head of a loop becomes:

    check the candidates;       // the base case on the first visit, and the inductive step on the second
    if (seen) stop;
    seen = 1;
    havoc what the loop may write;
    assume the candidates;

To `stop` drops a run without a failure, as `assume(0)` does.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend import build, tree, types
from verijury.c.frontend.protocol import ERROR, STOP
from verijury.c.frontend.tree import NOWHERE, Statement
from verijury.c.frontend.walk import external_called
from verijury.c.invariants.blocks import indexed_blocks, turn_into_arrays
from verijury.c.invariants.candidates import INDICES, Annotation, Candidate, Instance
from verijury.c.invariants.cut_points import Contract, CutKind, CutPoint
from verijury.c.invariants.definedness import defined
from verijury.c.invariants.flow.graph import Function
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.rewriting import Rewriting, assignment, core_type
from verijury.c.invariants.terms.constructors import cast, implies
from verijury.c.invariants.terms.expression import Access, Expr, Unreadable
from verijury.c.invariants.terms.places import is_behind_a_pointer
from verijury.c.invariants.terms.types import INT, VOID, Type

#: Functions without a body, which havoc the whole object that their argument points into. Each prover defines them.
#: The second is given only a named array of integers with a fixed size, which ESBMC can havoc too.
HAVOC_OBJECT, HAVOC_ARRAY = "__vj_havoc", "__vj_havoc_array"
#: Before a check fails, the run reads the number of each candidate that does not hold, as an input with this offset.
#: A prover's trace shows inputs, and so names those candidates.
BLAME_AT = NOWHERE - 1
_BLAME = f"{library.NONDET}__vj_blame"
#: With the name of a type after it, this is a function that returns any value of that type.
_ARBITRARY = f"{library.NONDET}__vj_"


class Failures(NamedTuple):
    """What calls the error function in a cut program. Whatever does not just stops the run."""

    of_candidates: bool
    of_the_program: bool


def cut_program(plan: Plan, annotation: Annotation, failures: Failures, *, blocks_as_arrays: bool) -> tree.Unit:
    """With `blocks_as_arrays`, a block from malloc that is only indexed becomes an array. Raises `Unreadable`."""
    rewriting = Rewriting(plan.unit)
    unquantified = [candidate.condition for candidate in annotation.candidates if not candidate.dimensions]
    named = {variable for condition in unquantified for variable in condition.variables}
    blocks = indexed_blocks(rewriting, named) if blocks_as_arrays else []
    writer = _Writer(plan, annotation, failures, rewriting)
    if any(candidate.dimensions for candidate in annotation.candidates):
        writer.choose_indices()
    for function in plan.functions:
        writer.cut(function)
    unit = rewriting.finish(writer.without_uncounted_failure)
    turn_into_arrays(unit, blocks)
    return unit


class _Writer:
    def __init__(self, plan: Plan, annotation: Annotation, failures: Failures, rewriting: Rewriting) -> None:
        self._plan = plan
        self._instances = annotation.instances
        self._failures = failures
        self._code = rewriting
        #: Those of each cut point, by their numbers in the annotation.
        self._candidates: dict[CutPoint, dict[int, Candidate]] = defaultdict(dict)
        for number, candidate in enumerate(annotation.candidates):
            self._candidates[candidate.cut][number] = candidate
        self._stop = build.invoke(NOWHERE, build.declared(rewriting.tree, STOP))

    def without_uncounted_failure(self, statement: Statement) -> Sequence[Statement]:
        if external_called(statement) == ERROR and not self._failures.of_the_program:
            return (self._stop,)
        return (statement,)

    def choose_indices(self) -> None:
        """The arbitrary indices get their values when `main` starts. They must keep them, so it may start only once."""
        main = self._plan.unit.functions["main"]
        is_called = any(call.name == "main" for function in self._plan.functions for call in function.calls)
        if is_called or self._code.tree.functions["main"].is_addressed:
            raise Unreadable("a call of main", main.at)
        self._code.insert_at_entry(main, map(self._havoc_number, INDICES))

    def cut(self, function: Function) -> None:
        seen_flags = {loop: tree.Variable("__vj_seen", types.INT) for loop in self._plan.loops_of(function)}
        self._code.insert_at_entry(function, [tree.Declare(NOWHERE, flag, build.ZERO) for flag in seen_flags.values()])
        contract = self._plan.contracts.get(function)
        if contract and not contract.precondition.declined:
            self._code.insert_at_entry(function, [self._summarise(function, contract)])
        for cut in self._plan.cuts:
            if cut.function is function and cut.is_in_a_body:
                self._code.insert_at(cut, self._code_at(cut, seen_flags))

    def _code_at(self, cut: CutPoint, seen_flags: Mapping[CutPoint, tree.Variable]) -> Iterator[Statement]:
        yield from self._check(cut)
        if cut.kind is CutKind.LEMMA:
            yield from self._assume(cut)
        elif cut.kind is CutKind.LOOP:
            # Each iteration enters the inner loops afresh, which matters if this loop stays.
            for loop, flag in seen_flags.items():
                if loop is not cut and loop.point.step in cut.steps:
                    yield assignment(flag, 0)
            if not cut.declined:
                yield tree.If(NOWHERE, build.name(seen_flags[cut]), (self._stop,))
                yield assignment(seen_flags[cut], 1)
                yield from self._havoc(cut)
                yield from self._assume(cut)

    def _summarise(self, function: Function, contract: Contract) -> Statement:
        """The code at the start of a recursive function.

        Each call checks the precondition. Then it either is answered from the contract, or verifies the contract for
        all calls: it runs the body once from an arbitrary state, checks the postcondition, and stops.
        """
        code = self._code
        precondition, postcondition = contract
        # It is set while the body is verified, so that the recursive calls are all answered from the contract.
        is_verifying = code.new_static("__vj_active")
        # It is set for the one call that is to pass this code and run the body.
        runs_the_body = code.new_static("__vj_direct")
        verify = (
            assignment(is_verifying, 1),
            *self._havoc(precondition),
            *self._assume(precondition),
            assignment(runs_the_body, 1),
            *code.declare_old_values(postcondition),
            code.call_itself(function),
            *self._check(postcondition),
            self._stop,
        )
        answer = code.declare_old_values(postcondition)
        if function.result.type != VOID:
            answer.append(code.declare_ghost(function.result, self._arbitrary(function.result.type)))
        answer += [*self._havoc(postcondition), *self._assume(postcondition), code.return_result(function)]
        chooses_to_verify = build.binary("&&", build.negation(build.name(is_verifying)), self._arbitrary(INT))
        summary = (*self._check(precondition), tree.If(NOWHERE, chooses_to_verify, verify), *answer)
        return tree.If(NOWHERE, build.name(runs_the_body), (assignment(runs_the_body, 0),), summary)

    def _check(self, cut: CutPoint) -> Iterator[Statement]:
        """A run that fails has tested every candidate, so one trace names all that are false in its state."""
        candidates = self._candidates[cut]
        if not self._failures.of_candidates:
            for candidate in candidates.values():
                yield self._unless(candidate.guarded, self._stop)
        elif candidates:
            has_failed = tree.Variable("__vj_bad", types.INT)
            yield tree.Declare(NOWHERE, has_failed, build.ZERO)
            for number, candidate in candidates.items():
                yield self._unless(candidate.guarded, self._blame(number), assignment(has_failed, 1))
            yield tree.If(NOWHERE, build.name(has_failed), (self._code.call_statement(ERROR), self._stop))

    def _blame(self, number: int) -> Statement:
        """It reads an input, and goes on only if that is the number."""
        is_another = build.binary("!=", self._code.call(_BLAME, types.INT, at=BLAME_AT), number)
        return tree.If(NOWHERE, is_another, (self._stop,))

    def _assume(self, cut: CutPoint) -> Iterator[Statement]:
        for candidate in self._candidates[cut].values():
            yield self._unless(candidate.guarded, self._stop)
            for instance in self._instances.get(cut, ()):
                if len(instance) == candidate.dimensions:
                    yield self._unless(self._instantiated(candidate, instance), self._stop)

    def _instantiated(self, candidate: Candidate, instance: Instance) -> Expr:
        """The candidate at these indices. It says nothing where an index is undefined."""
        values: dict[Expr, Expr] = {index: cast(INT, value) for index, value in zip(INDICES, instance, strict=False)}
        condition = candidate.guarded.replaced(values)
        for value in instance:
            condition = implies(defined(value, self._plan, candidate.cut), condition)
        return condition

    def _unless(self, condition: Expr, *body: Statement) -> Statement:
        return tree.If(NOWHERE, build.negation(build.truth(self._code.expression(condition))), body)

    def _havoc(self, cut: CutPoint) -> Iterator[Statement]:
        assert not cut.declined, "its havoc set is incomplete"
        yield from map(self._havoc_number, cut.havoc.numbers)
        yield from map(self._havoc_object, cut.havoc.objects)

    def _havoc_number(self, place: Expr) -> Statement:
        return tree.Evaluate(NOWHERE, build.assignment(self._code.expression(place), self._arbitrary(place.type)))

    def _havoc_object(self, place: Expr) -> Statement:
        if is_behind_a_pointer(place):
            assert isinstance(place, Access)
            function = HAVOC_OBJECT
            target = self._code.expression(place.base)
            # It is no pointer if its block has become an array.
            if isinstance(target.type, types.Pointer):
                return self._code.call_statement(function, build.converted(target, types.ANY_POINTER))
        else:
            function = HAVOC_ARRAY if _is_a_fixed_array_of_integers(place.type) else HAVOC_OBJECT
            target = self._code.expression(place)
        # The variable does not become one that `is_addressed`, as the program gets no pointer to it.
        return self._code.call_statement(function, tree.Address(types.ANY_POINTER, target))

    def _arbitrary(self, type: Type) -> tree.Expr:
        """An input of a number's type."""
        return self._code.call(_ARBITRARY + type.spelling.replace(" ", "_"), core_type(type))


def _is_a_fixed_array_of_integers(type: Type) -> bool:
    """It may have any count of dimensions, even none."""
    while type.constant_length:
        type = type.element
    return type.is_integer
