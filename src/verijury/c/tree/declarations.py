"""From the syntax of declarations to variables."""

from collections.abc import Iterator
from contextlib import contextmanager

from verijury.c.tree.expression import Expr, Unreadable, Variable, number, read
from verijury.c.tree.reader import ExpressionReader, decayed
from verijury.c.tree.scopes import EVERYWHERE, Scopes
from verijury.c.tree.source import Source, Syntax, field, fields, odd
from verijury.c.tree.types import UNKNOWN, VOID, Kind, Type

_TYPES = ("struct_specifier", "union_specifier", "enum_specifier")
DECLARATIONS = ("declaration", "type_definition", *_TYPES)
_NOTHING = Expr("opaque", VOID)


class DeclarationReader(ExpressionReader):
    def __init__(self, source: Source, scopes: Scopes, word: int, altered: list[int]) -> None:
        """`altered` has the offsets of the attributes that change a type."""
        super().__init__(source, scopes, word)
        self._altered = altered
        self.owner: str | None = None
        self.globals: dict[str, Variable] = {}
        #: A `declare` for each variable that lasts as long as the program.
        self.statics: dict[Variable, Expr] = {}

    def declaration(self, node: Syntax) -> list[Expr]:
        """What it does when a run gets to it."""
        if node.type in _TYPES:
            self.specified(node)
            return []
        base = self.specified(field(node, "type"))
        if any(node.start_byte <= at < node.end_byte for at in self._altered):
            base = UNKNOWN
        storage = {self.source.of(child) for child in node.children if child.type == "storage_class_specifier"}
        effects = []
        for declarator in fields(node, "declarator"):
            value = declarator.child_by_field_name("value")
            name, type, _ = self.declared(field(declarator, "declarator") if value else declarator, base)
            if name is None:
                raise odd(node)
            text = self.source.of(name)
            if node.type == "type_definition" or type.kind is Kind.FUNCTION:
                is_type = node.type == "type_definition"
                if is_type and self.owner and not (type.has_a_fixed_size and type.element.has_a_fixed_size):
                    raise Unreadable(node.start_byte, "a typedef of an array of variable length")
                self.scopes.bind(text, name.end_byte, type if is_type else Expr("function", type, value=text))
                continue
            variable = self.variable(name, self._completed(type, value), storage)
            effect = Expr("declare", VOID, (self.expression(value),) if value else (), variable)
            if not variable.is_static:
                effects.append(effect)
            elif value or ("extern" not in storage and variable not in self.statics):
                self.statics[variable] = effect
                variable.declaration = node.start_byte, node.end_byte
        return effects

    def variable(self, name: Syntax, type: Type, storage: set[str]) -> Variable:
        text, (block, end) = self.source.of(name), self.scopes.blocks[-1]
        if self.owner is None or "extern" in storage:
            variable = self.globals.setdefault(text, Variable(text, type, name.start_byte, EVERYWHERE, is_static=True))
            variable.type = variable.type if variable.type.length else type
        else:
            variable = Variable(text, type, name.start_byte, end, block, self.owner, "static" in storage)
            variable.uses.append(name.start_byte)
        self.scopes.bind(text, name.end_byte, read(variable))
        return variable

    def _completed(self, type: Type, value: Syntax | None) -> Type:
        parts = value.named_children if value and value.type == "initializer_list" else []
        if type.kind is Kind.ARRAY and not type.length and type.element.is_number and parts:
            is_plain = not any(part.type == "initializer_pair" or '"' in self.source.of(part) for part in parts)
            return type._replace(length=number(len(parts))) if is_plain else type
        return type

    @contextmanager
    def inside(self, node: Syntax) -> Iterator[None]:
        self.scopes.blocks.append((node.start_byte, node.end_byte))
        yield
        self.scopes.blocks.pop()

    def block(self, node: Syntax) -> Expr:
        """A statement expression without loops and jumps, as an expression."""
        if node.type == "expression_statement":
            return self.expression(node.named_children[0]) if node.named_children else _NOTHING
        if node.type in DECLARATIONS:
            return Expr(",", VOID, (*self.declaration(node), _NOTHING))
        if node.type == "if_statement":
            condition, then = self.expression(field(node, "condition")), self.block(field(node, "consequence"))
            other = node.child_by_field_name("alternative")
            return Expr("?:", VOID, (condition, then, self.block(other.named_children[0]) if other else _NOTHING))
        if node.type != "compound_statement":
            raise Unreadable(node.start_byte, "a loop or jump in a statement expression")
        with self.inside(node):
            parts = tuple(map(self.block, node.named_children)) or (_NOTHING,)
        return Expr(",", decayed(parts[-1].type), parts)
