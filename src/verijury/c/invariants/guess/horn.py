"""Facts from Z3's Spacer, which reads the model as Horn clauses."""

import re
from collections.abc import Callable, Iterator, Mapping

import z3

from verijury.c.invariants.guess.linear import Form, combined, congruence, related
from verijury.c.invariants.guess.screen import Candidates, Screen
from verijury.c.invariants.plan import Cut
from verijury.c.invariants.terms.expression import (
    FALSE,
    TRUE,
    Expr,
    all_of,
    any_of,
    binary,
    implies,
    negation,
    operands,
)
from verijury.c.invariants.terms.types import Type
from verijury.c.invariants.vocabulary import Vocabulary
from verijury.core.verdict import GaveUp

_RELATIONS = {z3.Z3_OP_LE: "<=", z3.Z3_OP_LT: "<", z3.Z3_OP_GE: ">=", z3.Z3_OP_GT: ">", z3.Z3_OP_EQ: "=="}
_AS_STATED = ("fp.xform.inline_linear", "fp.xform.inline_eager", "fp.xform.slice", "fp.xform.subsumption_checker")


class _Unspeakable(GaveUp):
    pass


def lemmas(
    screen: Screen,
    words: Mapping[Cut, Vocabulary],
    known: Candidates,
    wraps: Callable[[Type], bool],
    seconds: float,
    is_guided: bool,
) -> dict[Cut, list[Expr]] | None:
    """None if time ran out. They are empty if there are none that prove the model."""
    context = z3.Context()
    text = "\n".join(_clauses(screen, words, known, wraps))
    names = re.findall(r"\(declare-const (\w+)", text)
    parsed = list(z3.parse_smt2_string(text + "".join(f"(assert (= {name} {name}))" for name in names), ctx=context))
    clauses, variables = parsed[: len(parsed) - len(names)], [one.arg(0) for one in parsed[len(parsed) - len(names) :]]
    solver = z3.SolverFor("HORN", ctx=context)
    for option in _AS_STATED:
        solver.set(option, False)
    solver.set("fp.spacer.global", is_guided)
    solver.set("timeout", max(10, int(1000 * seconds)))
    for clause in clauses:
        solver.add(z3.ForAll(variables, clause) if variables else clause)
    try:
        answer = solver.check()
    except z3.Z3Exception:
        return None
    if answer != z3.sat:
        return {} if answer == z3.unsat else None
    model, found = solver.model(), {}
    for cut, own in words.items():
        atoms = {f"a{index}": atom for index, atom in enumerate(own.scalars)}
        arguments = [z3.BoolVal(True, context), *(z3.Int(name, context) for name in atoms)]
        predicate = z3.Function(f"p{cut.number}", *(one.sort() for one in arguments), z3.BoolSort(context))
        found[cut] = list(_conjuncts(model.eval(predicate(*arguments)), atoms))
    return found


def _clauses(
    screen: Screen, words: Mapping[Cut, Vocabulary], known: Candidates, wraps: Callable[[Type], bool]
) -> Iterator[str]:
    """A predicate's first argument says whether the run passes its cut. If not, it holds of anything."""
    model = screen.model

    def applied(cut: Cut, flag: str, atoms: tuple[str, ...]) -> str:
        return f"(p{cut.number} {flag} {' '.join(atoms[: len(words[cut].scalars)])})"

    yield from (model.arithmetic.prelude(wraps), *model.lines)
    for cut, own in words.items():
        yield f"(declare-fun p{cut.number} (Bool {'Int ' * len(own.scalars)}) Bool)"
    visits = [*model.checks, *screen.failures]
    for number in sorted({number for visit in visits for number in visit.possible - visit.sure}):
        _, cut, instances = model.assumptions[number]
        names = tuple(f"x{number}_{index}" for index in range(len(words[cut].scalars)))
        yield from (f"(declare-const {name} Int)" for name in names)
        yield f"(assert {applied(cut, 'false', names)})"
    for visit in visits:
        body: list[str] = [visit.guard]
        for number in sorted(visit.possible):
            literal, cut, instances = model.assumptions[number]
            body.append(applied(cut, "true" if number in visit.sure else literal, instances[0][1]))
            body += [f"(=> {literal} {screen.conjunction(cut, known[cut], atoms)})" for _, atoms in instances]
        head = applied(visit.cut, "true", visit.atoms) if visit.cut else "false"
        yield f"(assert (=> (and {' '.join(body)}) {head}))"


def _conjuncts(formula: z3.ExprRef, atoms: Mapping[str, Expr]) -> Iterator[Expr]:
    for part in formula.children() if z3.is_and(formula) else [formula]:
        try:
            yield from (one for one in operands("&&", _condition(part, atoms, True)) if one != TRUE)
        except _Unspeakable:
            continue


def _condition(formula: z3.ExprRef, atoms: Mapping[str, Expr], is_positive: bool) -> Expr:
    if not z3.is_app(formula):
        raise _Unspeakable
    parts, kind = formula.children(), formula.decl().kind()
    if z3.is_not(formula):
        return _condition(parts[0], atoms, not is_positive)
    if z3.is_and(formula) or z3.is_or(formula):
        return (all_of if z3.is_and(formula) == is_positive else any_of)(
            *(_condition(one, atoms, is_positive) for one in parts)
        )
    if z3.is_true(formula) or z3.is_false(formula):
        condition = TRUE if z3.is_true(formula) else FALSE
    elif parts and z3.is_bool(parts[0]) and kind in (z3.Z3_OP_EQ, z3.Z3_OP_IMPLIES):
        sides = [_condition(one, atoms, True) for one in parts]
        condition = binary("==", *sides) if kind == z3.Z3_OP_EQ else implies(*sides)
    elif kind in _RELATIONS and z3.is_mod(parts[0]) and z3.is_int_value(parts[0].arg(1)) and z3.is_int_value(parts[1]):
        form, modulus = _form(parts[0].arg(0), atoms), parts[0].arg(1).as_long()
        if not 0 < modulus <= 16:
            raise _Unspeakable
        rests = (
            rest
            for rest in range(modulus)
            if z3.is_true(z3.simplify(formula.decl()(z3.IntVal(rest, formula.ctx), parts[1])))
        )
        factors = [(atom, factor) for atom, factor in form.items() if atom]
        condition = any_of(*(congruence(factors, form.get(None, 0) - rest, modulus) for rest in rests))
    elif kind in _RELATIONS:
        condition = related(_RELATIONS[kind], combined((1, _form(parts[0], atoms)), (-1, _form(parts[1], atoms))))
    else:
        raise _Unspeakable
    return condition if is_positive else negation(condition)


def _form(term: z3.ExprRef, atoms: Mapping[str, Expr]) -> Form:
    if z3.is_int_value(term):
        return {None: term.as_long()}
    parts = term.children()
    if z3.is_add(term):
        return combined(*((1, _form(one, atoms)) for one in parts))
    if z3.is_mul(term) and len(parts) == 2 and z3.is_int_value(parts[0]):
        return combined((parts[0].as_long(), _form(parts[1], atoms)))
    if z3.is_const(term) and str(term) in atoms:
        return {atoms[str(term)]: 1}
    raise _Unspeakable
