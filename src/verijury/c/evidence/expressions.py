"""The C expressions in a witness or test. They are other people's text, and become code only if they are pure."""

import math
import re
import struct
from itertools import pairwise
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.lexer import NUMBER, QUALIFIERS, TAGS, TYPE_WORDS
from verijury.c.analysis.program import Program

#: In characters, for an assumption or a constraint.
LENGTH_LIMIT = 2000
#: In characters. The largest double has 309 digits.
_LITERAL_LIMIT = 400
#: In tokens. Longer parentheses are not taken for a cast, so that deep nests take linear time.
_CAST_LIMIT = 20
RESULT = "\\result"
_TOKEN = re.compile(
    rf"\s*({NUMBER}|[A-Za-z_]\w*|\\result\b|'(?:[ -&(-\[\]-~]|\\\w+|\\['\"\\?])'"
    r"|\+\+|--|<<=?|>>=?|[<>=!]=|&&|\|\||->|\S)",
    re.ASCII,
)
#: None of these has a side effect.
_OPERATORS = frozenset([*"+-*/%&|^~!<>?:.()[]", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "->"])
_IMPURE_OPERATORS = ("=", "++", "--", ",")
_CLOSERS = {"(": ")", "[": "]"}
_CHARACTER = re.compile(r"'([^\\]|\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2}|\\.)'")
_INTEGER = re.compile(r"(?P<digits>0x[0-9a-f]+|0b[01]+|\d+)(?:ul{0,2}|l{1,2}u?)?")
_OCTAL = re.compile(r"0\d+")
_REAL = re.compile(r"(?P<digits>(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|0x[0-9a-f]*\.?[0-9a-f]*p[+-]?\d+)(?P<suffix>[fl]?)")
_NAMED: dict[str, int | float] = {
    "true": 1,
    "false": 0,
    "nan": math.nan,
    "inf": math.inf,
    "infinity": math.inf,
    "1.0/0.0": math.inf,
    "0.0/0.0": math.nan,
}
_ESCAPES = dict(zip("abtnvfr'\"\\?", b"\a\b\t\n\v\f\r'\"\\?", strict=True))
#: In bits. That of `long` depends on the data model.
_WIDTHS = {"_Bool": 1, "char": 8, "short": 16, "int": 32, "unsigned": 32, "long long": 64, "float": 32, "double": 64}


def constant(text: str) -> int | float | None:
    """The value of a literal, which may have a sign and parentheses."""
    if len(text) > _LITERAL_LIMIT:
        return None
    text = text.strip().lstrip("( ").rstrip(") ")
    if character := _CHARACTER.fullmatch(text):
        return _character(character[1])
    text = "".join(text.lower().split())
    literal = text[1:].lstrip("(") if text.startswith(("+", "-")) else text
    value = _number(literal)
    if value is None or not text.startswith("-"):
        return value
    # To negate an unsigned literal does not make it negative. One that is not decimal may be unsigned without a suffix.
    may_be_unsigned = isinstance(value, int) and ("u" in literal or (literal.startswith("0") and value >= 2**31))
    return None if may_be_unsigned else -value


def _number(literal: str) -> int | float | None:
    try:
        if integer := _INTEGER.fullmatch(literal):
            value = int(integer["digits"], 8 if _OCTAL.fullmatch(integer["digits"]) else 0)
            return value if value < 2**128 else None
        if real := _REAL.fullmatch(literal):
            number = float.fromhex(real["digits"]) if "x" in literal else float(real["digits"])
            return _as_single(number) if real["suffix"] == "f" else number
    except (ValueError, OverflowError):
        return None
    return _NAMED.get(literal)


def _character(spelling: str) -> int | None:
    """`spelling` stands between the quotes. On x86, `char` is signed."""
    code: int | None
    if len(spelling) == 1:
        code = ord(spelling) if spelling.isascii() else None
    elif spelling.startswith("\\x") and spelling != "\\x":
        code = int(spelling[2:], 16)
    elif spelling[1] in "01234567":
        code = int(spelling[1:], 8)
    else:
        code = _ESCAPES.get(spelling[1])
    if code is None or code > 255:
        return None
    return code - 256 if code > 127 else code


def _as_single(value: float) -> float:
    """The value rounded to C's `float`."""
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


class InputType(NamedTuple):
    """The type that an input function's name promises."""

    spelling: str
    width: int

    @staticmethod
    def of(function: str, data_model: str) -> "InputType | None":
        spelling = library.INPUT_TYPES.get(function.removeprefix(library.NONDET))
        if spelling is None or not function.startswith(library.NONDET):
            return None
        base = spelling.removeprefix("unsigned ")
        if base == "long":
            return InputType(spelling, 64 if data_model == "LP64" else 32)
        return InputType(spelling, _WIDTHS[base])

    @property
    def is_real(self) -> bool:
        return self.spelling in ("float", "double")

    @property
    def is_unsigned(self) -> bool:
        return self.spelling.startswith(("unsigned", "_Bool"))

    def bits(self, value: int | float) -> int:
        """The representation of the value after C's conversion to this type."""
        if self.is_real:
            packed = struct.pack("<f", _as_single(value)) if self.width == 32 else struct.pack("<d", value)
            return int.from_bytes(packed, "little")
        if self.spelling == "_Bool":
            return int(value != 0)
        return int(value) % (1 << self.width)

    def can_equal(self, value: int | float) -> bool:
        """Whether C's `==` holds for some value of this type. NaN stands for itself."""
        if self.is_real:
            return self.width == 64 or math.isnan(value) or value == _as_single(value)
        return isinstance(value, int) and (self.is_exact(value) or self._wraps(value))

    def _wraps(self, value: int) -> bool:
        """Whether `==` converts a negative value to this type, as in `u == -1`."""
        if self.is_unsigned and self.width == 32:
            # 2147483648 is no `int`, so `-2147483648` has a wider type.
            return -(2**31) < value < 0
        return self.is_unsigned and self.width == 64 and -(2**63) <= value < 0

    def is_exact(self, value: int | float) -> bool:
        """Whether it surely names one value of this type. Tools round real numbers, and zero has two signs."""
        lowest = 0 if self.is_unsigned else -(1 << (self.width - 1))
        return not self.is_real and lowest <= value < lowest + (1 << self.width)


def pure(text: str, program: Program, result: str | None = None) -> str | None:
    """The expression as code, with `result` for `\\result`, if it can neither change anything nor leave its place."""
    if len(text) > LENGTH_LIMIT:
        return None
    tokens = _TOKEN.findall(text)
    for token in tokens:
        is_allowed = _is_operand(token) or token in _OPERATORS or (token == RESULT and bool(result))
        if not is_allowed or _is_reserved(token, program):
            return None
    if not tokens or not _is_balanced(tokens) or _may_call(tokens, program):
        return None
    return " ".join(result if result and token == RESULT else token for token in tokens)


def enclosable(text: str) -> str | None:
    """The text on one line, if it cannot leave parentheses around it. What it does is for the front end to say."""
    if not text.isascii():
        return None
    tokens = _TOKEN.findall(text)
    for token in tokens:
        is_allowed = _is_operand(token) or token in _OPERATORS or token in _IMPURE_OPERATORS
        if not is_allowed or token.startswith("__vj_"):
            return None
    return " ".join(tokens) if tokens and _is_balanced(tokens) else None


def _is_operand(token: str) -> bool:
    """A word, a number or a character literal."""
    first = token[0]
    if first in "'.":
        return len(token) > 1
    return first.isascii() and (first.isalnum() or first == "_")


def _is_reserved(token: str, program: Program) -> bool:
    """Whether it may be an extension of the compiler, or a name of Verijury's own."""
    return token.startswith(("__", "_Pragma", "_Generic")) and token not in program.uses and token not in TYPE_WORDS


def _is_balanced(tokens: list[str]) -> bool:
    awaited: list[str] = []
    for token in tokens:
        if token in _CLOSERS:
            awaited.append(_CLOSERS[token])
        elif token in (")", "]") and (not awaited or awaited.pop() != token):
            return False
    return not awaited


def _may_call(tokens: list[str], program: Program) -> bool:
    """Whether a parenthesis opens after an operand. The brackets must be balanced."""
    openings = []
    is_after_operand = False
    for index, token in enumerate(tokens):
        if token == "(" and is_after_operand:
            return True
        if token in ("(", "["):
            openings.append(index)
        if token in (")", "]"):
            first = openings.pop() + 1
            is_cast = token == ")" and index - first < _CAST_LIMIT and _is_type(tokens[first:index], program)
            is_after_operand = not is_cast
        else:
            is_after_operand = token not in _OPERATORS and token != "sizeof"
    return False


def _is_type(tokens: list[str], program: Program) -> bool:
    """A typedef's name counts only in a pointer type. On its own it may be hidden, and then name a function."""
    if not tokens or tokens[0] == "*":
        return False
    typedef_names = {
        token
        for before, token in pairwise(["", *tokens])
        if before not in TAGS and token != "*" and token not in TYPE_WORDS | QUALIFIERS | TAGS
    }
    return not typedef_names or (tokens[-1] == "*" and typedef_names <= program.types)
