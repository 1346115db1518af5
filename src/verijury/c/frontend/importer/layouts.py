"""The types whose size, offsets or sign an external tool may take to be other than GCC's."""

from collections.abc import Iterator

from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.attributes import OF_LAYOUT
from verijury.c.frontend.importer.cursors import descendants, parsed
from verijury.c.frontend.importer.libclang import Cursor, Kind
from verijury.c.frontend.importer.source import Source
from verijury.c.frontend.outline import Layout, Mention
from verijury.c.frontend.types import MACHINES, UNSIGNED, Array, Float, Integer, Machine, Record, Type

_WITH_ATTRIBUTES = (Kind.STRUCT, Kind.UNION, Kind.FIELD, Kind.TYPEDEF, Kind.VARIABLE)


def layouts_in_doubt(text: str, data_model: str) -> list[Layout]:
    """Every prover agrees with GCC on structs of naturally aligned members. If there is another, all are in doubt."""
    with parsed(text, data_model) as source:
        layouts = []
        is_in_doubt = source.attributes.has_pragmas
        bodies = [libclang.span(child) for child in libclang.children(source.root) if child.kind == Kind.FUNCTION]
        for cursor, _ in descendants(source.root):
            attributes = source.attributes.of(cursor) if cursor.kind in _WITH_ATTRIBUTES else {}
            is_in_doubt |= not OF_LAYOUT.isdisjoint(attributes)
            if "mode" in attributes and cursor.kind != Kind.FIELD:
                layouts.append(_of_a_number(cursor, source))
            elif cursor.kind in (Kind.STRUCT, Kind.UNION) and libclang.is_definition(cursor):
                record = source.types.of_cursor(cursor)
                assert isinstance(record, Record)
                is_in_doubt |= not _is_natural(cursor, record, MACHINES[data_model])
                layouts.append(_of_a_record(cursor, record, bodies))
        return layouts if is_in_doubt else []


def _is_natural(cursor: Cursor, record: Record, machine: Machine) -> bool:
    has_bit_fields = any(libclang.field_width(field) >= 0 for field in libclang.fields(libclang.type_of(cursor)))
    members = [field.type for field in record.members]
    return bool(members) and not has_bit_fields and all(_is_plain(member, machine) for member in members)


def _is_plain(member: Type, machine: Machine) -> bool:
    """CBMC and ESBMC align a number to its size, which i386 does not for 8 bytes."""
    if isinstance(member, Array):
        return bool(member.length) and _is_plain(member.element, machine)
    return not isinstance(member, (Integer, Float)) or member.bits <= machine.pointer_bits


def _of_a_number(cursor: Cursor, source: Source) -> Layout:
    name, type = libclang.spelling(cursor), source.types.of_cursor(cursor)
    return Layout(
        libclang.span(cursor),
        f"__typeof__({name})",
        libclang.size_of(libclang.type_of(cursor)),
        {},
        type.is_signed if isinstance(type, Integer) else None,
    )


def _of_a_record(cursor: Cursor, record: Record, functions: list[tuple[int, int]]) -> Layout:
    start, end = libclang.span(cursor)
    is_local = any(first <= start < last for first, last in functions)
    # Clang spells a struct that has only a typedef's name by that name, and any other with its keyword.
    name = libclang.type_spelling(libclang.type_of(cursor)) if record.tag and not is_local else ""
    return Layout((start, end), name, record.size, dict(_offsets(record, 0)))


def _offsets(record: Record, start: int) -> Iterator[tuple[str, int]]:
    for field in record.members:
        if not field.name and isinstance(field.type, Record):
            yield from _offsets(field.type, start + field.offset)
        elif not field.is_bit_field:
            yield field.name, (start + field.offset) // 8


def unsigned_enumerations(text: str, data_model: str) -> list[Mention]:
    """GCC makes an enumerated type unsigned unless it has a negative value."""
    with parsed(text, data_model) as source:
        mentions = set()
        for cursor, _ in descendants(source.root):
            declaration = libclang.referenced(cursor) if cursor.kind == Kind.TYPE_REFERENCE else cursor
            if declaration.kind != Kind.ENUM or source.types.of_cursor(declaration) != UNSIGNED:
                continue
            start, end = libclang.span(cursor)
            if cursor.kind == Kind.TYPE_REFERENCE:
                mentions.add(Mention(source.text.rindex(b"enum", 0, start), end, is_definition=False))
            elif source.character_from(end) != b";":
                mentions.add(Mention(start, end, bool(libclang.is_definition(cursor))))
        return sorted(mentions)
