"""Finding conditions on a harness's inputs under which all obligations hold.

Each open obligation is repaired by the weakest of a few templates that proves it. The invariants are then found anew
under those conditions, and all obligations are proved again. No condition may make a branch unreachable.
"""

import itertools
from collections.abc import Iterator, Sequence

from verijury.c.symbolic import terms
from verijury.c.symbolic.arithmetic import compared
from verijury.c.symbolic.protocol import GAP, Condition, Parameter, Role
from verijury.c.symbolic.proving import Proving
from verijury.c.symbolic.solver import Answer
from verijury.c.symbolic.terms import FALSE, Kind, Term, all_of, any_of, equal, negation, number
from verijury.c.symbolic.trace import Obligation, Read

#: More are no help to a user.
_MOST_CONDITIONS = 10
_MOST_STEPS = 40
#: A repair is rated by so many other obligations, against so many other repairs.
_SAMPLE = 12
_MOST_RIVALS = 7
#: A buffer that needs more elements than this is not helped by a constant.
_LONGEST_CONSTANT = 1 << 16
#: For a length, as pairs of a factor and a constant, from the weakest on.
_MULTIPLES = ((1, 0), (1, 1), (1, 2), (2, 0), (2, 1), (3, 0), (3, 1), (4, 0), (4, 1), (8, 0), (16, 0))
#: The usual sizes of a block.
_BLOCK_SIZES = (2, 3, 4, 8, 16, 32, 64)
_MOST_SUSPECTS = 8


class PreconditionSearch:
    def __init__(self, proving: Proving, parameters: Sequence[Parameter]) -> None:
        self._proving = proving
        self._solver = proving.solver
        self._parameters = parameters
        reads = [read for read in proving.trace.inputs if isinstance(read, Read)]
        #: A stub has a value for each of its calls.
        self._values = [[read.value for read in reads if start <= read.at < end] for start, end, *_ in parameters]
        self._chosen: list[Condition] = []
        self._unreachable = 0
        self._fixed_lengths: set[int] = set()

    def find(self) -> list[Condition] | None:
        """The solver must have the invariants that hold without any condition."""
        self._unreachable = len(self._proving.unreachable())
        likely = [
            Condition(index, "==", 0, parameter.partner)
            for index, parameter in enumerate(self._parameters)
            if parameter.role is Role.LENGTH and parameter.partner is not None and self._values[index]
        ]
        for start in [likely, []] if likely else [[]]:
            self._chosen = list(start)
            self._fixed_lengths = {condition.subject for condition in start}
            if self._repair_all():
                return self._without_the_needless()
            self._proving.find_invariants()
        return None

    def premises(self, conditions: Sequence[Condition]) -> list[Term]:
        return [self._as_term(condition) for condition in conditions]

    def _as_term(self, condition: Condition) -> Term:
        subjects = self._values[condition.subject]
        others = [terms.ZERO] * len(subjects) if condition.other is None else self._values[condition.other]
        if len(others) != len(subjects):
            return FALSE
        return all_of(*(_holds(condition, subject, other) for subject, other in zip(subjects, others, strict=True)))

    def _repair_all(self) -> bool:
        """New conditions may allow stronger invariants, which are tried before any repair that is far-fetched."""
        has_cuts = bool(self._proving.trace.cuts)
        are_invariants_fresh = not (has_cuts and self._chosen)
        open_obligations = self._proving.trace.obligations
        for _ in range(_MOST_STEPS):
            open_obligations = [obligation for obligation in open_obligations if not self._proves(obligation, [])]
            if not open_obligations:
                return len(self._chosen) <= _MOST_CONDITIONS and self._keeps_the_branches([])
            if self._repair(open_obligations, is_last_resort=are_invariants_fresh):
                are_invariants_fresh = not has_cuts
            elif are_invariants_fresh:
                return False
            else:
                self._proving.find_invariants(self.premises(self._chosen))
                are_invariants_fresh = True
        return False

    def _without_the_needless(self) -> list[Condition]:
        """A later condition may imply an earlier one. The result is proved once more, with invariants of its own."""
        kept = list(self._chosen)
        for condition in self._chosen:
            others = [other for other in kept if other is not condition]
            if not any(self._proving.open_obligations(self.premises(others), most=1)):
                kept = others
        if self._proving.trace.cuts and len(kept) < len(self._chosen):
            self._proving.find_invariants(self.premises(kept))
            if any(self._proving.open_obligations(self.premises(kept), most=1)):
                return self._chosen
        return kept

    def _proves(self, obligation: Obligation, conditions: Sequence[Condition]) -> bool:
        return self._proving.proves(obligation, self.premises([*self._chosen, *conditions]))

    def _keeps_the_branches(self, conditions: Sequence[Condition]) -> bool:
        premises = self.premises([*self._chosen, *conditions])
        trace = self._proving.trace
        returns = self._proving.may_take(trace.exits or trace.entries, premises)
        return returns and len(self._proving.unreachable(premises)) <= self._unreachable

    def _repair(self, open_obligations: Sequence[Obligation], *, is_last_resort: bool) -> bool:
        """Of the repairs of the first, it takes the one that proves the most of the others."""
        first, *others = open_obligations
        goals = first.goal.operands if first.goal.kind is Kind.ALL else (first.goal,)
        first = next((part for goal in goals if not self._proves(part := first._replace(goal=goal), [])), first)
        # The last ones come from the later rounds of an unrolled loop, and so need the most.
        sample = others[:: max(len(others) // _SAMPLE, 1)][-_SAMPLE:]
        for guesses in (self._guesses(first), self._further_guesses(first) if is_last_resort else ()):
            best, most = None, -1
            for conditions in itertools.islice(
                (guess for guess in guesses if self._repairs(first, guess)), _MOST_RIVALS
            ):
                proved = sum(self._proves(other, conditions) for other in sample)
                if proved > most:
                    best, most = conditions, proved
                if proved == len(sample) or conditions[0].operator != "%":
                    break
            if best:
                self._chosen = [*(old for old in self._chosen if not any(_is_implied(old, new) for new in best)), *best]
                return True
        return False

    def _repairs(self, obligation: Obligation, conditions: list[Condition]) -> bool:
        if not conditions or not self._proves(obligation, conditions):
            return False
        # The path to a failed assertion is meant to become impossible, but not that to its test.
        path = obligation.path
        if obligation.goal is FALSE:
            turns = (step.parent for step in path.steps_after(None) if step.turn is not terms.TRUE)
            path = next(turns, None) or path
        return self._proving.may_take([path], self.premises([*self._chosen, *conditions])) and self._keeps_the_branches(
            conditions
        )

    def _suspects(self, obligation: Obligation) -> list[int]:
        """The parameters in its goal, and then those in the latest steps of its path."""
        suspects: dict[int, None] = {}
        carried = {cut.holds: cut for cut in self._proving.trace.cuts}
        places = [obligation.goal.symbols]
        for step in obligation.path.steps_after(None):
            if cut := carried.get(step.condition):
                places += [entry.symbols for _, entry, *_ in cut.carried]
            places.append(step.turn.symbols)
        for symbols in places:
            suspects.update({index: None for index, values in enumerate(self._values) if _any_in(values, symbols)})
        return list(suspects)[:_MOST_SUSPECTS]

    def _guesses(self, obligation: Obligation) -> Iterator[list[Condition]]:
        suspects = self._suspects(obligation)
        roles = {role: [index for index in suspects if self._parameters[index].role is role] for role in Role}
        for pointer in (*roles[Role.NULL], *roles[Role.RETURNS]):
            yield [Condition(pointer, "==", 0)]
            if (length := self._parameters[pointer].partner) is not None:
                yield [Condition(pointer, "||", 0, length)]
        values = roles[Role.VALUE]
        for length in roles[Role.LENGTH]:
            if length not in self._fixed_lengths and _any_in(self._values[length], obligation.goal.symbols):
                yield from self._lengths(obligation, length, values)
        counts = [
            value
            for value in values
            if _any_in(self._values[value], self._symbols_of_lengths & obligation.goal.symbols)
        ]
        if self._proving.trace.cuts:
            yield from ([Condition(value, "%", size)] for value, size in itertools.product(counts, _BLOCK_SIZES))
        in_the_goal = [value for value in values if _any_in(self._values[value], obligation.goal.symbols)]
        for value in in_the_goal:
            yield from self._exceptions(obligation, value)
        if len(in_the_goal) == 1 and obligation.goal.symbols == self._symbols_of(in_the_goal[0]):
            yield from self._ranges(obligation, in_the_goal[0])
        lengths = [index for index, own in enumerate(self._values) if _any_in(own, self._symbols_of_lengths)]
        limits = [
            *lengths,
            *(partner for index in self._fixed_lengths if (partner := self._parameters[index].partner) is not None),
        ]
        limits += [index for index, parameter in enumerate(self._parameters) if parameter.role is Role.GIVEN]
        yield from self._orders(values, limits)

    @property
    def _symbols_of_lengths(self) -> int:
        return all_of(*(equal(length, 1) for length in self._proving.trace.lengths)).symbols

    def _orders(self, values: list[int], limits: list[int]) -> Iterator[list[Condition]]:
        for value, limit in itertools.product(values, dict.fromkeys(limits)):
            subject, other = self._parameters[value], self._parameters[limit]
            is_comparable = other.role is Role.GIVEN or (
                other.role is Role.VALUE and not other.group and self._are_alike(value, limit)
            )
            if value != limit and subject.group == other.group and is_comparable:
                yield [Condition(value, "<=", 0, limit)]
                yield [Condition(value, "<", 0, limit)]

    def _further_guesses(self, obligation: Obligation) -> Iterator[list[Condition]]:
        """A short bound on a buffer's own length would only keep the code from going round its loop."""
        if obligation.property_name == GAP:
            return
        lengths = self._symbols_of_lengths & obligation.goal.symbols
        values = [
            index
            for index in self._suspects(obligation)
            if self._parameters[index].role is Role.VALUE and not _any_in(self._values[index], lengths)
        ]
        for value in values:
            yield from self._exceptions(obligation, value)
        for value in values:
            yield from self._ranges(obligation, value)
        yield from self._orders(values, values)
        yield from self._small_numbers(obligation, values)

    def _are_alike(self, first: int, second: int) -> bool:
        """An index and its limit have types of about one size. Any other order between two numbers is a coincidence."""
        widths = sorted(
            max(value.high for value in self._values[index]).bit_length() if self._values[index] else 0
            for index in (first, second)
        )
        return widths[0] >= min(widths[1] - 1, 15)

    def _symbols_of(self, parameter: int) -> int:
        return all_of(*(equal(value, 1) for value in self._values[parameter])).symbols

    def _lengths(self, obligation: Obligation, length: int, values: list[int]) -> Iterator[list[Condition]]:
        likely = self._parameters[length].partner
        if likely is not None:
            yield from ([Condition(length, ">=", constant, likely, factor)] for factor, constant in _MULTIPLES)
        if self._proves(obligation, [Condition(length, ">=", _LONGEST_CONSTANT)]):
            yield [Condition(length, ">=", self._constant_length(length))]
        for (factor, constant), value in itertools.product(_MULTIPLES, values):
            if self._parameters[value].group == self._parameters[length].group:
                yield [Condition(length, ">=", constant, value, factor)]

    def _constant_length(self, length: int) -> int:
        """The least that proves all which any constant can prove of this buffer."""
        least = 0
        for obligation in reversed(self._proving.trace.obligations):
            if not _any_in(self._values[length], obligation.goal.symbols) or self._proves(
                obligation, [Condition(length, ">=", least)]
            ):
                continue
            if self._proves(obligation, [Condition(length, ">=", _LONGEST_CONSTANT)]):
                least = self._limit(obligation, length, ">=", _LONGEST_CONSTANT, least, [])
        return least

    def _exceptions(self, obligation: Obligation, value: int) -> Iterator[list[Condition]]:
        """It may fail for just one number, as a division does."""
        premises = self.premises(self._chosen)
        has_two = sum(condition[:2] == (value, "!=") for condition in self._chosen) >= 2
        if not has_two and self._solver.ask(obligation.path, negation(obligation.goal), *premises) is Answer.POSSIBLE:
            term = self._values[value][0]
            failing = self._solver.value(term)
            yield [Condition(value, "<" if failing == term.high else "!=", failing)]

    def _ranges(self, obligation: Obligation, value: int) -> Iterator[list[Condition]]:
        """The widest range around a number for which it does not fail."""
        term = self._values[value][0]
        for safe in dict.fromkeys((1, 0, min(term.high, _LONGEST_CONSTANT))):
            if not term.low <= safe <= term.high or not self._proves(obligation, [Condition(value, "==", safe)]):
                continue
            high = self._limit(obligation, value, "<=", safe, term.high, [Condition(value, ">=", safe)])
            low = self._limit(obligation, value, ">=", safe, term.low, [Condition(value, "<=", safe)])
            bounds = {Condition(value, ">=", low): low > term.low, Condition(value, "<=", high): high < term.high}
            yield [bound for bound, is_needed in bounds.items() if is_needed]

    def _limit(
        self, obligation: Obligation, subject: int, operator: str, safe: int, end: int, beside: list[Condition]
    ) -> int:
        """The bound that is nearest to `end` and still proves it. Most are near `safe`, so the steps double first."""
        if self._proves(obligation, [*beside, Condition(subject, operator, end)]):
            return end
        direction = 1 if end > safe else -1
        # A length is sought from above, and lies near the other end.
        step = abs(end - safe) if safe == _LONGEST_CONSTANT else 1
        while abs(end - safe) > 1:
            trial = safe + direction * min(step, abs(end - safe) // 2)
            if self._proves(obligation, [*beside, Condition(subject, operator, trial)]):
                safe, step = trial, step * 16
            else:
                end = trial
        return safe

    def _small_numbers(self, obligation: Obligation, values: list[int]) -> Iterator[list[Condition]]:
        """A sum or a product of two inputs needs a bound on each."""
        own = [value for value in values if _any_in(self._values[value], obligation.goal.symbols)]
        if len(own) != 2:
            return
        for bits in (62, 31, 30, 15):
            bound = (1 << bits) - 1
            upper = [Condition(value, "<=", bound) for value in own if self._values[value][0].high > bound]
            lower = [Condition(value, ">=", -bound) for value in own if self._values[value][0].low < -bound]
            yield [*lower, *upper]


def _any_in(values: Sequence[Term], symbols: int) -> bool:
    return any(value.symbols & symbols for value in values)


def _holds(condition: Condition, subject: Term, other: Term) -> Term:
    if condition.operator == "%":
        return equal(terms.remainder(subject, number(condition.constant)), 0)
    if condition.operator == "||":
        return any_of(equal(subject, 0), equal(other, 0))
    return compared(condition.operator, subject, other * condition.factor + condition.constant)


def _is_implied(old: Condition, new: Condition) -> bool:
    if old._replace(constant=0) != new._replace(constant=0):
        return False
    if old.operator == "%":
        return new.constant % old.constant == 0
    return (old.operator == ">=" and new.constant >= old.constant) or (
        old.operator == "<=" and new.constant <= old.constant
    )
