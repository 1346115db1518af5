"""Arrays of numbers in JSON."""

import binascii
import sys
from array import array
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]


def pack(code: str, values: Iterable[float]) -> str:
    """The type code of Python's `array`, a colon, and the little-endian bytes in base 64."""
    packed = array(code, values)
    if sys.byteorder == "big":
        packed.byteswap()
    return f"{code}:{binascii.b2a_base64(packed, newline=False).decode()}"


def unpack(text: str) -> "array[Any]":
    values = array(text[0], binascii.a2b_base64(text[2:]))
    if sys.byteorder == "big":
        values.byteswap()
    return values
