"""However a term is simplified, it has the value that plain arithmetic gives."""

from contextlib import closing

import pytest
from support.symbolic_terms import BITWISE, Sample, evaluated

from verijury.c.symbolic import terms
from verijury.c.symbolic.bits import bitwise, lemma
from verijury.c.symbolic.paths import Path
from verijury.c.symbolic.solver import Answer, Solver
from verijury.c.symbolic.substitution import Substitution
from verijury.c.symbolic.trace import Clock

SEEDS = range(3000)


def test_numbers_and_conditions_keep_their_values():
    for seed in SEEDS:
        sample = Sample(seed)
        for term, value in (sample.number(2), sample.number(4), sample.condition(3)):
            assert evaluated(term, sample.values) == value, seed


def test_a_congruence_holds():
    for seed in SEEDS:
        term, value = Sample(seed).number(2)
        modulus, rest = terms.congruence(term)
        assert (value % modulus if modulus else value) == rest, seed


@pytest.mark.parametrize("kind", BITWISE, ids=lambda kind: kind.name)
def test_a_bitwise_operation_meets_its_lemma(kind):
    for seed in SEEDS:
        sample = Sample(seed)
        (left, first), (right, second) = sample.number(2), sample.number(seed % 2)
        operation = bitwise(kind, left, right)
        assert evaluated(operation, sample.values) == BITWISE[kind](first, second), seed
        if operation.kind in BITWISE:
            assert evaluated(lemma(operation), sample.values), seed


def test_a_substitution_of_all_symbols_gives_the_value():
    for seed in SEEDS:
        sample = Sample(seed)
        term, value = sample.number(3)
        numbers = {symbol: terms.number(own) for symbol, own in sample.values.items()}
        assert evaluated(Substitution(numbers)(term), {}) == value, seed


def test_the_solver_admits_the_true_value():
    for seed in range(20):
        sample = Sample(seed)
        path = Path().assuming(terms.all_of(*(terms.equal(symbol, value) for symbol, value in sample.values.items())))
        with closing(Solver(Clock(60))) as solver:
            for _ in range(15):
                term, value = sample.number(3)
                assert solver.ask(path, terms.equal(term, value)) is not Answer.IMPOSSIBLE, seed
