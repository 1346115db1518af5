"""The solver that CBMC is given agrees with Z3 on plain bit-vectors."""

import operator
import random

import pytest
import z3

from verijury.c.invariants.solver.__main__ import answer
from verijury.c.invariants.solver.decide import decide
from verijury.c.invariants.solver.ring import Ring

ROUNDS = 20
ORDERS = [operator.lt, operator.le, operator.gt, operator.ge, z3.ULT, z3.ULE, z3.UGT, z3.UGE]
RELATIONS = [operator.eq, operator.eq, operator.ne, z3.Distinct, *ORDERS]
#: With a constant on the right, each of these has a rule over the integers.
BY_A_CONSTANT = [operator.mul, operator.and_, operator.lshift, operator.rshift, z3.LShR]
BY_A_CONSTANT += [operator.truediv, z3.SRem, z3.UDiv, z3.URem]


class Formulas:
    """Over three variables and an array. Without `has_products`, one operand of each product is a constant."""

    def __init__(self, rng, bits, has_products):
        self.rng, self.bits, self.has_products = rng, bits, has_products
        self.variables = z3.BitVecs("x y z", bits)
        self.array = z3.Array("a", z3.BitVecSort(bits), z3.BitVecSort(bits))
        self.has_arrays = rng.random() < 0.3

    def constant(self):
        half = 1 << self.bits - 1
        edges = [0, 1, 2, 3, self.bits - 1, self.bits, half - 1, half, -1, -2, self.rng.randrange(2 * half)]
        return z3.BitVecVal(self.rng.choice(edges), self.bits)

    def term(self, depth):
        rng, bits = self.rng, self.bits
        if not depth:
            return rng.choice([*self.variables, self.constant()])
        a, b = self.term(depth - 1), self.term(rng.randrange(depth))
        other = b if self.has_products else self.constant()
        low, extend = rng.choice([0, 0, rng.randrange(bits)]), rng.choice([z3.SignExt, z3.ZeroExt])
        wide = rng.choice(BY_A_CONSTANT)(extend(bits, a) - z3.SignExt(bits, b), z3.simplify(z3.ZeroExt(bits, other)))
        choices = [a + b, a - b, -a, ~a, a * other, rng.choice(BY_A_CONSTANT)(a, other), a | b, a ^ b]
        choices.append(rng.choice(BY_A_CONSTANT)(a, self.constant()))
        choices.append(z3.If(rng.choice(RELATIONS)(a, b), a, self.term(0)))
        choices.append(z3.Extract(low + bits - 1, low, rng.choice([wide, z3.Concat(a, b)])))
        choices.append(extend(bits - 1 - low, z3.Extract(low, 0, a)))
        if self.has_arrays:
            array = rng.choice([self.array, z3.K(a.sort(), b), z3.If(a < b, self.array, z3.Store(self.array, b, a))])
            choices += [array[a], z3.Store(array, a, b)[self.term(0)]]
        return rng.choice(choices)

    def condition(self, depth):
        if not depth:
            return self.rng.choice(RELATIONS)(self.term(2), self.term(1))
        connective = self.rng.choice([z3.And, z3.And, z3.Or, z3.Implies, z3.Xor, operator.eq])
        return connective(self.condition(depth - 1), z3.Not(self.condition(0)))

    def polynomial(self):
        x, y, _ = self.variables
        return self.rng.choice([x, y, x * y, x * x]) * self.rng.choice([1, 1, 2, 3]) + self.rng.choice([x, y, 0, 1])

    def inductive_step(self):
        """An equation, and the negation of one that follows from it or nearly does."""
        rng, (x, _, z) = self.rng, self.variables
        left, right, factor = z, self.polynomial(), rng.choice([x, x + 1, 2, 3])
        premise, goal = rng.sample([(left, right), (left * factor, right * factor)], 2)
        if rng.random() < 0.4:
            extend = rng.choice([z3.SignExt, z3.ZeroExt])
            goal = extend(2, goal[0]), rng.choice([extend(2, goal[1]), extend(2, right) * extend(2, x)])
        return z3.And(premise[0] == premise[1], z3.Not(goal[0] == goal[1]))


def is_satisfiable(*formulas):
    solver = z3.Solver()
    solver.add(*formulas)
    result = solver.check()
    assert result != z3.unknown
    return result == z3.sat


def is_refuted(formula, variables, has_products):
    """It must agree with plain solving. With products it soon gives up, and then its model may be a wrong one."""
    values = decide(formula, variables, 0.1, 0.1) if has_products else decide(formula, variables, 60, 0)
    if values is None:
        assert not is_satisfiable(formula), formula.sexpr()
    elif not has_products:
        assert is_satisfiable(formula, *map(operator.eq, variables, values)), formula.sexpr()
    return values is None


@pytest.mark.parametrize(("bits", "has_products"), [(2, False), (4, False), (5, False), (3, True), (8, True)])
def test_random_formulas_agree_with_plain_solving(bits, has_products):
    rng, answers = random.Random(bits), []
    for _ in range(ROUNDS):
        formulas = Formulas(rng, bits, has_products)
        formula = z3.And(formulas.condition(1), formulas.condition(0), formulas.condition(0))
        answers.append(is_refuted(formula, formulas.variables, has_products))
    assert set(answers) == {True, False}


@pytest.mark.parametrize(("bits", "has_products"), [(3, False), (8, False), (32, False), (8, True)])
def test_a_term_has_just_its_value_at_a_point(bits, has_products):
    """A formula with many models stays satisfiable under a wrong rule. These have one model, or none."""
    rng = random.Random(bits)
    for _ in range(ROUNDS):
        formulas = Formulas(rng, bits, has_products)
        formulas.has_arrays = False
        term, point = formulas.term(3), [(variable, formulas.constant()) for variable in formulas.variables]
        there = z3.And(*(variable == value for variable, value in point))
        has_its_value = term == z3.simplify(z3.substitute(term, *point))
        assert not is_refuted(z3.And(there, has_its_value), formulas.variables, has_products)
        assert is_refuted(z3.And(there, z3.Not(has_its_value)), formulas.variables, has_products) or has_products


def test_steps_with_products_agree_with_plain_solving():
    rng, answers = random.Random(0), []
    for _ in range(ROUNDS):
        formulas = Formulas(rng, 8, True)
        answers.append(is_refuted(formulas.inductive_step(), formulas.variables, True))
    assert set(answers) == {True, False}


@pytest.mark.parametrize(("value", "expected"), [("#x06", "sat\n((|x| #x05))"), ("|x|", "unsat")])
def test_it_answers_as_cbmc_asks(value, expected):
    problem = f"(declare-fun |x| () (_ BitVec 8))\n(assert (= (bvadd |x| #x01) {value}))"
    assert answer(f"{problem}\n(check-sat)\n(get-value (|x|))\n(exit)", 20, 0) == expected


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
