"""The objects that a library makes itself: one of its constructors, and then any sequence of its operations."""

from verijury.c.frontend.declared import Sort, Spelled
from verijury.c.harness.buffers import Buffers
from verijury.c.harness.calls import Calls, CallsReader, Step
from verijury.c.harness.code import Function
from verijury.c.harness.places import Place
from verijury.c.harness.reading import Reader, Reading
from verijury.c.harness.scope import Scope
from verijury.c.harness.survey.records import Routine, Use
from verijury.c.harness.types import RECORDS, bare, declared, inner, is_constant, key_of, pointed_record, sort_of
from verijury.c.harness.words import SETTING, has_word

#: Constructors that need objects from constructors are followed so deep.
_DEEPEST = 2
#: The harness's function for a step is given the address of the pointer to the object.
_HOLDER = "verijury_object"
_OBJECT = f"*{_HOLDER}"


class Objects:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._draft = calls.draft
        self._survey = calls.draft.survey
        #: The harness's function for each constructor, and for each operation with the position of its object.
        self._functions: dict[tuple[str, int | None], tuple[str, CallsReader]] = {}
        #: The constructors and operations whose arguments are being made.
        self._constructing: list[str] = []
        self._operating: list[str] = []

    def constructed(self, scope: Scope, place: Place, element: Spelled) -> Reader | None:
        lifecycle = self._survey.lifecycles.get(key_of(bare(element))) if sort_of(element) in RECORDS else None
        constructors = [name for name in lifecycle.constructors if name not in self._constructing] if lifecycle else []
        if lifecycle is None or not constructors or len(self._constructing) >= _DEEPEST:
            return None
        is_nested = bool(self._constructing or self._operating)
        if lifecycle.is_transparent or (is_nested and lifecycle.operations) or self._constructing:
            # Callers can write its members, or change it in ways that this harness leaves out.
            self._draft.is_exhaustive = False
        scope.state(f"{place.shown} comes from {' or '.join(constructors)}, and only the library changes it")

        def on_the_place(own: str, read: CallsReader) -> Step:
            return Step(f"{own}((void *) &{place.written});", read)

        making = [on_the_place(*self._constructor(name, element)) for name in constructors]
        changing = []
        if not is_nested:
            changing = [on_the_place(*own) for name in lifecycle.operations for own in self._operations(name, element)]
        read_making = self._calls.one_of(scope.function, making)
        # A realistic caller gives the object what it needs before any use.
        setters = [name for name in lifecycle.operations if has_word(name, SETTING) and name != self._calls.target]
        setting = [
            on_the_place(*own)
            for name in setters
            if self._draft.scenario.is_tame and not is_nested
            for own in self._operations(name, element)
        ]
        for step in setting:
            scope.function.add(step.statement)
        read_changes = self._calls.any_sequence(scope.function, changing) if changing else None

        def read(reading: Reading) -> str:
            outer = reading.objects
            name = reading.new_object(place.last_name)
            reading.objects = {_OBJECT: name, _HOLDER: f"&{name}"}
            read_making(reading)
            for step in setting:
                step.read(reading)
            if read_changes:
                read_changes(reading)
            reading.objects = outer
            return name

        return read

    def _constructor(self, name: str, element: Spelled) -> tuple[str, CallsReader]:
        if (name, None) not in self._functions:
            own = f"verijury_make_by_{name}"
            self._constructing.append(name)
            with self._draft.code.function(f"static void {own}({declared(element, f'**{_HOLDER}')})") as function:
                read_call, form = self._construction(function, self._survey.routines[name], element)
            self._constructing.pop()

            def read(reading: Reading) -> None:
                read_call(reading)
                if name == self._calls.target:
                    reading.doubts_about_leaks.append(f"a caller would keep what it gets from {name}")
                call = reading.calls.pop()
                reading.calls.append(form.format(type=declared(element), name=reading.objects[_OBJECT], call=call))

            self._functions[name, None] = own, read
        return self._functions[name, None]

    def _construction(self, function: Function, routine: Routine, element: Spelled) -> tuple[CallsReader, str]:
        """Gives the call's reader, and the form in which it is shown."""
        calls, record = self._calls, bare(element)
        result, types = inner(routine.type), [part.type for part in routine.type.parts]
        direct = [index for index, type in enumerate(types) if pointed_record(type) is record]
        indirect = [
            index
            for index, type in enumerate(types)
            if sort_of(type) is Sort.POINTER and pointed_record(inner(type)) is record
        ]
        if pointed_record(result) is record and not direct:
            read = calls.call(function, routine, {}, result=f"{_OBJECT} = (void *) ")
            self._draft.assume(function, f"{_OBJECT} != 0")
            return read, "{type} *{name} = {call}"
        if indirect and bare(result) is not record:
            function.add(f"{_OBJECT} = 0;")
            read = calls.successful_call(function, routine, {indirect[0]: _HOLDER})
            self._draft.assume(function, f"{_OBJECT} != 0")
            return read, "{type} *{name}; {call}"
        function.add(f"{_OBJECT} = {Buffers(Scope(self._draft, function)).allocator()}(sizeof *{_OBJECT});")
        in_place = "{type} *{name} = &({type}){{0}}; "
        if bare(result) is record:
            return calls.call(function, routine, {}, result=f"*{_OBJECT} = "), in_place + "*{name} = {call}"
        if self._draft.scenario.is_tame:
            # Some constructors expect their object to be cleared.
            function.add(f"*{_OBJECT} = ({declared(element)}) {{0}};")
        return calls.successful_call(function, routine, {direct[0]: _OBJECT}), in_place + "{call}"

    def _operations(self, name: str, element: Spelled) -> list[tuple[str, CallsReader]]:
        """One for each parameter through which the function may change the object, unless it ends that."""
        routine, record = self._survey.routines[name], bare(element)
        if self._draft.scenario.is_tame and name in self._survey.lifecycles[key_of(record)].constructors:
            return []
        gives_one = pointed_record(inner(routine.type)) is record
        positions = [
            index
            for index, part in enumerate(routine.type.parts)
            if pointed_record(part.type) is record and (gives_one or not is_constant(inner(part.type)))
            if gives_one or Use.FREED not in routine.parameters[index].uses
        ]
        for index in positions:
            if (name, index) not in self._functions:
                self._operating.append(name)
                self._functions[name, index] = self._operation(routine, index, element, gives_one=gives_one)
                self._operating.pop()
        return [self._functions[name, index] for index in positions]

    def _operation(self, routine: Routine, index: int, element: Spelled, *, gives_one: bool) -> tuple[str, CallsReader]:
        """The caller may go on with an object that it gets, and has to if the old one is gone."""
        own = f"verijury_change_by_{routine.name}_{index + 1}"
        is_freed = Use.FREED in routine.parameters[index].uses
        with self._draft.code.function(f"static void {own}({declared(element, f'**{_HOLDER}')})") as function:
            result = f"{declared(element, '*verijury_other')} = (void *) " if gives_one else ""
            read = self._calls.call(function, routine, {index: _OBJECT}, result)
            if gives_one and (is_freed or not self._draft.scenario.is_tame):
                is_taken = "" if is_freed else f" && {self._draft.any_truth()}"
                function.add(f"if (verijury_other{is_taken}) {_OBJECT} = verijury_other;")
        return own, read
