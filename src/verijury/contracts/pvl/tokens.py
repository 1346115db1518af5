"""The tokens and types of PVL, and the words that stand for what is not supported."""

import re
from itertools import pairwise

from verijury.contracts.cursor import Cursor, Mistake, Token, tokens_of, unsupported
from verijury.contracts.pvl.tree import ARRAY, COLLECTIONS, VOID, Type
from verijury.core.spelling import nearest

_PATTERN = re.compile(
    r"""(?P<skip>\s+|//[^\n]*|/\*(?s:.*?)\*/)
    |(?P<refused>/\*|\[/(?:expect|end)|[0-9]+\.[0-9]+[fd]?|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|-\*|`(?!\w+`))
    |(?P<word>(?:\\forall|\u2200)\s*\*|\u2200|\u2203
        |\\(?:forall|exists|old|let|result|array|matrix|[uU]nfolding|in)\b)
    |(?P<name>[^\W\d]\w*|`[^\W\d]\w*`)|(?P<number>[0-9]+)
    |(?P<symbol><==>|==>|\*\*|\.\.|::|->|\{:|:\}|\?\.|\+\+|--|&&|\|\||[-+*/%=!<>]=|.)""",
    re.VERBOSE,
)
_SPELLINGS = {"\u2200": "\\forall", "\u2200*": "\\forall*", "\u2203": "\\exists", "\\Unfolding": "\\unfolding"}
_REFUSED = {
    "[": "markers of expected errors",
    '"': "strings",
    "'": "characters",
    "-": "magic wands",
    "`": "prover types",
}
_FEATURES = {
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
#: They are names like any other where the program declares them.
FEATURES = {word: f"{what} (`{word}`)" for what, words in _FEATURES.items() for word in words.split()}
_SIMPLE = {"int": "int", "boolean": "boolean", "bool": "boolean", "void": "void", "resource": "resource"}
_SIMPLE |= {name: name for name in ("frac", "zfrac", "rational")}
_GENERIC = (*COLLECTIONS, "option")


class PvlCursor(Cursor):
    def __init__(self, text: str) -> None:
        tokens = [_normal(token) for token in tokens_of(text, _PATTERN)]
        super().__init__(tokens)
        self.classes = [name.text for word, name in pairwise(tokens) if word.text == "class"]
        self._named: set[str] = set()
        if bad := next((token for token in tokens if token.kind == "refused"), None):
            if bad.text == "/*":
                raise Mistake("this comment is not closed", bad.span)
            raise unsupported(f"{_REFUSED.get(bad.text[0], 'floating-point numbers')} ({bad.text[:20]})", bad.span)

    def unexpected(self, wanted: str) -> Mistake:
        """A word of an unsupported feature, here or just before, is the likelier cause."""
        for token in (self.peek(), self.tokens[max(self.place - 1, 0)]):
            if token.text in FEATURES:
                return unsupported(FEATURES[token.text], token.span)
        if self.at("\\") and self.peek(1).start == self.peek().end:
            return unsupported(f"`\\{self.peek(1).text[:40]}`", self.peek().span)
        return super().unexpected(wanted)

    def name(self) -> str:
        span, name = self.peek().span, super().name()
        if (name.strip("`") if "`" in name else f"`{name}`") in self._named:
            raise unsupported(f"one name with and without backticks ({name[:60]})", span)
        self._named.add(name)
        return name

    def declares(self, name: str) -> bool:
        return any(word.text in _SIMPLE and following.text == name for word, following in pairwise(self.tokens))

    def at_generic(self) -> bool:
        return self.peek().text in _GENERIC and self.peek(1).text == "<"

    def at_declaration(self) -> bool:
        if self.at(*_SIMPLE) or self.at_generic():
            return True
        ahead = 1
        while self.peek(ahead).text == "[":
            ahead = self.after_brackets(ahead)
        return self.peek().kind == self.peek(ahead).kind == "name" and self.peek(ahead).text != "in"

    def type(self, with_brackets: bool = True) -> Type:
        """As in VerCors, a length between the brackets of an array type is only a comment."""
        token = self.peek()
        if self.at_generic():
            self.place += 2
            with self.nested():
                found = Type(token.text, self.value_type())
            if found.inner.name in ("frac", "zfrac"):
                raise unsupported(f"{found}, whose items would have no bounds; use rational", token.span)
            self.expect(">")
        elif token.text in _SIMPLE or (token.text in self.classes and self.peek(1).text != "<"):
            found = Type(_SIMPLE.get(self.next().text, token.text))
        elif token.text in self.classes:
            raise unsupported("generic classes", token.span)
        elif token.kind == "name" and token.text not in FEATURES:
            raise Mistake(f"{token.text[:60]!r} is no type{nearest(token.text, [*_SIMPLE, *self.classes])}", token.span)
        else:
            raise self.unexpected("a type")
        for _ in range(9):
            if not (with_brackets and self.at("[")):
                return found
            if found in (VOID, Type("resource")):
                raise Mistake(f"there are no arrays of {found}", token.span)
            self.place += self.after_brackets(0)
            found = Type(ARRAY, found)
        raise Mistake("an array has 8 dimensions at most", token.span)

    def value_type(self, with_brackets: bool = True) -> Type:
        span = self.peek().span
        if (found := self.type(with_brackets)).name in ("void", "resource"):
            raise Mistake(f"there are no values of type {found}", span)
        return found


def _normal(token: Token) -> Token:
    text = "".join(token.text.split()) if token.kind == "word" else token.text
    return token._replace(text=_SPELLINGS.get(text, text))
