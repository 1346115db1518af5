"""Assertions that no construct is left which a pass removes. A failure is a bug in that pass, or in a later one.

These are the constructs that would be printed as valid C, which a prover might then misread. The printer itself refuses
each kind of node that core C does not have. Only statements and records are looked at, so this costs little time.
"""

from verijury.c.frontend.calls import VA_BUILTIN
from verijury.c.frontend.passes.memory import is_memory_function_call
from verijury.c.frontend.protocol import Options
from verijury.c.frontend.tree import Case, Declare, Invoke, Statement, Undefined, Unit
from verijury.c.frontend.types import is_empty_array, is_pointer_to_variable_array
from verijury.c.frontend.walk import external_called, statements


def assert_guarantees(unit: Unit, options: Options) -> None:
    assert unit.is_sequenced
    for record in unit.records:
        for field in record.members:
            assert not field.is_bit_field, "bit_fields has left a bit-field"
            assert not is_empty_array(field.type), "open_arrays has left a member without elements"
    for function in unit.definitions:
        for parameter in function.parameters:
            assert not parameter.is_addressed, "parameters has left a parameter to which a pointer may lead"
        for statement in statements(function.code):
            _assert_is_lowered(statement, options)


def _assert_is_lowered(statement: Statement, options: Options) -> None:
    match statement:
        case Declare(_, variable):
            assert not is_pointer_to_variable_array(variable.type), "variable_arrays has left a pointer to rows"
        case Invoke():
            assert not external_called(statement).startswith(VA_BUILTIN), "variadics has left an operation on a va_list"
            assert not is_memory_function_call(statement), "memory has left a call"
        case Case():
            assert statement.last is None, "case_ranges has left a range"
        case Undefined():
            assert not options.checks_definedness, "definedness has left undefined behaviour that does not fail"
