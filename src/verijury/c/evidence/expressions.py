"""The C expressions in a witness or test. They are other people's text, and become code only if they are pure."""

import math
import re
import struct
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.lexer import NUMBER, QUALIFIERS, TAGS, TYPE_WORDS
from verijury.c.analysis.program import Program

LENGTH_LIMIT, INVARIANT_LIMIT = 2000, 20_000
_LITERAL_LIMIT = 400
RESULT = "\\result"
_TOKEN = re.compile(
    rf"\s*({NUMBER}|[A-Za-z_]\w*|\\result\b|'(?:[ -&(-\[\]-~]|\\\w+|\\['\"\\?])'"
    r"|\+\+|--|<<=?|>>=?|[<>=!]=|&&|\|\||->|\S)",
    re.ASCII,
)
_OPERATORS = frozenset([*"+-*/%&|^~!<>?:.()[]", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "->"])
_WHOLE = re.compile(r"(0x[0-9a-f]+|0b[01]+|\d+)(?:ul{0,2}|l{1,2}u?)?")
_REAL = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|0x[0-9a-f]*\.?[0-9a-f]*p[+-]?\d+)([fl]?)")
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
_WIDTHS = {"_Bool": 1, "char": 8, "short": 16, "long long": 64}


def constant(text: str) -> int | float | None:
    """The value of a literal, which may have a sign and parentheses."""
    if len(text) > _LITERAL_LIMIT:
        return None
    text = text.strip().lstrip("( ").rstrip(") ")
    if character := re.fullmatch(r"'([^\\]|\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2}|\\.)'", text):
        return _character(character[1])
    text = "".join(text.lower().split())
    digits = text[1:].lstrip("(") if text[:1] in "+-" else text
    value = _literal(digits)
    if value is None or text[0] != "-":
        return value
    # To negate an unsigned literal does not make it negative.
    is_unsigned = isinstance(value, int) and ("u" in digits or (digits[0] == "0" and value >= 2**31))
    return None if is_unsigned else -value


def _literal(text: str) -> int | float | None:
    try:
        if whole := _WHOLE.fullmatch(text):
            value = int(whole[1], 8 if re.fullmatch(r"0\d+", whole[1]) else 0)
            return value if value < 2**128 else None
        if real := _REAL.fullmatch(text):
            number = float.fromhex(real[1]) if "x" in text else float(real[1])
            return _narrowed(number) if real[2] == "f" else number
    except (ValueError, OverflowError):
        return None
    return _NAMED.get(text)


def _character(text: str) -> int | None:
    if len(text) == 1:
        code = ord(text) if text.isascii() else None
    else:
        code = (
            int(text[2:], 16)
            if text[1] == "x" and text[2:]
            else int(text[1:], 8)
            if text[1] in "01234567"
            else _ESCAPES.get(text[1])
        )
    return None if code is None or code > 255 else code - 256 * (code > 127)


def _narrowed(value: float) -> float:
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
        plain = spelling.removeprefix("unsigned ")
        is_wide = plain == "double" or (plain == "long" and data_model == "LP64")
        return InputType(spelling, _WIDTHS.get(plain, 64 if is_wide else 32))

    @property
    def is_real(self) -> bool:
        return self.spelling in ("float", "double")

    def bits(self, value: int | float) -> int:
        """The representation of the value after C's conversion to this type."""
        if self.is_real:
            packed = struct.pack("<f", _narrowed(value)) if self.width == 32 else struct.pack("<d", value)
            return int.from_bytes(packed, "little")
        return int(value != 0) if self.width == 1 else int(value) % (1 << self.width)

    def can_equal(self, value: int | float) -> bool:
        """Whether C's `==` holds for some value of this type. NaN stands for itself."""
        if self.is_real:
            return self.width == 64 or math.isnan(value) or value == _narrowed(value)
        wraps = self.width == 32 and self.spelling.startswith("unsigned") and -(1 << 31) < value < 0
        wraps |= self.width == 64 and self.spelling.startswith("unsigned") and -(1 << 63) <= value < 0
        return isinstance(value, int) and (wraps or self.is_only(value))

    def is_only(self, value: int | float) -> bool:
        """Whether it surely names one value of this type. Tools round real numbers, and zero has two signs."""
        signed = not self.spelling.startswith(("unsigned", "_Bool"))
        return not self.is_real and 0 <= value + (signed << (self.width - 1)) < 1 << self.width


def pure(text: str, program: Program, result: str | None = None) -> str | None:
    """The expression as code, with `result` for `\\result`, if it can neither change anything nor leave its place."""
    tokens = _TOKEN.findall(text) if len(text) <= LENGTH_LIMIT else []
    open_: list[int] = []
    is_cast = False
    for index, token in enumerate(tokens):
        before = tokens[index - 1] if index else "("
        is_word = token[0].isascii() and (token[0].isalnum() or token[0] == "_")
        if token.startswith(("__", "_Pragma", "_Generic")) and token not in program.uses and token not in TYPE_WORDS:
            return None
        if not (
            is_word or token in _OPERATORS or (token == RESULT and result) or (len(token) > 1 and token[0] in "'.")
        ):
            return None
        if token == "(" and (before == "]" or (before == ")" and not is_cast) or before not in _OPERATORS | {"sizeof"}):
            return None
        if token in ("(", "["):
            open_.append(index)
        elif token in (")", "]"):
            if not open_ or tokens[open_[-1]] + token not in ("()", "[]"):
                return None
            start = open_.pop() + 1
            is_cast = index - start < 20 and _is_type(tokens[start:index], program)
    return (
        " ".join(result if token == RESULT and result else token for token in tokens) if tokens and not open_ else None
    )


def enclosable(text: str) -> str | None:
    """The text on one line, if it cannot leave parentheses around it. What it does is for the front end to say."""
    tokens = _TOKEN.findall(text) if text.isascii() else []
    closers: list[str] = []
    for token in tokens:
        is_operand = token[0].isalnum() or token[0] == "_" or (len(token) > 1 and token[0] in "'.")
        if not (is_operand or token in _OPERATORS or token in ("=", "++", "--", ",")) or token.startswith("__vj_"):
            return None
        if token in ("(", "["):
            closers.append(")" if token == "(" else "]")
        elif token in (")", "]") and (not closers or closers.pop() != token):
            return None
    return " ".join(tokens) if tokens and not closers else None


def _is_type(tokens: list[str], program: Program) -> bool:
    """A typedef's name counts only if nothing can hide it, as the parentheses could then hold a function."""
    words = [word for before, word in zip(["", *tokens], tokens, strict=False) if before not in TAGS and word != "*"]
    named = [word for word in words if word not in TYPE_WORDS | QUALIFIERS | TAGS]
    return bool(words) and tokens[0] != "*" and (not named or (tokens[-1] == "*" and set(named) <= program.types))
