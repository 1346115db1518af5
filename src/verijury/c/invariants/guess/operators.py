"""C's operators on integers, as SMT-LIB terms over the integers of mathematics."""

from collections.abc import Sequence

from verijury.c.invariants.guess.smt import (
    Formula,
    Term,
    as_bool,
    as_int,
    conjunction,
    disjunction,
    if_then_else,
    in_range,
    negated,
)
from verijury.c.invariants.terms.expression import (
    SHIFTS,
    Arithmetic,
    Binary,
    Cast,
    Comparison,
    Conditional,
    Expr,
    Logical,
    Number,
    Sum,
    Unary,
)
from verijury.c.invariants.terms.types import BOOL, MACHINE_INTEGERS, UNBOUNDED, Type, common
from verijury.c.invariants.terms.values import Interval, NoValue, exact_interval, interval_of, value_of

#: The function that stands for an operator where its result is not linear.
_UNINTERPRETED = {
    "*": "times",
    "/": "over",
    "%": "rest",
    "&": "both",
    "|": "either",
    "^": "differ",
    "<<": "up",
    ">>": "down",
}
#: The comparisons that SMT-LIB spells differently from C.
_COMPARISONS = {"==": "=", "!=": "distinct"}
#: What a bitwise operator does to 0 and 1.
_CONNECTIVES = {"&": "and", "|": "or", "^": "xor"}
_COMMUTATIVE = ("*", "&", "|", "^")
#: Z3 is faster on a choice among up to so many equations than on `mod`.
_FEW_MULTIPLES = 8


class Operators:
    """They wrap as a machine does."""

    def __init__(self) -> None:
        #: Whether an operator has become an uninterpreted function, as its result is not linear.
        self.is_inexact = False
        self._wrapping_types = set(MACHINE_INTEGERS)

    def prelude(self, *, wraps: bool = True) -> str:
        """It defines the functions that the terms use.

        Each type has two that wrap a value. `near` needs no `mod`, and is for a value that wraps at most once.
        """
        lines = [f"(declare-fun {name} (Int Int) Int)" for name in _UNINTERPRETED.values()]
        for type in sorted(self._wrapping_types, key=_name_of):
            lowest = as_int(type.lowest)
            size = 1 << type.bits
            near = f"(ite (> x {type.highest}) (- x {size}) (ite (< x {lowest}) (+ x {size}) x))"
            far = f"(ite {in_range('x', type)} x (+ (mod (- x {lowest}) {size}) {lowest}))"
            for distance, body in (("near", near), ("far", far)):
                lines.append(f"(define-fun {distance}{_name_of(type)} ((x Int)) Int {body if wraps else 'x'})")
        return "\n".join(lines)

    def converted(self, term: Term, source: Expr, type: Type) -> Term:
        """`term` is the value of `source`."""
        if type == UNBOUNDED or isinstance(term, Formula):
            return term
        if isinstance(term, int):
            return type.wrapped(term)
        if type == BOOL:
            return term if source.type == BOOL else as_bool(term)
        has_an_interval = source.type.is_integer and source.type != UNBOUNDED
        return self._wrapped(term, interval_of(source) if has_an_interval else None, type)

    def term_of(self, expression: Expr, known: dict[Expr, Term]) -> Term:
        """Of an expression over integers whose places are all `known`. Its subterms are added to those."""
        if expression not in known:
            operands = [self.term_of(operand, known) for operand in expression.operands]
            known[expression] = self._term_of_node(expression, operands)
        return known[expression]

    def _term_of_node(self, expression: Expr, operands: list[Term]) -> Term:
        match expression:
            case Number(value):
                return value
            case Logical(operator):
                return conjunction(operands) if operator == "&&" else disjunction(operands)
            case Conditional():
                condition, then, otherwise = operands
                then = self.converted(then, expression.then, expression.type)
                otherwise = self.converted(otherwise, expression.otherwise, expression.type)
                return if_then_else(condition, then, otherwise)
        return self.applied(expression, operands)

    def applied(self, expression: Expr, operands: Sequence[Term]) -> Term:
        """The outermost operator on these values of its operands. It must be one that evaluates them all."""
        values = zip(expression.operands, operands, strict=True)
        constants = {operand: value for operand, value in values if isinstance(value, int)}
        if len(constants) == len(operands):
            try:
                return value_of(expression, constants)
            except NoValue:
                return 0
        match expression:
            case Sum():
                pairs = zip(expression.coefficients, operands, strict=True)
                products = (f"(* {as_int(coefficient)} {as_int(operand)})" for coefficient, operand in pairs)
                return f"(+ {as_int(expression.constant)} {' '.join(products)})"
            case Cast(operand):
                return self.converted(operands[0], operand, expression.type)
            case Unary():
                return self._unary(expression, operands[0])
            case Comparison("==", Arithmetic("%", Sum() as total, Number(modulus))):
                if choice := _among_few_multiples(total, modulus, operands[0]):
                    return choice
        assert isinstance(expression, Binary)
        return self._binary(expression, *operands)

    def _unary(self, expression: Unary, operand: Term) -> Term:
        type = expression.type
        match expression.operator:
            case "!":
                return negated(operand)
            case "~":
                all_ones = -1 if type.signed else type.highest
                return f"(- {as_int(all_ones)} {as_int(operand)})"
            case "-":
                return self._wrapped(f"(- {as_int(operand)})", exact_interval(expression), type)

    def _binary(self, expression: Binary, left: Term, right: Term) -> Term:
        operator = expression.operator
        if operator in SHIFTS:
            operand_type = expression.left.type.promoted
        else:
            operand_type = common(expression.left.type, expression.right.type)
        left = self.converted(left, expression.left, operand_type)
        right = self.converted(right, expression.right, operand_type)
        if isinstance(expression, Comparison):
            return Formula(f"({_COMPARISONS.get(operator, operator)} {as_int(left)} {as_int(right)})")
        if operator in _CONNECTIVES and isinstance(left, Formula) and isinstance(right, Formula):
            return Formula(f"({_CONNECTIVES[operator]} {left} {right})")
        if operator in ("+", "-"):
            exact = f"({operator} {as_int(left)} {as_int(right)})"
            return self._wrapped(exact, _interval_of_sum(expression, operand_type), expression.type)
        # A constant goes to the right. Other operands are sorted, so that `x * y` and `y * x` are one term.
        if operator in _COMMUTATIVE and (isinstance(left, int) or (isinstance(right, str) and right < left)):
            left, right = right, left
        if isinstance(right, int) and (linear := self._by_a_constant(expression, as_int(left), right)):
            return linear
        self.is_inexact = True
        return _forced_into_range(f"({_UNINTERPRETED[operator]} {as_int(left)} {as_int(right)})", expression.type)

    def _by_a_constant(self, expression: Binary, left: str, right: int) -> str | None:
        """None if the result is not linear even so."""
        type = expression.type
        match expression.operator:
            case "*":
                return self._multiple(expression, left, right)
            case "<<" if 0 <= right < type.bits:
                return self._multiple(expression, left, 1 << right)
            case ">>" if 0 <= right < type.bits:
                return f"(div {left} {1 << right})"
            case "/" if right > 0:
                return _towards_zero("div", left, right, type)
            case "%" if right > 0:
                return _towards_zero("mod", left, right, type)
            case "&" | "|" | "^" if right >= 0:
                return _masked(expression.operator, left, right)
        return None

    def _multiple(self, expression: Binary, left: str, factor: int) -> str:
        type = expression.type
        interval = exact_interval(expression) if type.signed else None
        if interval is None:
            interval = Interval(*sorted((type.lowest * factor, type.highest * factor)))
        return self._wrapped(f"(* {as_int(factor)} {left})", interval, type)

    def _wrapped(self, term: str, interval: Interval | None, type: Type) -> str:
        """`interval` is that of the term, if it is known."""
        if type == UNBOUNDED or (interval and interval.fits(type)):
            return term
        self._wrapping_types.add(type)
        size = 1 << type.bits
        is_near = interval and type.lowest - size <= interval.low and interval.high <= type.highest + size
        return f"({'near' if is_near else 'far'}{_name_of(type)} {term})"


def unwrapped_result(expression: Arithmetic | Unary, operands: Sequence[Term]) -> str | None:
    """The result of a signed operator before it wraps, if that is linear."""
    has_a_constant = any(isinstance(operand, int) for operand in operands)
    if expression.operator in ("+", "-") or (expression.operator == "*" and has_a_constant):
        return f"({expression.operator} {' '.join(map(as_int, operands))})"
    return None


def _forced_into_range(term: str, type: Type) -> str:
    """For a term that may have any value anyway, which so needs no `mod`."""
    return term if type == UNBOUNDED else f"(let ((x {term})) (ite {in_range('x', type)} x 0))"


def _towards_zero(function: str, dividend: str, divisor: int, type: Type) -> str:
    """C's division rounds towards zero. SMT-LIB's `div` and `mod` round downwards."""
    downwards = f"({function} {dividend} {divisor})"
    if not type.signed or type == UNBOUNDED:
        return downwards
    return f"(ite (>= {dividend} 0) {downwards} (- ({function} (- {dividend}) {divisor})))"


def _masked(operator: str, left: str, mask: int) -> str | None:
    """A bitwise operator, if the mask's ones are adjacent, as in 0x0ff0."""
    lowest_bit = (mask & -mask) or 1
    next_bit = mask + lowest_bit
    if mask & next_bit:
        return None
    shared = f"(- (mod {left} {next_bit}) (mod {left} {lowest_bit}))"
    if operator == "&":
        return shared
    # A sum counts the shared bits twice. `|` counts them once, and `^` not at all.
    surplus = 1 if operator == "|" else 2
    return f"(- (+ {left} {mask}) (* {surplus} {shared}))"


def _among_few_multiples(total: Sum, modulus: int, remainder: Term) -> Formula | None:
    """`total % modulus == 0`, if the modulus is so large that the total can reach only a few of its multiples."""
    low = high = total.constant
    for atom, coefficient in total.summands:
        ends = (coefficient * atom.type.lowest, coefficient * atom.type.highest)
        low += min(ends)
        high += max(ends)
    first = -(-low // modulus)
    last = high // modulus
    if last - first >= _FEW_MULTIPLES or not isinstance(remainder, str):
        return None
    dividend = remainder.removeprefix("(mod ").removesuffix(f" {modulus})")
    return disjunction(Formula(f"(= {dividend} {as_int(factor * modulus)})") for factor in range(first, last + 1))


def _interval_of_sum(expression: Binary, operand_type: Type) -> Interval | None:
    """Of a sum or a difference. The conversion of a negative operand to an unsigned type changes its value."""
    if operand_type == UNBOUNDED:
        return exact_interval(expression)
    if all(interval_of(operand).low >= operand_type.lowest for operand in expression.operands):
        return exact_interval(expression)
    return Interval(-operand_type.highest, 2 * operand_type.highest)


def _name_of(type: Type) -> str:
    return f"{'s' if type.signed else 'u'}{type.bits}"
