"""From chances of success over time to the turns that are expected to cost least.

A greedy search gives some lists of turns to start from, and a local search improves the best of them.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from operator import mul, sub
from typing import NamedTuple

from verijury.learn.chances import SAMPLE_SIZE, STEP, WHOLE_SAMPLE, Curve, Members
from verijury.learn.plan import MOST_OF_THE_REST

# A verification waits for the search, so its size is bounded.
_MOST_VERIFIERS = 8
_MOST_LEVELS = 24
_MOST_TURNS = 10
_MOST_ROUNDS = 3
#: So many verifiers are tried for the last turn of a start, and so many for a new first turn.
_TRIED_LAST = 3
_TRIED_FIRST = 2
#: A verifier's promise is judged at the highest level, and at about a tenth and a hundredth of that time.
_LEVELS_BELOW_TOP = (0, 6, 13)
#: A change must save this share of the cost, so that noise in the sample makes no turn.
_LEAST_SAVING = 1e-4


class Stakes(NamedTuple):
    """The `seconds` of all turns together, and the cost of no answer and of a wrong one. An answer costs its time."""

    seconds: float
    unsolved: float
    wrong: float


class _Turn(NamedTuple):
    """A verifier by its index, and the level at which it is stopped. The last turn has all the time that is left."""

    verifier: int
    level: int


_Turns = tuple[_Turn, ...]


class _RatedTurn(NamedTuple):
    """`rate` is how many members the turn solves for each second."""

    rate: float
    turn: _Turn


class _Tally(NamedTuple):
    """For each level: on how many open members a verifier has ended in each way, and the time that those took."""

    right: list[int]
    right_time: Sequence[float]
    wrong: list[int]
    gave_up: list[int]
    gave_up_time: Sequence[float]


def schedule(curves: Sequence[Curve], times: Sequence[float], lowest: int, stakes: Stakes) -> list[tuple[int, float]]:
    """Verifiers by their index, each with its seconds. `times` are by level, and no turn is below `lowest`."""
    chosen = _promising(curves)
    lowest = max(lowest, len(times) - _MOST_LEVELS)
    search = _Search([curves[verifier].from_level(lowest) for verifier in chosen], times[lowest:], stakes)
    turns = search.improved(min(search.starts(), key=search.cost))
    return [(chosen[turn.verifier], seconds) for turn, seconds in zip(turns, search.limits(turns), strict=False)]


def _promising(curves: Sequence[Curve]) -> list[int]:
    """The verifiers that add most to each other, by a greedy set cover."""
    solved = [_solved_early_and_late(curve) for curve in curves]
    others = list(range(len(curves)))
    chosen: list[int] = []
    covered = 0
    while others and len(chosen) < _MOST_VERIFIERS:
        best = max(others, key=lambda verifier: (solved[verifier] | covered).bit_count())
        others.remove(best)
        chosen.append(best)
        covered |= solved[best]
    return sorted(chosen)


def _solved_early_and_late(curve: Curve) -> int:
    """The members that are solved at each of a few levels, side by side in one integer."""
    top = len(curve.right) - 1
    solved = 0
    for index, distance in enumerate(_LEVELS_BELOW_TOP):
        solved |= curve.right[max(0, top - distance)] << (index * SAMPLE_SIZE)
    return solved


def _without(verifier: int, turns: _Turns) -> _Turns:
    return tuple(turn for turn in turns if turn.verifier != verifier)


class _Search:
    """A member of the sample is *open* while no turn has answered it.

    The members that a turn leaves open are all taken to have spent the same time on that turn, which is their mean.
    """

    def __init__(self, curves: Sequence[Curve], times: Sequence[float], stakes: Stakes) -> None:
        self._curves = curves
        self._verifiers = range(len(curves))
        self._times = times
        self._top = len(times) - 1
        #: A run that ends at a level is taken to end halfway between that level and the level below.
        self._middles = [time / STEP**0.5 for time in times]
        self._stakes = stakes
        self._tallies: dict[tuple[int, Members], _Tally] = {}
        self._costs: dict[_Turns, float] = {}

    # The cost of a list of turns

    def cost(self, turns: _Turns) -> float:
        """The expected cost of a task."""
        if turns not in self._costs:
            self._costs[turns] = self._stakes.unsolved - sum(saving for _, saving in self._course(turns))
        return self._costs[turns]

    def limits(self, turns: _Turns) -> list[float]:
        """The seconds of each turn that there is time for."""
        return [seconds for seconds, _ in self._course(turns)]

    def _course(self, turns: _Turns) -> Iterator[tuple[float, float]]:
        """For each turn that there is time for: its limit, and the cost that it is expected to save."""
        times = self._times
        still_open = WHOLE_SAMPLE
        elapsed = 0.0
        for index, (verifier, wanted_level) in enumerate(turns):
            left = self._stakes.seconds - elapsed
            is_last = index == len(turns) - 1
            seconds = min(times[-1], left) if is_last else min(times[wanted_level], MOST_OF_THE_REST * left)
            if index > 0 and seconds < times[0]:
                return
            # The highest level that the turn reaches, but for an error in the last digit.
            level = max(0, bisect_right(times, seconds * (1 + 1e-9)) - 1)
            tally = self._tally(verifier, still_open)
            yield seconds, self._saving(tally, level, seconds, elapsed) / SAMPLE_SIZE
            still_open = self._open_after(verifier, level, still_open)
            # On a member that stays open, the verifier has given up or has run to the limit.
            if count := still_open.bit_count():
                elapsed += (tally.gave_up_time[level] + (count - tally.gave_up[level]) * seconds) / count
            else:
                elapsed += seconds

    def _saving(self, tally: _Tally, level: int, seconds: float, elapsed: float) -> float:
        """What a turn of `seconds` that starts after `elapsed` saves on all members, against leaving them unsolved."""
        times = self._times
        unsolved = self._stakes.unsolved
        extra_if_wrong = self._stakes.wrong - unsolved
        right = tally.right[level]
        wrong = tally.wrong[level]
        saving = right * (unsolved - elapsed) - tally.right_time[level] - wrong * extra_if_wrong
        if level < self._top and seconds > times[level]:
            # The turn ends between two levels, and gets its share of what the next level adds.
            further = (tally.right[level + 1] - right) * (unsolved - elapsed - seconds)
            further -= (tally.wrong[level + 1] - wrong) * extra_if_wrong
            saving += further * (seconds - times[level]) / (times[level + 1] - times[level])
        return saving

    def _open_after(self, verifier: int, level: int, still_open: Members) -> Members:
        curve = self._curves[verifier]
        return still_open & ~(curve.right[level] | curve.wrong[level])

    def _tally(self, verifier: int, still_open: Members) -> _Tally:
        tally = self._tallies.get((verifier, still_open))
        if tally is None:
            curve = self._curves[verifier]
            right = _counts(curve.right, still_open)
            wrong = _counts(curve.wrong, still_open)
            gave_up = _counts(curve.gave_up, still_open)
            tally = _Tally(right, self._time_of(right), wrong, gave_up, self._time_of(gave_up))
            self._tallies[verifier, still_open] = tally
        return tally

    def _time_of(self, counts: list[int]) -> Sequence[float]:
        """For each level, the total time of the runs that have ended by then."""
        if counts[-1] == 0:
            return counts
        ending_at_level = map(sub, counts, [0, *counts])
        return list(accumulate(map(mul, ending_at_level, self._middles)))

    # The greedy search

    def starts(self) -> Iterator[_Turns]:
        """Ever longer lists of the quickest turns, each with a few verifiers for the time that those leave."""
        turns: _Turns = ()
        still_open = WHOLE_SAMPLE
        # A round may lengthen a verifier's turn and add none, so there are more rounds than turns.
        for _ in range(2 * _MOST_TURNS):
            finishers = self._strongest(still_open) if turns else self._verifiers
            for finisher in finishers:
                yield (*_without(finisher, turns), _Turn(finisher, self._top))
            levels = {turn.verifier: turn.level for turn in turns}
            best = max(self._quickest(verifier, still_open, levels.get(verifier)) for verifier in self._verifiers)
            if best.rate <= 0:
                return
            turns = (*_without(best.turn.verifier, turns), best.turn)
            # Turns that give up early pass time on, so the limits may add up to more than there is.
            is_too_long = sum(self._times[turn.level] for turn in turns) > 2 * self._stakes.seconds
            if len(turns) >= _MOST_TURNS or is_too_long:
                return
            still_open = self._open_after(best.turn.verifier, best.turn.level, still_open)

    def _strongest(self, still_open: Members) -> list[int]:
        """The verifiers that solve most of the open members in the end. Of equals, the earlier is stronger."""

        def strength(verifier: int) -> tuple[int, int]:
            return self._tally(verifier, still_open).right[-1], -verifier

        return sorted(self._verifiers, key=strength)[-_TRIED_LAST:]

    def _quickest(self, verifier: int, still_open: Members, earlier_level: int | None = None) -> _RatedTurn:
        """The verifier's turn that solves most for each second. Its rate is 0 if no turn gains anything.

        If it replaces a turn of the `earlier_level`, only the further time counts.
        """
        tally = self._tally(verifier, still_open)
        count = still_open.bit_count()
        # A wrong answer undoes so many right answers.
        harm = self._stakes.wrong / self._stakes.unsolved - 1
        most_right = 0
        paid = 0.0
        if earlier_level is not None:
            most_right = tally.right[earlier_level]
            running = count - tally.gave_up[earlier_level]
            paid = self._times[earlier_level] * running + tally.gave_up_time[earlier_level]
        best_rate = 0.0
        best_level = 0
        for level, right in enumerate(tally.right):
            if right <= most_right:
                continue
            most_right = right
            running = count - right - tally.gave_up[level]
            spent = tally.right_time[level] + tally.gave_up_time[level] + running * self._times[level] - paid
            rate = (right - harm * tally.wrong[level]) / max(spent, 1e-9)
            if rate > best_rate:
                best_rate = rate
                best_level = level
        return _RatedTurn(best_rate, _Turn(verifier, best_level))

    # The local search

    def improved(self, turns: _Turns) -> _Turns:
        """The turns after every change that saves enough, without the turns that there is no time for."""
        for _ in range(_MOST_ROUNDS):
            before = turns
            for index in range(_MOST_TURNS):
                if index < len(turns):
                    turns = self._best(turns, self._changes(turns, index))
            turns = self._best(turns, self._additions(turns))
            if turns == before:
                break
        return turns[: len(self.limits(turns))]

    def _best(self, turns: _Turns, alternatives: Iterable[_Turns]) -> _Turns:
        """An alternative with fewer turns wins if it costs no more. Any other must make the `_LEAST_SAVING`."""
        best = min(alternatives, key=self.cost, default=turns)
        least_saving = 0.0 if len(best) < len(turns) else _LEAST_SAVING
        is_better = self.cost(best) < self.cost(turns) * (1 - least_saving) + 1e-12
        return best if is_better else turns

    def _changes(self, turns: _Turns, index: int) -> Iterator[_Turns]:
        """The turns with one of them dropped, made shorter or longer, or swapped with its neighbour."""
        before = turns[:index]
        turn = turns[index]
        after = turns[index + 1 :]
        if len(turns) > 1:
            yield (*before, *after)
        if after:
            for level in (turn.level - 2, turn.level - 1, turn.level + 1, turn.level + 2):
                if 0 <= level <= self._top:
                    yield (*before, _Turn(turn.verifier, level), *after)
            following, *rest = after
            yield (*before, following, turn, *rest)
        elif before:
            # The last turn has no limit, so it needs one if it moves up.
            *rest, preceding = before
            for level in (self._top - 1, self._top - 2, self._top - 3):
                yield (*rest, _Turn(turn.verifier, max(0, level)), preceding)

    def _additions(self, turns: _Turns) -> Iterator[_Turns]:
        """The turns with a new turn before the last, for what they leave open, or with a quick turn at the start."""
        if len(turns) >= _MOST_TURNS:
            return
        still_open = WHOLE_SAMPLE
        for turn in turns:
            still_open = self._open_after(turn.verifier, turn.level, still_open)
        *limited, last = turns
        for verifier in self._verifiers:
            addition = self._quickest(verifier, still_open)
            if addition.rate > 0:
                yield (*limited, addition.turn, last)
        openers = sorted(self._quickest(verifier, WHOLE_SAMPLE) for verifier in self._verifiers)
        for opener in openers[-_TRIED_FIRST:]:
            yield (opener.turn, *turns)


def _counts(by_level: list[Members], still_open: Members) -> list[int]:
    """How many of the members at each level are open."""
    if by_level[-1] == 0:
        # No run ends in this way, so the list is all zeros.
        return by_level
    return [(members & still_open).bit_count() for members in by_level]
