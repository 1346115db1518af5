"""Which bytes of an object its initialiser sets, and which it leaves."""

from collections.abc import Iterator

from verijury.c.frontend import types
from verijury.c.frontend.tree import Braces, Expr
from verijury.c.frontend.types import Machine


def _values_in(braces: Braces, machine: Machine) -> Iterator[tuple[int, Expr]]:
    for key, value in zip(braces.keys, braces.values, strict=True):
        yield key * machine.size_or_zero(value.type) if isinstance(key, int) else key.offset // 8, value


def parts_of(value: Expr | None, machine: Machine, start: int = 0) -> Iterator[tuple[int, Expr]]:
    """The innermost values, each after its offset."""
    if isinstance(value, Braces):
        for offset, inner in _values_in(value, machine):
            yield from parts_of(inner, machine, start + offset)
    elif value is not None:
        yield start, value


def padding_of(braces: Braces, machine: Machine, start: int = 0) -> Iterator[int]:
    """The offsets of the padding that is not cleared. GCC clears a local struct only if a member is left out."""
    values = list(_values_in(braces, machine))
    if isinstance(braces.type, types.Record) and len(values) == len(braces.type.members):
        end = 0
        for offset, value in sorted(values, key=lambda pair: pair[0]):
            yield from range(start + end, start + offset)
            end = max(end, offset + machine.size_or_zero(value.type))
        yield from range(start + end, start + machine.size_or_zero(braces.type))
    for offset, value in values:
        if isinstance(value, Braces):
            yield from padding_of(value, machine, start + offset)


def leaves_bytes_of_a_union(value: Expr, machine: Machine) -> bool:
    if not isinstance(value, Braces):
        return False
    is_a_union = types.is_union(value.type) and bool(value.values)
    if is_a_union and machine.size_or_zero(value.values[0].type) < machine.size_or_zero(value.type):
        return True
    return any(leaves_bytes_of_a_union(part, machine) for part in value.values)


def ends_of(value: Expr | None) -> list[int]:
    """Where the initial text of an array may end."""
    if isinstance(value, Braces) and value.keys and isinstance(last := value.keys[-1], int):
        return [last]
    return []
