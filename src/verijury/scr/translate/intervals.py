"""The values that each expression can have, so that a translation's types are wide enough.

A value that wrapped round could turn a violation of `range` into a state, or a false comparison into a true one.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from verijury.core.verdict import Reason, Undecided
from verijury.scr.expression import Constant, Expr, Op, Operation, Read, Side, Sort, nodes
from verijury.scr.spec import Claim, Spec, Table, Type

#: SPIN and NuSMV both compute in C's `int`.
INT_LIMIT = 2**31 - 1
_ARITHMETIC = (Op.ADD, Op.MULTIPLY, Op.NEGATE)


class _Interval(NamedTuple):
    low: int
    high: int


def widened_types(spec: Spec, claims: Iterable[Claim], tool: str) -> list[Type]:
    """For each variable, a type with every value that a row can give it, even outside the declared type.

    Raises `Undecided` if the tables, the assumptions or the claims could compute a value that `int` does not hold.
    """
    analysis = _IntervalAnalysis(spec)
    formulas = [claim.on_step for claim in (*claims, *spec.assumptions)]
    for node in nodes(*formulas, *spec.table_expressions):
        if _is_number(node):
            analysis.interval_of(node)
    # The size of a type must fit too, as an input is built up from its lowest value in Promela.
    largest_size = max(type_.size for type_ in analysis.new_types)
    if max(analysis.largest_magnitude, largest_size) > INT_LIMIT:
        raise Undecided(Reason.UNSUPPORTED, f"some values need more than the 32 bits that {tool} has", "")
    return analysis.new_types


def _is_number(expr: Expr) -> bool:
    """Variables are left out, as the ends of their types are noted anyway."""
    if isinstance(expr, Operation):
        return expr.op in _ARITHMETIC
    return isinstance(expr, Constant) and expr.sort is Sort.INT


class _IntervalAnalysis:
    def __init__(self, spec: Spec) -> None:
        #: A step starts from a state, whose values are in the declared types.
        self._old_types = [variable.type for variable in spec.variables]
        self.new_types = list(self._old_types)
        #: Of the declared types, and of every result and partial result that `interval_of` has met.
        self.largest_magnitude = max(abs(end) for type_ in self._old_types for end in (type_.low, type_.high))
        # A table comes after those whose new values it reads, so one pass is enough.
        for table in spec.tables:
            self.new_types[table.variable] = self._widened(table)

    def _widened(self, table: Table) -> Type:
        declared = self._old_types[table.variable]
        match declared.sort:
            case Sort.BOOL:
                return declared
            case Sort.INT:
                ends = [declared.low, declared.high]
                for row in table.rows:
                    ends += self.interval_of(row.value)
                return Type(Sort.INT, range(min(ends), max(ends) + 1))
            case Sort.LITERAL:
                codes = list(declared.values)
                for row in table.rows:
                    codes += self._codes_of(row.value)
                return Type(Sort.LITERAL, tuple(dict.fromkeys(codes)))

    def _type_of(self, read: Read) -> Type:
        types = self.new_types if read.side is Side.NEW else self._old_types
        return types[read.variable]

    def _codes_of(self, expr: Expr) -> Sequence[int]:
        assert not isinstance(expr, Operation), "no operator gives a literal"
        return (expr.value,) if isinstance(expr, Constant) else self._type_of(expr).values

    def interval_of(self, expr: Expr) -> _Interval:
        match expr:
            case Constant(value=value):
                return self._noted(value, value)
            case Read():
                type_ = self._type_of(expr)
                return _Interval(type_.low, type_.high)
            case Operation(op=Op.NEGATE):
                operand = self.interval_of(expr.operands[0])
                return _Interval(-operand.high, -operand.low)
            case Operation():
                # The tools compute from the left, and each partial result must fit.
                result, *others = map(self.interval_of, expr.operands)
                for operand in others:
                    result = self._combined(expr.op, result, operand)
                return result

    def _combined(self, op: Op, left: _Interval, right: _Interval) -> _Interval:
        if op is Op.ADD:
            return self._noted(left.low + right.low, left.high + right.high)
        assert op is Op.MULTIPLY, op
        corners = [x * y for x in left for y in right]
        return self._noted(min(corners), max(corners))

    def _noted(self, low: int, high: int) -> _Interval:
        """An end past the limit is clamped, which keeps a long product small. Nothing is translated then anyway."""
        self.largest_magnitude = max(self.largest_magnitude, -low, high)
        return _Interval(_clamped(low), _clamped(high))


def _clamped(number: int) -> int:
    return max(-INT_LIMIT, min(number, INT_LIMIT))
