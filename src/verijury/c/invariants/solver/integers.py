"""A formula over bit-vectors as one over integers, where sums and comparisons are far easier to decide.

Each bit-vector becomes an integer that is congruent to it, and is reduced only where its value matters. An operator
that has no rule here becomes a new variable. That only adds models, so the formula has none if its image has none.
"""

from typing import NamedTuple

import z3

from verijury.c.invariants.solver.lemmas import Term

_ORDERS = {
    z3.Z3_OP_SLEQ: ("<=", True), z3.Z3_OP_SLT: ("<", True), z3.Z3_OP_SGEQ: (">=", True), z3.Z3_OP_SGT: (">", True),
    z3.Z3_OP_ULEQ: ("<=", False), z3.Z3_OP_ULT: ("<", False), z3.Z3_OP_UGEQ: (">=", False), z3.Z3_OP_UGT: (">", False),
}  # fmt: skip
_CONNECTIVES = {
    z3.Z3_OP_AND: "and",
    z3.Z3_OP_OR: "or",
    z3.Z3_OP_NOT: "not",
    z3.Z3_OP_IMPLIES: "=>",
    z3.Z3_OP_XOR: "xor",
}


class Image(NamedTuple):
    """A term in SMT-LIB. For a bit-vector, it is between `low` and `high`. An array holds signed values."""

    text: str
    bits: int = 0
    low: int = 0
    high: int = 0


class Translation:
    """`lines` declare what the images use. It `is_exact` if no operator has become a variable."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.is_exact = True
        self.variables: list[Term] = []
        self._images: dict[int, tuple[Term, Image]] = {}
        self._reduced: dict[tuple[Image, bool], Image] = {}

    def of(self, term: Term) -> Image:
        pending: list[tuple[Term, list[Term] | None]] = [(term, None)]
        while pending:
            top, parts = pending.pop()
            if parts is not None:
                self._images[top.get_id()] = top, self._made(top, [self._images[part.get_id()][1] for part in parts])
            elif top.get_id() not in self._images:
                parts = top.children() if z3.is_app(top) else []
                pending += [(top, parts), *((part, None) for part in parts)]
        return self._images[term.get_id()][1]

    def _made(self, term: Term, parts: list[Image]) -> Image:
        kind, sort = term.decl().kind() if z3.is_app(term) else None, term.sort()
        if kind == z3.Z3_OP_UNINTERPRETED and not parts:
            self.variables.append(term)
            return self._fresh(sort)
        if kind == z3.Z3_OP_BNUM:
            return _number(term.as_signed_long(), sort.size())
        image = self._structure(kind, term, parts)
        if image is None and sort.kind() == z3.Z3_BV_SORT:
            image = self._arithmetic(kind, term, parts)
        if image is None:
            self.is_exact = False
            return self._fresh(sort)
        return self._named(image, _sort(sort))

    def _structure(self, kind: int | None, term: Term, parts: list[Image]) -> Image | None:
        if kind in (z3.Z3_OP_TRUE, z3.Z3_OP_FALSE):
            return Image("true" if kind == z3.Z3_OP_TRUE else "false")
        if kind in _CONNECTIVES and parts:
            return _applied(_CONNECTIVES[kind], parts)
        if kind in _ORDERS:
            return _applied(_ORDERS[kind][0], [self._reduce(part, _ORDERS[kind][1]) for part in parts])
        if kind in (z3.Z3_OP_EQ, z3.Z3_OP_DISTINCT) and term.arg(0).sort().kind() != z3.Z3_ARRAY_SORT:
            is_signed = any(part.low < 0 for part in parts)
            return _applied(
                "=" if kind == z3.Z3_OP_EQ else "distinct", [self._reduce(part, is_signed) for part in parts]
            )
        if kind == z3.Z3_OP_ITE:
            _, then, otherwise = parts
            return Image(
                _applied("ite", parts).text, then.bits, min(then.low, otherwise.low), max(then.high, otherwise.high)
            )
        if kind in (z3.Z3_OP_SELECT, z3.Z3_OP_STORE):
            text = _applied(
                "select" if kind == z3.Z3_OP_SELECT else "store", [self._reduce(part, True) for part in parts]
            ).text
            return self._bounded(text, term.size()) if z3.is_bv(term) else Image(text)
        if kind == z3.Z3_OP_CONST_ARRAY:
            return _applied(f"(as const {_sort(term.sort())})", [self._reduce(parts[0], True)])
        return None

    def _arithmetic(self, kind: int | None, term: Term, parts: list[Image]) -> Image | None:
        bits = term.size()
        if kind == z3.Z3_OP_BADD:
            return _sum(bits, [(1, part) for part in parts])
        if kind == z3.Z3_OP_BSUB:
            return _sum(bits, [(1, parts[0]), *((-1, part) for part in parts[1:])])
        if kind in (z3.Z3_OP_BNEG, z3.Z3_OP_BNOT):
            return _sum(bits, [(-1, parts[0]), (-(kind == z3.Z3_OP_BNOT), _number(1, bits))])
        if kind in (z3.Z3_OP_SIGN_EXT, z3.Z3_OP_ZERO_EXT):
            return self._reduce(parts[0], kind == z3.Z3_OP_SIGN_EXT)._replace(bits=bits)
        if kind == z3.Z3_OP_EXTRACT:
            return _quotient(parts[0], 1 << term.params()[1])._replace(bits=bits)
        if kind == z3.Z3_OP_CONCAT:
            shifts = (sum(later.bits for later in parts[index + 1 :]) for index in range(len(parts)))
            return _sum(
                bits, [(1 << shift, self._reduce(part, False)) for shift, part in zip(shifts, parts, strict=True)]
            )
        if len(parts) != 2:
            return None
        left, right = parts[::-1] if kind in (z3.Z3_OP_BMUL, z3.Z3_OP_BAND) and parts[0].low == parts[0].high else parts
        if right.low == right.high:
            return self._by_a_constant(kind, left, right.low)
        if kind == z3.Z3_OP_BMUL:
            left, right = (self._reduce(part, True) for part in parts)
            corners = [a * b for a in (left.low, left.high) for b in (right.low, right.high)]
            return Image(f"(* {left.text} {right.text})", bits, min(corners), max(corners))
        return None

    def _by_a_constant(self, kind: int | None, left: Image, constant: int) -> Image | None:
        bits = left.bits
        if kind == z3.Z3_OP_BMUL:
            return _sum(bits, [(constant, left)])
        if not 0 <= constant < 1 << (bits - 1):
            return None
        if kind == z3.Z3_OP_BAND and constant & (constant + 1) == 0:
            return Image(f"(mod {left.text} {constant + 1})", bits, 0, constant)
        if kind == z3.Z3_OP_BSHL and constant < bits:
            return _sum(bits, [(1 << constant, left)])
        if kind in (z3.Z3_OP_BLSHR, z3.Z3_OP_BASHR) and constant < bits:
            return _quotient(self._reduce(left, kind == z3.Z3_OP_BASHR), 1 << constant)
        if kind in (z3.Z3_OP_BUDIV, z3.Z3_OP_BUREM, z3.Z3_OP_BSDIV, z3.Z3_OP_BSREM) and constant:
            value = self._reduce(left, kind in (z3.Z3_OP_BSDIV, z3.Z3_OP_BSREM))
            is_rest = kind in (z3.Z3_OP_BUREM, z3.Z3_OP_BSREM)
            op, x = "mod" if is_rest else "div", value.text
            text = f"({op} {x} {constant})"
            text = f"(ite (>= {x} 0) {text} (- ({op} (- {x}) {constant})))" if value.low < 0 else text
            low, high = (
                (1 - constant, constant - 1) if is_rest else (value.low // constant, max(value.high, 0) // constant)
            )
            return Image(text, bits, low if value.low < 0 else 0, high)
        return None

    def _reduce(self, image: Image, is_signed: bool) -> Image:
        """The congruent integer that is the bit-vector's signed or unsigned value."""
        if not image.bits:
            return image
        size = 1 << image.bits
        low, high = (-size // 2, size // 2 - 1) if is_signed else (0, size - 1)
        if low <= image.low and image.high <= high:
            return image
        if image.low == image.high:
            return _number((image.low - low) % size + low, image.bits)
        if (image, is_signed) not in self._reduced:
            x, least = image.text, _number(low, 0).text
            is_near = low - size <= image.low and image.high <= high + size
            above = f"(- {x} {size})" if is_near else f"(+ (mod (- {x} {least}) {size}) {least})"
            text = f"(ite (< {x} {least}) (+ {x} {size}) (ite (> {x} {high}) {above} {x}))"
            text = text if is_near else f"(ite (<= {least} {x} {high}) {x} {above})"
            self._reduced[image, is_signed] = self._named(Image(text, image.bits, low, high), "Int")
        return self._reduced[image, is_signed]

    def _named(self, image: Image, sort: str) -> Image:
        if image.text[0] != "(":
            return image
        self.lines.append(f"(define-fun n{len(self.lines)} () {sort} {image.text})")
        return image._replace(text=f"n{len(self.lines) - 1}")

    def _fresh(self, sort: z3.SortRef) -> Image:
        self.lines.append(f"(declare-const {(name := f'n{len(self.lines)}')} {_sort(sort)})")
        return self._bounded(name, sort.size()) if sort.kind() == z3.Z3_BV_SORT else Image(name)

    def _bounded(self, text: str, bits: int) -> Image:
        half = 1 << (bits - 1)
        self.lines.append(f"(assert (<= (- {half}) {text} {half - 1}))")
        return Image(text, bits, -half, half - 1)


def _sort(sort: z3.SortRef) -> str:
    if sort.kind() == z3.Z3_ARRAY_SORT:
        return f"(Array {_sort(sort.domain())} {_sort(sort.range())})"
    return "Bool" if sort.kind() == z3.Z3_BOOL_SORT else "Int"


def _number(value: int, bits: int) -> Image:
    return Image(str(value) if value >= 0 else f"(- {-value})", bits, value, value)


def _applied(op: str, parts: list[Image]) -> Image:
    return Image(f"({op} {' '.join(part.text for part in parts)})")


def _sum(bits: int, terms: list[tuple[int, Image]]) -> Image:
    low, high = (sum(pick(n * part.low, n * part.high) for n, part in terms) for pick in (min, max))
    texts = (part.text if n == 1 else f"(* {_number(n, 0).text} {part.text})" for n, part in terms)
    return _number(low, bits) if low == high else Image(f"(+ 0 {' '.join(texts)})", bits, low, high)


def _quotient(image: Image, divisor: int) -> Image:
    """Rounded down."""
    text = image.text if divisor == 1 else f"(div {image.text} {divisor})"
    return Image(text, image.bits, image.low // divisor, image.high // divisor)
