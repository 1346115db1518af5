"""Whether a havoc of numbers is sure to touch no pointer. This part is trusted.

A prover loses the writes through a pointer that was havocked, so a cut that touched one could hide a failure.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.frontend.protocol import PRIMITIVES
from verijury.c.frontend.tree import (
    Address,
    Cast,
    Constant,
    Decay,
    Declare,
    Expr,
    Function,
    Index,
    Invoke,
    Member,
    Name,
    Statement,
    Storage,
    Store,
    Unit,
    Variable,
)
from verijury.c.frontend.types import ANY_POINTER, Array, Pointer, Record, Signature, Type, holds_pointers
from verijury.c.frontend.walk import called, expressions_of, external_called, operands, parts, statements, uncast
from verijury.core.lazy import lazy

_ALLOCATORS = ("malloc", "calloc", "alloca", library.BUFFER)
#: A pointer that one of these returns leads to an object that the prover knows.
_MODELLED = library.MODELLED | {library.BUFFER}
_STREAMS = ("stdin", "stdout", "stderr")
#: These neither write through the pointers that they are given nor hand them back.
_ONLY_INSPECTING = library.HARMLESS | PRIMITIVES | {"free"}
_CHECK_OF_A_WRITE = f"{library.MODEL}check_writable"


class Aliasing:
    def __init__(self, unit: Unit, functions: list[Function]) -> None:
        self._unit = unit
        self._statements = [statement for function in functions for statement in statements(function.body or ())]

    @lazy
    def keeps_pointers_apart(self) -> bool:
        """Whether no pointer is made from a number or bytes, and no pointer's bytes are reached by another type."""
        for part in self._parts:
            match part:
                case Cast(type, operand) if not (_is_safe_cast(operand.type, type) or self._is_fresh(operand)):
                    return False
                case Constant(Pointer(), address) if address != 0:
                    return False
                case Member(_, record) if isinstance(record.type, Record) and record.type.is_union:
                    if holds_pointers(record.type):
                        return False
        return True

    @lazy
    def points_beside_pointers(self) -> bool:
        """Whether a pointer to numbers may point into an object that holds pointers too."""
        addressed = [part.place for part in self._parts if isinstance(part, Address)]
        addressed += [part.array for part in self._parts if isinstance(part, Decay)]
        return any(map(_lies_beside_pointers, addressed))

    @lazy
    def has_foreign_pointers(self) -> bool:
        """Whether a pointer may lead to an object that the program has not made, which a prover cannot havoc."""
        main_parameters = self._unit.functions["main"].parameters
        for variable in (part.variable for part in self._parts if isinstance(part, Name)):
            is_only_declared = variable.storage is Storage.EXTERNAL and variable.name not in _STREAMS
            if (is_only_declared or variable in main_parameters) and holds_pointers(variable.type):
                return True
        return any(_may_return_a_foreign_pointer(call) for call in self._statements if isinstance(call, Invoke))

    @lazy
    def _parts(self) -> list[Expr]:
        """All expressions of the program, with their subexpressions."""
        roots = [variable.value for variable in self._unit.statics if variable.value]
        roots += [root for statement in self._statements for root in _relevant_expressions(statement)]
        return [part for root in roots for part in parts(root)]

    def _is_fresh(self, value: Expr) -> bool:
        """Whether it is null, or a new block that has no type yet.

        A new block has gone only through temporaries that are read once, so no other cast can give it a second type.
        """
        match value:
            case Constant(_, number):
                return number == 0
            case Name(type, variable) if type == ANY_POINTER and not variable.name and self._reads[variable] == 1:
                definitions = self._definitions[variable]
                return bool(definitions) and not variable.is_addressed and all(map(self._stores_fresh, definitions))
        return False

    def _stores_fresh(self, statement: Statement) -> bool:
        if isinstance(statement, (Declare, Store)):
            return statement.value is None or self._is_fresh(statement.value)
        return library.base_name(external_called(statement)) in _ALLOCATORS

    @lazy
    def _definitions(self) -> dict[Variable, list[Statement]]:
        """The statements that give each variable a value."""
        definitions: dict[Variable, list[Statement]] = defaultdict(list)
        for statement in self._statements:
            match statement:
                case Declare(_, variable) | Store(_, Name(_, variable)) | Invoke(_, Variable() as variable):
                    definitions[variable].append(statement)
        return definitions

    @lazy
    def _reads(self) -> Counter[Variable]:
        """How often each variable is named, other than as the target of a store."""
        names = Counter(part.variable for part in self._parts if isinstance(part, Name))
        targets = (statement.target for statement in self._statements if isinstance(statement, Store))
        return names - Counter(target.variable for target in targets if isinstance(target, Name))


def _may_return_a_foreign_pointer(call: Invoke) -> bool:
    if call.result is None or not holds_pointers(call.result.type):
        return False
    function = called(call)
    return function is None or (function.body is None and library.base_name(function.name) not in _MODELLED)


def _relevant_expressions(statement: Statement) -> Iterator[Expr]:
    """Its expressions. If the callee only inspects a pointer, then to take and cast that address does no harm."""
    function = called(statement)
    only_inspects = library.base_name(external_called(statement)) in _ONLY_INSPECTING
    if not (only_inspects or (function and function.name == _CHECK_OF_A_WRITE)):
        yield from expressions_of(statement)
        return
    for argument in map(uncast, expressions_of(statement)):
        yield from operands(argument) if isinstance(argument, (Address, Decay)) else (argument,)


def _is_safe_cast(source: Type, target: Type) -> bool:
    """Whether it neither makes a pointer from a number, nor gives another type to an object with pointers."""
    if isinstance(target, Pointer) and not isinstance(source, Pointer):
        return False
    return source == target or not (_leads_to_pointers(source) or _leads_to_pointers(target))


def _leads_to_pointers(type: Type) -> bool:
    """A function counts too, as a call by another type could pass it a number for a pointer."""
    return isinstance(type, Pointer) and (holds_pointers(type.target) or isinstance(type.target, Signature))


def _lies_beside_pointers(place: Expr) -> bool:
    """Whether it holds no pointer, but is part of an object that does."""
    if holds_pointers(place.type):
        return False
    while isinstance(place, Member) or (isinstance(place, Index) and isinstance(place.base.type, Array)):
        place = place.record if isinstance(place, Member) else place.base
        if holds_pointers(place.type):
            return True
    return False
