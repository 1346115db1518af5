"""The values that each expression can have, so that a translation's types are wide enough."""

from verijury.scr.expression import CONSTANTS, Expr, nodes
from verijury.scr.spec import Spec, Type

#: SPIN and NuSMV both compute in C's `int`.
INT_LIMIT = 2**31 - 1


class Intervals:
    """`types` are those of the new values, which may lie outside the declared ones."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self.types = [variable.type for variable in spec.variables]
        self._largest = max(abs(end) for own in self.types for end in (own.values[0], own.values[-1]))
        for table in spec.tables:
            own = self.types[table.variable]
            if own.kind == "int":
                ends = [own.values[0], own.values[-1], *(end for row in table.rows for end in self._ends(row.value))]
                self.types[table.variable] = Type("int", range(min(ends), max(ends) + 1))
            elif own.kind == "literal":
                codes = (code for row in table.rows for code in self._codes(row.value))
                self.types[table.variable] = Type("literal", tuple(dict.fromkeys([*own.values, *codes])))

    def fit(self, *expressions: Expr) -> bool:
        """Whether `int` holds every value that the tables and these expressions compute."""
        for node in nodes(*expressions, *(expr for table in self._spec.tables for expr in table.expressions)):
            if node.op in ("int", "neg", "+", "*"):
                self._ends(node)
        spans = (own.size for own in self.types)
        return max(self._largest, *spans) <= INT_LIMIT

    def _type(self, expr: Expr) -> Type:
        return self.types[expr.value] if expr.op == "new" else self._spec.variables[expr.value].type

    def _codes(self, expr: Expr) -> tuple[int, ...]:
        return (expr.value,) if expr.op == "literal" else tuple(self._type(expr).values)

    def _ends(self, expr: Expr) -> tuple[int, int]:
        """Sums and products are computed from the left. An end past the limit is cut, as then nothing fits anyway."""
        if expr.op in CONSTANTS:
            return self._noted(expr.value, expr.value)
        if not expr.args:
            return self._type(expr).values[0], self._type(expr).values[-1]
        (low, high), *rest = map(self._ends, expr.args)
        for least, most in rest:
            ends = [low + least, high + most] if expr.op == "+" else [a * b for a in (low, high) for b in (least, most)]
            low, high = self._noted(min(ends), max(ends))
        return (-high, -low) if expr.op == "neg" else (low, high)

    def _noted(self, low: int, high: int) -> tuple[int, int]:
        self._largest = max(self._largest, -low, high)
        return max(min(low, INT_LIMIT), -INT_LIMIT), min(max(high, -INT_LIMIT), INT_LIMIT)
