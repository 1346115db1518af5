"""Bit-fields become shifts and masks on unsigned members that hold their bytes, on a little-endian machine.

Needs: a sequenced unit, so that only a `Store` or `Braces` writes to a bit-field. The checks that need a bit-field's
width come before it.
Guarantees: no record has a bit-field.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from verijury.c.frontend import build
from verijury.c.frontend.tree import (
    NOWHERE,
    Block,
    Braces,
    Constant,
    Declare,
    Expr,
    Gap,
    Member,
    Statement,
    Store,
    Unit,
)
from verijury.c.frontend.types import BOOL, UNSIGNED, Field, Integer, Record
from verijury.c.frontend.walk import rewrite_expressions, rewrite_statements, with_operands


class _Piece(NamedTuple):
    """Those bits of a bit-field that lie in one of the members that take its place."""

    storage: Field
    #: The number of the piece's lowest bit in `storage`, and in the bit-field's value.
    in_storage: int
    in_value: int
    width: int

    @property
    def storage_bits(self) -> int:
        assert isinstance(self.storage.type, Integer)
        return self.storage.type.bits

    @property
    def promoted_storage(self) -> Integer:
        """The unsigned type in which its storage is shifted and masked."""
        return Integer(max(self.storage_bits, UNSIGNED.bits), is_signed=False)


_Pieces = dict[Field, list[_Piece]]


def as_stored(value: Expr, place: Expr) -> Expr:
    """What the place holds once it is given the value."""
    if not (isinstance(place, Member) and place.field.is_bit_field) or place.type == BOOL:
        return value
    field = place.field
    bits = build.binary("&", build.converted(value, _word_for(field)), _mask(_width(field)))
    return _extended(bits, field)


def lower_bit_fields(unit: Unit) -> None:
    assert unit.is_sequenced
    pieces: _Pieces = {}
    for record in unit.records:
        if any(field.is_bit_field for field in record.members):
            pieces |= _replace_fields(record, unit)
    if not pieces:
        return

    def write(statement: Statement) -> Sequence[Statement]:
        match statement:
            case Store(at, Member(_, record, field), value) if field in pieces:
                return _stores(at, record, field, value, pieces[field])
        return (statement,)

    def read(expression: Expr) -> Expr:
        expression = with_operands(expression, read)
        if isinstance(expression, Member) and expression.field in pieces:
            return _value(expression, pieces[expression.field])
        if isinstance(expression, Braces) and any(key in pieces for key in expression.keys):
            return _initial_value(expression, pieces)
        return expression

    # The writes go first, so that each bit-field that is left is read.
    rewrite_statements(unit, write)
    rewrite_expressions(unit, read)


def _replace_fields(record: Record, unit: Unit) -> _Pieces:
    """Only the bytes that hold a bit-field are read and written, as its neighbours may be other objects."""
    pieces: _Pieces = {}
    fields = [field for field in record.members if not field.is_bit_field]
    for group in _sharing_bytes(record):
        storage = _storage_for(group[0].offset // 8, max(map(_end_byte, group)), record)
        if record.is_union and len(storage) > 1:
            unit.gaps.append(Gap(NOWHERE, "a bit-field that fills a packed union of an odd size"))
        fields += storage
        for field in group:
            pieces[field] = list(_pieces(field, storage))
    record.fields = fields if record.is_union else sorted(fields, key=lambda field: field.offset)
    return pieces


def _width(bit_field: Field) -> int:
    assert bit_field.width is not None
    return bit_field.width


def _end_byte(bit_field: Field) -> int:
    return (bit_field.offset + _width(bit_field) + 7) // 8


def _sharing_bytes(record: Record) -> list[list[Field]]:
    """The bit-fields in groups, of which no two share a byte. In a union, each is a group of its own."""
    groups: list[list[Field]] = []
    end_of_the_group = 0
    for field in record.members:
        if not field.is_bit_field:
            continue
        if record.is_union or field.offset // 8 >= end_of_the_group:
            groups.append([])
        groups[-1].append(field)
        end_of_the_group = _end_byte(field)
    return groups


def _storage_for(start: int, end: int, record: Record) -> list[Field]:
    """Aligned words that cover these bytes. A union can have only one, at its start."""
    if record.is_union:
        power_of_two = 1 << (end - 1).bit_length()
        if power_of_two <= min(record.size, 8):
            return [_word(0, power_of_two)]
    words = []
    while start < end:
        size = max(size for size in (1, 2, 4) if start % size == 0 and start + size <= end)
        words.append(_word(start, size))
        start += size
    return words


def _word(start: int, size: int) -> Field:
    return Field("bits", Integer(8 * size, is_signed=False), 8 * start)


def _pieces(field: Field, storage: list[Field]) -> Iterator[_Piece]:
    for word in storage:
        assert isinstance(word.type, Integer)
        first = max(field.offset, word.offset)
        end = min(field.offset + _width(field), word.offset + word.type.bits)
        if first < end:
            yield _Piece(word, in_storage=first - word.offset, in_value=first - field.offset, width=end - first)


def _word_for(field: Field) -> Integer:
    """The unsigned type in which its value is put together."""
    return Integer(min(bits for bits in (32, 64, 128) if _width(field) <= bits), is_signed=False)


def _mask(width: int) -> int:
    return (1 << width) - 1


# These three fold constants, so that the initial value of a static variable stays a constant.


def _shifted(value: Expr, operator: str, count: int) -> Expr:
    if count == 0:
        return value
    if isinstance(value, Constant) and isinstance(value.type, Integer):
        number = int(value.value)
        return Constant(value.type, number << count if operator == "<<" else number >> count)
    return build.binary(operator, value, count)


def _masked(value: Expr, mask: int) -> Expr:
    if isinstance(value, Constant):
        return Constant(value.type, int(value.value) & mask)
    return build.binary("&", value, mask)


def _joined(first: Expr, second: Expr) -> Expr:
    if isinstance(first, Constant) and isinstance(second, Constant):
        return Constant(first.type, int(first.value) | int(second.value))
    return build.binary("|", first, second)


def _extended(bits: Expr, field: Field) -> Expr:
    """The value of the field's type that these bits stand for."""
    assert isinstance(field.type, Integer)
    assert isinstance(bits.type, Integer)
    if field.type.is_signed:
        signed = Integer(bits.type.bits, is_signed=True)
        if _width(field) < signed.bits:
            # To flip the sign bit and subtract it again extends it.
            sign_bit = 1 << (_width(field) - 1)
            bits = build.binary("-", build.converted(build.binary("^", bits, sign_bit), signed), sign_bit)
        bits = build.converted(bits, signed)
    return build.converted(bits, field.type)


def _value(member: Member, pieces: list[_Piece]) -> Expr:
    parts_of_the_value = []
    for piece in pieces:
        stored = build.converted(build.member(member.record, piece.storage), piece.promoted_storage)
        bits = _masked(_shifted(stored, ">>", piece.in_storage), _mask(piece.width))
        parts_of_the_value.append(_shifted(build.converted(bits, _word_for(member.field)), "<<", piece.in_value))
    return _extended(reduce(_joined, parts_of_the_value), member.field)


def _in_place(value: Expr, field: Field, piece: _Piece) -> Expr:
    """The piece's bits of the value, where they lie in its storage."""
    bits = _masked(_shifted(build.converted(value, _word_for(field)), ">>", piece.in_value), _mask(piece.width))
    return _shifted(build.converted(bits, piece.promoted_storage), "<<", piece.in_storage)


def _stores(at: int, record: Expr, field: Field, value: Expr, pieces: list[_Piece]) -> Sequence[Statement]:
    if len(pieces) == 1:
        return [_store(at, record, field, value, pieces[0])]
    # The first store may change what the value or the place is, so both are kept.
    address = build.address(record)
    pointer = build.name(build.temporary(address.type))
    kept = build.name(build.temporary(value.type))
    stores = [_store(at, build.dereference(pointer), field, kept, piece) for piece in pieces]
    return [Block(at, (Declare(at, pointer.variable, address), Declare(at, kept.variable, value), *stores))]


def _store(at: int, record: Expr, field: Field, value: Expr, piece: _Piece) -> Store:
    storage = build.member(record, piece.storage)
    bits = _in_place(value, field, piece)
    if other_bits := _mask(piece.storage_bits) & ~(_mask(piece.width) << piece.in_storage):
        bits = _joined(_masked(build.converted(storage, bits.type), other_bits), bits)
    return Store(at, storage, build.converted(bits, storage.type))


def _initial_value(braces: Braces, pieces: _Pieces) -> Braces:
    contributions: dict[Field, list[Expr]] = defaultdict(list)
    for field, value in zip(braces.keys, braces.values, strict=True):
        assert isinstance(field, Field)
        if field in pieces:
            for piece in pieces[field]:
                contributions[piece.storage].append(_in_place(value, field, piece))
        else:
            contributions[field].append(value)
    keys = sorted(contributions, key=lambda field: field.offset)
    values = [build.converted(reduce(_joined, contributions[key]), key.type) for key in keys]
    return Braces(braces.type, tuple(keys), tuple(values))
