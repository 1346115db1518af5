"""A struct that provers could lay out otherwise than GCC becomes a packed one, with its padding as members."""

from verijury.c.frontend.tree import Unit
from verijury.c.frontend.types import BYTE, Array, Field, Machine, Opaque, Record, Type

#: CBMC and ESBMC align a number to its size, whatever the machine does.
_NO_LIMIT = 16


def make_padding_explicit(unit: Unit) -> None:
    layouts = _Layouts(unit.machine)
    for record in unit.records:
        layouts.settle(record)


class _Layouts:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        #: The alignment of each record that is settled, if no number were aligned to more than `_NO_LIMIT`.
        self._alignments: dict[Record, int] = {}

    def settle(self, record: Record) -> None:
        if record in self._alignments or record.fields is None:
            return
        alignments = [self._alignment(field.type) for field in record.fields]
        limits = {_NO_LIMIT, self._machine.largest_alignment}
        if all(self._is_natural(record, [min(one, limit) for one in alignments]) for limit in limits):
            self._alignments[record] = max(alignments, default=1)
        else:
            self._alignments[record] = 1
            self._pack(record)

    def _alignment(self, type: Type) -> int:
        match type:
            case Array(element):
                return self._alignment(element)
            case Record():
                self.settle(type)
                return self._alignments[type]
            case Opaque():
                return 1
        return self._size(type)

    def _size(self, type: Type) -> int:
        return self._machine.size_of(type) or 0

    def _is_natural(self, record: Record, alignments: list[int]) -> bool:
        end = 0
        for field, alignment in zip(record.fields or (), alignments, strict=True):
            start = 0 if record.is_union else _rounded_up(end, alignment)
            if 8 * start != field.offset:
                return False
            end = max(end, start + self._size(field.type))
        return _rounded_up(end, max(alignments, default=1)) == record.size

    def _pack(self, record: Record) -> None:
        fields, end = [], 0
        for field in record.fields or ():
            start = field.offset // 8
            if start > end and not record.is_union:
                fields.append(_padding(end, start))
            fields.append(field)
            end = max(end, start + self._size(field.type))
        if end < record.size:
            fields.append(_padding(0 if record.is_union else end, record.size))
        record.fields, record.is_packed = fields, True


def _rounded_up(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def _padding(start: int, end: int) -> Field:
    return Field("padding", Array(BYTE, end - start), 8 * start)
