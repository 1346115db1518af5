"""Whether forgetting numbers can be trusted not to touch a pointer. A prover loses writes through a forgotten one."""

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
_MAKING = library.MODELLED | {library.BUFFER}
_STREAMS = ("stdin", "stdout", "stderr")
#: These neither write through the pointers that they are given nor hand them back.
_LOOKING = library.HARMLESS | PRIMITIVES | {"free"}
_CHECK_OF_A_WRITE = f"{library.MODEL}check_writable"


class Aliasing:
    def __init__(self, unit: Unit, functions: list[Function]) -> None:
        self._unit = unit
        self._statements = [one for function in functions for one in statements(function.body or ())]

    @lazy
    def keeps_pointers_apart(self) -> bool:
        """Whether no pointer is made from a number or from bytes, and what holds one is reached only by its type."""
        for part in self._parts:
            match part:
                case Cast(type, operand) if not (_is_faithful(operand.type, type) or self._is_fresh(operand)):
                    return False
                case Constant(Pointer(), value) if value:
                    return False
                case Member(_, whole) if isinstance(whole.type, Record) and whole.type.is_union:
                    if holds_pointers(whole.type):
                        return False
        return True

    @lazy
    def points_beside_pointers(self) -> bool:
        """Whether a pointer to numbers may point into an object that holds pointers too."""
        return any(_is_inside_pointers(operands(part)[0]) for part in self._parts if isinstance(part, (Address, Decay)))

    @lazy
    def has_foreign_pointers(self) -> bool:
        """Whether a pointer may lead to an object that the program has not made, which a prover cannot forget."""
        arguments = self._unit.functions["main"].parameters
        for variable in (part.variable for part in self._parts if isinstance(part, Name)):
            is_only_declared = variable.storage is Storage.EXTERNAL and variable.name not in _STREAMS
            if (is_only_declared or variable in arguments) and holds_pointers(variable.type):
                return True
        for call in (statement for statement in self._statements if isinstance(statement, Invoke)):
            function = called(call)
            is_known = function and (function.body is not None or library.base_name(function.name) in _MAKING)
            if call.result and holds_pointers(call.result.type) and not is_known:
                return True
        return False

    @lazy
    def _parts(self) -> list[Expr]:
        roots = [variable.value for variable in self._unit.statics if variable.value]
        roots += [root for statement in self._statements for root in _escaping(statement)]
        return [part for root in roots for part in parts(root)]

    def _is_fresh(self, value: Expr) -> bool:
        """Whether it is null, or a block that has no type yet as it has only gone through temporaries."""
        match value:
            case Constant(_, number):
                return number == 0
            case Name(type, variable) if type == ANY_POINTER and not variable.name and self._reads[variable] == 1:
                sources = self._sources[variable]
                return bool(sources) and not variable.is_addressed and all(map(self._gives_a_fresh_one, sources))
        return False

    def _gives_a_fresh_one(self, statement: Statement) -> bool:
        if isinstance(statement, (Declare, Store)):
            return statement.value is None or self._is_fresh(statement.value)
        return library.base_name(external_called(statement)) in _ALLOCATORS

    @lazy
    def _sources(self) -> dict[Variable, list[Statement]]:
        """The statements that give each variable a value."""
        found: dict[Variable, list[Statement]] = defaultdict(list)
        for statement in self._statements:
            match statement:
                case Declare(_, variable) | Store(_, Name(_, variable)) | Invoke(_, Variable() as variable):
                    found[variable].append(statement)
        return found

    @lazy
    def _reads(self) -> Counter[Variable]:
        names = Counter(part.variable for part in self._parts if isinstance(part, Name))
        targets = (statement.target for statement in self._statements if isinstance(statement, Store))
        return names - Counter(target.variable for target in targets if isinstance(target, Name))


def _escaping(statement: Statement) -> Iterator[Expr]:
    """Its expressions, without the making of a pointer that the callee only looks at."""
    function = called(statement)
    only_looks = library.base_name(external_called(statement)) in _LOOKING
    if not (only_looks or (function and function.name == _CHECK_OF_A_WRITE)):
        yield from expressions_of(statement)
        return
    for argument in map(uncast, expressions_of(statement)):
        yield from operands(argument) if isinstance(argument, (Address, Decay)) else (argument,)


def _is_faithful(source: Type, target: Type) -> bool:
    if isinstance(target, Pointer) and not isinstance(source, Pointer):
        return False
    return source == target or not (_leads_to_pointers(source) or _leads_to_pointers(target))


def _leads_to_pointers(type: Type) -> bool:
    """A function counts too, as a call by another type could pass it a number for a pointer."""
    return isinstance(type, Pointer) and (holds_pointers(type.target) or isinstance(type.target, Signature))


def _is_inside_pointers(place: Expr) -> bool:
    """Whether it holds no pointer, but is part of something that does."""
    if holds_pointers(place.type):
        return False
    while isinstance(place, Member) or (isinstance(place, Index) and isinstance(place.base.type, Array)):
        place = operands(place)[0]
        if holds_pointers(place.type):
            return True
    return False
