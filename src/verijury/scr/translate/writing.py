"""Writing an expression in SCR, Promela or SMV, with the brackets that it needs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from verijury.core.spelling import Namer
from verijury.scr.expression import COMPARISONS, Constant, Expr, Op, Operation, Read, Side, Sort, not_
from verijury.scr.spec import Spec

_COMPARISON_LEVEL = 2
#: An operator of a higher level binds tighter. Where the languages differ on the order of two, those share a level.
_LEVELS = {
    Op.IFF: 0,
    Op.IMPLIES: 0,
    Op.OR: 1,
    Op.AND: 1,
    **dict.fromkeys(COMPARISONS, _COMPARISON_LEVEL),
    Op.ADD: 3,
    Op.MULTIPLY: 4,
    Op.NOT: 5,
    Op.NEGATE: 5,
}


class Dialect(NamedTuple):
    """How one language spells the parts of an expression."""

    #: The operators that it spells in another way than `Op`.
    operators: Mapping[Op, str]
    #: For each variable, its value before a step and its value after it.
    old_names: Sequence[str]
    new_names: Sequence[str]
    #: By their codes.
    literals: Sequence[str]
    #: By their names in SCR.
    constants: Mapping[str, str]
    true: str = "true"
    false: str = "false"
    has_implication: bool = True

    def text(self, expr: Expr) -> str:
        match expr:
            case Operation():
                return self._operation(expr)
            case Read(variable, side):
                return self.new_names[variable] if side is Side.NEW else self.old_names[variable]
            case Constant():
                return self._constant(expr)

    def operand(self, expr: Expr, parent: Op) -> str:
        """The text of an operand of `parent`. A minus sign at its start is bracketed, as `--` has other meanings."""
        text = self.text(expr)
        return f"({text})" if _needs_brackets(expr, parent) or text.startswith("-") else text

    def _constant(self, constant: Constant) -> str:
        match constant.sort:
            case Sort.BOOL:
                return self.true if constant.value else self.false
            case Sort.INT:
                return self.constants[constant.name] if constant.name else str(constant.value)
            case Sort.LITERAL:
                return self.literals[constant.value]

    def _operation(self, expr: Operation) -> str:
        op = expr.op
        first, *others = expr.operands
        if op is Op.NEGATE:
            return "-" + self.operand(first, op)
        if op is Op.NOT:
            return self._sign(op) + self.operand(first, op)
        if op is Op.IMPLIES and not self.has_implication:
            return f"{self.text(not_(first))} {self._sign(Op.OR)} {self.operand(others[0], Op.OR)}"
        words = [self.operand(first, op)]
        for operand in others:
            if op is Op.ADD and isinstance(operand, Operation) and operand.op is Op.NEGATE:
                words += ["-", self.operand(operand.operands[0], op)]
            else:
                words += [self._sign(op), self.operand(operand, op)]
        return " ".join(words)

    def _sign(self, op: Op) -> str:
        return self.operators.get(op, op)


def _needs_brackets(operand: Expr, parent: Op) -> bool:
    """An operand of the same level has them too, so that no language's associativity matters."""
    if not isinstance(operand, Operation):
        return False
    if operand.op is Op.NOT and parent in COMPARISONS:
        # In SCR, `not a = b` is `not (a = b)`.
        return True
    # Promela writes `<=>` as a comparison.
    parent_level = _COMPARISON_LEVEL if parent is Op.IFF else _LEVELS[parent]
    return _LEVELS[operand.op] <= parent_level


def scr_dialect(spec: Spec) -> Dialect:
    return Dialect(
        operators={Op.NOT: "not "},
        old_names=[variable.name for variable in spec.variables],
        new_names=[f"{variable.name}'" for variable in spec.variables],
        literals=spec.literals,
        constants={name: name for name in spec.constants},
    )


def in_ascii(name: str) -> str:
    """A name that is safe in any comment. Two names may get the same spelling."""
    return Namer(())(name)
