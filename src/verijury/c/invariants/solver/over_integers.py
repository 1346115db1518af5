"""Deciding formulas over bit-vectors by their images over the integers."""

import re
from collections.abc import Sequence

import z3

from verijury.c.invariants.solver.integers import Translation
from verijury.c.invariants.solver.terms import Term

#: An integer or a truth value, as Z3 prints it.
_VALUE = re.compile(r"\(- \d+\)|\w+")
_LEAST_MILLISECONDS = 10


class IntegerSolver:
    """It talks to Z3 in SMT-LIB text. Only the `asked` terms and the variables have values in its models."""

    def __init__(self, asked: Sequence[Term] = ()) -> None:
        self._asked = asked
        self._translation = Translation()
        self._context = z3.Context()
        #: How many of the translation's lines Z3 has been given.
        self._lines_sent = 0
        #: Whether a model of the images is one of the formulas too.
        self.is_exact = True

    def add(self, *formulas: Term) -> None:
        for formula in formulas:
            image = self._translation.of(formula)
            self._translation.lines.append(f"(assert {image.text})")
        self.is_exact = self._translation.is_exact

    def check(self, seconds: float, engine: int | None = None) -> z3.CheckSatResult:
        """With one of Z3's `engine`s for arithmetic it starts afresh, and else it goes on from the last check."""
        # The names for their images must be declared before the check, to have values after it.
        for term in filter(_is_scalar, self._asked):
            self._translation.of(term)
        new_lines = self._translation.lines[self._lines_sent :]
        self._lines_sent = len(self._translation.lines)
        if engine:
            # `solve-eqs` eliminates the variables that equations define, of which CBMC has one for each assignment.
            command = f"(check-sat-using (then simplify solve-eqs (! smt :arith.solver {engine})))"
        else:
            # An assumption makes Z3 use its incremental solver.
            command = "(check-sat-assuming (true))"
        milliseconds = max(_LEAST_MILLISECONDS, int(1000 * seconds))
        answer = self._send(f"(set-option :timeout {milliseconds})", *new_lines, command)
        return {"sat": z3.sat, "unsat": z3.unsat}.get(answer.strip(), z3.unknown)

    def values(self, terms: Sequence[Term]) -> list[Term]:
        """In the model of the last check. An array gets any value."""
        questions = [f"(eval {self._translation.of(term).text} :completion true)" for term in filter(_is_scalar, terms)]
        answers = iter(_VALUE.findall(self._send(*questions)))
        empty_model = z3.Model()
        values = []
        for term in terms:
            if z3.is_bv(term):
                values.append(z3.BitVecVal(int(re.sub("[() ]", "", next(answers))), term.size()))
            elif z3.is_bool(term):
                values.append(z3.BoolVal(next(answers) == "true"))
            else:
                values.append(empty_model.eval(term, model_completion=True))
        return values

    def model(self) -> z3.ModelRef:
        model = z3.Model()
        variables = self._translation.variables
        for variable, value in zip(variables, self.values(variables), strict=True):
            model.update_value(variable, value)
        return model

    def _send(self, *lines: str) -> str:
        return str(z3.Z3_eval_smtlib2_string(self._context.ref(), "\n".join(lines)))


def _is_scalar(term: Term) -> bool:
    return bool(z3.is_bool(term) or z3.is_bv(term))
