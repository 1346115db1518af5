"""For `stack`: how many bytes the frame of a function takes.

No two compilers make the same frames. So a prover counts more than GCC takes at -O0, and a native run counts less.
"""

import math
from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.frontend.tree import NOWHERE, Body, Declare, Function, Invoke, Statement, Unit
from verijury.c.frontend.types import ANY_POINTER, Type, has_variable_size, rounded_up, signature_of
from verijury.c.frontend.walk import bodies_of, called, declared_in, is_call_of, mentions, statements

#: In the upper bound, each object is padded to a multiple of this.
PADDING = 16
#: In the upper bound, each frame has this much for registers and spilled values.
_OVERHEAD = 128


class Frames:
    def __init__(self, unit: Unit) -> None:
        self._machine = unit.machine
        self._addressed = [function for function in unit.definitions if function.is_addressed]
        self._needs: dict[Function, float] = {}

    def callees(self, function: Function) -> Iterator[Function]:
        """The functions with a body that it may call, also through a pointer or a function such as `qsort`."""
        # None stands for a call through a pointer.
        callees = {called(statement) for statement in statements(function.code) if isinstance(statement, Invoke)}
        yield from (callee for callee in callees if callee and callee.body is not None)
        if any(callee is None or callee.name in library.CONTROLLING for callee in callees):
            yield from self._addressed

    def need(self, function: Function) -> float:
        """An upper bound for it with its callees. It is infinite for recursion, and for a size known only in a run."""
        if function not in self._needs:
            # A recursive call finds this value.
            self._needs[function] = math.inf
            deepest = max(map(self.need, self.callees(function)), default=0)
            if not any(_grows_the_stack(statement) for statement in statements(function.code)):
                self._needs[function] = self.upper_bound(function) + deepest
        return self._needs[function]

    def upper_bound(self, function: Function) -> int:
        """Of its own frame, without what grows in a run."""
        variables = list(declared_in(function.code))
        types = [variable.type for variable in (*function.parameters, *variables)]
        for statement in statements(function.code):
            if isinstance(statement, Invoke):
                types += self._large_values(statement)
        for_objects = sum(rounded_up(self._machine.size_or_zero(type), PADDING) for type in types)
        for_attributes = sum(variable.alignment - 1 for variable in variables)
        for_aligned_types = sum(
            alignment for alignment in map(self._machine.alignment_of, types) if alignment > PADDING
        )
        return _OVERHEAD + for_objects + for_attributes + for_aligned_types

    def _large_values(self, call: Invoke) -> list[Type]:
        """A large struct needs a place of its own when it is an argument, and when it is a result that is dropped."""
        types = [argument.type for argument in call.arguments]
        if call.result is None:
            types.append(signature_of(call.callee.type).result)
        return [type for type in types if self._machine.size_or_zero(type) > PADDING]

    def lower_bound(self, function: Function) -> int:
        """The return address, the frame pointer, and the user's own variables. Blocks side by side may share space."""
        used = mentions(function.code)

        def of_block(body: Body) -> int:
            declared = (statement.variable for statement in body if isinstance(statement, Declare))
            counted = (variable for variable in declared if variable in used and variable.at != NOWHERE)
            inner = (of_block(block) for statement in body for block in bodies_of(statement))
            return sum(self._machine.size_or_zero(variable.type) for variable in counted) + max(inner, default=0)

        return 2 * self._machine.size_or_zero(ANY_POINTER) + of_block(function.code)


def _grows_the_stack(statement: Statement) -> bool:
    if isinstance(statement, Declare):
        return has_variable_size(statement.variable.type)
    return is_call_of(statement, "alloca")
