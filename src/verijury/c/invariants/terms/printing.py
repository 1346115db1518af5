"""Expressions without side effects, as C."""

import math
from collections.abc import Mapping

from verijury.c.frontend import spelling, types
from verijury.c.invariants.terms.expression import COMPARISONS, Expr, Variable
from verijury.c.invariants.terms.types import ANONYMOUS, FLOAT, INT, Kind

_LEVELS = {
    op: level
    for level, ops in enumerate(["?:", "||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"])
    for op in ops.split()
}
_UNARY, _POSTFIX = 20, 21
_PREFIXES = {"!": "!", "~": "~", "negate": "-", "*p": "*"}


def printed(expression: Expr, names: Mapping[Variable, str] | None = None, context: int = 0) -> str:
    """`names` are for variables that go by another name."""

    def part(index: int, level: int) -> str:
        return printed(args[index], names, level)

    op, args, level = expression.op, expression.args, _POSTFIX
    if op == "number":
        text = _literal(expression)
        level = _UNARY if text[0] == "-" else _POSTFIX
    elif op == "variable":
        text = (names or {}).get(expression.value, expression.value.name)
    elif op == "index":
        text = f"{part(0, _POSTFIX)}[{part(1, 0)}]"
    elif op == "member":
        record = args[0]
        while record.op == "member" and record.value.startswith(ANONYMOUS):
            record = record.args[0]
        whole, selector = (record.args[0], "->") if record.op == "*p" else (record, ".")
        text = f"{printed(whole, names, _POSTFIX)}{selector}{expression.value}"
    elif op == "cast":
        text, level = f"({expression.type.spelling}) {part(0, _UNARY)}", _UNARY
    elif op in _PREFIXES:
        text, level = _PREFIXES[op] + part(0, _POSTFIX), _UNARY
    elif op == "?:":
        text, level = f"{part(0, 1)} ? {part(1, 1)} : {part(2, 0)}", 0
    else:
        level = _LEVELS[op]
        # Readers do not know every precedence by heart.
        least = _LEVELS["|"] if op == "||" else _UNARY if op in ("&", "|", "^", "<<", ">>") else level
        least = _LEVELS["<<"] if op in COMPARISONS else least
        text = f"{part(0, level if args[0].op == op and op not in COMPARISONS else least)} {op} "
        text += part(1, max(least, level + 1))
    return f"({text})" if level < context else text


def _literal(constant: Expr) -> str:
    type, value = constant.type.promoted, constant.value
    if type.kind is Kind.REAL:
        if math.isfinite(float(value)):
            return f"{value}f" if type == FLOAT else str(value)
        return spelling.real(float(value), types.Float(type.bits))
    suffix = "" if type == INT else "U" * (not type.signed) + "LL" * (type.bits > 32)
    return f"({value + 1}{suffix} - 1)" if type.signed and value == type.lowest else f"{value}{suffix}"
