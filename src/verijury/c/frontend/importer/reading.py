"""What the readers of all kinds of expressions share."""

from abc import ABC, abstractmethod

from verijury.c.frontend import build
from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.cursors import expressions_among
from verijury.c.frontend.importer.libclang import Cursor
from verijury.c.frontend.importer.source import Source
from verijury.c.frontend.importer.symbols import Symbols
from verijury.c.frontend.tree import NOWHERE, Assignment, Call, Compound, Constant, Expr, Member, Update
from verijury.c.frontend.types import INT, Float, Integer, Opaque, Type, decayed
from verijury.c.frontend.walk import parts


class Reading(ABC):
    """An expression that core C cannot express becomes a gap. If not even that can stand for it, `Unsupported`."""

    def __init__(self, source: Source, symbols: Symbols) -> None:
        self.source = source
        self.symbols = symbols
        self.types = source.types
        self.machine = symbols.unit.machine
        #: The offset of the statement that is being read.
        self.at = NOWHERE
        #: Whether it is the initial value of a static variable that is being read.
        self.is_static = False

    @abstractmethod
    def expression(self, cursor: Cursor) -> Expr: ...

    def _value_type(self, cursor: Cursor) -> Type:
        return decayed(self.types.of_cursor(cursor))

    def _gap(self, cursor: Cursor, what: str) -> Expr:
        return build.gap(self._value_type(cursor), what, self.source.at(cursor))

    def _opaque(self, cursor: Cursor, *types: Type) -> Expr | None:
        """The gap for an operation on values of these types, if no prover is trusted with one of them."""
        for type in types:
            if isinstance(type, Opaque):
                return self._gap(cursor, f"a value of type {type.name}")
        return None

    def _unknown(self, cursor: Cursor) -> Expr:
        start = " ".join(self.source.text_of(cursor)[:40].decode("latin-1").split())
        return self._gap(cursor, f"an expression of an unknown kind, `{start}`")

    def _constant(self, cursor: Cursor) -> Expr:
        return (
            self.folded(cursor, self.types.of_cursor(cursor))
            or self._opaque(cursor, self.types.of_cursor(cursor))
            or self._unknown(cursor)
        )

    def folded(self, cursor: Cursor, type: Type) -> Constant | None:
        """The value of an expression without side effects, if clang can compute it."""
        value = libclang.evaluated(cursor)
        if isinstance(type, Integer) and isinstance(value, int) and type.bits <= 64:
            return Constant(type, type.wrapped(value))
        return Constant(type, value) if isinstance(type, Float) and isinstance(value, float) else None

    def _has_side_effects(self, cursors: list[Cursor]) -> bool:
        expressions = [self.expression(cursor) for cursor in expressions_among(cursors)]
        all_parts = (part for expression in expressions for part in parts(expression))
        return any(isinstance(part, (Assignment, Update, Call, Compound)) for part in all_parts)

    def _checked_width(self, cursor: Cursor, target: Expr) -> Expr | None:
        if (
            isinstance(target, Member)
            and isinstance(target.type, Integer)
            and INT.bits < (target.field.width or 0) < target.type.bits
        ):
            return self._gap(cursor, "a bit-field wider than int, with which GCC computes in its own width")
        return None
