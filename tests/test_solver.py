"""The solver that CBMC is given never refutes a formula that has a model."""

import random

import pytest
import z3

from verijury.c.invariants.solver.decide import decide
from verijury.c.invariants.solver.ring import Ring

X, Y, Z = z3.BitVecs("x y z", 8)
A = z3.Array("a", X.sort(), X.sort())


def term(rng, depth, has_arrays):
    if not depth:
        return rng.choice([X, Y, Z, z3.BitVecVal(rng.choice([0, 1, 2, 3, 7, 127, 128, 255]), 8)])
    a, b = term(rng, depth - 1, has_arrays), term(rng, rng.randrange(depth), has_arrays)
    wide = rng.choice([z3.SignExt, z3.ZeroExt])(8, a) * z3.SignExt(8, b + 1)
    choices = [a + b, a - b, a * b, a * b, -a, ~a, a & b, a | b, a << b, a >> b, z3.LShR(a, b), a / b, z3.SRem(a, b)]
    choices += [z3.UDiv(a, b), z3.URem(a, b), z3.If(a < b, a, b), z3.Extract(7, 0, wide), z3.Extract(12, 5, wide)]
    return rng.choice([*choices, z3.Extract(11, 4, z3.Concat(a, b)), *[z3.Store(A, a, b)[Y], A[a]] * has_arrays])


@pytest.mark.parametrize("seed", range(6))
def test_a_formula_with_a_model_is_not_refuted(seed):
    rng = random.Random(seed)
    for _ in range(25):
        values = [(one, z3.BitVecVal(rng.choice([0, 1, 127, 128, 255, rng.randrange(256)]), 8)) for one in (X, Y, Z)]
        terms = [term(rng, 2, seed % 2) for _ in range(4)]
        atoms = [terms[0] == terms[1], terms[1] < terms[2], z3.ULE(terms[2], terms[3]), terms[3] == X]
        truths = (z3.simplify(z3.substitute(atom, *values, (A, z3.K(X.sort(), values[0][1])))) for atom in atoms)
        formula = z3.And(
            *(atom if z3.is_true(truth) else z3.Not(atom) for atom, truth in zip(atoms, truths, strict=True))
        )
        assert decide(z3.And(formula, *(one == value for one, value in values)), [X], 5, seed % 3) is not None, formula


def test_algebra_proves_a_step_that_no_solver_does_bit_by_bit():
    x, y = z3.BitVecs("x y", 64)

    def sum_of_squares(x, y):
        return 6 * x == 2 * y * y * y + 3 * y * y + y

    assert decide(z3.And(sum_of_squares(x, y), z3.Not(sum_of_squares(x + (y + 1) * (y + 1), y + 1))), [], 30, 1) is None


def test_an_even_factor_cannot_be_cancelled():
    ring, x, twice = Ring(8), {(0,): 1}, {(0,): 2}
    assert (ring.combination(twice, [x]), ring.combination(x, [twice]), ring.combination(x, [{(0,): 3}])) == (
        [0],
        None,
        [0],
    )
