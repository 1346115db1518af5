"""Finding the quantifiers and the macros of a Viper text. A quantifier with unknown syntax is only noted."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from verijury.contracts.cursor import Mistake, Span, Token, after_brackets
from verijury.contracts.viper.terms import Quantifier, TermParser
from verijury.contracts.viper.words import KEYWORDS, tokens

_DECLARATIONS = ("method", "function", "predicate", "domain", "field", "define", "import", "adt")


class Macro(NamedTuple):
    name: str
    #: Its parameters and its body.
    span: Span
    #: The words in that span.
    words: set[str]


class Scan(NamedTuple):
    """What was found in a text."""

    universals: list[Quantifier]
    existentials: list[Quantifier]
    #: From each quantifier that was not understood to the next declaration.
    unread: list[Span]
    macros: list[Macro]
    macro_names: set[str]
    function_names: set[str]
    #: The text of every token.
    words: set[str]
    #: Whether it imports a file of the user's, which may have macros.
    has_imports: bool

    def with_macros(self, words: set[str]) -> set[str]:
        """The words, and each macro that brings one in."""
        while more := {macro.name for macro in self.macros if macro.name not in words and macro.words & words}:
            words = words | more
        return words


def scan(text: str) -> Scan:
    """Quantifiers in macros are passed over, as any term may stand for a parameter there."""
    words = tokens(text)
    found = Scan(
        universals=[],
        existentials=[],
        unread=[],
        macros=[],
        macro_names=names_after("define", words),
        function_names=names_after("function", words),
        words={word.text for word in words},
        has_imports=any(first.text == "import" and second.kind == "string" for first, second in pairwise(words)),
    )
    position = 0
    while position < len(words):
        word = words[position]
        if word.text == "define":
            name = words[position + 1]
            position = _after_macro(words, position)
            span = Span(name.end, words[min(position, len(words)) - 1].end)
            found.macros.append(Macro(name.text, span, words_in(text, span)))
            continue
        if word.text in ("forall", "exists"):
            quantifiers = found.universals if word.text == "forall" else found.existentials
            try:
                quantifiers.append(TermParser(words, position).quantifier())
            except Mistake:
                found.unread.append(Span(word.start, words[_next_declaration(words, position + 1)].start))
        # By one token only, so that the quantifiers within a quantifier are found too.
        position += 1
    return found


def names_after(keyword: str, words: list[Token]) -> set[str]:
    return {second.text for first, second in pairwise(words) if first.text == keyword}


def _after_macro(words: list[Token], position: int) -> int:
    """From the position of `define`. A body that is not understood is taken to go on to the next declaration."""
    start = position + 2
    parser = TermParser(words, start)
    if parser.at("("):
        end = after_brackets(words, start)
        # Else the bracket opens the body of a macro without parameters.
        if all(map(_may_stand_among_parameters, words[start:end][1:-1])):
            start = parser.position = end
    if parser.at("{"):
        return after_brackets(words, start)
    try:
        parser.expression()
    except Mistake:
        return _next_declaration(words, start)
    return parser.position


def _may_stand_among_parameters(word: Token) -> bool:
    return word.text == "," or (word.kind == "name" and word.text not in KEYWORDS)


def _next_declaration(words: list[Token], start: int) -> int:
    """Its position, or else that of the end. `domain(m)` declares nothing."""
    last = len(words) - 1
    for position in range(start, last):
        if words[position].text in _DECLARATIONS and words[position + 1].text != "(":
            return position
    return last


def declarations(words: list[Token]) -> Iterator[tuple[int, int]]:
    """The position of the first token of each, and that of the next one's."""
    start = _next_declaration(words, 0)
    while words[start].kind != "end":
        end = _next_declaration(words, start + 1)
        yield start, end
        start = end


def words_in(text: str, span: Span) -> set[str]:
    return set(re.findall(r"[\w$']+", span.of(text)))


def macro_arguments(words: list[Token], macros: set[str]) -> list[Span]:
    """The brackets after each use of one of these macros."""
    return [
        Span(word.end, words[after_brackets(words, position + 1) - 1].end)
        for position, word in enumerate(words)
        if word.text in macros and words[position + 1].text == "("
    ]
