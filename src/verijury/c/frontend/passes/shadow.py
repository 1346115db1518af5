"""For `unset_memory`: calls of the primitives that know which bits of memory have no value."""

from verijury.c.frontend import build
from verijury.c.frontend.protocol import ALL_SET, COPIED, MOVED, READ, RESIZED, RESIZING, SET, UNSET
from verijury.c.frontend.tree import Constant, Expr, Member, Statement, Unit
from verijury.c.frontend.types import ANY_POINTER, BYTE_POINTER, INT, VOID, Type

_ALL_BITS = 0xFF


class Shadow:
    """Each method gives the calls that tell the primitives of one event."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        pointer = ANY_POINTER
        size = unit.machine.size_type
        #: The `int` is a mask of the bits that are meant in each byte.
        self._parameters: dict[str, tuple[Type, ...]] = {
            UNSET: (pointer, size),
            SET: (pointer, size, INT),
            READ: (pointer, size, INT),
            COPIED: (pointer, pointer, size),
            MOVED: (pointer, pointer, size),
            RESIZING: (pointer,),
            RESIZED: (pointer, pointer, size),
            ALL_SET: (),
        }

    def call(self, primitive: str, at: int, *arguments: Expr) -> Statement:
        function = build.declared(self._unit, primitive, VOID, *self._parameters[primitive])
        return build.invoke(at, function, *arguments)

    def read(self, at: int, place: Expr) -> list[Statement]:
        return self._on_bits(READ, at, place)

    def written(self, at: int, place: Expr) -> list[Statement]:
        return self._on_bits(SET, at, place)

    def bytes_written(self, at: int, start: Expr, size: Expr) -> Statement:
        return self.call(SET, at, start, size, Constant(INT, _ALL_BITS))

    def unset(self, at: int, place: Expr) -> Statement:
        return self.call(UNSET, at, build.start_of(place), self._size(place))

    def unset_behind(self, at: int, place: Expr, count: int) -> Statement:
        """All of the place but its first `count` bytes has no value."""
        start = build.bytes_after(build.start_of(place), count, ANY_POINTER)
        return self.call(UNSET, at, start, build.binary("-", self._size(place), count))

    def copied(self, at: int, target: Expr, source: Expr, primitive: str = COPIED) -> Statement:
        return self.call(primitive, at, build.address(target), build.start_of(source), self._size(source))

    def _size(self, place: Expr) -> Expr:
        return build.size_of(place.type, self._unit.machine)

    def _on_bits(self, primitive: str, at: int, place: Expr) -> list[Statement]:
        if not isinstance(place, Member) or place.field.width is None:
            return [self.call(primitive, at, build.start_of(place), self._size(place), Constant(INT, _ALL_BITS))]
        # A bit-field takes one call for each byte that it lies in, with the mask of its bits in that byte.
        first_byte, first_bit = divmod(place.field.offset, 8)
        bits = ((1 << place.field.width) - 1) << first_bit
        masks = bits.to_bytes((bits.bit_length() + 7) // 8, "little")
        record = build.address(place.record)
        return [
            self.call(primitive, at, build.bytes_after(record, offset, BYTE_POINTER), build.ONE, Constant(INT, mask))
            for offset, mask in enumerate(masks, first_byte)
        ]
