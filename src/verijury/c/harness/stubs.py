"""The functions that stand for callbacks and for functions without a body.

A stub returns anything, and writes any numbers to all that it can reach from its arguments and to the exported
variables. It never frees, keeps, calls or changes a pointer, and overruns no buffer. Real code may do any of that, so a
proof that relies on it is a precondition until the user accepts it with `--stub`.
"""

from verijury.c.frontend.declared import Part, Sort, Spelled
from verijury.c.harness import allocators
from verijury.c.harness.code import Function
from verijury.c.harness.draft import BYTE, Draft
from verijury.c.harness.lengths import Neighbours, Shape, length_of
from verijury.c.harness.places import Place, variable
from verijury.c.harness.record import Choice, Stub
from verijury.c.harness.scope import Scope, Slot
from verijury.c.harness.survey.records import FOLLOWED, Exposure, Handling, Missing, Use
from verijury.c.harness.types import (
    RECORDS,
    bare,
    declared,
    has_pointers,
    inner,
    is_byte,
    is_character,
    is_constant,
    is_integer,
    is_opaque,
    parameter_name,
    pointed_record,
    shape_of,
    sort_of,
)
from verijury.c.harness.values import Values
from verijury.c.harness.words import FAILING, has_word
from verijury.c.symbolic.protocol import Role

#: How many pointers deep a stub writes.
_DEEPEST = 3
_OF_BYTES = frozenset({"len", "length", "size", "sz", "bytes", "n"})


class Stubs:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        #: The harness's function for each callback, by its name and type.
        self._callbacks: dict[tuple[str, str], str] = {}

    def callback(self, slot: Slot, signature: Spelled) -> str:
        name = slot.name
        key = (name, declared(signature))
        if key not in self._callbacks:
            count = sum(other == name for other, _ in self._callbacks)
            function = self._callbacks[key] = f"verijury_{name}_stub" + (f"_{count + 1}" if count else "")
            self._draft.code.declare(f"static {declared(signature, function)};")
            is_given_pointers = signature.is_variadic or any(has_pointers(part.type) for part in signature.parts)
            missing = Missing(
                signature,
                never_returns=False,
                may_not_return=has_word(name, FAILING),
                is_given_pointers=is_given_pointers,
            )
            self._define(name, function, missing)
        return self._callbacks[key]

    def missing_functions(self) -> None:
        if not self._draft.terms.assume_harmless:
            for name, missing in self._draft.survey.missing.items():
                self._define(name, name, missing)

    def _define(self, name: str, function: str, missing: Missing) -> None:
        draft, is_a_callback = self._draft, function != name
        head = f"{'static ' if is_a_callback else ''}{declared(missing.type, function)}"
        if call := allocators.call_of_an_allocator(name, missing.type):
            library_function = call.partition("(")[0]
            draft.code.declare(allocators.DECLARATIONS[library_function])
            draft.allocators.append(function)
            draft.conventions[f"{name} does what {library_function} does"] = None
            with draft.code.function(head) as body:
                body.add(f"{call};" if library_function == "free" else f"return {call};")
            return
        if any(static.exposure is Exposure.CLOSED for static in draft.survey.statics):
            draft.conventions[f"{name} does not call back into the library"] = None
        may_be_the_librarys = is_a_callback and shape_of(missing.type) in draft.survey.addressed_shapes
        draft.stubs[function] = Stub(
            name, function, _restraint(missing, draft, may_be_the_librarys=may_be_the_librarys)
        )
        with draft.code.function(head) as body:
            _Body(Values(Scope(draft, body, group=name), self.callback), name, missing).write()


def _restraint(missing: Missing, draft: Draft, *, may_be_the_librarys: bool) -> str:
    """What a proof takes the function to do, beyond what every function does."""
    clauses = []
    if missing.is_given_pointers:
        clauses.append("does not free, keep, call or overrun what it is given, and changes no pointer or length")
    if missing.is_given_pointers and missing.type.is_variadic:
        clauses.append("writes nothing through the arguments for its `...`")
    if any(_is_an_output(part.type) for part in missing.type.parts):
        clauses.append("gives a value to each of its outputs")
    if has_pointers(inner(missing.type)):
        clauses.append("returns null or an object of its own")
    if exported := [
        static.name
        for static in draft.survey.statics
        if static.holds_pointers and static.exposure is not Exposure.CLOSED
    ]:
        clauses.append(f"changes no pointer in {', '.join(exported)}")
    if may_be_the_librarys:
        clauses.append("does not fail or change the library's state, even if it is one of the library's own functions")
    return "; it ".join(clauses)


class _Body:
    def __init__(self, values: Values, name: str, missing: Missing) -> None:
        self._values = values
        self._draft = values.scope.draft
        self._function: Function = values.scope.function
        self._name = name
        self._missing = missing
        signature = missing.type
        self._parameters = [
            Part(parameter_name(signature, index), part.type) for index, part in enumerate(signature.parts)
        ]
        self._function.names.update(part.name for part in self._parameters)

    def write(self) -> None:
        draft, function = self._draft, self._function
        result = inner(self._missing.type)
        is_void = sort_of(result) is Sort.VOID
        may_not_return = self._missing.may_not_return and is_void
        if self._missing.never_returns or (may_not_return and draft.scenario.is_tame):
            draft.assume(function, "0")
            function.add("__builtin_unreachable();")
            return
        if may_not_return:
            returns = draft.new_name(function, "returns")
            line = function.add(f"_Bool {returns} = {draft.any_truth()};")
            draft.choices.append(Choice(line, Role.RETURNS, "", self._name))
            draft.assume(function, returns)
        self._write_arguments()
        for static in draft.survey.statics:
            if static.type and static.exposure is not Exposure.CLOSED and static.name not in function.names:
                self._overwrite(variable(static.name), static.type, depth=_DEEPEST)
        returned = "returned" if "result" in function.names else "result"
        if not is_void:
            function.names.add(returned)
            function.add(f"{declared(result, returned)};")
            self._make(variable(returned), result)
        for condition in draft.terms.stubs.get(self._name, ()):
            draft.assume(function, condition)
        if not is_void:
            function.add(f"return {returned};")

    def _make(self, place: Place, type: Spelled) -> None:
        """A pointer is null, or leads to a new object or string."""
        uses = Use.NEEDED | Use.DEREFERENCED | Use.READ | Use.NULL_TESTED
        is_text = sort_of(type) is Sort.POINTER and is_character(inner(type))
        self._values.value(place, type, Handling(uses | Use.READ_AS_STRING if is_text else uses))
        self._values.finish()

    def _write_arguments(self) -> None:
        draft, parameters = self._draft, self._parameters
        handlings = {
            part: Handling(Use.NEEDED | Use.INDEXED if _is_to_bytes(part.type) else Use.NEEDED) for part in parameters
        }
        for part in parameters:
            if is_integer(part.type) and has_word(part.name, _OF_BYTES | {"count", "max"}):
                line = self._function.add(f"{draft.primitive('observe')}({part.name});")
                draft.choices.append(Choice(line, Role.GIVEN, part.name, self._name))
        for part in parameters:
            if sort_of(part.type) in RECORDS:
                self._overwrite(variable(part.name), part.type, depth=0, only_behind_pointers=True)
            elif (record := pointed_record(part.type)) and is_constant(inner(part.type)):
                with self._function.block(f"if ({part.name})"):
                    self._overwrite_members(variable(part.name).target(), record, depth=1, only_behind_pointers=True)
            elif _is_an_output(part.type):
                handlings[part].uses |= Use.SUBSCRIPTED
                length = length_of(part, inner(part.type), Neighbours(parameters, handlings, are_parameters=True))
                count = length.expression if length.shape is Shape.COUNTED and length.expression.isidentifier() else ""
                self._overwrite_target(variable(part.name), inner(part.type), depth=0, count=count)

    def _overwrite_target(self, pointer: Place, element: Spelled, depth: int, count: str = "") -> None:
        if sort_of(element) is Sort.FUNCTION or is_opaque(bare(element)) or depth >= _DEEPEST:
            return
        with self._function.block(f"if ({pointer.written}{f' && {count} > 0' if count else ''})"):
            is_an_array = bool(count) or (self._draft.survey.hands_arrays and sort_of(element) not in RECORDS)
            if is_byte(element) or (is_an_array and not has_pointers(element)):
                self._overwrite_bytes(pointer, element, count)
                # The first is written once more by its name, so that a precondition can speak of it.
                if sort_of(element) is not Sort.VOID and depth == 0:
                    self._overwrite(pointer.target(), element, depth + 1)
            elif sort_of(element) is Sort.POINTER and depth == 0:
                self._make(pointer.target(), element)
            else:
                self._overwrite(pointer.target(), element, depth + 1)

    def _overwrite_bytes(self, pointer: Place, element: Spelled, count: str) -> None:
        """Without a `count` in a known unit, all up to the end of the object."""
        if count:
            self._any_bytes(pointer, count if is_byte(element) else f"{count} * sizeof *{pointer.written}")
        if not count or (sort_of(element) is Sort.VOID and not has_word(count, _OF_BYTES)):
            self._any_bytes(pointer, f"{self._draft.primitive('room')}({pointer.written})")

    def _any_bytes(self, start: Place, size: str) -> None:
        macro, byte = self._draft.macro("VERIJURY_OVERWRITE"), self._draft.input_call(BYTE)
        self._function.add(f"{macro}((unsigned char *) {start.written}, {size}, {byte});")

    def _overwrite(self, place: Place, type: Spelled, depth: int, *, only_behind_pointers: bool = False) -> None:
        """Its numbers, but for the lengths of its buffers."""
        bare_type = bare(type)
        if bare_type.sort is Sort.POINTER:
            return
        only_behind_pointers |= is_constant(type)
        if bare_type.sort in RECORDS:
            self._overwrite_members(place, bare_type, depth, only_behind_pointers=only_behind_pointers)
        elif only_behind_pointers:
            return
        elif bare_type.sort is not Sort.ARRAY:
            self._values.value(place, type, Handling())
        elif has_pointers(type):
            self._draft.is_exhaustive = False
        elif bare_type.size and not is_constant(inner(type)):
            self._draft.loops = max(self._draft.loops, bare_type.size)
            self._any_bytes(place, str(bare_type.size))

    def _overwrite_members(self, place: Place, record: Spelled, depth: int, *, only_behind_pointers: bool) -> None:
        members = self._draft.members_of(record)
        pointers = [
            part for part in record.parts if sort_of(part.type) is Sort.POINTER and members.uses(part) & FOLLOWED
        ]
        buffers = [part for part in pointers if Use.INDEXED in members.uses(part)]
        lengths = {length_of(part, inner(part.type), members).expression for part in buffers} - {""}
        for part in record.parts:
            member = place.member(part.name)
            # Code may read a number without naming it, as by `memcpy`.
            is_read = part.name not in lengths and (
                Use.NEEDED in members.uses(part) or not (part.name and has_pointers(part.type))
            )
            if (
                _is_an_output(part.type)
                and not has_pointers(inner(part.type))
                and sort_of(inner(part.type)) not in (Sort.VOID, *RECORDS)
            ):
                # The code may read that buffer by another name.
                self._overwrite_bytes(member, BYTE, count="")
            elif part in pointers and _is_an_output(part.type) and Use.READ in members.uses(part):
                self._overwrite_target(member, inner(part.type), max(depth, 1))
            elif is_read and part.width is None:
                self._overwrite(member, part.type, depth, only_behind_pointers=only_behind_pointers)
            elif is_read and not only_behind_pointers:
                self._values.value(member, part.type, members.handlings[part], part.width)


def _is_an_output(type: Spelled) -> bool:
    if sort_of(type) is not Sort.POINTER:
        return False
    element = inner(type)
    return not is_constant(element) and sort_of(element) is not Sort.FUNCTION and not is_opaque(bare(element))


def _is_to_bytes(type: Spelled) -> bool:
    return sort_of(type) is Sort.POINTER and is_byte(inner(type))
