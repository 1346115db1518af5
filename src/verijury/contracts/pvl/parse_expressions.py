"""Parsing the expressions of PVL."""

from collections.abc import Sequence
from dataclasses import replace

from verijury.contracts.cursor import Mistake, Token, unsupported
from verijury.contracts.pvl import tree, unresolved
from verijury.contracts.pvl.forks import generated_name
from verijury.contracts.pvl.node import Expression, Node
from verijury.contracts.pvl.tokens import PvlCursor
from verijury.contracts.pvl.tree import Operator, Quantification, Variable, VariableKind, Word
from verijury.contracts.pvl.types import Kind, Type, check_has_values

#: From the loosest to the tightest.
_PRECEDENCE = (
    (Operator.IFF,),
    (Operator.IMPLIES,),
    (Operator.OR,),
    (Operator.AND, Operator.STAR),
    (Operator.EQUAL, Operator.UNEQUAL),
    tree.ORDERINGS,
    (Operator.IN,),
    (Operator.PLUS, Operator.MINUS, Operator.APPEND),
    (Operator.TIMES, Operator.DIVIDE, Operator.MODULO, Operator.FRACTION),
    (Operator.PREPEND,),
)
_LEVELS = {operator: level for level, operators in enumerate(_PRECEDENCE) for operator in operators}
_RIGHT_ASSOCIATIVE = (Operator.IMPLIES, Operator.PREPEND)
_OPERATORS = {operator.value: operator for operator in Operator} | {"\\in": Operator.IN}
_WORDS = {word.value: word for word in Word}
_QUANTIFIERS = {f"\\{kind}": kind for kind in Quantification}
#: An expression that starts with one of these is never a variable.
_RESERVED = (*_WORDS, "this", "\\result", "new", "unfolding")
#: Python refuses to convert a very long number.
_DIGIT_LIMIT = 200


class ExpressionParser(PvlCursor):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._open_subscripts = 0

    def variable_name(self) -> str:
        if self.at(*_RESERVED):
            word = self.peek()
            raise Mistake(f"{word.text} is a keyword; to use it as a name, put it in backticks", word.span)
        return self.name()

    def expressions(self, closer: str) -> tuple[Expression, ...]:
        return self.separated(closer, self.expression)

    def enclosed(self, opener: str, closer: str) -> Expression:
        self.expect(opener)
        expression = self.expression()
        self.expect(closer)
        return expression

    def expression(self) -> Expression:
        with self.nested():
            start = self.peek().start
            first = self._binary(lowest_level=0)
            if not self.takes("?"):
                return first
            then = self.expression()
            self.expect(":")
            otherwise = self.expression()
            return tree.Conditional(first, then, otherwise, span=self.since(start))

    def _binary(self, lowest_level: int) -> Expression:
        start = self.peek().start
        left = self._unary()
        while (operator := self._peek_operator()) and _LEVELS[operator] >= lowest_level:
            if operator is Operator.FRACTION and self.peek(1).text == "memberof":
                raise self.unexpected("an operator")
            self.next()
            level = _LEVELS[operator]
            with self.nested():
                right = self._binary(level if operator in _RIGHT_ASSOCIATIVE else level + 1)
            left = tree.Binary(operator, left, right, span=self.since(start))
        return left

    def _peek_operator(self) -> Operator | None:
        is_increment = self.at("++") and self.peek(1).text in (";", ")", ",")
        return None if is_increment else _OPERATORS.get(self.peek().text)

    def _unary(self) -> Expression:
        if not self.at("!", "-"):
            return self._suffixed()
        with self.nested():
            sign = self.next()
            operand = self._unary()
        if sign.text == "!":
            return tree.Not(operand, span=self.since(sign.start))
        return tree.Negative(operand, span=self.since(sign.start))

    def _suffixed(self) -> Expression:
        start = self.peek().start
        base = self._atom()
        while True:
            if self.takes("["):
                self._open_subscripts += 1
                base = self._subscript(base, start)
                self._open_subscripts -= 1
            elif self.takes("."):
                base = self._member(base, start)
            elif self.at("?.") or self._at_arrow_call():
                self.next()
                member = self._member(base, start)
                base = unresolved.IfPresent(base, member, span=self.since(start))
            else:
                return base

    def _at_arrow_call(self) -> bool:
        """`a->P()` is 2019's `a?.P()`. In a subscript it is an update, as in `s[i -> f()]`."""
        return self.at("->") and self.peek(2).text == "(" and not self._open_subscripts

    def _member(self, base: Expression, start: int) -> Expression:
        name = self.name()
        if self.at("("):
            return self._call(name, base, start)
        return unresolved.Member(base, name, span=self.since(start))

    def _subscript(self, base: Expression, start: int) -> Expression:
        if self.at("*") and self.peek(1).text == "]":
            self.skip(2)
            return unresolved.EveryCell(base, span=self.since(start))
        if self.takes(".."):
            return self._slice(base, None, start)
        index = self.expression()
        if self.takes(".."):
            return self._slice(base, index, start)
        if self.at("->"):
            value = self.enclosed("->", "]")
            return tree.Update(base, index, value, span=self.since(start))
        self.expect("]")
        return tree.Index(base, index, span=self.since(start))

    def _slice(self, base: Expression, low: Expression | None, start: int) -> Expression:
        high = None if self.at("]") else self.expression()
        self.expect("]")
        return tree.Slice(base, low, high, span=self.since(start))

    def _call(self, name: str, receiver: Expression | None, start: int, *, is_new: bool = False) -> Expression:
        self.expect("(")
        if self.peek().kind == "name" and self.peek(1).text == ":":
            raise unsupported("named arguments", self.peek().span)
        arguments = self.expressions(")")
        ghosts = self._ghost_arguments()
        return unresolved.Call(name, receiver, arguments, ghosts, is_new=is_new, span=self.since(start))

    def _ghost_arguments(self) -> tuple[unresolved.Ghost, ...]:
        """`with` and `then` are 2019's `given` and `yields`."""
        ghosts: list[unresolved.Ghost] = []
        while self.at("given", "with", "yields", "then") and self.peek(1).text == "{":
            ghost_class = unresolved.Given if self.next().text in ("given", "with") else unresolved.Yields
            self.expect("{")
            while not self.takes("}"):
                start = self.peek().start
                left = self.name()
                self.expect("=")
                right = self.expression()
                ghosts.append(ghost_class(left, right, span=self.since(start)))
                if not self.takes(",", ";") and not self.at("}"):
                    raise self.unexpected("',' or '}'")
        return tuple(ghosts)

    def _atom(self) -> Expression:
        token = self.peek()
        if self.at_generic_type():
            type_ = self.type_without_brackets()
            self.expect("{")
            items = self.expressions("}")
            return tree.Collection(items, type=type_, span=self.since(token.start))
        if token.kind == "number":
            if len(token.text) > _DIGIT_LIMIT:
                raise Mistake(f"a number may have {_DIGIT_LIMIT} digits at most", token.span)
            return tree.Number(int(self.next().text), span=token.span)
        if token.kind in ("name", "escaped"):
            return self._after_word(self.next())
        if self.takes("("):
            return self._parenthesised(token.start)
        if self.takes("["):
            return self._literal(Kind.SEQ, "]", token.start)
        if self.takes("{"):
            return self._literal(Kind.SET, "}", token.start)
        if self.takes("{:"):
            return self._trigger(token.start)
        if self.at("|"):
            collection = self.enclosed("|", "|")
            return tree.Size(collection, span=self.since(token.start))
        if self.at("?"):
            raise unsupported("output binders", token.span)
        raise self.unexpected("a value")

    def _after_word(self, word: Token) -> Expression:
        match word.text:
            case text if text in _WORDS:
                return tree.Constant(_WORDS[text], span=word.span)
            case "this":
                return unresolved.This(span=word.span)
            case "\\result":
                return unresolved.Result(span=word.span)
            case "new":
                return self._new(word.start)
            case "unfolding" | "\\unfolding":
                return self._unfolding(word.start)
            case "\\old":
                return self._old(word.start)
            case "idle" | "running" if self.at("(") and not self.declares(word.text):
                thread = self.enclosed("(", ")")
                return unresolved.Call(generated_name(word.text), thread, span=self.since(word.start))
            case "\\array" | "\\matrix" if self.at("("):
                return self._call(word.text, None, word.start)
        if word.kind != "name":
            raise Mistake(f"{word.text} cannot stand here; a quantifier is written in brackets", word.span)
        if self.at("("):
            return self._call(word.text, None, word.start)
        return unresolved.Name(word.text, span=word.span)

    def _new(self, start: int) -> Expression:
        type_span = self.peek().span
        type_ = self.type_without_brackets()
        check_has_values(type_, type_span)
        if not self.at("["):
            return self._call(type_.name, None, start, is_new=True)
        lengths = []
        while self.at("["):
            if self.peek(1).text == "]":
                raise unsupported("a new array without all its lengths", self.peek().span)
            lengths.append(self.enclosed("[", "]"))
        return tree.NewArray(type_, tuple(lengths), span=self.since(start))

    def _unfolding(self, start: int) -> Expression:
        with self.nested():
            resource = self._unary()
        if not self.takes("in", "\\in"):
            raise self.unexpected("`in`")
        body = self.expression()
        return tree.Unfolding(resource, body, span=self.since(start))

    def _old(self, start: int) -> Expression:
        label = None
        if self.takes("["):
            label = self.name()
            self.expect("]")
        operand = self.enclosed("(", ")")
        return tree.Old(operand, label, span=self.since(start))

    def _trigger(self, start: int) -> Expression:
        group = ""
        if self.peek().kind == "number" and self.peek(1).text == ":":
            group = self.next().text
            self.expect(":")
        term = self.expression()
        self.expect(":}")
        return tree.Trigger(term, group, span=self.since(start))

    def _literal(self, kind: Kind, closer: str, start: int) -> Expression:
        """A sequence or a set. `[t:int]` is an empty sequence, and `[p]` before a resource scales the resource."""
        if self.at("t") and self.peek(1).text == ":":
            self.skip(2)
            type_ = Type(kind, self.value_type())
            self.expect(closer)
            return tree.Collection((), type=type_, span=self.since(start))
        items = self.separated(closer, self._item)
        is_resource_next = self.at("(") or (self.peek().kind == "name" and not self.at("in"))
        if kind is Kind.SEQ and len(items) == 1 and is_resource_next:
            with self.nested():
                resource = self._unary()
            return tree.Scaled(items[0], resource, span=self.since(start))
        return tree.Collection(items, type=Type(kind), span=self.since(start))

    def _item(self) -> Expression:
        item = self.expression()
        if self.at(".."):
            raise unsupported("ranges as values", self.peek().span)
        return item

    def _parenthesised(self, start: int) -> Expression:
        if self.takes("\\let"):
            return self._let(start)
        if self.at(*_QUANTIFIERS):
            return self._quantifier(_QUANTIFIERS[self.next().text], start)
        inner = self.expression()
        self.expect(")")
        return replace(inner, span=self.since(start))

    def _bound_variable(self) -> Variable:
        type_ = self.value_type()
        span = self.peek().span
        return Variable(self.variable_name(), type_, VariableKind.BOUND, span)

    def _let(self, start: int) -> Expression:
        variable = self._bound_variable()
        value = self.enclosed("=", ";")
        body = self.expression()
        self.expect(")")
        return tree.Let(variable, value, body, span=self.since(start))

    def _quantifier(self, kind: Quantification, start: int) -> Expression:
        """`int i = low .. high, int j; guard; body)`. The ranges and the guard may be left out."""
        variables: list[Variable] = []
        guards: list[Expression] = []
        while not variables or self.takes(","):
            variable = self._bound_variable()
            variables.append(variable)
            if self.at("="):
                guards += self._range_as_guards(variable)
            check_not_named(variable, guards)
        self.expect(";")
        body = self.expression()
        if self.takes(";"):
            guards.append(body)
            body = self.expression()
        self.expect(")")
        span = self.since(start)
        guard = guards[0] if guards else tree.Constant(Word.TRUE, span=span)
        for further in guards[1:]:
            guard = tree.Binary(Operator.AND, guard, further, span=span)
        return tree.Quantifier(kind, tuple(variables), guard, body, span=span)

    def _range_as_guards(self, variable: Variable) -> list[Expression]:
        value = tree.Use(variable, span=variable.span)
        low = self.enclosed("=", "..")
        from_low = tree.Binary(Operator.AT_MOST, low, value, span=self.since(variable.span.start))
        high = self.expression()
        return [from_low, tree.Binary(Operator.LESS, value, high, span=self.since(variable.span.start))]


def check_not_named(
    variable: Variable, ranges: Sequence[Node], where: str = "its own range, nor in one before it"
) -> None:
    """In a range, the name might mean the new variable or a variable from outside."""
    for part in ranges:
        for name in part.find(unresolved.Name):
            if name.name == variable.name:
                raise Mistake(f"{variable.name} cannot stand in {where}", name.span)
