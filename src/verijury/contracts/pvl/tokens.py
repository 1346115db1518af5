"""The tokens and types of PVL, and the words that stand for what is not supported."""

import re
from itertools import pairwise

from verijury.contracts.cursor import Cursor, Mistake, Token, tokens_of, unsupported
from verijury.contracts.pvl.types import (
    BOOL,
    COLLECTIONS,
    INT,
    RATIONAL,
    RESOURCE,
    VOID,
    Kind,
    Type,
    array_of,
    check_has_values,
    class_type,
)
from verijury.core.spelling import nearest

_PATTERN = re.compile(
    r"""
    (?P<skip> \s+ | //[^\n]* | /\*(?s:.*?)\*/ )
    | (?P<refused>
        /\*                         # a comment that is not closed
        | \[/(?:expect|end)         # a marker of an expected error
        | [0-9]+\.[0-9]+[fd]?       # a floating-point number
        | "(?:[^"\\\n]|\\.)*"       # a string
        | '(?:[^'\\\n]|\\.)'        # a character
        | -\*                       # a magic wand
        | `(?!\w+`)                 # a prover type
    )
    | (?P<escaped>
        (?:\\forall|\u2200)\s*\* | \u2200 | \u2203
        | \\(?:forall|exists|old|let|result|array|matrix|[uU]nfolding|in)\b
    )
    | (?P<name> [^\W\d]\w* | `[^\W\d]\w*` )
    | (?P<number> [0-9]+ )
    | (?P<symbol> <==> | ==> | \*\* | \.\. | :: | -> | \{: | :\} | \?\. | \+\+ | -- | && | \|\| | [-+*/%=!<>]= | . )
    """,
    re.VERBOSE,
)
_USUAL_SPELLINGS = {"\u2200": "\\forall", "\u2200*": "\\forall*", "\u2203": "\\exists", "\\Unfolding": "\\unfolding"}
#: By the first character of the token.
_REFUSED_TOKENS = {
    "[": "markers of expected errors",
    '"': "strings",
    "'": "characters",
    "-": "magic wands",
    "`": "prover types",
}
_WORDS_OF_FEATURES = {
    "locks": "lock unlock commit committed held lock_invariant wait notify",
    "models, futures and histories": "model process action create destroy split merge modifies accessible "
    "HPerm APerm Future Hist AbstractState",
    "enumerations": "enum",
    "abstract data types": "adt axiom",
    "floating-point numbers": "float float32 float64 double",
    "strings": "string char",
    "maps and tuples": "map tuple either",
    "magic wands": "package apply",
    "vector blocks": "vec vector",
    "frames": "frame extract",
    "exceptions": "signals throw try",
    "witnesses": "witness",
    "prover types": "prover_type prover_function",
    "choreographies": "choreography seq_program endpoint communicate",
    "automatic permissions": "AutoValue",
    "final fields": "final",
    "jumps in loops": "break continue",
}
#: What each word would stand for in VerCors. Where the program declares such a word, it is a name like any other.
UNSUPPORTED_WORDS = {
    word: f"{feature} (`{word}`)" for feature, words in _WORDS_OF_FEATURES.items() for word in words.split()
}
_SIMPLE_TYPES = {
    "int": INT,
    "boolean": BOOL,
    "bool": BOOL,
    "void": VOID,
    "resource": RESOURCE,
    "frac": Type(Kind.FRAC),
    "zfrac": Type(Kind.ZFRAC),
    "rational": RATIONAL,
}
_GENERIC_TYPES = (*COLLECTIONS, Kind.OPTION)
#: Types are spelled by recursion, and the nesting limit does not count these brackets.
_DIMENSION_LIMIT = 8


class PvlCursor(Cursor):
    def __init__(self, text: str) -> None:
        super().__init__(_tokens(text))
        #: A class may be used before it is declared.
        self.classes = [name.text for keyword, name in pairwise(self.tokens) if keyword.text == "class"]
        self._names_seen: set[str] = set()

    def unexpected(self, wanted: str) -> Mistake:
        """A word of an unsupported feature, here or just before, is the likelier cause."""
        for token in (self.peek(), self.previous()):
            if token.text in UNSUPPORTED_WORDS:
                return unsupported(UNSUPPORTED_WORDS[token.text], token.span)
        if self.at("\\") and self.peek(1).start == self.peek().end:
            return unsupported(f"`\\{self.peek(1).text[:40]}`", self.peek().span)
        return super().unexpected(wanted)

    def name(self) -> str:
        """Backticks stay part of a name, so a program that spells one name in both ways would be misread."""
        span = self.peek().span
        name = super().name()
        other_spelling = name.strip("`") if "`" in name else f"`{name}`"
        if other_spelling in self._names_seen:
            raise unsupported(f"one name with and without backticks ({name[:60]})", span)
        self._names_seen.add(name)
        return name

    def declares(self, name: str) -> bool:
        """Whether the name follows a simple type anywhere in the file."""
        return any(first.text in _SIMPLE_TYPES and second.text == name for first, second in pairwise(self.tokens))

    def at_generic_type(self) -> bool:
        return self.at(*_GENERIC_TYPES) and self.peek(1).text == "<"

    def at_declaration(self) -> bool:
        """A type is followed by a name, as in `C[] c`. No expression is, but for `x in s`."""
        if self.at(*_SIMPLE_TYPES) or self.at_generic_type():
            return True
        ahead = 1
        while self.peek(ahead).text == "[":
            ahead = self.after_brackets(ahead)
        return self.peek().kind == self.peek(ahead).kind == "name" and self.peek(ahead).text != "in"

    def type(self) -> Type:
        """As in VerCors, a length between the brackets of an array type is only a comment."""
        span = self.peek().span
        type_ = self.type_without_brackets()
        dimensions = 0
        while self.at("["):
            if not type_.has_values:
                raise Mistake(f"there are no arrays of {type_}", span)
            dimensions += 1
            if dimensions > _DIMENSION_LIMIT:
                raise Mistake(f"an array has {_DIMENSION_LIMIT} dimensions at most", span)
            self.skip(self.after_brackets(0))
            type_ = array_of(type_)
        return type_

    def value_type(self) -> Type:
        span = self.peek().span
        type_ = self.type()
        check_has_values(type_, span)
        return type_

    def type_without_brackets(self) -> Type:
        token = self.peek()
        if self.at_generic_type():
            return self._generic_type()
        if token.text in _SIMPLE_TYPES:
            return _SIMPLE_TYPES[self.next().text]
        if token.text in self.classes:
            if self.peek(1).text == "<":
                raise unsupported("generic classes", token.span)
            return class_type(self.next().text)
        if token.kind == "name" and token.text not in UNSUPPORTED_WORDS:
            hint = nearest(token.text, [*_SIMPLE_TYPES, *self.classes])
            raise Mistake(f"{token.text[:60]!r} is no type{hint}", token.span)
        raise self.unexpected("a type")

    def _generic_type(self) -> Type:
        keyword = self.next()
        self.expect("<")
        with self.nested():
            type_ = Type(Kind(keyword.text), self.value_type())
        if type_.inner.is_bounded_fraction:
            raise unsupported(f"{type_}, whose items would have no bounds; use rational", keyword.span)
        self.expect(">")
        return type_


def _tokens(text: str) -> list[Token]:
    tokens = []
    for token in tokens_of(text, _PATTERN):
        if token.kind == "refused":
            raise _refusal(token)
        tokens.append(_in_usual_spelling(token) if token.kind == "escaped" else token)
    return tokens


def _refusal(token: Token) -> Mistake:
    if token.text == "/*":
        return Mistake("this comment is not closed", token.span)
    feature = "floating-point numbers" if token.text[0].isdigit() else _REFUSED_TOKENS[token.text[0]]
    return unsupported(f"{feature} ({token.text[:20]})", token.span)


def _in_usual_spelling(keyword: Token) -> Token:
    text = "".join(keyword.text.split())
    return keyword._replace(text=_USUAL_SPELLINGS.get(text, text))
