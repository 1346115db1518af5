"""Core C with each loop cut at its invariant, and each recursion at its summary. This part is trusted.

Code is only put in. At a head, a run checks the facts. The first time it then forgets what the loop may write and
assumes them, and the second time it ends. The loop's own statements stay, so every jump means what it meant.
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
from verijury.c.invariants.facts import INDICES, Fact, defined
from verijury.c.invariants.flow.graph import Function
from verijury.c.invariants.plan import LEMMA, LOOP, STATEMENT, Cut, Plan
from verijury.c.invariants.rewriting import Rewriting, assignment, core_type
from verijury.c.invariants.terms.expression import Expr, Unreadable, cast, implies
from verijury.c.invariants.terms.types import INT, VOID, Type
from verijury.c.invariants.writes import is_behind_a_pointer

FORGET, FORGET_ARRAY = "__vj_forget", "__vj_forget_array"
#: Before a check fails, the input with this offset is the number of each fact that does not hold.
BLAME_AT = NOWHERE - 1
_BLAME, _ANY = f"{library.NONDET}__vj_blame", f"{library.NONDET}__vj_"


class Argument(NamedTuple):
    """Facts, and for each cut the values at which those about an arbitrary index are assumed besides that index."""

    facts: tuple[Fact, ...] = ()
    instances: Mapping[Cut, Sequence[tuple[Expr, ...]]] = {}


class Failures(NamedTuple):
    """What counts as a failure of a cut program. Whatever does not count just ends a run."""

    of_facts: bool
    of_the_program: bool


def cut_program(plan: Plan, argument: Argument, failures: Failures, as_indexed: bool) -> tree.Unit:
    """With `as_indexed`, a block that is only indexed becomes an array. Raises `Unreadable`."""
    rewriting = Rewriting(plan.unit)
    named = {variable for fact in argument.facts if not fact.dimensions for variable in fact.claim.variables}
    blocks = indexed_blocks(rewriting, named) if as_indexed else []
    writer = _Writer(plan, argument, failures, rewriting)
    writer.choose_indices()
    for function in plan.functions:
        writer.cut(function)

    def kept(statement: Statement) -> Sequence[Statement]:
        is_ending = external_called(statement) == ERROR and not failures.of_the_program
        return (writer.stop if is_ending else statement,)

    unit = rewriting.finish(kept)
    turn_into_arrays(unit, blocks)
    return unit


class _Writer:
    def __init__(self, plan: Plan, argument: Argument, failures: Failures, rewriting: Rewriting) -> None:
        self._plan, self._argument, self._failures, self._code = plan, argument, failures, rewriting
        self._facts: dict[Cut, list[tuple[int, Fact]]] = defaultdict(list)
        for number, fact in enumerate(argument.facts):
            self._facts[fact.cut].append((number, fact))
        self.stop = build.invoke(NOWHERE, build.declared(rewriting.tree, STOP))

    def choose_indices(self) -> None:
        if not any(fact.dimensions for fact in self._argument.facts):
            return
        main = self._plan.unit.functions["main"]
        is_called = any(call.value == "main" for function in self._plan.functions for call in function.calls)
        if is_called or self._code.tree.functions["main"].is_addressed:
            raise Unreadable("a call of main", main.at)
        self._code.put_first(main, map(self._havoc, INDICES))

    def cut(self, function: Function) -> None:
        own = [cut for cut in self._plan.cuts if cut.function is function]
        seen = {cut: tree.Variable("__vj_seen", types.INT) for cut in own if cut.kind == LOOP}
        self._code.put_first(function, (tree.Declare(NOWHERE, flag, build.ZERO) for flag in seen.values()))
        if (contract := self._plan.contracts.get(function)) and not contract[0].declined:
            self._code.put_first(function, [self._contract(*contract)])
        for cut in own:
            if cut.kind in (LOOP, STATEMENT, LEMMA):
                self._code.put(cut, self._head(cut, seen))

    def _head(self, cut: Cut, seen: Mapping[Cut, tree.Variable]) -> Iterator[Statement]:
        yield from self._check(cut)
        if cut.kind == LOOP:
            inner = (other for other in seen if other is not cut and other.point.step in cut.steps)
            yield from (assignment(seen[other], 0) for other in inner)
        if cut.kind == LOOP and not cut.declined:
            yield tree.If(NOWHERE, build.name(seen[cut]), (self.stop,))
            yield assignment(seen[cut], 1)
            yield from self._forget(cut)
        if cut.kind in (LOOP, LEMMA) and not cut.declined:
            yield from self._assume(cut)

    def _contract(self, before: Cut, after: Cut) -> Statement:
        """A call either is answered from the summary, or stands for all calls within it and checks the summary."""
        code, function = self._code, before.function
        active, direct = code.static("__vj_active"), code.static("__vj_direct")
        checking = [assignment(active, 1), *self._forget(before), *self._assume(before), assignment(direct, 1)]
        checking += [*self._remember(after), code.call_again(function), *self._check(after), self.stop]
        using = self._remember(after)
        if function.result.type != VOID:
            using.append(code.local(function.result, self._any(function.result.type)))
        using += [*self._forget(after), *self._assume(after), code.returning(function)]
        is_chosen = build.binary("&&", build.negation(build.name(active)), self._any(INT))
        either = (*self._check(before), tree.If(NOWHERE, is_chosen, tuple(checking)), *using)
        return tree.If(NOWHERE, build.name(direct), (assignment(direct, 0),), either)

    def _remember(self, after: Cut) -> list[Statement]:
        olds = self._plan.olds_of(after)
        return [self._code.local(old, self._code.expression(place)) for old, place in olds.items()]

    def _check(self, cut: Cut) -> Iterator[Statement]:
        if not self._failures.of_facts:
            yield from (self._unless(fact.meaning, self.stop) for _, fact in self._facts[cut])
        elif self._facts[cut]:
            is_bad = tree.Variable("__vj_bad", types.INT)
            yield tree.Declare(NOWHERE, is_bad, build.ZERO)
            for number, fact in self._facts[cut]:
                is_another = build.binary("!=", self._code.call(_BLAME, types.INT, at=BLAME_AT), number)
                yield self._unless(fact.meaning, tree.If(NOWHERE, is_another, (self.stop,)), assignment(is_bad, 1))
            yield tree.If(NOWHERE, build.name(is_bad), (self._code.run(ERROR), self.stop))

    def _assume(self, cut: Cut) -> Iterator[Statement]:
        for _, fact in self._facts[cut]:
            yield self._unless(fact.meaning, self.stop)
            for terms in self._argument.instances.get(cut, ()):
                if len(terms) == fact.dimensions:
                    instance = fact.meaning.replaced(
                        {k: cast(INT, term) for k, term in zip(INDICES, terms, strict=False)}
                    )
                    for term in terms:
                        instance = implies(defined(term, self._plan, cut), instance)
                    yield self._unless(instance, self.stop)

    def _unless(self, condition: Expr, *body: Statement) -> Statement:
        return tree.If(NOWHERE, build.negation(build.truth(self._code.expression(condition))), body)

    def _forget(self, cut: Cut) -> Iterator[Statement]:
        yield from map(self._havoc, cut.numbers)
        yield from map(self._havoc_whole, cut.objects)

    def _havoc(self, place: Expr) -> Statement:
        return tree.Evaluate(NOWHERE, build.assignment(self._code.expression(place), self._any(place.type)))

    def _havoc_whole(self, place: Expr) -> Statement:
        if is_behind_a_pointer(place):
            name, target = FORGET, self._code.expression(place.args[0])
            if isinstance(target.type, types.Pointer):
                return self._code.run(name, build.converted(target, types.ANY_POINTER))
        else:
            type = place.type
            while type.count:
                type = type.element
            name, target = FORGET_ARRAY if type.is_integer else FORGET, self._code.expression(place)
        # The variable does not become one that `is_addressed`, as the program gets no pointer to it.
        return self._code.run(name, tree.Address(types.ANY_POINTER, target))

    def _any(self, type: Type) -> tree.Expr:
        """An input of a number's type."""
        return self._code.call(_ANY + type.spelling.replace(" ", "_"), core_type(type))
