"""Where and when Verijury's own work is interrupted."""

import threading

import pytest
from support.texts import LONG

from verijury import Undecided
from verijury.c.analysis.syntax import parse
from verijury.core.budget import Budget
from verijury.process.interruption import computing_frame
from verijury.process.meter import interruptible


def test_no_step_starts_in_an_abandoned_run():
    budget, started = Budget(memory=100), []
    budget.part().grow(101)
    with pytest.raises(Undecided, match="memory limit"), interruptible(budget.part()):
        started.append(True)
    assert not started


def test_a_thread_is_not_interrupted_outside_the_code_that_only_computes():
    assert computing_frame(threading.get_ident()) is None


def test_a_parse_that_a_limit_cuts_short_gives_no_tree():
    trees = []
    with interruptible(Budget()):
        assert parse(LONG).end_byte == len(LONG)
    with pytest.raises(Undecided, match="out of wall time"), interruptible(Budget(wall=0)):
        trees.append(parse(LONG))
    assert not trees
