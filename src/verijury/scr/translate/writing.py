"""What the translations share: expressions with the brackets that they need, in types that are wide enough."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from verijury.core.verdict import Reason, Undecided
from verijury.scr.expression import COMPARISONS, Expr
from verijury.scr.spec import Spec
from verijury.scr.translate.intervals import Intervals

_LEVELS = {"<=>": 0, "=>": 0, "or": 1, "and": 1, **dict.fromkeys(COMPARISONS, 2), "+": 3, "*": 4, "not": 5, "neg": 5}


class Dialect(NamedTuple):
    """`operators` are those that it spells in its own way. `leaf` spells constants and variables."""

    operators: Mapping[str, str]
    leaf: Callable[[Expr], str]

    def text(self, expr: Expr) -> str:
        """Operators of one level are always bracketed, as languages differ on their order."""
        if not expr.args:
            return self.leaf(expr)
        sign = self.operators.get(expr.op, expr.op)
        if expr.op in ("not", "neg"):
            return ("-" if expr.op == "neg" else sign) + self.operand(expr.args[0], expr.op)
        if sign == "":
            return f"{self.text(Expr('not', expr.args[:1]))} || {self.operand(expr.args[1], 'or')}"
        text = self.operand(expr.args[0], expr.op)
        for arg in expr.args[1:]:
            is_minus = expr.op == "+" and arg.op == "neg"
            text += f" - {self.operand(arg.args[0], '+')}" if is_minus else f" {sign} {self.operand(arg, expr.op)}"
        return text

    def operand(self, expr: Expr, parent: str) -> str:
        text, level = self.text(expr), 2 if parent == "<=>" else _LEVELS[parent]
        is_loose = expr.args and (_LEVELS[expr.op] <= level or (expr.op == "not" and parent in COMPARISONS))
        return f"({text})" if is_loose or text.startswith("-") else text


def scr_dialect(spec: Spec) -> Dialect:
    def leaf(expr: Expr) -> str:
        if expr.op in ("old", "new"):
            return spec.variables[expr.value].name + "'" * (expr.op == "new")
        if expr.op == "int":
            return expr.name or str(expr.value)
        return spec.literals[expr.value] if expr.op == "literal" else "true" if expr.value else "false"

    return Dialect({"not": "not "}, leaf)


def widened(spec: Spec, expressions: Iterable[Expr], tool: str) -> Intervals:
    """Raises `Undecided` if a value could wrap in the tool's arithmetic."""
    intervals = Intervals(spec)
    if not intervals.fit(*expressions, *(claim.on_step for claim in spec.assumptions)):
        raise Undecided(Reason.UNSUPPORTED, f"some values need more than the 32 bits that {tool} has", "")
    return intervals
