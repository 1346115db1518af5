"""The condition under which a point of the program is reached, and what plainly follows from it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from verijury.c.symbolic.terms import FALSE, TRUE, Kind, Term, all_of, any_of, linear, negation, total, truth

Range = tuple[int, int]
#: A comparison of at most so many summands also narrows the range of each.
_FEW_SUMMANDS = 3
#: How far `decided` looks into a condition. The rest is left to the solver.
_DEPTH = 3


class Path:
    """A conjunction, as a list that shares its beginning with other paths.

    Each step has a `condition`. Its `turn` is the part that tells it from the paths that went another way, and so is
    true for a mere assumption.
    """

    __slots__ = ("_ranges", "_truths", "condition", "depth", "is_impossible", "parent", "symbols", "turn")

    def __init__(self, parent: Path | None = None, condition: Term = TRUE, turn: Term = TRUE) -> None:
        self.parent = parent
        self.condition = condition
        self.turn = turn
        self.depth: int = parent.depth + 1 if parent else 0
        self.symbols: int = condition.symbols | (parent.symbols if parent else 0)
        self.is_impossible: bool = condition is FALSE or (parent is not None and parent.is_impossible)
        #: By sums without a constant, whose first coefficient is positive.
        self._ranges: dict[Term, Range] = dict(parent._ranges) if parent else {}
        self._truths: dict[Term, bool] = dict(parent._truths) if parent else {}
        self._learn(condition, holds=True)

    def assuming(self, condition: Term) -> Path:
        return self if condition is TRUE else Path(self, condition)

    def turning(self, condition: Term) -> Path:
        return self if condition is TRUE else Path(self, condition, condition)

    def knowing(self, ranges: Mapping[Term, Range]) -> Path:
        """The ranges must follow from the path."""
        if not ranges:
            return self
        path = Path(self)
        for term, (low, high) in ranges.items():
            path._narrow(term, low, high)
        return path

    def steps_after(self, ancestor: Path | None) -> Iterator[Path]:
        """From the last step backwards."""
        step: Path | None = self
        while step is not ancestor:
            assert step is not None
            yield step
            step = step.parent

    def range_of(self, term: Term) -> Range:
        if term.kind is not Kind.SUM:
            return self._ranges.get(term) or (term.low, term.high)
        low = high = term.numbers[0]
        for summand, factor in zip(term.operands, term.numbers[1:], strict=True):
            least, most = self.range_of(summand)
            low += factor * (least if factor > 0 else most)
            high += factor * (most if factor > 0 else least)
        if len(term.operands) > 1:
            key, sign, constant = _normal_form(term)
            if known := self._ranges.get(key):
                least, most = sorted(sign * end + constant for end in known)
                return max(low, least), min(high, most)
        return low, high

    def decided(self, condition: Term, depth: int = _DEPTH) -> Term:
        """True or false if that follows without a solver, and else the condition itself."""
        if condition in self._truths:
            return truth(self._truths[condition])
        match condition.kind:
            case Kind.AT_MOST_ZERO:
                low, high = self.range_of(condition.operands[0])
                if high <= 0 or low > 0:
                    return truth(high <= 0)
            case Kind.IS_ZERO:
                low, high = self.range_of(condition.operands[0])
                if low == high or not low <= 0 <= high:
                    return truth(low == high == 0)
            case Kind.NOT:
                return negation(self.decided(condition.operands[0], depth))
            case Kind.ALL | Kind.ANY if depth:
                junction = all_of if condition.kind is Kind.ALL else any_of
                result = junction(*(self.decided(operand, depth - 1) for operand in condition.operands))
                if result.kind is Kind.TRUTH:
                    return result
        return condition

    def _learn(self, condition: Term, *, holds: bool) -> None:
        if condition.kind is Kind.TRUTH or condition in self._truths:
            return
        self._truths[condition] = holds
        match condition.kind, holds:
            case Kind.NOT, _:
                self._learn(condition.operands[0], holds=not holds)
            case (Kind.ALL, True) | (Kind.ANY, False):
                for operand in condition.operands:
                    self._learn(operand, holds=holds)
            case Kind.AT_MOST_ZERO, _:
                self._learn_at_most_zero((condition if holds else negation(condition)).operands[0])
            case Kind.IS_ZERO, True:
                self._learn_at_most_zero(condition.operands[0])
                self._learn_at_most_zero(-condition.operands[0])
            case Kind.IS_ZERO, False:
                low, high = self.range_of(condition.operands[0])
                self._narrow(condition.operands[0], 1 if low == 0 else low, -1 if high == 0 else high)

    def _learn_at_most_zero(self, term: Term) -> None:
        low, high = self.range_of(term)
        self._narrow(term, low, min(high, 0))
        constant, coefficients = linear(term)
        if len(coefficients) > _FEW_SUMMANDS:
            return
        for summand, factor in coefficients.items():
            rest, _ = self.range_of(total(constant, {**coefficients, summand: 0}))
            least, most = self.range_of(summand)
            if factor > 0:
                self._narrow(summand, least, -rest // factor)
            else:
                self._narrow(summand, -(rest // factor), most)

    def _narrow(self, term: Term, low: int, high: int) -> None:
        key, sign, constant = _normal_form(term)
        if low > high or key.is_number:
            # No run takes this path, which the solver will find.
            return
        low, high = sorted(sign * (end - constant) for end in (low, high))
        least, most = self._ranges.get(key) or (key.low, key.high)
        if max(low, least) <= min(high, most):
            self._ranges[key] = max(low, least), min(high, most)


def _normal_form(term: Term) -> tuple[Term, int, int]:
    """A key, a sign and a constant, so that the term is `sign * key + constant`."""
    if term.kind is not Kind.SUM:
        return term, 1, 0
    constant, coefficients = linear(term)
    sign = 1 if term.numbers[1] > 0 else -1
    return total(0, {summand: sign * factor for summand, factor in coefficients.items()}), sign, constant


def joined(first: Path, second: Path) -> tuple[Path, Term]:
    """The path on which one of the two was taken, and the condition that on it means the first.

    No run may take both.
    """
    ancestor = _common_ancestor(first, second)
    sides = [list(path.steps_after(ancestor))[::-1] for path in (first, second)]
    turns = [[step.turn for step in side if step.turn is not TRUE] for side in sides]
    conditions = [all_of(*(step.condition for step in side)) for side in sides]
    if all(turns) and turns[0][0] is negation(turns[1][0]):
        selector = turns[0][0]
    else:
        selector = all_of(*turns[0]) if len(turns[0]) <= len(turns[1]) else negation(all_of(*turns[1]))
    condition = _either(*conditions)
    if condition is TRUE:
        return ancestor, selector
    return Path(ancestor, condition, _either(all_of(*turns[0]), all_of(*turns[1]))), selector


def _either(first: Term, second: Term) -> Term:
    return TRUE if first is negation(second) else any_of(first, second)


def _common_ancestor(first: Path, second: Path) -> Path:
    while first is not second:
        if first.depth < second.depth:
            first, second = second, first
        assert first.parent is not None
        first = first.parent
    return first
