"""C's operators on integers, as SMT-LIB terms over the integers of mathematics."""

from collections.abc import Callable, Iterable

from verijury.c.invariants.terms.expression import COMPARISONS, Expr
from verijury.c.invariants.terms.types import BOOL, EXACT, Type, common, integer
from verijury.c.invariants.terms.values import NoValue, exact_span, span_of, value_of


class Truth(str):
    """A term of sort Bool."""


#: A plain `str` is a term of sort Int.
Term = int | str
YES, NO = Truth("true"), Truth("false")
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


def whole(term: Term) -> str:
    if isinstance(term, int):
        return str(term) if term >= 0 else f"(- {-term})"
    return f"(ite {term} 1 0)" if isinstance(term, Truth) else term


def truth(term: Term) -> Truth:
    if isinstance(term, int):
        return YES if term else NO
    return term if isinstance(term, Truth) else Truth(f"(distinct {term} 0)")


def negated(term: Term) -> Truth:
    condition = truth(term)
    return NO if condition == YES else YES if condition == NO else Truth(f"(not {condition})")


def joined(op: str, terms: Iterable[Term]) -> Truth:
    """`op` is `and` or `or`."""
    neutral = YES if op == "and" else NO
    parts = [part for part in dict.fromkeys(map(truth, terms)) if part != neutral]
    if negated(neutral) in parts:
        return negated(neutral)
    return Truth(f"({op} {' '.join(parts)})") if parts[1:] else parts[0] if parts else neutral


def chosen(condition: Term, then: Term, otherwise: Term) -> Term:
    if truth(condition) in (YES, NO) or then == otherwise:
        return otherwise if truth(condition) == NO else then
    if isinstance(then, Truth) and isinstance(otherwise, Truth):
        return Truth(f"(ite {truth(condition)} {then} {otherwise})")
    return f"(ite {truth(condition)} {whole(then)} {whole(otherwise)})"


def within(term: Term, type: Type) -> Truth:
    return Truth(f"(<= {whole(type.lowest)} {whole(term)} {type.highest})")


class Arithmetic:
    """It wraps as a machine does. What is not linear is an uninterpreted function, and makes it `is_inexact`."""

    def __init__(self) -> None:
        self.is_inexact = False
        self._wrapping = {integer(bits, signed) for bits in (8, 16, 32, 64) for signed in (True, False)}

    def prelude(self, wraps: Callable[[Type], bool] = lambda type: True) -> str:
        lines = [f"(declare-fun {name} (Int Int) Int)" for name in _UNINTERPRETED.values()]
        for type in sorted(self._wrapping, key=_name):
            low, size = whole(type.lowest), 1 << type.bits
            near = f"(ite (> x {type.highest}) (- x {size}) (ite (< x {low}) (+ x {size}) x))"
            far = f"(ite {within('x', type)} x (+ (mod (- x {low}) {size}) {low}))"
            for how, body in (("near", near), ("far", far)):
                lines.append(f"(define-fun {how}{_name(type)} ((x Int)) Int {body if wraps(type) else 'x'})")
        return "\n".join(lines)

    def converted(self, term: Term, source: Expr, type: Type) -> Term:
        if type == EXACT or isinstance(term, Truth):
            return term
        if isinstance(term, int):
            return type.wrapped(term)
        if type == BOOL:
            return term if source.type == BOOL else truth(term)
        return self._wrapped(term, span_of(source) if source.type.is_integer and source.type.bits else None, type)

    def applied(self, expression: Expr, operands: list[Term]) -> Term:
        """A unary or binary operator, other than `&&` and `||`."""
        op, type, args = expression.op, expression.type, expression.args
        if all(isinstance(one, int) for one in operands) and len({*args}) == len(args):
            try:
                return value_of(expression, {arg: int(one) for arg, one in zip(args, operands, strict=True)})
            except NoValue:
                return 0
        if op == "sum":
            products = (f"(* {whole(n)} {whole(one)})" for n, one in zip(expression.value[1:], operands, strict=True))
            return f"(+ {whole(expression.value[0])} {' '.join(products)})"
        if (
            op == "=="
            and args[0].op == "%"
            and args[0].args[0].op == "sum"
            and (few := _few_multiples(args[0], operands[0]))
        ):
            return few
        if op == "!":
            return negated(operands[0])
        if op == "cast":
            return self.converted(operands[0], args[0], type)
        if op == "~":
            return f"(- {'(- 1)' if type.signed else type.highest} {whole(operands[0])})"
        if op == "negate":
            return self._wrapped(f"(- {whole(operands[0])})", exact_span(expression), type)
        both = args[0].type.promoted if op in ("<<", ">>") else common(args[0].type, args[1].type)
        left, right = (self.converted(one, arg, both) for one, arg in zip(operands, args, strict=True))
        if op in COMPARISONS:
            return Truth(f"({ {'==': '=', '!=': 'distinct'}.get(op, op) } {whole(left)} {whole(right)})")
        if op in ("&", "|", "^") and isinstance(left, Truth) and isinstance(right, Truth):
            return Truth(f"({ {'&': 'and', '|': 'or', '^': 'xor'}[op] } {left} {right})")
        if op in ("*", "&", "|", "^") and (isinstance(left, int) or (isinstance(right, str) and right < left)):
            left, right = right, left
        if op in ("+", "-"):
            return self._wrapped(f"({op} {whole(left)} {whole(right)})", _span(expression, both), type)
        if isinstance(right, int) and (linear := self._by_a_constant(expression, whole(left), right)):
            return linear
        self.is_inexact = True
        return self._wrapped(f"({_UNINTERPRETED[op]} {whole(left)} {whole(right)})", None, type, is_arbitrary=True)

    def exactly(self, expression: Expr, operands: list[Term]) -> str | None:
        """The result of a signed operator before it wraps, if it is linear."""
        if expression.op in ("+", "-", "negate") or (
            expression.op == "*" and any(isinstance(o, int) for o in operands)
        ):
            return f"({expression.op.replace('negate', '-')} {' '.join(map(whole, operands))})"
        return None

    def _by_a_constant(self, expression: Expr, left: str, right: int) -> str | None:
        op, type = expression.op, expression.type
        if op == "*" or (op == "<<" and 0 <= right < type.bits):
            factor = right if op == "*" else 1 << right
            low, high = sorted((type.lowest * factor, type.highest * factor))
            known = exact_span(expression) if type.signed else None
            return self._wrapped(f"(* {whole(factor)} {left})", known or (low, high), type)
        if op == ">>" and 0 <= right < type.bits:
            return f"(div {left} {1 << right})"
        if op in ("/", "%") and right > 0:
            name = "div" if op == "/" else "mod"
            positive = f"({name} {left} {right})"
            return (
                f"(ite (>= {left} 0) {positive} (- ({name} (- {left}) {right})))"
                if type.signed and type.bits
                else positive
            )
        if op in ("&", "|", "^") and right >= 0:
            lowest = right & -right or 1
            if right & (right + lowest) == 0:
                kept = f"(- (mod {left} {right + lowest}) (mod {left} {lowest}))"
                return kept if op == "&" else f"(- (+ {left} {right}) (* {1 + (op == '^')} {kept}))"
        return None

    def _wrapped(self, term: str, span: tuple[int, int] | None, type: Type, is_arbitrary: bool = False) -> str:
        if not type.bits or (span and type.lowest <= span[0] and span[1] <= type.highest):
            return term
        if is_arbitrary:
            return f"(let ((x {term})) (ite {within('x', type)} x 0))"
        self._wrapping.add(type)
        size = 1 << type.bits
        is_near = span and type.lowest - size <= span[0] and span[1] <= type.highest + size
        return f"({'near' if is_near else 'far'}{_name(type)} {term})"


def _few_multiples(rest: Expr, term: Term) -> Truth | None:
    """That a sum is a multiple of a modulus so large that it can only be one of a few."""
    total, modulus = rest.args[0], rest.args[1].value
    ends = [
        sorted((n * one.type.lowest, n * one.type.highest)) for one, n in zip(total.args, total.value[1:], strict=True)
    ]
    low, high = (total.value[0] + sum(end[side] for end in ends) for side in (0, 1))
    multiples = range(-(-low // modulus), high // modulus + 1)
    if multiples.stop - multiples.start > 8 or not isinstance(term, str):
        return None
    inner = term.removeprefix("(mod ").removesuffix(f" {modulus})")
    return joined("or", (Truth(f"(= {inner} {whole(n * modulus)})") for n in multiples))


def _span(expression: Expr, both: Type) -> tuple[int, int] | None:
    """Of a sum or difference of converted operands."""
    if both == EXACT or all(span_of(one)[0] >= both.lowest for one in expression.args):
        return exact_span(expression)
    return -both.highest, 2 * both.highest


def _name(type: Type) -> str:
    return f"{'s' if type.signed else 'u'}{type.bits}"
