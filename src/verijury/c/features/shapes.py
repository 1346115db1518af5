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
#: What an operand may end in, and what the names of variables become.
OPERAND, VARIABLE = r'vfpasn0-9d"\])#', "vfpasn"


class Letters(dict[str, str]):
    """The character for each token. Declarations add to it, and `largest` is the largest integer so far."""

    def __init__(self) -> None:
        super().__init__((word, letter) for letter, words in _SPELLED.items() for word in words.split())
        self.update((mark, mark) for mark in "()[]{};,.?:=+-*/%&|^~!")
        self.largest = 0

    def __missing__(self, token: str) -> str:
        letter = '"' if token[0] == '"' else "n"
        if token[0] in "0123456789.":
            value = integer(token)
            self.largest = max(self.largest, value or 0)
            letter = "d" if value is None else str(min(len(str(value)), 9) if value else 0)
        self[token] = letter
        return letter


def integer(token: str) -> int | None:
    digits = token.rstrip("uUlL")
    try:
        return min(int(digits, 8 if digits.startswith("0") and digits.isdigit() else 0), 1 << 64)
    except ValueError:
        return None


class Code(NamedTuple):
    """`closers` has the place of each opening bracket's partner."""

    tokens: list[str]
    shape: str
    closers: dict[int, int]

    @staticmethod
    def of(plain: str, start: int, end: int, letters: Letters) -> "Code":
        tokens = _TOKEN.findall(plain, start, end)
        while tokens and not tokens[-1]:
            tokens.pop()
        shape = "".join(map(letters.__getitem__, tokens))
        closers, opened = {}, []
        for bracket in _BRACKET.finditer(shape):
            if bracket[0] in "([{":
                opened.append(bracket.start())
            elif opened:
                closers[opened.pop()] = bracket.start()
        return Code(tokens, shape, closers)

    def after(self, opening: int) -> int:
        """The place after the bracket that closes this one."""
        return self.closers.get(opening, len(self.shape)) + 1
