"""Arrays of numbers in JSON."""

import binascii
import sys
from array import array
from collections.abc import Iterable, Sequence
from typing import Any

Json = dict[str, Any]


def pack(code: str, values: Iterable[float]) -> str:
    """The type code of Python's `array`, a colon, and the little-endian bytes in base 64."""
    packed = array(code, values)
    if sys.byteorder == "big":
        packed.byteswap()
    return f"{code}:{binascii.b2a_base64(packed, newline=False).decode()}"


def unpack(text: str) -> "array[Any]":
    code, _, encoded = text.partition(":")
    values = array(code, binascii.a2b_base64(encoded))
    if sys.byteorder == "big":
        values.byteswap()
    return values


def rows_of(values: Sequence[float], width: int) -> list[tuple[float, ...]]:
    """A matrix that was packed row by row. Raises `ValueError` if the last row is not whole."""
    if len(values) % width:
        raise ValueError(f"an array of {len(values)} numbers has no rows of {width}")
    return [tuple(values[start : start + width]) for start in range(0, len(values), width)]
