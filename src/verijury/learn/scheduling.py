"""From chances of success over time to the turns that are expected to cost least."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import itemgetter, mul, sub
from typing import NamedTuple

from verijury.learn.chances import EVERY, SIZE, STEP, Curve
from verijury.learn.plan import MOST_OF_THE_REST

#: A verifier and the level at which it is stopped.
_Turn = tuple[int, int]
_Turns = tuple[_Turn, ...]
_MOST_VERIFIERS, _MOST_LEVELS, _MOST_TURNS, _MOST_ROUNDS = 8, 24, 10, 3
#: A change must save this share of the cost, so that noise in the sample makes no turn.
_WORTH = 1e-4


class Stakes(NamedTuple):
    """The `seconds` of all turns together, and the cost of no answer and of a wrong one. An answer costs its time."""

    seconds: float
    unsolved: float
    wrong: float


class _Tally(NamedTuple):
    """For each level: how many have ended in each way, and the time that those took."""

    right: list[int]
    right_time: Sequence[float]
    wrong: list[int]
    gave_up: list[int]
    gave_up_time: Sequence[float]


def schedule(curves: Sequence[Curve], times: Sequence[float], lowest: int, stakes: Stakes) -> list[tuple[int, float]]:
    """Verifiers by their index, each with its seconds. `times` are by level, and no turn is below `lowest`."""
    chosen, lowest = _promising(curves), max(lowest, len(times) - _MOST_LEVELS)
    search = _Search([Curve(*(way[lowest:] for way in curves[one])) for one in chosen], times[lowest:], stakes)
    turns = search.improved(min(search.starts(), key=search.cost))
    return [(chosen[one], seconds) for (one, _), (seconds, _, _) in zip(turns, search.course(turns), strict=False)]


def _promising(curves: Sequence[Curve]) -> list[int]:
    """The verifiers that add most to the others: at the end, and a tenth and a hundredth of the way."""
    solved = []
    for curve in curves:
        parts = (curve.right[max(0, len(curve.right) - back)] for back in (1, 7, 14))
        solved.append(sum(bits << index * SIZE for index, bits in enumerate(parts)))
    chosen: list[int] = []
    covered = 0
    while len(chosen) < min(len(curves), _MOST_VERIFIERS):
        others = (one for one in range(len(curves)) if one not in chosen)
        chosen.append(max(others, key=lambda one: (solved[one] | covered).bit_count()))
        covered |= solved[chosen[-1]]
    return sorted(chosen)


class _Search:
    """The tasks that a turn leaves open are all taken to have spent the same time on it: their mean."""

    def __init__(self, curves: Sequence[Curve], times: Sequence[float], stakes: Stakes) -> None:
        self._curves, self._times, self._stakes = curves, times, stakes
        self._middles = [time / STEP**0.5 for time in times]
        self._top = len(times) - 1
        self._tallies: dict[tuple[int, int], _Tally] = {}
        self._costs: dict[_Turns, float] = {}

    def _tally(self, verifier: int, still_open: int) -> _Tally:
        if not (tally := self._tallies.get((verifier, still_open))):
            right, wrong, gave_up = (
                [*map(int.bit_count, map(still_open.__and__, way))] if way[-1] else way
                for way in self._curves[verifier]
            )
            tally = _Tally(right, self._time_of(right), wrong, gave_up, self._time_of(gave_up))
            self._tallies[verifier, still_open] = tally
        return tally

    def _time_of(self, counts: list[int]) -> Sequence[float]:
        return [*accumulate(map(mul, map(sub, counts, [0, *counts]), self._middles))] if counts[-1] else counts

    def _after(self, turn: _Turn, still_open: int) -> int:
        curve = self._curves[turn[0]]
        return still_open & ~(curve.right[turn[1]] | curve.wrong[turn[1]])

    def course(self, turns: _Turns) -> Iterator[tuple[float, float, float]]:
        """For each turn that there is time for: its limit, the time that it takes, and the cost that it saves."""
        still_open, elapsed, times, stakes = EVERY, 0.0, self._times, self._stakes
        for index, (verifier, level) in enumerate(turns):
            left = stakes.seconds - elapsed
            seconds = min(times[-1], left) if index == len(turns) - 1 else min(times[level], MOST_OF_THE_REST * left)
            if seconds < times[0] and index:
                return
            level = max(0, bisect_right(times, seconds * (1 + 1e-9)) - 1)
            tally = self._tally(verifier, still_open)
            right, right_time, wrong, gave_up, gave_up_time = map(itemgetter(level), tally)
            saved = right * (stakes.unsolved - elapsed) - right_time - wrong * (stakes.wrong - stakes.unsolved)
            if level < self._top and seconds > times[level]:
                more = (tally.right[level + 1] - right) * (stakes.unsolved - elapsed - seconds)
                more -= (tally.wrong[level + 1] - wrong) * (stakes.wrong - stakes.unsolved)
                saved += more * (seconds - times[level]) / (times[level + 1] - times[level])
            still_open = self._after((verifier, level), still_open)
            count = still_open.bit_count()
            spent = (gave_up_time + (count - gave_up) * seconds) / count if count else seconds
            elapsed += spent
            yield seconds, spent, saved / SIZE

    def cost(self, turns: _Turns) -> float:
        if turns not in self._costs:
            self._costs[turns] = self._stakes.unsolved - sum(saved for _, _, saved in self.course(turns))
        return self._costs[turns]

    def _quickest(self, verifier: int, still_open: int, given: int = -1) -> tuple[float, _Turn]:
        """The verifier's turn that solves most for each second, beyond one of the level `given`, and that rate."""
        tally, count = self._tally(verifier, still_open), still_open.bit_count()
        loss = self._stakes.wrong / self._stakes.unsolved - 1
        paid = self._times[given] * (count - tally.gave_up[given]) + tally.gave_up_time[given] if given >= 0 else 0.0
        best, chosen, before = 0.0, 0, tally.right[given] if given >= 0 else 0
        for level, right in enumerate(tally.right):
            if right > before:
                before, running = right, count - right - tally.gave_up[level]
                spent = tally.right_time[level] + tally.gave_up_time[level] + running * self._times[level] - paid
                if (rate := (right - loss * tally.wrong[level]) / max(spent, 1e-9)) > best:
                    best, chosen = rate, level
        return best, (verifier, chosen)

    def starts(self) -> Iterator[_Turns]:
        """Ever longer lists of the quickest turns, each with every verifier for the time that they leave."""
        turns: _Turns = ()
        still_open, verifiers = EVERY, range(len(self._curves))
        for _ in range(2 * _MOST_TURNS):
            gains = ((self._tally(one, still_open).right[-1], -one) for one in verifiers)
            lasts = verifiers if not turns else [-one for _, one in sorted(gains)[-3:]]
            yield from ((*(turn for turn in turns if turn[0] != last), (last, self._top)) for last in lasts)
            given = dict(turns)
            rate, turn = max(self._quickest(one, still_open, given.get(one, -1)) for one in verifiers)
            if rate <= 0:
                return
            turns = (*(earlier for earlier in turns if earlier[0] != turn[0]), turn)
            if len(turns) >= _MOST_TURNS or sum(self._times[level] for _, level in turns) > 2 * self._stakes.seconds:
                return
            still_open = self._after(turn, still_open)

    def improved(self, turns: _Turns) -> _Turns:
        for _ in range(_MOST_ROUNDS):
            before = turns
            for index in range(_MOST_TURNS):
                turns = self._best(turns, self._changes(turns, index) if index < len(turns) else iter(()))
            turns = self._best(turns, self._additions(turns))
            if turns == before:
                break
        return turns[: len(list(self.course(turns)))]

    def _best(self, turns: _Turns, others: Iterator[_Turns]) -> _Turns:
        best = min(others, key=self.cost, default=turns)
        return best if self.cost(best) < self.cost(turns) * (1 - _WORTH * (len(best) >= len(turns))) + 1e-12 else turns

    def _changes(self, turns: _Turns, index: int) -> Iterator[_Turns]:
        before, (verifier, level), after = turns[:index], turns[index], turns[index + 1 :]
        if len(turns) > 1:
            yield (*before, *after)
        if after:
            levels = (level + change for change in (-2, -1, 1, 2) if 0 <= level + change <= self._top)
            yield from ((*before, (verifier, other), *after) for other in levels)
            yield (*before, after[0], turns[index], *after[1:])
        elif before:
            yield from ((*before[:-1], (verifier, max(0, self._top - less)), before[-1]) for less in (1, 2, 3))

    def _additions(self, turns: _Turns) -> Iterator[_Turns]:
        """A turn for what the others leave open, before the last one, or a quick one at the start."""
        if len(turns) >= _MOST_TURNS:
            return
        still_open = EVERY
        for turn in turns:
            still_open = self._after(turn, still_open)
        for verifier in range(len(self._curves)):
            rate, turn = self._quickest(verifier, still_open)
            if rate > 0:
                yield (*turns[:-1], turn, turns[-1])
        yield from (
            (turn, *turns) for _, turn in sorted(self._quickest(v, EVERY) for v in range(len(self._curves)))[-2:]
        )
