"""An input's value as a literal that gives back its exact bits."""

from verijury.core.evidence import Input

#: x87's long double has a sign bit, 15 bits of exponent, and 64 bits of significand of which the first is the unit.
_SIGN_BIT = 1 << 79
_HIGHEST_EXPONENT = 0x7FFF
_BIAS = 16383
_FRACTION_BITS = 63


def exact_literal(read: Input) -> str:
    """A number, `nan`, `inf` or `-inf`. A long double is written in hexadecimal."""
    is_long_double = read.value.startswith("bits")
    if not is_long_double:
        return read.value
    sign = "-" if read.bits & _SIGN_BIT else ""
    exponent = (read.bits >> 64) & _HIGHEST_EXPONENT
    significand = read.bits % 2**64
    if exponent == _HIGHEST_EXPONENT:
        return "nan" if significand % 2**_FRACTION_BITS else f"{sign}inf"
    # A subnormal number has the exponent 0, and the scale of the exponent 1.
    return f"{sign}{significand:#x}p{max(exponent, 1) - _BIAS - _FRACTION_BITS}"
