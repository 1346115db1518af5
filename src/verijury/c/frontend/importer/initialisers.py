"""Initialisers as C11 6.7.9 reads them: designators, ranges, strings and braces that were left out.

Clang's interface shows them only as they are written.
"""

from collections.abc import Callable
from typing import NamedTuple

from verijury.c.frontend import build
from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.cursors import is_designated
from verijury.c.frontend.importer.libclang import Cursor, Kind
from verijury.c.frontend.importer.source import Source
from verijury.c.frontend.tree import (
    Assignment,
    Braces,
    Call,
    Compound,
    Constant,
    Decay,
    Expr,
    Literal,
    String,
    Unsupported,
    Update,
)
from verijury.c.frontend.types import Array, Field, Integer, Record, Type
from verijury.c.frontend.walk import parts

#: The most elements that the designators of one initialiser may stand for or pass over.
ELEMENT_LIMIT = 1_000_000
_Key = int | Field


class _Aggregate:
    """What has been given so far for an array, struct or union."""

    def __init__(self, type: Array | Record) -> None:
        self.type = type
        self.values: dict[_Key, Expr | _Aggregate] = {}
        self._fields = type.members if isinstance(type, Record) else []

    def type_at(self, key: _Key) -> Type:
        if isinstance(key, Field):
            return key.type
        assert isinstance(self.type, Array)
        return self.type.element

    def first(self) -> _Key | None:
        if isinstance(self.type, Array):
            return None if self.type.length == 0 else 0
        return self._fields[0] if self._fields else None

    def after(self, key: _Key) -> _Key | None:
        if isinstance(self.type, Array):
            assert isinstance(key, int)
            return None if key + 1 == self.type.length else key + 1
        assert isinstance(key, Field)
        place = self._fields.index(key) + 1
        return None if self.type.is_union or place == len(self._fields) else self._fields[place]

    def put(self, key: _Key, value: "Expr | _Aggregate") -> None:
        is_union = isinstance(self.type, Record) and self.type.is_union
        overridden = list(self.values) if is_union else [key]
        for old in overridden:
            if old in self.values and _has_side_effect(self.values.pop(old)):
                raise Unsupported("an initialiser with a side effect that another overrides")
        self.values[key] = value

    def within(self, key: _Key) -> "_Aggregate":
        inner, type = self.values.get(key), self.type_at(key)
        if inner is None:
            assert isinstance(type, (Array, Record))
            self.put(key, inner := _Aggregate(type))
        if not isinstance(inner, _Aggregate):
            raise Unsupported("an initialiser that overrides a part of a whole struct")
        return inner

    def finished(self) -> Braces:
        order = {field: place for place, field in enumerate(self._fields)}
        keys = sorted(self.values, key=lambda key: order[key] if isinstance(key, Field) else key)
        values = [_finished(self.values[key]) for key in keys]
        return Braces(self.type, tuple(keys), tuple(values))

    def copy(self) -> "_Aggregate":
        other = _Aggregate(self.type)
        for key, value in self.values.items():
            other.values[key] = value.copy() if isinstance(value, _Aggregate) else value
        return other


class _Step(NamedTuple):
    """The element or member `key` of `whole`. A path of steps leads from the braces to the current object."""

    whole: _Aggregate
    key: _Key


def _finished(value: Expr | _Aggregate) -> Expr:
    return value.finished() if isinstance(value, _Aggregate) else value


def _has_side_effect(value: Expr | _Aggregate) -> bool:
    return any(isinstance(part, (Assignment, Update, Call, Compound)) for part in parts(_finished(value)))


class Initialisers:
    def __init__(self, source: Source, expression: Callable[[Cursor], Expr]) -> None:
        self._source = source
        self._expression = expression

    def value(self, cursor: Cursor, type: Type) -> Expr:
        value = (
            self._braced(cursor, type) if cursor.kind == Kind.BRACES else self._whole(self._expression(cursor), type)
        )
        if value is None:
            raise Unsupported("an array that is initialised by an expression")
        return _finished(value)

    def _whole(self, value: Expr, type: Type) -> Expr | _Aggregate | None:
        """None if the value is only for the first member or element of `type`."""
        if not isinstance(type, (Array, Record)):
            return build.converted(value, type)
        written = value.array if isinstance(value, Decay) else value
        if isinstance(type, Array) and isinstance(written, String) and _holds_characters(type, written):
            array = _Aggregate(type)
            units = written.units[: type.length] if isinstance(type.length, int) else written.units
            for place, unit in enumerate(units):
                array.values[place] = build.converted(Constant(written.type.element, unit), type.element)
            return array
        if value.type == type:
            return value.value if isinstance(value, Literal) else value
        return None

    def _braced(self, braces: Cursor, type: Type) -> Expr | _Aggregate:
        items = libclang.children(braces)
        if not isinstance(type, (Array, Record)):
            return self.value(items[0], type) if items else build.zero(type)
        whole = _Aggregate(type)
        first = whole.first()
        path = [] if first is None else [_Step(whole, first)]
        for item in items:
            if is_designated(item):
                *designators, item = libclang.children(item)
                path = self._designate(whole, designators, item)
            elif item.kind == Kind.BRACES:
                self._fill(path, item)
            else:
                value = self._expression(item)
                if len(items) == 1 and isinstance(type, Array) and (string := self._whole(value, type)):
                    return string
                self._fill(path, value)
            _advance(path)
        return whole

    def _fill(self, path: list[_Step], item: Cursor | Expr) -> None:
        """Give the current object its value, going into it as far as braces were left out. GCC drops an excess."""
        while path:
            whole, key = path[-1]
            type = whole.type_at(key)
            value = self._braced(item, type) if isinstance(item, Cursor) else self._whole(item, type)
            if value is not None:
                whole.put(key, value)
                return
            inner = whole.within(key)
            if (first := inner.first()) is None:
                raise Unsupported("an initialiser for an empty member without braces")
            path.append(_Step(inner, first))

    def _designate(self, whole: _Aggregate, designators: list[Cursor], item: Cursor) -> list[_Step]:
        """Fill each object that is designated, and give the path to the last."""
        choices = self._choices(whole.type, designators)
        value = item if item.kind == Kind.BRACES else self._expression(item)
        paths: list[list[_Step]] = [[]]
        for keys in choices:
            if len(paths) * len(keys) > ELEMENT_LIMIT:
                raise Unsupported(f"an initialiser of more than {ELEMENT_LIMIT:,} elements")
            paths = [
                [*path, _Step(path[-1].whole.within(path[-1].key) if path else whole, key)]
                for path in paths
                for key in keys
            ]
        for path in paths:
            self._fill(path, value)
        if len(paths) > 1 and _has_side_effect(paths[0][-1].whole.values[paths[0][-1].key]):
            raise Unsupported("a side effect in the initialiser of a range")
        return paths[-1]

    def _choices(self, type: Type, designators: list[Cursor]) -> list[range | tuple[Field]]:
        """For each level, the elements or the member. An anonymous member is a level of its own."""
        choices: list[range | tuple[Field]] = []
        for designator in designators:
            if designator.kind == Kind.MEMBER_REFERENCE:
                field = self._source.types.fields[libclang.referenced(designator).declaration]
                choices += [(step,) for step in path_to(type, field)]
                type = field.type
                continue
            place = libclang.evaluated(designator)
            if not isinstance(place, int) or place > ELEMENT_LIMIT:
                raise Unsupported(f"an initialiser of more than {ELEMENT_LIMIT:,} elements")
            if self._source.character_before(libclang.span(designator)[0]) == b".":
                start = choices[-1][0]
                assert isinstance(start, int)
                choices[-1] = range(start, place + 1)
            else:
                assert isinstance(type, Array)
                choices.append(range(place, place + 1))
                type = type.element
        return choices


def path_to(record: Type, field: Field) -> list[Field]:
    """The anonymous members in which the field lies, and the field. It is empty if the record has no such field."""
    fields = record.members if isinstance(record, Record) else []
    if field in fields:
        return [field]
    for anonymous in fields:
        if not anonymous.name and (rest := path_to(anonymous.type, field)):
            return [anonymous, *rest]
    return []


def _advance(path: list[_Step]) -> None:
    while path:
        whole, key = path.pop()
        if (following := whole.after(key)) is not None:
            path.append(_Step(whole, following))
            return


def _holds_characters(array: Array, string: String) -> bool:
    unit = string.type.element
    return isinstance(array.element, Integer) and isinstance(unit, Integer) and array.element.bits == unit.bits
