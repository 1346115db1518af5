"""Bit-fields become shifts and masks on unsigned members that hold their bytes, on a little-endian machine."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from verijury.c.frontend import build
from verijury.c.frontend.tree import Block, Braces, Constant, Declare, Expr, Gap, Member, Statement, Store, Unit
from verijury.c.frontend.types import BOOL, UNSIGNED, Field, Integer, Record
from verijury.c.frontend.walk import rewrite_expressions, rewrite_statements, with_operands


class _Piece(NamedTuple):
    """`width` bits of a bit-field, from its bit `place` on, lie in `storage` from the bit `shift` on."""

    storage: Field
    shift: int
    width: int
    place: int


def as_stored(value: Expr, place: Expr) -> Expr:
    """What the place holds once it is given the value."""
    if isinstance(place, Member) and place.field.width is not None and place.type != BOOL:
        word = _word_for(place.field)
        return _extended(build.binary("&", build.converted(value, word), _ones(place.field.width)), place.field)
    return value


def lower_bit_fields(unit: Unit) -> None:
    pieces: dict[Field, list[_Piece]] = {}
    for record in unit.records:
        if any(field.width is not None for field in record.fields or ()):
            _replace_fields(record, pieces, unit)
    if not pieces:
        return

    def write(statement: Statement) -> Sequence[Statement]:
        if isinstance(statement, Store) and isinstance(target := statement.target, Member) and target.field in pieces:
            return _stores(statement, target, pieces[target.field])
        return (statement,)

    def read(expression: Expr) -> Expr:
        expression = with_operands(expression, read)
        if isinstance(expression, Member) and expression.field in pieces:
            return _value(expression, pieces[expression.field])
        if isinstance(expression, Braces) and any(key in pieces for key in expression.keys):
            return _initial_value(expression, pieces)
        return expression

    rewrite_statements(unit, write)
    rewrite_expressions(unit, read)


def _replace_fields(record: Record, pieces: dict[Field, list[_Piece]], unit: Unit) -> None:
    """Only the bytes that hold a bit-field are read and written, as its neighbours may be other objects."""
    fields = record.fields or []
    result = [field for field in fields if field.width is None]
    for group in _sharing_bytes(record):
        start, end = group[0].offset // 8, max(_end_byte(field) for field in group)
        storage = [Field("bits", Integer(8 * size, False), 8 * at) for at, size in _words(start, end, record)]
        if record.is_union and len(storage) > 1:
            unit.gaps.append(Gap(-1, "a bit-field that fills a packed union of an odd size"))
        result += storage
        for field in group:
            pieces[field] = list(_pieces(field, storage))
    record.fields = result if record.is_union else sorted(result, key=lambda field: field.offset)


def _end_byte(field: Field) -> int:
    return (field.offset + (field.width or 0) + 7) // 8


def _sharing_bytes(record: Record) -> list[list[Field]]:
    groups: list[list[Field]] = []
    for field in record.fields or ():
        if field.width is None:
            continue
        if groups and not record.is_union and field.offset // 8 < _end_byte(groups[-1][-1]):
            groups[-1].append(field)
        else:
            groups.append([field])
    return groups


def _words(start: int, end: int, record: Record) -> Iterator[tuple[int, int]]:
    """The offsets and sizes of aligned words that cover these bytes. A union can have only one, at its start."""
    if record.is_union and (size := 1 << (end - 1).bit_length()) <= min(record.size, 8):
        yield 0, size
        return
    while start < end:
        size = next(size for size in (4, 2, 1) if start % size == 0 and start + size <= end)
        yield start, size
        start += size


def _pieces(field: Field, storage: list[Field]) -> Iterator[_Piece]:
    for word in storage:
        assert isinstance(word.type, Integer)
        first = max(field.offset, word.offset)
        end = min(field.offset + (field.width or 0), word.offset + word.type.bits)
        if first < end:
            yield _Piece(word, first - word.offset, end - first, first - field.offset)


def _word_for(field: Field) -> Integer:
    """The unsigned type in which its value is put together."""
    width = field.width or 0
    return UNSIGNED if width <= 32 else Integer(64 if width <= 64 else 128, False)


def _ones(count: int) -> int:
    return (1 << count) - 1


def _shifted(value: Expr, operator: str, count: int) -> Expr:
    if count and isinstance(value, Constant) and isinstance(value.type, Integer):
        return Constant(value.type, int(value.value) << count if operator == "<<" else int(value.value) >> count)
    return build.binary(operator, value, count) if count else value


def _masked(value: Expr, mask: int) -> Expr:
    return (
        Constant(value.type, int(value.value) & mask) if isinstance(value, Constant) else build.binary("&", value, mask)
    )


def _joined(first: Expr | None, second: Expr) -> Expr:
    if isinstance(first, Constant) and isinstance(second, Constant):
        return Constant(first.type, int(first.value) | int(second.value))
    return build.binary("|", first, second) if first else second


def _extended(bits: Expr, field: Field) -> Expr:
    """The value of the field's type that these bits stand for."""
    type, width = field.type, field.width or 0
    assert isinstance(type, Integer)
    assert isinstance(bits.type, Integer)
    if type.is_signed:
        # To flip the sign bit and subtract it again extends it.
        sign, signed = 1 << width - 1, Integer(bits.type.bits, True)
        if width < bits.type.bits:
            bits = build.binary("-", build.converted(build.binary("^", bits, sign), signed), sign)
        bits = build.converted(bits, signed)
    return build.converted(bits, type)


def _value(member: Member, pieces: list[_Piece]) -> Expr:
    word, bits = _word_for(member.field), None
    for piece in pieces:
        stored = build.converted(build.member(member.record, piece.storage), _computed_in(piece))
        part = build.converted(_masked(_shifted(stored, ">>", piece.shift), _ones(piece.width)), word)
        bits = _joined(bits, _shifted(part, "<<", piece.place))
    assert bits
    return _extended(bits, member.field)


def _computed_in(piece: _Piece) -> Integer:
    assert isinstance(piece.storage.type, Integer)
    return Integer(max(piece.storage.type.bits, UNSIGNED.bits), False)


def _in_place(value: Expr, field: Field, piece: _Piece) -> Expr:
    """The piece's bits of the value, where they lie in its storage."""
    part = _masked(_shifted(build.converted(value, _word_for(field)), ">>", piece.place), _ones(piece.width))
    return _shifted(build.converted(part, _computed_in(piece)), "<<", piece.shift)


def _stores(store: Store, target: Member, pieces: list[_Piece]) -> Sequence[Statement]:
    at, record, value = store.at, target.record, store.value
    result: list[Statement] = []
    if len(pieces) > 1:
        # The first store may change what the value or the place is.
        pointer, kept = build.temporary(build.address(record).type), build.temporary(value.type)
        result += [Declare(at, pointer, build.address(record)), Declare(at, kept, value)]
        record, value = build.dereference(build.name(pointer)), build.name(kept)
    for piece in pieces:
        storage, bits = build.member(record, piece.storage), _in_place(value, target.field, piece)
        assert isinstance(storage.type, Integer)
        if others := _ones(storage.type.bits) & ~(_ones(piece.width) << piece.shift):
            bits = _joined(_masked(build.converted(storage, bits.type), others), bits)
        result.append(Store(at, storage, build.converted(bits, storage.type)))
    return [Block(at, tuple(result))] if len(pieces) > 1 else result


def _initial_value(braces: Braces, pieces: dict[Field, list[_Piece]]) -> Braces:
    values: dict[Field, Expr] = {}
    for field, value in zip(braces.keys, braces.values, strict=True):
        assert isinstance(field, Field)
        if field not in pieces:
            values[field] = value
        for piece in pieces.get(field, ()):
            values[piece.storage] = _joined(values.get(piece.storage), _in_place(value, field, piece))
    keys = sorted(values, key=lambda field: field.offset)
    return Braces(braces.type, tuple(keys), tuple(build.converted(values[key], key.type) for key in keys))
