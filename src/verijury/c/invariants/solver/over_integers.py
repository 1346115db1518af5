"""Deciding formulas over bit-vectors by their images over the integers."""

import re
from collections.abc import Sequence

import z3

from verijury.c.invariants.solver.integers import Translation
from verijury.c.invariants.solver.lemmas import Term


class IntegerSolver:
    """Decides the images of formulas. Only the `asked` terms and the variables have values."""

    def __init__(self, asked: Sequence[Term] = ()) -> None:
        self._translation, self._context, self._sent = Translation(), z3.Context(), 0
        self._asked, self.is_exact = asked, True

    def add(self, *formulas: Term) -> None:
        for formula in formulas:
            self._translation.lines.append(f"(assert {self._translation.of(formula).text})")
        self.is_exact = self._translation.is_exact

    def check(self, seconds: float, engine: int | None = None) -> z3.CheckSatResult:
        """With one of Z3's `engine`s for arithmetic it starts afresh, and else goes on from the last check."""
        for term in (term for term in self._asked if _is_scalar(term)):
            self._translation.of(term)
        lines, self._sent = self._translation.lines[self._sent :], len(self._translation.lines)
        how = (
            f"(check-sat-using (then simplify solve-eqs (! smt :arith.solver {engine})))"
            if engine
            else "(check-sat-assuming (true))"
        )
        answer = self._send(f"(set-option :timeout {max(10, int(1000 * seconds))})", *lines, how)
        return {"sat": z3.sat, "unsat": z3.unsat}.get(answer.strip(), z3.unknown)

    def values(self, terms: Sequence[Term]) -> list[Term]:
        """An array gets any value."""
        answers = self._send(
            *(f"(eval {self._translation.of(t).text} :completion true)" for t in terms if _is_scalar(t))
        )
        words, anything, values = iter(re.findall(r"\(- \d+\)|\w+", answers)), z3.Model(), []
        for term in terms:
            if z3.is_bv(term):
                values.append(z3.BitVecVal(int(re.sub("[() ]", "", next(words))), term.size()))
            else:
                values.append(z3.BoolVal(next(words) == "true") if z3.is_bool(term) else anything.eval(term, True))
        return values

    def model(self) -> z3.ModelRef:
        model, variables = z3.Model(), self._translation.variables
        for variable, value in zip(variables, self.values(variables), strict=True):
            model.update_value(variable, value)
        return model

    def _send(self, *lines: str) -> str:
        return str(z3.Z3_eval_smtlib2_string(self._context.ref(), "\n".join(lines)))


def _is_scalar(term: Term) -> bool:
    return bool(z3.is_bool(term) or z3.is_bv(term))
