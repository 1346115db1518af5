"""`sizeof`, where it is more than a number."""

from verijury.c.frontend import build
from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.libclang import Cursor, Kind
from verijury.c.frontend.importer.source import Source
from verijury.c.frontend.tree import UNKNOWN_LENGTH, Constant, Expr, Unsupported, Variable
from verijury.c.frontend.types import ANY_POINTER, Array, Float, Integer, Machine, Pointer, Record, Type


def type_of_size(size: int, text: bytes, written: list[Cursor], source: Source, machine: Machine) -> Type | None:
    """A guess at the operand's type, which clang's interface does not give.

    It only says in which shape a prover should make a block of that size, so a wrong guess costs only time.
    """
    named = source.types.of_cursor(written[-1]) if written else None
    is_expression = bool(written) and written[-1].kind in Kind.EXPRESSIONS and libclang.span(written[-1])[1] > 0
    guess: Type | None = named
    if not is_expression and b"*" in text:
        guess = Pointer(named) if named and text.count(b"*") == 1 else ANY_POINTER
    elif named is None and size in (1, 2, 4, 8):
        is_real = b"float" in text or b"double" in text
        guess = Float(8 * size) if is_real else Integer(8 * size, b"unsigned" not in text)
    is_storable = isinstance(guess, (Integer, Float, Pointer, Record, Array))
    return guess if guess and is_storable and machine.size_of(guess) == size else None


def size_in_a_run(type: Type, machine: Machine) -> Expr:
    if (size := machine.size_of(type)) is not None:
        return Constant(machine.size_type, size)
    if not isinstance(type, Array) or type.length is None or type.length is UNKNOWN_LENGTH:
        raise Unsupported("the size of this variable-length array type")
    length: Expr
    if isinstance(type.length, int):
        length = Constant(machine.size_type, type.length)
    else:
        assert isinstance(type.length, Variable)
        length = build.name(type.length)
    return build.binary("*", build.converted(length, machine.size_type), size_in_a_run(type.element, machine))
