"""One call of a function of the library, and any sequence of such calls."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from verijury.c.frontend.declared import Part, Sort, Spelled
from verijury.c.harness.code import Function, Line
from verijury.c.harness.draft import Draft
from verijury.c.harness.lengths import Neighbours
from verijury.c.harness.places import variable
from verijury.c.harness.reading import Reading, RunEnded
from verijury.c.harness.scope import Scope
from verijury.c.harness.stubs import Stubs
from verijury.c.harness.survey.records import Routine
from verijury.c.harness.types import (
    RECORDS,
    declared,
    inner,
    is_constant,
    layers,
    may_lead_to_pointers,
    parameter_name,
    sort_of,
)
from verijury.c.harness.values import Constructors, Values

#: Takes the inputs of some calls from a reading, and adds those calls to its `calls` as C.
CallsReader = Callable[[Reading], object]
_STATUS = "verijury_status"


class Step(NamedTuple):
    """A statement that calls a function of the harness, which calls one of the library."""

    statement: str
    read: CallsReader


class Calls:
    """`assertions` has the C for the assertions with which each function begins."""

    def __init__(self, draft: Draft, target: str, assertions: Mapping[str, Sequence[str]]) -> None:
        self.draft = draft
        self.target = target
        self.stubs = Stubs(draft)
        #: It makes the objects of the types that have constructors. Without it they are made by hand.
        self.constructors: Constructors | None = None
        self._assertions = assertions
        self._steps: dict[tuple[str, bool], Step] = {}

    def values(self, function: Function) -> Values:
        return Values(Scope(self.draft, function), self.stubs.callback, self.constructors)

    def call(
        self, function: Function, routine: Routine, given: Mapping[int, str], result: str = "", *, is_last: bool = False
    ) -> CallsReader:
        """`given` has the C for some arguments, by their positions. `result` is the start of an assignment.

        Only of the last call does the harness keep the result and the arguments to the end.
        """
        parameters = _parameters_of(routine.type)
        if routine.type.is_variadic:
            self.draft.doubts.append(f"the harness gives {routine.name} no arguments for its `...`")
            self.draft.is_exhaustive = False
        function.names.update(part.name for part in parameters)
        for index, part in enumerate(parameters):
            value = f" = (void *) {given[index]}" if index in given else ""
            function.add(f"{declared(part.type, part.name)}{value};")
        made = [part for index, part in enumerate(parameters) if index not in given]
        values = self.values(function)
        neighbours = Neighbours(made, dict(zip(parameters, routine.parameters, strict=True)), are_parameters=True)
        read_arguments = values.group(neighbours, {part: variable(part.name) for part in made})
        values.finish()
        self._assume_preconditions(function, routine.name)
        keeper = "" if result else _keeper(function, inner(routine.type))
        hands_over = bool(keeper) or (bool(given) and sort_of(inner(routine.type)) is Sort.POINTER)
        is_dropped = not is_last and (hands_over or any(_may_get_a_block(part) for part in made))
        result = result or keeper
        function.add(f"{result}{routine.name}({', '.join(part.name for part in parameters)});")

        def read(reading: Reading) -> None:
            arguments = read_arguments(reading)
            shown = dict(arguments)
            texts = [
                reading.objects[given[index]] if index in given else _as_c(shown[part.name], part.type)
                for index, part in enumerate(parameters)
            ]
            reading.calls.append(f"{routine.name}({', '.join(texts)});")
            reading.arguments = arguments
            if is_dropped:
                reading.doubts_about_leaks.append(f"a caller would keep what it gets from {routine.name}")

        return read

    def _assume_preconditions(self, function: Function, name: str) -> None:
        for condition in self._assertions.get(name, ()):
            self.draft.assume(function, f"!!({condition})")
            if name == self.target:
                self.draft.conventions[f"{condition}, as {name} asserts"] = None
        if name == self.target:
            for condition in self.draft.terms.assumptions:
                self.draft.assume(function, condition)

    def successful_call(self, function: Function, routine: Routine, given: Mapping[int, str]) -> CallsReader:
        """A caller uses what a function makes only if that function says that all went well."""
        result = inner(routine.type)
        if routine.success is None:
            self.draft.doubts.append(f"{routine.name} may have said that it failed")
        if routine.success is None or sort_of(result) not in (Sort.BOOL, Sort.INTEGER, Sort.ENUM):
            return self.call(function, routine, given)
        function.add(f"{declared(result, _STATUS)};")
        read = self.call(function, routine, given, result=f"{_STATUS} = ")
        self.draft.assume(function, f"{_STATUS} == {routine.success}")
        self.draft.conventions[f"{routine.name} has returned {routine.success}"] = None
        return read

    def step(self, name: str, *, must_succeed: bool = False) -> Step:
        """It calls the function on any arguments."""
        if (name, must_succeed) not in self._steps:
            own = f"verijury_{'succeed_in' if must_succeed else 'call'}_{name}"
            with self.draft.code.function(f"static void {own}(void)") as function:
                write = self.successful_call if must_succeed else self.call
                self._steps[name, must_succeed] = Step(
                    f"{own}();", write(function, self.draft.survey.routines[name], {})
                )
        return self._steps[name, must_succeed]

    def one_of(self, function: Function, steps: Sequence[Step]) -> CallsReader:
        if len(steps) == 1:
            function.add(steps[0].statement)
            return steps[0].read
        line = _switch(function, self.draft.any_count(), steps)
        return lambda reading: steps[reading.choice(line) % len(steps)].read(reading)

    def any_sequence(
        self, function: Function, steps: Sequence[Step], after_each: Callable[[], None] | None = None
    ) -> CallsReader:
        """An invariant of this loop is one of the state, or of the object, that every step keeps."""
        draft = self.draft
        count, chosen = draft.new_name(function, "calls"), draft.new_name(function, "step")
        counting = function.add(f"unsigned long long {count} = {draft.any_count(is_long=True)};")
        draft.bound(function, count)
        head = f"for (unsigned long {chosen}; {chosen} = {draft.any_count()}, {count} > 0; {count}--)"
        with function.block(head) as choosing:
            _switch(function, chosen, steps)
            if after_each:
                after_each()

        def read(reading: Reading) -> None:
            # Each call is followed by a choice, so a run that has none left has ended in that call.
            for remaining in range(reading.count(counting), -1, -1):
                if not reading.has_more(choosing):
                    raise RunEnded
                step = steps[reading.choice(choosing) % len(steps)]
                if remaining:
                    step.read(reading)

        return read


def _switch(function: Function, number: str, steps: Sequence[Step]) -> Line:
    if len(steps) == 1:
        return function.add(steps[0].statement)
    with function.block(f"switch ({number} % {len(steps)})") as line:
        for index, step in enumerate(steps[:-1]):
            function.add(f"case {index}: {step.statement} break;")
        function.add(f"default: {steps[-1].statement}")
    return line


def _parameters_of(signature: Spelled) -> list[Part]:
    """Each with a name."""
    parameters = [Part(parameter_name(signature, index), part.type) for index, part in enumerate(signature.parts)]
    for own, part in zip(parameters, signature.parts, strict=True):
        own.is_written_as_array, own.written_length = part.is_written_as_array, part.written_length
    return parameters


def _keeper(function: Function, result: Spelled) -> str:
    """A result is kept, so that a block which the function returns does not count as lost."""
    if sort_of(result) in (Sort.POINTER, *RECORDS) or any("intptr" in layer.name for layer in layers(result)):
        function.add(f"static {declared(result, 'verijury_result')};")
        return "verijury_result = "
    return ""


def _may_get_a_block(parameter: Part) -> bool:
    """Whether a function can leave a pointer in what the parameter leads to."""
    type = parameter.type
    is_to_constant_bytes = (
        sort_of(type) is Sort.POINTER and sort_of(inner(type)) is Sort.VOID and is_constant(inner(type))
    )
    return may_lead_to_pointers(type) and not is_to_constant_bytes


def _as_c(value: str, type: Spelled) -> str:
    """An initialiser as an expression."""
    if value.startswith("&{"):
        return f"&({declared(inner(type))}){value[1:]}"
    if not value.startswith("{"):
        return value
    if sort_of(type) is not Sort.POINTER:
        return f"({declared(type)}){value}"
    element = "unsigned char" if sort_of(inner(type)) is Sort.VOID else declared(inner(type))
    return f"({element}[]){value}"
