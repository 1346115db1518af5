"""Budgets that share a limit."""

from verijury import Reason
from verijury.core.budget import Budget


def test_over_the_memory_limit_only_the_largest_stops():
    whole = Budget(memory=100)
    small, large = whole.part(), whole.part()
    small.hold("small", 30)
    large.hold("large", 80)
    assert small.stop("small") is None
    assert large.stop("large").reason is Reason.OUT_OF_MEMORY
