"""What a function and its callees do with pointers, arrays and static variables. A harness guesses from that."""

from collections import defaultdict
from collections.abc import Iterator

from verijury.c.analysis.library import base_name
from verijury.c.frontend.declared import Usage, Use
from verijury.c.frontend.importer.program import Importer
from verijury.c.frontend.tree import (
    Assignment,
    Binary,
    Body,
    Call,
    Cast,
    Compound,
    Conditional,
    Constant,
    Declare,
    Dereference,
    Expr,
    Gap,
    If,
    Index,
    Loop,
    Member,
    Name,
    Statement,
    Unary,
    Unit,
    Unsupported,
    Update,
    Variable,
)
from verijury.c.frontend.types import MACHINES, VOID, Array, Pointer, is_byte
from verijury.c.frontend.walk import called, expressions_of, operands, parts, parts_in, parts_of, statements, uncast

#: The arguments that a function of the C library reads up to their terminator, by their positions.
_STRING_ARGUMENTS = {
    **dict.fromkeys(("strlen", "strchr", "strrchr", "strdup", "puts", "fputs", "atoi", "atol", "atof"), (0,)),
    **dict.fromkeys(("strtol", "strtoul", "strtoll", "strtoull", "strtod"), (0,)),
    **dict.fromkeys(("strcmp", "strncmp", "strcasecmp", "strstr", "strspn", "strcspn", "strpbrk"), (0, 1)),
    **dict.fromkeys(("strcpy", "strncpy", "strcat", "strncat"), (1,)),
}
#: A function whose name ends so fills its first argument. Projects name their own after those of the C library.
_FILLING = ("cpy", "set", "printf")


def usage(text: str, models: str, function: str, data_model: str, error_function: str) -> Usage:
    """Raises `Unsupported` if the function's body cannot be read."""
    with Importer(text, models, MACHINES[data_model], error_function, entry=function) as importer:
        unit = importer.unit
    target = unit.functions[function]
    match target.body:
        case (Gap(at, what),):
            # The importer puts a single gap in the place of a body that it cannot read.
            raise Unsupported(what, at)
    code = tuple(statement for definition in unit.definitions for statement in definition.code)
    collector = _Uses(target.parameters)
    for statement in statements(code):
        collector.note_statement(statement)
    return Usage(
        parameters={name: sorted(uses) for name, uses in collector.of_parameters.items()},
        members={name: sorted(uses) for name, uses in collector.of_members.items()},
        array_lengths=sorted(set(_array_lengths(code))),
        loop_counts=sorted(set(_loop_counts(code))),
        statics=_changing_statics(unit),
    )


class _Uses:
    """Members go by their names alone, as structs of one library that have a `data` tend to use it alike."""

    def __init__(self, parameters: list[Variable]) -> None:
        self._parameters = parameters
        self.of_parameters: dict[str, set[Use]] = defaultdict(set)
        self.of_members: dict[str, set[Use]] = defaultdict(set)

    def note_statement(self, statement: Statement) -> None:
        if isinstance(statement, (If, Loop)):
            self._note_test(statement.condition)
        for expression in expressions_of(statement):
            self._note(expression, Use.COPIED)
            for part in parts(expression):
                self._note_operands(part)

    def _note_operands(self, expression: Expr) -> None:
        match expression:
            case Dereference(_, pointer):
                # This is the one use that does not also count as a copy.
                self._note(pointer, Use.DEREFERENCED)
                return
            case Index(_, pointer) | Binary(_, "+", pointer):
                self._note(pointer, Use.INDEXED)
            case Update(_, target):
                self._note(target, Use.INDEXED)
            case Assignment(_, target):
                self._note_element(target, Use.FILLED)
            case Cast(Pointer(target_type), pointer) if target_type != VOID and not is_byte(target_type):
                self._note(pointer, Use.CAST)
            case Call():
                self._note_call(expression)
            case Unary(_, "!", tested) | Conditional(_, tested) | Binary(_, "==" | "!=", tested, Constant(_, 0)):
                self._note_test(tested)
            case Binary(_, "&&" | "||", left, right):
                self._note_test(left)
                self._note_test(right)
            case Compound(_, body):
                for statement in statements(body):
                    if isinstance(statement, (If, Loop)):
                        self._note_test(statement.condition)
        for operand in operands(expression):
            self._note(operand, Use.COPIED)

    def _note_call(self, call: Call) -> None:
        function = called(call)
        name = base_name(function.name) if function else ""
        for position, argument in enumerate(call.arguments):
            self._note(argument, Use.PASSED)
            if position in _STRING_ARGUMENTS.get(name, ()):
                self._note(argument, Use.READ_AS_STRING)
            if position == 0 and name.endswith(_FILLING):
                self._note(argument, Use.FILLED)

    def _note_test(self, tested: Expr) -> None:
        """To compare an element with zero is to look for a terminator, as in `while ((c = *s++))`."""
        tested = uncast(tested)
        if isinstance(tested, Assignment):
            tested = uncast(tested.value)
        self._note_element(tested, Use.READ_AS_STRING)

    def _note_element(self, element: Expr, use: Use) -> None:
        match element:
            case Dereference(_, Update(_, pointer)) | Dereference(_, pointer) | Index(_, pointer):
                self._note(pointer, use)

    def _note(self, pointer: Expr, use: Use) -> None:
        match uncast(pointer):
            case Name(Pointer(), variable) if variable in self._parameters:
                self.of_parameters[variable.name].add(use)
            case Member(Pointer(), _, field):
                self.of_members[field.name].add(use)


def _with_those_in_expressions(body: Body) -> Iterator[Statement]:
    """The statements at any depth, even within expressions."""
    for statement in statements(body):
        yield statement
        for part in parts_of(statement):
            if isinstance(part, Compound):
                yield from statements(part.body)


def _array_lengths(body: Body) -> Iterator[int]:
    types = [part.type for part in parts_in(body) if isinstance(part, (Name, Member))]
    for statement in _with_those_in_expressions(body):
        if isinstance(statement, Declare):
            types.append(statement.variable.type)
    return (type.length for type in types if isinstance(type, Array) and isinstance(type.length, int))


def _loop_counts(body: Body) -> Iterator[int]:
    for statement in _with_those_in_expressions(body):
        match statement:
            case Loop(condition=Binary(_, "<", _, Constant(_, int(count))), step=step) if step:
                yield count


def _changing_statics(unit: Unit) -> list[str]:
    return sorted({variable.name for variable in unit.statics if variable.name and not variable.is_const})
