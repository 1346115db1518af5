"""A struct that provers could lay out otherwise than GCC becomes a packed one, with its padding as members.

Needs: records whose members are final, and among which is no bit-field. So it is the last pass.
Guarantees: each prover gives each member the offset, and each record the size, that the importer found.
"""

from verijury.c.frontend.tree import Unit
from verijury.c.frontend.types import BYTE, Array, Field, Machine, Opaque, Record, Type, rounded_up, without_arrays

#: CBMC and ESBMC align a number to its size, whatever the machine does. No number has more bytes than this.
_NO_LIMIT = 16


def make_padding_explicit(unit: Unit) -> None:
    layouts = _Layouts(unit.machine)
    for record in unit.records:
        layouts.settle(record)


class _Layouts:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        #: The alignment that CBMC and ESBMC give each record that is settled.
        self._alignments: dict[Record, int] = {}

    def settle(self, record: Record) -> None:
        """Pack the record, unless it has its layout by the rule of those provers and also by that of the machine."""
        if record in self._alignments or record.fields is None:
            return
        by_size = [self._alignment(field.type) for field in record.fields]
        limits = (_NO_LIMIT, self._machine.largest_alignment)
        if all(self._is_natural(record, [min(alignment, limit) for alignment in by_size]) for limit in limits):
            self._alignments[record] = max(by_size, default=1)
        else:
            self._alignments[record] = 1
            self._pack(record)

    def _alignment(self, type: Type) -> int:
        type = without_arrays(type)
        if isinstance(type, Record):
            self.settle(type)
            return self._alignments[type]
        # An opaque type is printed as a struct of bytes.
        return 1 if isinstance(type, Opaque) else self._machine.size_or_zero(type)

    def _is_natural(self, record: Record, alignments: list[int]) -> bool:
        """Whether these alignments of its members give it its offsets and its size."""
        end = 0
        for field, alignment in zip(record.members, alignments, strict=True):
            start = 0 if record.is_union else rounded_up(end, alignment)
            if 8 * start != field.offset:
                return False
            end = max(end, start + self._machine.size_or_zero(field.type))
        return rounded_up(end, max(alignments, default=1)) == record.size

    def _pack(self, record: Record) -> None:
        fields = []
        end = 0
        for field in record.members:
            start = field.offset // 8
            if start > end and not record.is_union:
                fields.append(_padding(end, start))
            fields.append(field)
            end = max(end, start + self._machine.size_or_zero(field.type))
        if end < record.size:
            fields.append(_padding(0 if record.is_union else end, record.size))
        record.fields = fields
        record.is_packed = True


def _padding(start: int, end: int) -> Field:
    return Field("padding", Array(BYTE, end - start), 8 * start)
