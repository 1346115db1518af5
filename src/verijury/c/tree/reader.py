"""From the syntax of an expression to its typed form."""

import re

from verijury.c.analysis import library
from verijury.c.tree.declarators import TypeReader
from verijury.c.tree.expression import FALSE, TRUE, Expr, Unreadable, binary, cast, element, member, number, pointee
from verijury.c.tree.source import Syntax, field, odd
from verijury.c.tree.types import CHAR, DOUBLE, FLOAT, INT, UNKNOWN, Kind, Type, common, integer, pointer
from verijury.c.tree.values import folded

_WHOLE = re.compile(r"(0x[0-9a-f]+|0b[01]+|\d+)([ul]*)")
_REAL = re.compile(r"(?:[\d.]+(?:e[-+]?\d+)?|0x[\da-f.]+p[-+]?\d+)(f?)")
_CHARACTER = re.compile(r"'(?:([ -\[\]-~])|\\([0-7]{1,3})|\\x([0-9a-fA-F]{1,2})|\\([abtnvfr'\"\\?]))'")
_ESCAPES = dict(zip("abtnvfr'\"\\?", b"\a\b\t\n\v\f\r'\"\\?", strict=True))
#: The offset of a stand-in for an extension has this in the program's text.
_EXTENSION = "_"


class ExpressionReader(TypeReader):
    def block(self, node: Syntax) -> Expr:
        """A statement expression."""
        raise odd(node)

    def expression(self, node: Syntax) -> Expr:
        method = getattr(self, f"_{node.type.removesuffix('_expression')}", None)
        if method is None:
            raise odd(node)
        result: Expr = method(node)
        return folded(result)

    def _part(self, node: Syntax, name: str) -> Expr:
        return self.expression(field(node, name))

    def _operator(self, node: Syntax) -> str:
        return field(node, "operator").type

    def _identifier(self, node: Syntax, name: str = "") -> Expr:
        if node.start_byte in self.source.numbers:
            return self._number_literal(node)
        name = name or self.source.of(node)
        meaning = self.scopes.meaning(name, self.offset(node))
        if isinstance(meaning, Expr):
            if meaning.op == "variable" and meaning.value.is_static and self.offset(node) == node.start_byte:
                meaning.value.uses.append(node.start_byte)
            return meaning
        if meaning is None and name in ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"):
            return self._string_literal(node)
        raise Unreadable(node.start_byte, f"the name {name}, which is not declared there or is never used")

    _true = _false = _null = _identifier

    def _number_literal(self, node: Syntax) -> Expr:
        at = node.start_byte
        digits = self.source.numbers.get(at, self.source.of(node)).lower()
        if name := self.source.hidden.get(at):
            return self._identifier(node, name)
        if self.source.text[at] == _EXTENSION:
            return Expr("opaque", integer(self.word, False))
        if whole := _WHOLE.fullmatch(digits):
            return self._whole(whole[1], whole[2])
        real = _REAL.fullmatch(digits)
        return Expr("number", FLOAT if real[1] else DOUBLE, (), digits) if real else Expr("opaque", UNKNOWN)

    def _whole(self, digits: str, suffix: str) -> Expr:
        is_octal = re.fullmatch(r"0[0-7]+", digits)
        value = int(digits, 8) if is_octal else int(digits, 0) if digits[0] != "0" or digits[1:2].isalpha() else 0
        signs = (False,) if "u" in suffix else (True, False) if digits[0] == "0" else (True,)
        types = (integer(bits, sign) for bits in (32, self.word, 64)[suffix.count("l") :] for sign in signs)
        type = next((type for type in types if value <= type.highest), None)
        return number(value, type) if type and (value or not digits.strip("0xb")) else Expr("opaque", UNKNOWN)

    def _char_literal(self, node: Syntax) -> Expr:
        found = _CHARACTER.match(self.source.text, node.start_byte)
        if not found:
            return Expr("opaque", INT if self.source.text[node.start_byte] == "'" else UNKNOWN)
        plain, octal, hexadecimal, escape = found.groups()
        code = ord(plain) if plain else _ESCAPES[escape] if escape else int(octal, 8) if octal else int(hexadecimal, 16)
        return number(CHAR.wrapped(code))

    def _string_literal(self, node: Syntax) -> Expr:
        is_wide = re.search(r'[LuU]R?"', self.source.text[max(0, node.start_byte - 2) : node.end_byte])
        return Expr("string", Type(Kind.ARRAY, of=UNKNOWN if is_wide else CHAR))

    _concatenated_string = _string_literal

    def _parenthesized(self, node: Syntax) -> Expr:
        inner = node.named_children[0]
        return self.block(inner) if inner.type == "compound_statement" else self.expression(inner)

    def _unary(self, node: Syntax, operand: Expr | None = None) -> Expr:
        op, operand = self._operator(node), operand or self._part(node, "argument")
        if name := self.source.hidden.get(node.start_byte):
            return cast(self.named(name, node), operand)
        if op == "+":
            return cast(operand.type.promoted, operand)
        return Expr("negate" if op == "-" else op, INT if op == "!" else operand.type.promoted, (operand,))

    def _binary(self, node: Syntax) -> Expr:
        return binary(self._operator(node), self._part(node, "left"), self._part(node, "right"))

    def _comma(self, node: Syntax) -> Expr:
        left, right = self._part(node, "left"), self._part(node, "right")
        return Expr(",", decayed(right.type), (left, right))

    def _conditional(self, node: Syntax) -> Expr:
        parts = tuple(self._part(node, name) for name in ("condition", "consequence", "alternative"))
        types = [decayed(part.type) for part in parts[1:]]
        type = common(*types) if all(one.is_number for one in types) else max(types, key=lambda one: one.is_address)
        return Expr("?:", type, parts)

    def _assignment(self, node: Syntax) -> Expr:
        return _store(self._part(node, "left"), self._operator(node)[:-1], self._part(node, "right"))

    def _update(self, node: Syntax) -> Expr:
        if field(node, "operator").start_byte > node.start_byte:
            return self._stepped(field(node, "argument"), self._operator(node)[0])
        return _store(self._part(node, "argument"), self._operator(node)[0], TRUE)

    def _stepped(self, node: Syntax, op: str) -> Expr:
        """The grammar reads `!n--` as `(!n)--`."""
        if node.type in ("unary_expression", "pointer_expression"):
            prefix = self._unary if node.type == "unary_expression" else self._pointer
            return prefix(node, self._stepped(field(node, "argument"), op))
        if node.type == "cast_expression":
            return self._cast(node, self._stepped(field(node, "value"), op))
        if node.type in ("sizeof_expression", "update_expression"):
            raise odd(node)
        return _store(self.expression(node), op, TRUE, "after")

    def _cast(self, node: Syntax, operand: Expr | None = None) -> Expr:
        return cast(self.described(field(node, "type")).type, operand or self._part(node, "value"))

    def _pointer(self, node: Syntax, operand: Expr | None = None) -> Expr:
        operand = operand or self._part(node, "argument")
        return pointee(operand) if self._operator(node) == "*" else Expr("&v", pointer(operand.type), (operand,))

    def _subscript(self, node: Syntax) -> Expr:
        return element(self._part(node, "argument"), self._part(node, "index"))

    def _field(self, node: Syntax) -> Expr:
        operand = self._part(node, "argument")
        return member(
            pointee(operand) if self._operator(node) == "->" else operand, self.source.of(field(node, "field"))
        )

    def _call(self, node: Syntax) -> Expr:
        """The name of a call through a pointer is empty, and the pointer is its first operand."""
        callee, arguments = (
            field(node, "function"),
            tuple(map(self.expression, field(node, "arguments").named_children)),
        )
        name = self.source.of(callee)
        if callee.type == "identifier" and self.scopes.meaning(name, self.offset(callee)) is None:
            if name == "__builtin_expect" and arguments:
                return Expr(",", integer(self.word), (*arguments[1:], cast(integer(self.word), arguments[0])))
            return Expr("call", UNKNOWN if library.is_builtin(name) else INT, arguments, name)
        function = self.expression(callee)
        if function.op == "function":
            return Expr("call", function.type.element, arguments, function.value)
        return Expr("call", UNKNOWN, (function, *arguments), "")

    def _sizeof(self, node: Syntax) -> Expr:
        name, operand = node.child_by_field_name("type"), node.child_by_field_name("value")
        inner = name or operand or node
        if inner.type == "cast_expression":
            raise odd(node)
        word = self.source.of(inner).strip("() \t\n")
        if meaning := self.scopes.meaning(word, self.offset(inner)):
            return self._size(meaning if isinstance(meaning, Type) else self._identifier(inner, word).type)
        return self._size(self.described(name).type if name else self.expression(inner).type)

    def _size(self, type: Type) -> Expr:
        """The `value` of a size that is not known is the type."""
        size = integer(self.word, False)
        if type.is_number or type.kind is Kind.POINTER:
            return number(((type.bits or self.word) + 7) // 8, size)
        if type.count is not None:
            return folded(binary("*", number(type.count, size), self._size(type.element)))
        return Expr("opaque", size, value=type)

    def _initializer_list(self, node: Syntax) -> Expr:
        """Its `value` says whether it has no designators."""
        parts = node.named_children
        values = (field(part, "value") if part.type == "initializer_pair" else part for part in parts)
        is_plain = all(part.type != "initializer_pair" for part in parts)
        return Expr("list", UNKNOWN, tuple(map(self.expression, values)) or (FALSE,), is_plain)

    def _compound_literal(self, node: Syntax) -> Expr:
        return Expr("opaque", self.described(field(node, "type")).type, (self._part(node, "value"),))


def decayed(type: Type) -> Type:
    return pointer(type.element) if type.kind is Kind.ARRAY else pointer(type) if type.kind is Kind.FUNCTION else type


def _store(target: Expr, op: str, value: Expr, when: str | None = None) -> Expr:
    return Expr("=", target.type, (target, binary(op, Expr("target", target.type), value) if op else value), when)
