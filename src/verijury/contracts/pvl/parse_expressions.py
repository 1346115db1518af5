"""Parsing the expressions of PVL."""

from collections.abc import Callable, Sequence
from typing import Any

from verijury.contracts.cursor import Mistake, unsupported
from verijury.contracts.pvl.forks import SUFFIX
from verijury.contracts.pvl.tokens import PvlCursor
from verijury.contracts.pvl.tree import Node, Type, Variable

_ORDER = (
    ("<==>",),
    ("==>",),
    ("||",),
    ("&&", "**"),
    ("==", "!="),
    ("<", "<=", ">", ">="),
    ("in", "\\in"),
    ("+", "-", "++"),
)
_LEVELS = {op: level for level, ops in enumerate((*_ORDER, ("*", "/", "%", "\\"), ("::",))) for op in ops}
_WORDS = ("true", "false", "null", "this", "none", "write", "read", "None", "\\result")
_DIGIT_LIMIT = 200


class ExpressionParser(PvlCursor):
    #: How many are open. Outside them, `a->p()` is 2019's `a?.p()`.
    _subscripts = 0

    def node(self, op: str, start: int, *args: Node, ref: Any = None) -> Node:
        return Node(op, args, self.since(start), ref)

    def variable_name(self) -> str:
        if self.at(*_WORDS, "new", "unfolding"):
            word = self.peek()
            raise Mistake(f"{word.text} is a keyword; to use it as a name, put it in backticks", word.span)
        return self.name()

    def listed(self, closer: str, item: Callable[[], Node] | None = None) -> list[Node]:
        return self.separated(closer, item or self.expression)

    def enclosed(self, opener: str, closer: str) -> Node:
        self.expect(opener)
        node = self.expression()
        self.expect(closer)
        return node

    def expression(self) -> Node:
        with self.nested():
            start, node = self.peek().start, self._binary(0)
            if not self.takes("?"):
                return node
            then = self.expression()
            self.expect(":")
            return self.node("?:", start, node, then, self.expression())

    def _binary(self, lowest: int) -> Node:
        start, node = self.peek().start, self._unary()
        while _LEVELS.get(op := self.peek().text, -1) >= lowest:
            if op == "\\" and self.peek(1).text == "memberof":
                raise self.unexpected("an operator")
            if op == "++" and self.peek(1).text in (";", ")", ","):
                break
            self.next()
            with self.nested():
                right = self._binary(_LEVELS[op] + (op not in ("==>", "::")))
            node = self.node(op.removeprefix("\\") or op, start, node, right)
        return node

    def _unary(self) -> Node:
        start = self.peek().start
        if self.at("!", "-"):
            with self.nested():
                return self.node({"!": "!", "-": "negative"}[self.next().text], start, self._unary())
        node = self._atom()
        while self.at(".", "?.", "[") or (self.at("->") and self.peek(2).text == "(" and not self._subscripts):
            if self.takes("["):
                self._subscripts += 1
                node = self._subscript(node, start)
                self._subscripts -= 1
                continue
            is_lenient, name = self.next().text != ".", self.name()
            member = self._call(name, node, start) if self.at("(") else self.node("member", start, node, ref=name)
            node = self.node("?.", start, node, member) if is_lenient else member
        return node

    def _subscript(self, base: Node, start: int) -> Node:
        nothing = Node("nothing")
        if self.at("*") and self.peek(1).text == "]":
            self.place += 2
            return self.node("every", start, base)
        op, args = "index", [nothing if self.at("..") else self.expression()]
        if self.at("..", "->"):
            op = "slice" if self.next().text == ".." else "update"
            args.append(nothing if op == "slice" and self.at("]") else self.expression())
        self.expect("]")
        return self.node(op, start, base, *args)

    def _call(self, name: str, receiver: Node, start: int, op: str = "call") -> Node:
        self.expect("(")
        if self.peek().kind == "name" and self.peek(1).text == ":":
            raise unsupported("named arguments", self.peek().span)
        args = self.listed(")")
        ghosts: list[Node] = []
        while self.at("given", "with", "yields", "then") and self.peek(1).text == "{":
            kind, _ = "given" if self.next().text in ("given", "with") else "yields", self.next()
            while not self.takes("}"):
                at, left = self.peek().start, self.name()
                self.expect("=")
                ghosts.append(self.node(kind, at, self.expression(), ref=left))
                if not self.takes(",", ";") and not self.at("}"):
                    raise self.unexpected("',' or '}'")
        return self.node(op, start, receiver, Node("list", tuple(args)), *ghosts, ref=name)

    def _atom(self) -> Node:
        token = self.peek()
        start, word = token.start, token.text
        if self.at_generic():
            own = self.type(with_brackets=False)
            self.expect("{")
            return self.node("collection", start, *self.listed("}"), ref=own)
        if token.kind not in ("name", "number", "word") and word not in ("(", "[", "{", "{:", "|"):
            raise unsupported("output binders", token.span) if word == "?" else self.unexpected("a value")
        self.next()
        if token.kind == "number":
            if len(word) > _DIGIT_LIMIT:
                raise Mistake(f"a number may have {_DIGIT_LIMIT} digits at most", token.span)
            return self.node("number", start, ref=int(word))
        if word in _WORDS:
            return self.node(word, start)
        if word in ("(", "[", "{", "{:", "|"):
            return self._bracketed(word, start)
        if word == "new":
            return self._new(start)
        if word in ("unfolding", "\\unfolding"):
            with self.nested():
                instance = self._unary()
            if not self.takes("in", "\\in"):
                raise self.unexpected("`in`")
            return self.node("unfolding", start, instance, self.expression())
        if word == "\\old":
            if label := self.name() if self.takes("[") else None:
                self.expect("]")
            return self.node("old", start, self.enclosed("(", ")"), ref=label)
        if word in ("idle", "running") and self.at("(") and not self.declares(word):
            return self.node("call", start, self.enclosed("(", ")"), Node("list"), ref=word + SUFFIX)
        if self.at("(") and (token.kind == "name" or word in ("\\array", "\\matrix")):
            return self._call(word, Node("nothing"), start)
        if token.kind != "name":
            raise Mistake(f"{word} cannot stand here; a quantifier is written in brackets", token.span)
        return self.node("name", start, ref=word)

    def _bracketed(self, opener: str, start: int) -> Node:
        if opener == "(" and self.at("\\forall", "\\forall*", "\\exists", "\\let"):
            return self._binder(self.next().text[1:], start)
        if opener in ("[", "{"):
            return self._literal(opener, start)
        group = self.next().text if opener == "{:" and self.peek().kind == "number" and self.peek(1).text == ":" else ""
        self.place += bool(group)
        inner = self.expression()
        self.expect({"(": ")", "{:": ":}", "|": "|"}[opener])
        if opener == "(":
            return Node(inner.op, inner.args, self.since(start), inner.ref)
        return self.node("size", start, inner) if opener == "|" else self.node("trigger", start, inner, ref=group)

    def _literal(self, opener: str, start: int) -> Node:
        name, closer = ("seq", "]") if opener == "[" else ("set", "}")
        if self.at("t") and self.peek(1).text == ":":
            self.place += 2
            own = Type(name, self.value_type())
            self.expect(closer)
            return self.node("collection", start, ref=own)

        def item() -> Node:
            node = self.expression()
            if self.at(".."):
                raise unsupported("ranges as values", self.peek().span)
            return node

        items = self.listed(closer, item)
        follows = self.peek()
        if (
            name == "seq"
            and len(items) == 1
            and (follows.text == "(" or (follows.kind == "name" and follows.text != "in"))
        ):
            with self.nested():
                return self.node("scaled", start, items[0], self._unary())
        return self.node("collection", start, *items, ref=Type(name))

    def _new(self, start: int) -> Node:
        own = self.value_type(with_brackets=False)
        if not self.at("["):
            return self._call(own.name, Node("nothing"), start, "construct")
        lengths = []
        while self.at("["):
            if self.peek(1).text == "]":
                raise unsupported("a new array without all its lengths", self.peek().span)
            lengths.append(self.enclosed("[", "]"))
        return self.node("allocate", start, *lengths, ref=own)

    def _binder(self, op: str, start: int) -> Node:
        """Its arguments are a guard and a body, or for `let` a value and a body."""
        variables: list[Variable] = []
        guards = []
        while not variables or self.takes(","):
            own, at = self.value_type(), self.peek()
            variables.append(Variable(self.variable_name(), own, "bound", at.span))
            if op == "let" and not self.at("="):
                raise self.unexpected("'='")
            if self.takes("=") and (low := self.expression()):
                name = Node("variable", (), at.span, variables[-1])
                if op == "let":
                    guards.append(low)
                    break
                self.expect("..")
                guards += [self.node("<=", at.start, low, name), self.node("<", at.start, name, self.expression())]
            if op != "let":
                check_not_named(variables[-1], guards)
        self.expect(";")
        body = self.expression()
        if op != "let" and self.takes(";"):
            guards, body = [*guards, body], self.expression()
        self.expect(")")
        guard = guards[0] if guards else self.node("true", start)
        for one in guards[1:]:
            guard = self.node("&&", start, guard, one)
        return self.node(op, start, guard, body, ref=tuple(variables))


def check_not_named(
    variable: Variable, ends: Sequence[Node], where: str = "its own range, nor in one before it"
) -> None:
    """There, the name might mean a variable from outside."""
    if stray := next(
        (one for end in ends for one in end.below() if (one.op, one.ref) == ("name", variable.name)), None
    ):
        raise Mistake(f"{variable.name} cannot stand in {where}", stray.span)
