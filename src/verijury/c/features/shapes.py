"""Code as a *shape*: a text with one character for each token, so that a regular expression counts a construct.

Brackets and most operators stand for themselves. The other characters are:

    I if   E else   W while   D do   R for   S switch   K case   B break   C continue   G goto   N return   Z sizeof
    T a type's name   Q a qualifier   U struct, union or enum
    v an integer variable   f a floating one   p a pointer   a an array   s a struct or union   n any other name
    F a function with a body   X one without   Y one that gives an input
    0 to 9 an integer, by its number of digits   d a floating constant   " a string
    @ ->   # ++ --   h << >>   < any comparison of order   e == !=   A &&   O ||   m *= /= %=   u other assignments
"""

import re
from typing import NamedTuple

from verijury.c.analysis.lexer import NUMBER, QUALIFIERS, TAGS, TYPE_WORDS

#: White space at the end matches with an empty token. Otherwise the search would start again at each of its characters.
_TOKEN = re.compile(
    r"""\s*+([;,(){}\[\]]|[A-Za-z_$\\\x80-\xff][A-Za-z0-9_$\\\x80-\xff]*+"""
    rf"""|{NUMBER}|"[^"]*"|'0'|->|\+\+|--|<<=?|>>=?|[-+*/%&|^<>=!]=|&&|\|\||\S|\Z)"""
)
_BRACKET = re.compile(r"[()\[\]{}]")
_SPELLED = {
    "I": "if", "E": "else", "W": "while", "D": "do", "R": "for", "S": "switch", "K": "case default", "B": "break",
    "C": "continue", "G": "goto", "N": "return", "Z": "sizeof", "@": "->", "#": "++ --", "h": "<< >>",
    "<": "< > <= >=", "e": "== !=", "A": "&&", "O": "||", "m": "*= /= %=", "u": "+= -= &= |= ^= <<= >>=", "1": "'0'",
    "T": " ".join(TYPE_WORDS), "Q": " ".join(QUALIFIERS), "U": " ".join(TAGS),
}  # fmt: skip
#: For a character class: what the names of variables become.
VARIABLE = "vfpasn"
#: For a character class: what an operand may end in.
OPERAND = rf'{VARIABLE}0-9d"\])#'
#: A product, quotient or remainder of two operands that are no constants.
NON_LINEAR = re.compile(r"[vfn\])][*/%m]\(*[vfna]")
#: An assignment to an element, or its increment.
ARRAY_WRITE = re.compile(r"\][=um#]")


class Letters(dict[str, str]):
    """The character for each token. Declarations add to it, and `largest` is the largest integer so far."""

    def __init__(self) -> None:
        super().__init__((word, letter) for letter, words in _SPELLED.items() for word in words.split())
        self.update((mark, mark) for mark in "()[]{};,.?:=+-*/%&|^~!")
        self.largest = 0

    def __missing__(self, token: str) -> str:
        if token[0] == '"':
            letter = '"'
        elif token[0] not in "0123456789.":
            letter = "n"
        elif (value := integer(token)) is None:
            letter = "d"
        else:
            self.largest = max(self.largest, value)
            digits = len(str(value)) if value else 0
            letter = str(min(digits, 9))
        self[token] = letter
        return letter


def integer(token: str) -> int | None:
    """The value of an integer literal, up to 2 ** 64."""
    digits = token.rstrip("uUlL")
    is_octal = digits.startswith("0") and digits.isdigit()
    try:
        return min(int(digits, 8 if is_octal else 0), 1 << 64)
    except ValueError:
        return None


class Code(NamedTuple):
    """A *position* is an index into both `tokens` and `shape`. `closers` has that of each opening bracket's partner."""

    tokens: list[str]
    shape: str
    closers: dict[int, int]

    @staticmethod
    def of(plain: str, start: int, end: int, letters: Letters) -> "Code":
        tokens = _TOKEN.findall(plain, start, end)
        while tokens and not tokens[-1]:
            tokens.pop()
        shape = "".join(map(letters.__getitem__, tokens))
        closers = {}
        opened = []
        for bracket in _BRACKET.finditer(shape):
            if bracket[0] in "([{":
                opened.append(bracket.start())
            elif opened:
                closers[opened.pop()] = bracket.start()
        return Code(tokens, shape, closers)

    def after(self, opening: int) -> int:
        """The position after the bracket that closes the one at `opening`."""
        return self.closers.get(opening, len(self.shape)) + 1
