"""What a path takes to follow from it holds for values that take it."""

from support.symbolic_terms import Sample, evaluated

from verijury.c.symbolic.paths import Path, joined
from verijury.c.symbolic.terms import negation


def takes(path, values):
    return all(evaluated(step.condition, values) for step in path.steps_after(None))


def test_ranges_and_decisions_hold():
    for seed in range(800):
        sample = Sample(seed)
        path = Path()
        for _ in range(6):
            path = path.assuming(sample.true_condition(seed % 2))
        for _ in range(4):
            term, value = sample.number(seed % 2)
            low, high = path.range_of(term)
            assert low <= value <= high, seed
            condition, holds = sample.condition(seed % 3)
            assert evaluated(path.decided(condition), sample.values) == holds, seed


def test_a_join_tells_which_path_was_taken():
    for seed in range(800):
        sample = Sample(seed)
        random = sample.random
        paths = [Path()]
        for _ in range(12):
            random.shuffle(paths)
            if len(paths) > 1 and random.random() < 0.4:
                first, second = paths.pop(), paths.pop()
                path, is_first = joined(first, second)
                is_taken = takes(first, sample.values) or takes(second, sample.values)
                assert takes(path, sample.values) == is_taken, seed
                assert not is_taken or evaluated(is_first, sample.values) == takes(first, sample.values), seed
                paths.append(path)
                continue
            path, (condition, _) = paths.pop(), sample.condition(1)
            if condition.low == condition.high or random.random() < 0.3:
                paths.append(path.assuming(sample.true_condition(1)))
            else:
                paths += path.turning(condition), path.turning(negation(condition))
