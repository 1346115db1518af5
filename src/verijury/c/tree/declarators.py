"""The types that declarations spell."""

import re
from abc import ABC, abstractmethod
from typing import NamedTuple

from verijury.c.tree.expression import Expr, Unreadable, number
from verijury.c.tree.scopes import Scopes
from verijury.c.tree.source import Source, Syntax, field, fields, odd
from verijury.c.tree.types import (
    BOOL,
    DOUBLE,
    FLOAT,
    INT,
    UNKNOWN,
    UNSIGNED,
    VOID,
    Kind,
    Record,
    Type,
    integer,
    pointer,
)

_NAMES = ("identifier", "field_identifier", "type_identifier", "primitive_type")
_SIZES = frozenset({"signed", "unsigned", "char", "short", "int", "long"})
_NAMED = {"void": VOID, "_Bool": BOOL, "float": FLOAT, "double": DOUBLE}


class Declared(NamedTuple):
    """`name` is None in a type's name. `parameters` are those of the function that it declares."""

    name: Syntax | None
    type: Type
    parameters: Syntax | None = None


class TypeReader(ABC):
    def __init__(self, source: Source, scopes: Scopes, word: int) -> None:
        """`word` is the number of bits in a `long`."""
        self.source, self.scopes, self.word = source, scopes, word

    @abstractmethod
    def expression(self, node: Syntax) -> Expr: ...

    def offset(self, node: Syntax) -> int:
        """Where its names are looked up."""
        return node.start_byte

    def named(self, name: str, node: Syntax) -> Type:
        meaning = self.scopes.meaning(name, self.offset(node))
        if isinstance(meaning, Type):
            return meaning
        if meaning is None and name.startswith("_"):
            return UNKNOWN
        raise Unreadable(node.start_byte, f"{name} as the name of a type")

    def specified(self, node: Syntax) -> Type:
        if node.type in ("struct_specifier", "union_specifier"):
            return self._record(node)
        if node.type == "enum_specifier":
            return self._enumeration(node)
        if node.type not in ("primitive_type", "type_identifier", "sized_type_specifier"):
            raise odd(node)
        words = [word for word in self.source.of(node).split() if word not in ("const", "volatile")]
        if _SIZES.issuperset(words):
            longs = (32, self.word, 64)[words.count("long")]
            return integer(8 if "char" in words else 16 if "short" in words else longs, "unsigned" not in words)
        if words[1:]:
            if "double" not in words:
                raise odd(node)
            return UNKNOWN
        return _NAMED.get(words[0]) or self.named(words[0], node)

    def declared(self, node: Syntax | None, type: Type) -> Declared:
        parameters = None
        while node and node.type not in _NAMES:
            kind, inner = node.type.removeprefix("abstract_"), node.child_by_field_name("declarator")
            if kind == "parenthesized_declarator":
                inner = node.named_children[0]
            elif kind == "pointer_declarator":
                type = pointer(type)
            elif kind == "array_declarator":
                size = node.child_by_field_name("size")
                type = Type(Kind.ARRAY, of=type, length=self.expression(size) if size and size.is_named else None)
            elif kind == "function_declarator":
                type, parameters = Type(Kind.FUNCTION, of=type), field(node, "parameters")
            else:
                raise odd(node)
            node = inner
        return Declared(node, type, parameters)

    def described(self, node: Syntax) -> Declared:
        """A type's name, or a parameter."""
        return self.declared(node.child_by_field_name("declarator"), self.specified(field(node, "type")))

    def _record(self, node: Syntax) -> Type:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        tag = f"tag {self.source.of(name)}" if name else ""
        known = self.scopes.binding(tag, self.offset(node))
        is_new = body or re.match(r"\s*;", self.source.plain[node.end_byte : node.end_byte + 200])
        if known and isinstance(known.meaning, Type) and (not is_new or known.end == self.scopes.blocks[-1][1]):
            type = known.meaning
        else:
            type = Type(Kind.RECORD, record=Record(node.type == "union_specifier"))
            if tag:
                self.scopes.bind(tag, node.start_byte, type)
        if body and type.record:
            type.record.members = self._members(body, type.record)
        return type

    def _members(self, body: Syntax, record: Record) -> dict[str, Type]:
        members: dict[str, Type] = {}
        for declaration in body.named_children:
            base = self.specified(field(declaration, "type"))
            declarators = list(fields(declaration, "declarator"))
            if not declarators and base.record and _is_anonymous(field(declaration, "type")):
                record.bit_fields |= base.record.bit_fields
                members |= base.record.members
                record.overlaps |= base.record.overlaps
            for declarator in declarators:
                name, type, _ = self.declared(declarator, base)
                if (width := declarator.next_named_sibling) and width.type == "bitfield_clause":
                    record.bit_fields.add(self.source.of(name or declarator))
                    bits = self.expression(width.named_children[0])
                    type = type._replace(bits=bits.value) if bits.op == "number" and bits.value else UNKNOWN
                members[self.source.of(name or declarator)] = type
        return members

    def _enumeration(self, node: Syntax) -> Type:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        tag = f"tag {self.source.of(name)}" if name else ""
        if not body:
            known = self.scopes.meaning(tag, self.offset(node))
            return known if isinstance(known, Type) else UNKNOWN
        type, value = UNSIGNED, number(-1)
        for enumerator in body.named_children:
            given = enumerator.child_by_field_name("value")
            value = self.expression(given) if given else number(value.value + 1) if value.op == "number" else value
            is_plain = value.op == "number" and value.type.is_integer and abs(value.value) <= INT.highest
            value = number(value.value) if is_plain else Expr("opaque", UNKNOWN)
            type = UNKNOWN if not is_plain or type == UNKNOWN else INT if value.value < 0 else type
            self.scopes.bind(self.source.of(field(enumerator, "name")), enumerator.end_byte, value)
        if tag:
            self.scopes.bind(tag, node.start_byte, type)
        return type


def _is_anonymous(specifier: Syntax) -> bool:
    return specifier.child_by_field_name("body") is not None and specifier.child_by_field_name("name") is None
