"""A formula over bit-vectors as one over integers, where sums and comparisons are far easier to decide.

Each bit-vector of n bits becomes an integer that is congruent to it modulo 2^n. That integer is reduced to the signed
or the unsigned range only where the value matters, as in a comparison. An operator that has no rule here becomes a new
variable. That only adds models, so the formula has none if its image has none.
"""

from typing import NamedTuple

import z3

from verijury.c.invariants.solver.terms import DIVISIONS, EXTENSIONS, ORDERS, SIGNED_DIVISIONS, Fold, Term

_CONNECTIVES = {
    z3.Z3_OP_AND: "and",
    z3.Z3_OP_OR: "or",
    z3.Z3_OP_NOT: "not",
    z3.Z3_OP_IMPLIES: "=>",
    z3.Z3_OP_XOR: "xor",
}
_EQUALITIES = {z3.Z3_OP_EQ: "=", z3.Z3_OP_DISTINCT: "distinct"}
_ARRAY_ACCESSES = {z3.Z3_OP_SELECT: "select", z3.Z3_OP_STORE: "store"}


class Image(NamedTuple):
    """A term in SMT-LIB. That of an array has signed indices and holds signed values."""

    text: str
    #: The width of the bit-vector that it stands for, or 0 if it stands for something else.
    bits: int = 0
    #: The integer lies between these two.
    low: int = 0
    high: int = 0

    @property
    def is_constant(self) -> bool:
        return self.low == self.high


class Translation:
    def __init__(self) -> None:
        #: They declare, define and bound the names that the images use.
        self.lines: list[str] = []
        #: Whether no operator has become a variable.
        self.is_exact = True
        #: The variables of the terms that were translated.
        self.variables: list[Term] = []
        self._images = Fold(self._image)
        #: By the image, and whether it was reduced to the signed range.
        self._reductions: dict[tuple[Image, bool], Image] = {}

    def of(self, term: Term) -> Image:
        return self._images.of(term)

    def _image(self, term: Term, operands: list[Image]) -> Image:
        kind = term.decl().kind() if z3.is_app(term) else None
        sort = term.sort()
        if kind == z3.Z3_OP_UNINTERPRETED and not operands:
            self.variables.append(term)
            return self._fresh(sort)
        if kind == z3.Z3_OP_BNUM:
            return _number(term.as_signed_long(), sort.size())
        image = self._logic_or_array(kind, term, operands)
        if image is None and sort.kind() == z3.Z3_BV_SORT:
            image = self._arithmetic(kind, term, operands)
        if image is None:
            self.is_exact = False
            return self._fresh(sort)
        return self._named(image, _sort(sort))

    def _logic_or_array(self, kind: int | None, term: Term, operands: list[Image]) -> Image | None:
        if kind in (z3.Z3_OP_TRUE, z3.Z3_OP_FALSE):
            return Image("true" if kind == z3.Z3_OP_TRUE else "false")
        if kind in _CONNECTIVES and operands:
            return Image(_applied(_CONNECTIVES[kind], operands))
        if kind in ORDERS:
            order = ORDERS[kind]
            return Image(self._applied_to_values(order.operator, operands, is_signed=order.is_signed))
        # Two images of arrays may also differ at an integer that is no index of the originals, so those get no rule.
        if kind in _EQUALITIES and term.arg(0).sort().kind() != z3.Z3_ARRAY_SORT:
            # Either range would do. If no operand is negative, the unsigned one may need no reduction.
            is_signed = any(operand.low < 0 for operand in operands)
            return Image(self._applied_to_values(_EQUALITIES[kind], operands, is_signed=is_signed))
        if kind == z3.Z3_OP_ITE:
            _, then, otherwise = operands
            low = min(then.low, otherwise.low)
            high = max(then.high, otherwise.high)
            return Image(_applied("ite", operands), then.bits, low, high)
        if kind in _ARRAY_ACCESSES:
            text = self._applied_to_values(_ARRAY_ACCESSES[kind], operands, is_signed=True)
            return self._bounded(text, term.size()) if z3.is_bv(term) else Image(text)
        if kind == z3.Z3_OP_CONST_ARRAY:
            return Image(self._applied_to_values(f"(as const {_sort(term.sort())})", operands, is_signed=True))
        return None

    def _applied_to_values(self, operator: str, operands: list[Image], *, is_signed: bool) -> str:
        return _applied(operator, [self._reduced(operand, is_signed=is_signed) for operand in operands])

    def _arithmetic(self, kind: int | None, term: Term, operands: list[Image]) -> Image | None:
        bits = term.size()
        if kind == z3.Z3_OP_BADD:
            return _sum(bits, [(1, operand) for operand in operands])
        if kind == z3.Z3_OP_BSUB:
            minuend, *subtrahends = operands
            return _sum(bits, [(1, minuend), *((-1, subtrahend) for subtrahend in subtrahends)])
        if kind in (z3.Z3_OP_BNEG, z3.Z3_OP_BNOT):
            # In two's complement, `~x` is `-x - 1`.
            offset = -1 if kind == z3.Z3_OP_BNOT else 0
            return _sum(bits, [(-1, operands[0]), (offset, _number(1, bits))])
        if kind in EXTENSIONS:
            return self._reduced(operands[0], is_signed=kind == z3.Z3_OP_SIGN_EXT)._replace(bits=bits)
        if kind == z3.Z3_OP_EXTRACT:
            # The high bits need not be cut off, as they leave the integer congruent to the result.
            _, lowest_bit = term.params()
            return _floor_quotient(operands[0], 1 << lowest_bit)._replace(bits=bits)
        if kind == z3.Z3_OP_CONCAT:
            return self._concatenation(operands, bits)
        if len(operands) == 2:
            return self._binary(kind, operands[0], operands[1])
        return None

    def _concatenation(self, operands: list[Image], bits: int) -> Image:
        summands = []
        bits_below = bits
        for operand in operands:
            bits_below -= operand.bits
            summands.append((1 << bits_below, self._reduced(operand, is_signed=False)))
        return _sum(bits, summands)

    def _binary(self, kind: int | None, left: Image, right: Image) -> Image | None:
        if kind in (z3.Z3_OP_BMUL, z3.Z3_OP_BAND) and left.is_constant:
            left, right = right, left
        if right.is_constant:
            return self._by_a_constant(kind, left, right.low)
        if kind != z3.Z3_OP_BMUL:
            return None
        left = self._reduced(left, is_signed=True)
        right = self._reduced(right, is_signed=True)
        corners = [first * second for first in (left.low, left.high) for second in (right.low, right.high)]
        return Image(f"(* {left.text} {right.text})", left.bits, min(corners), max(corners))

    def _by_a_constant(self, kind: int | None, left: Image, constant: int) -> Image | None:
        bits = left.bits
        if kind == z3.Z3_OP_BMUL:
            return _sum(bits, [(constant, left)])
        # The other operators need the constant's own value, which in this range is the same signed and unsigned.
        if not 0 <= constant < 1 << (bits - 1):
            return None
        is_a_mask_of_low_bits = constant & (constant + 1) == 0
        if kind == z3.Z3_OP_BAND and is_a_mask_of_low_bits:
            return Image(f"(mod {left.text} {constant + 1})", bits, 0, constant)
        if kind == z3.Z3_OP_BSHL and constant < bits:
            return _sum(bits, [(1 << constant, left)])
        if kind in (z3.Z3_OP_BLSHR, z3.Z3_OP_BASHR) and constant < bits:
            return _floor_quotient(self._reduced(left, is_signed=kind == z3.Z3_OP_BASHR), 1 << constant)
        if kind in DIVISIONS and constant != 0:
            dividend = self._reduced(left, is_signed=kind in SIGNED_DIVISIONS)
            is_remainder = kind in (z3.Z3_OP_BUREM, z3.Z3_OP_BSREM)
            return _remainder(dividend, constant) if is_remainder else _truncated_quotient(dividend, constant)
        return None

    def _reduced(self, image: Image, *, is_signed: bool) -> Image:
        """The congruent integer that is the bit-vector's signed or unsigned value."""
        if not image.bits:
            return image
        modulus = 1 << image.bits
        low = -modulus // 2 if is_signed else 0
        high = low + modulus - 1
        if low <= image.low and image.high <= high:
            return image
        if image.is_constant:
            return _number((image.low - low) % modulus + low, image.bits)
        if (image, is_signed) not in self._reductions:
            reduction = Image(_wrapped(image, low, high), image.bits, low, high)
            self._reductions[image, is_signed] = self._named(reduction, "Int")
        return self._reductions[image, is_signed]

    def _named(self, image: Image, sort: str) -> Image:
        """A name keeps the text of a shared subterm from being repeated."""
        if not image.text.startswith("("):
            return image
        name = f"n{len(self.lines)}"
        self.lines.append(f"(define-fun {name} () {sort} {image.text})")
        return image._replace(text=name)

    def _fresh(self, sort: z3.SortRef) -> Image:
        name = f"n{len(self.lines)}"
        self.lines.append(f"(declare-const {name} {_sort(sort)})")
        return self._bounded(name, sort.size()) if sort.kind() == z3.Z3_BV_SORT else Image(name)

    def _bounded(self, text: str, bits: int) -> Image:
        """Assert that the integer is in the signed range."""
        half = 1 << (bits - 1)
        self.lines.append(f"(assert (<= (- {half}) {text} {half - 1}))")
        return Image(text, bits, -half, half - 1)


def _sort(sort: z3.SortRef) -> str:
    if sort.kind() == z3.Z3_ARRAY_SORT:
        return f"(Array {_sort(sort.domain())} {_sort(sort.range())})"
    return "Bool" if sort.kind() == z3.Z3_BOOL_SORT else "Int"


def _literal(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def _number(value: int, bits: int) -> Image:
    return Image(_literal(value), bits, value, value)


def _applied(operator: str, operands: list[Image]) -> str:
    return f"({operator} {' '.join(operand.text for operand in operands)})"


def _wrapped(image: Image, low: int, high: int) -> str:
    """The integer from `low` to `high` that is congruent to the image."""
    modulus = high - low + 1
    value = image.text
    least = _literal(low)
    if low - modulus <= image.low and image.high <= high + modulus:
        # It wraps at most once, so the solver is spared a `mod`.
        return f"(ite (< {value} {least}) (+ {value} {modulus}) (ite (> {value} {high}) (- {value} {modulus}) {value}))"
    return f"(ite (<= {least} {value} {high}) {value} (+ (mod (- {value} {least}) {modulus}) {least}))"


def _sum(bits: int, summands: list[tuple[int, Image]]) -> Image:
    """Each summand is a coefficient and an image."""
    low = high = 0
    texts = []
    for coefficient, image in summands:
        low += min(coefficient * image.low, coefficient * image.high)
        high += max(coefficient * image.low, coefficient * image.high)
        texts.append(image.text if coefficient == 1 else f"(* {_literal(coefficient)} {image.text})")
    return _number(low, bits) if low == high else Image(f"(+ 0 {' '.join(texts)})", bits, low, high)


def _floor_quotient(dividend: Image, divisor: int) -> Image:
    text = dividend.text if divisor == 1 else f"(div {dividend.text} {divisor})"
    return Image(text, dividend.bits, dividend.low // divisor, dividend.high // divisor)


def _truncated_quotient(dividend: Image, divisor: int) -> Image:
    low = min(dividend.low, 0) // divisor
    high = max(dividend.high, 0) // divisor
    return Image(_towards_zero("div", dividend, divisor), dividend.bits, low, high)


def _remainder(dividend: Image, divisor: int) -> Image:
    low = 1 - divisor if dividend.low < 0 else 0
    return Image(_towards_zero("mod", dividend, divisor), dividend.bits, low, divisor - 1)


def _towards_zero(operator: str, dividend: Image, divisor: int) -> str:
    """SMT-LIB's `div` and `mod` round down, while the division of bit-vectors rounds towards zero."""
    value = dividend.text
    if_not_negative = f"({operator} {value} {divisor})"
    if dividend.low >= 0:
        return if_not_negative
    return f"(ite (>= {value} 0) {if_not_negative} (- ({operator} (- {value}) {divisor})))"
