"""Candidates from Z3's Spacer, which reads the model as constrained Horn clauses."""

import re
from collections.abc import Iterator, Mapping, Sequence

import z3

from verijury.c.invariants.cut_points import CutPoint
from verijury.c.invariants.guess.induction import Clauses
from verijury.c.invariants.guess.linear import (
    Form,
    combination,
    compared_with_zero,
    congruence,
    constant_of,
    summands_of,
)
from verijury.c.invariants.guess.model import Visit
from verijury.c.invariants.guess.session import Session
from verijury.c.invariants.terms.constructors import FALSE, TRUE, all_of, any_of, binary, flattened, implies, negation
from verijury.c.invariants.terms.expression import BinaryOperator, Expr
from verijury.core.verdict import GaveUp

_RELATIONS: dict[int, BinaryOperator] = {
    z3.Z3_OP_LE: "<=",
    z3.Z3_OP_LT: "<",
    z3.Z3_OP_GE: ">=",
    z3.Z3_OP_GT: ">",
    z3.Z3_OP_EQ: "==",
}
#: These are turned off, as they remove predicates or arguments, and a solution is needed for each as it was stated.
_SIMPLIFICATIONS = ("fp.xform.inline_linear", "fp.xform.inline_eager", "fp.xform.slice", "fp.xform.subsumption_checker")
#: A comparison of a remainder becomes a choice among residues, of which there may be so many.
_MODULUS_LIMIT = 16


class _Untranslatable(GaveUp):
    """A formula of Z3's has no counterpart among the terms."""


def spacer_lemmas(
    session: Session, known: Clauses, seconds: float, *, wraps: bool, has_global_guidance: bool
) -> dict[CutPoint, list[Expr]]:
    """Conditions that prove the model together with the `known` clauses. There are none if Spacer finds no proof."""
    context = z3.Context()
    rules, variables = _parsed("\n".join(_horn_problem(session, known, wraps)), context)
    solver = z3.SolverFor("HORN", ctx=context)
    for option in _SIMPLIFICATIONS:
        solver.set(option, False)
    solver.set("fp.spacer.global", has_global_guidance)
    solver.set("timeout", max(10, int(1000 * seconds)))
    for rule in rules:
        solver.add(z3.ForAll(variables, rule) if variables else rule)
    try:
        if solver.check() != z3.sat:
            return {}
    except z3.Z3Exception:
        return {}
    solution = solver.model()
    lemmas = {}
    for cut, vocabulary in session.vocabularies.items():
        atoms = {f"a{index}": atom for index, atom in enumerate(vocabulary.scalars)}
        arguments = [z3.BoolVal(True, context), *(z3.Int(name, context) for name in atoms)]
        predicate = z3.Function(f"p{cut.number}", *(argument.sort() for argument in arguments), z3.BoolSort(context))
        lemmas[cut] = list(_conjuncts(solution.eval(predicate(*arguments)), atoms))
    return lemmas


def _parsed(problem: str, context: z3.Context) -> tuple[list[z3.ExprRef], list[z3.ExprRef]]:
    """Its assertions and its constants. Z3's parser returns only assertions, so each constant gets a trivial one."""
    names = re.findall(r"\(declare-const (\w+)", problem)
    carriers = "".join(f"(assert (= {name} {name}))" for name in names)
    assertions = list(z3.parse_smt2_string(problem + carriers, ctx=context))
    rule_count = len(assertions) - len(names)
    return assertions[:rule_count], [carrier.arg(0) for carrier in assertions[rule_count:]]


def _horn_problem(session: Session, known: Clauses, wraps: bool) -> Iterator[str]:
    """Each cut point has a predicate of its scalars.

    A further, first argument says whether the run passes the cut point. If not, the predicate holds of anything.
    """
    model = session.model
    yield model.operators.prelude(wraps=wraps)
    yield from model.lines
    for cut, vocabulary in session.vocabularies.items():
        yield f"(declare-fun p{cut.number} (Bool {'Int ' * len(vocabulary.scalars)}) Bool)"
    visits = [check.visit for check in model.checks] + session.failures
    avoidable = {number for visit in visits for number in visit.possibly_passed - visit.surely_passed}
    for number in sorted(avoidable):
        cut = model.assumptions[number].cut
        names = [f"x{number}_{index}" for index in range(len(session.vocabularies[cut].scalars))]
        yield from (f"(declare-const {name} Int)" for name in names)
        yield f"(assert {_predicate(session, cut, 'false', names)})"
    for visit, cut, atoms in model.checks:
        yield _rule(session, known, visit, head=_predicate(session, cut, "true", atoms))
    for failure in session.failures:
        yield _rule(session, known, failure, head="false")


def _predicate(session: Session, cut: CutPoint, is_passed: str, atoms: Sequence[str]) -> str:
    """The scalars are the first of the atoms."""
    scalars = atoms[: len(session.vocabularies[cut].scalars)]
    return f"(p{cut.number} {is_passed} {' '.join(scalars)})"


def _rule(session: Session, known: Clauses, visit: Visit, head: str) -> str:
    body: list[str] = [visit.guard]
    for number in sorted(visit.possibly_passed):
        literal, cut, atoms, instances = session.model.assumptions[number]
        body.append(_predicate(session, cut, "true" if number in visit.surely_passed else literal, atoms))
        for values in [atoms, *(values for _, values in instances)]:
            body.append(f"(=> {literal} {session.all_hold_of(cut, known[cut], values)})")
    return f"(assert (=> (and {' '.join(body)}) {head}))"


def _conjuncts(formula: z3.ExprRef, atoms: Mapping[str, Expr]) -> Iterator[Expr]:
    """Those that can be translated. `atoms` are by their names in the formula."""
    for part in formula.children() if z3.is_and(formula) else [formula]:
        try:
            condition = _condition(part, atoms)
        except _Untranslatable:
            continue
        yield from (conjunct for conjunct in flattened("&&", condition) if conjunct != TRUE)


def _condition(formula: z3.ExprRef, atoms: Mapping[str, Expr], is_negated: bool = False) -> Expr:
    """Negations are moved inwards."""
    if not z3.is_app(formula):
        raise _Untranslatable
    if z3.is_not(formula):
        return _condition(formula.arg(0), atoms, not is_negated)
    if z3.is_and(formula) or z3.is_or(formula):
        parts = [_condition(part, atoms, is_negated) for part in formula.children()]
        is_a_conjunction = z3.is_or(formula) if is_negated else z3.is_and(formula)
        return all_of(*parts) if is_a_conjunction else any_of(*parts)
    condition = _literal(formula, atoms)
    return negation(condition) if is_negated else condition


def _literal(formula: z3.ExprRef, atoms: Mapping[str, Expr]) -> Expr:
    if z3.is_true(formula):
        return TRUE
    if z3.is_false(formula):
        return FALSE
    kind = formula.decl().kind()
    if kind != z3.Z3_OP_IMPLIES and kind not in _RELATIONS:
        raise _Untranslatable
    left, right = formula.children()
    if kind == z3.Z3_OP_IMPLIES:
        return implies(_condition(left, atoms), _condition(right, atoms))
    if z3.is_bool(left):
        return binary("==", _condition(left, atoms), _condition(right, atoms))
    if z3.is_mod(left) and z3.is_int_value(left.arg(1)) and z3.is_int_value(right):
        return _choice_of_residues(formula, atoms)
    return compared_with_zero(_RELATIONS[kind], combination((1, _form(left, atoms)), (-1, _form(right, atoms))))


def _choice_of_residues(comparison: z3.ExprRef, atoms: Mapping[str, Expr]) -> Expr:
    """For a comparison of a remainder with a constant, as in `x mod 4 <= 1`."""
    remainder, limit = comparison.children()
    dividend = _form(remainder.arg(0), atoms)
    modulus = remainder.arg(1).as_long()
    if not 0 < modulus <= _MODULUS_LIMIT:
        raise _Untranslatable
    compare = comparison.decl()
    choices = []
    for residue in range(modulus):
        if z3.is_true(z3.simplify(compare(z3.IntVal(residue, comparison.ctx), limit))):
            choices.append(congruence(summands_of(dividend), constant_of(dividend) - residue, modulus))
    return any_of(*choices)


def _form(term: z3.ExprRef, atoms: Mapping[str, Expr]) -> Form:
    if z3.is_int_value(term):
        return {None: term.as_long()}
    operands = term.children()
    if z3.is_add(term):
        return combination(*((1, _form(operand, atoms)) for operand in operands))
    if z3.is_mul(term) and len(operands) == 2 and z3.is_int_value(operands[0]):
        return combination((operands[0].as_long(), _form(operands[1], atoms)))
    if z3.is_const(term) and str(term) in atoms:
        return {atoms[str(term)]: 1}
    raise _Untranslatable
