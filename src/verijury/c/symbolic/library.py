"""The functions that are not executed: the C library's, the primitives of core C, and those of a harness."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend import types
from verijury.c.frontend.protocol import END, ERROR, STOP
from verijury.c.frontend.tree import Block, Function, Gap, If, Name, Statement
from verijury.c.frontend.walk import called, parts, statements
from verijury.c.properties import MEMORY
from verijury.c.symbolic import terms
from verijury.c.symbolic.contents import Arbitrary, Content, Copy, Repeated, Slice
from verijury.c.symbolic.expressions import Value
from verijury.c.symbolic.formats import Formats, UnknownFormat
from verijury.c.symbolic.leaks import nothing_is_lost
from verijury.c.symbolic.memory import Memory, sort_of
from verijury.c.symbolic.pointers import Origin, Pointer, Region
from verijury.c.symbolic.protocol import GAP, Job
from verijury.c.symbolic.state import State
from verijury.c.symbolic.streams import Streams
from verijury.c.symbolic.strings import Strings
from verijury.c.symbolic.terms import FALSE, ZERO, Term, at_most, below
from verijury.c.symbolic.trace import Checker, Filled, Position, Read

#: For each function, whether its parameters and then its result are pointers, numbers or nothing.
_CONTRACTS: dict[str, list[type | None]] = {
    name: list(method.__annotations__.values())
    for name, method in vars(Strings).items()
    if name.startswith(("str", "mem", "bzero"))
}
_CONTRACTS |= {name: list(getattr(Streams, name).__annotations__.values()) for name in library.STREAMS}
_ALLOCATING: dict[str, list[type | None]] = {
    "malloc": [Term, Pointer],
    "calloc": [Term, Term, Pointer],
    "realloc": [Pointer, Term, Pointer],
    "free": [Pointer, None],
}
#: The models whose calls have a meaning of their own here.
_MODELS = frozenset({"fault", "within", "keep", "keep_inner", "anywhere", *library.HARNESS_PRIMITIVES})
_FAILING = frozenset({f"{library.MODEL}fail", f"{library.MODEL}fault", ERROR, *library.HALTING})


class Invocation(NamedTuple):
    state: State
    function: Function
    arguments: Sequence[Value]
    at: int
    position: Position
    #: Whether a harness makes the call, so that memory which it allocates is an input.
    is_for_inputs: bool

    def number(self, index: int) -> Term:
        argument = self.arguments[index]
        assert isinstance(argument, Term)
        return argument

    def pointer(self, index: int) -> Pointer:
        argument = self.arguments[index]
        assert isinstance(argument, Pointer)
        return argument


class Library:
    def __init__(self, job: Job, memory: Memory, checker: Checker) -> None:
        self._job = job
        self._memory = memory
        self._checker = checker
        #: The place of `errno`, if the program uses it.
        self.errno: Pointer | None = None
        self._kept: set[Region] = set()
        self._manages_memory = False
        self._sites = {at: site for site, at in enumerate(job.sites, 1)}

    def is_a_failure(self, statement: Statement) -> bool:
        callee = called(statement)
        return isinstance(statement, Gap) or (callee is not None and callee.name in _FAILING)

    def knows(self, function: Function) -> bool:
        """A function that the program defines keeps its own meaning, whatever its name."""
        name = _name_of(function)
        if function.name.startswith(library.MODEL):
            return name in _CONTRACTS or name in _MODELS
        if function.body is not None:
            return False
        return (
            name in _CONTRACTS
            or name in _ALLOCATING
            or name in library.FORMATTING
            or name in (ERROR, STOP, END)
            or _is_an_input(name)
        )

    def call(self, call: Invocation) -> tuple[State | None, Value | None]:
        """The state after it if it returns, and its result if anything is known of that."""
        name = _name_of(call.function)
        if name == "fault" and not self._checker.is_in_focus:
            # A run may survive it, and the address just past a member is no failure at all.
            return call.state, None
        if name in (ERROR, "fault"):
            property_name = MEMORY if name == "fault" else self._job.error_property
            what = "an index or a length" if name == "fault" else "an assertion"
            self._checker.require(property_name, call.state, FALSE, what)
        if name == END:
            self.check_for_leaks(call.state)
        if name in (ERROR, STOP, END, "fault"):
            return None, None
        if _is_an_input(name):
            return call.state, self._input(call)
        if name in _MODELS:
            return call.state, self._model(name, call)
        if name in library.FORMATTING | library.STREAMS:
            self._set_errno(call.state)
        if name in library.FORMATTING:
            return self._formatted(name, call)
        if not _has_usual_arguments(name, call):
            self._checker.require(GAP, call.state, FALSE, f"an unusual call of {name}")
            return None, None
        if name in _ALLOCATING:
            return call.state, self._allocation(name, call)
        contracts: Strings | Streams = Strings(call.state, self._memory, self._checker)
        if name in library.STREAMS:
            contracts = Streams(call.state, self._memory, self._checker, call.position)
            self._manages_memory |= name == "fopen"
            if self._job.must_free and name == "fopen":
                self._checker.require(GAP, call.state, FALSE, "this call of fopen, for valid-memcleanup")
        result: Value | None = getattr(contracts, name)(*call.arguments)
        return call.state, result

    def _formatted(self, name: str, call: Invocation) -> tuple[State | None, Value | None]:
        try:
            return call.state, getattr(Formats(call.state, self._memory, self._checker), name)(call.arguments)
        except (UnknownFormat, IndexError):
            self._checker.require(GAP, call.state, FALSE, f"the format of this {name}")
            return None, None

    def _set_errno(self, state: State) -> None:
        if self.errno:
            self._memory.store(
                state, self.errno, sort_of(types.INT, self._memory.machine), terms.symbol(0, types.INT.most)
            )

    def check_for_leaks(self, state: State) -> None:
        """Where the program neither allocates nor frees, the harness keeps all its blocks."""
        if self._job.tracks and self._manages_memory:
            # It is not known which object of a family a pointer led to.
            has_changed_links = any(region.is_family for region in state.blocks)
            self._checker.require_anywhere(
                MEMORY,
                state,
                FALSE if has_changed_links else nothing_is_lost(state, self._kept),
                "a block that may be lost",
            )

    def check_round_for_leaks(self, back: State, head: State) -> None:
        """No symbol stands for all the blocks of earlier rounds, so a round must free those that it allocates."""
        if self._job.tracks:
            new = [
                block.is_alive
                for region, block in back.blocks.items()
                if region.origin is Origin.HEAP and region not in self._kept and head.block(region) is None
            ]
            self._checker.require_anywhere(MEMORY, back, terms.negation(terms.any_of(*new)), "a block that may be lost")

    def _input(self, call: Invocation) -> Value | None:
        type = call.function.type.result
        if not isinstance(type, types.Integer | types.Float):
            return None
        low, high = (
            (type.least, type.most) if isinstance(type, types.Integer) else sort_of(type, self._memory.machine).range
        )
        value = terms.symbol(low, high)
        if call.at in self._sites:
            self._checker.trace.inputs.append(Read(self._sites[call.at], call.at, call.state.path, value))
        return value

    # Allocation

    def _allocation(self, name: str, call: Invocation) -> Pointer | None:
        state = call.state
        self._manages_memory |= not call.is_for_inputs
        if self._job.must_free and not call.is_for_inputs:
            self._checker.require(GAP, state, FALSE, f"this call of {name}, for valid-memcleanup")
        if name == "free":
            self._memory.free(state, call.pointer(0))
            return None
        content: Content = Arbitrary(is_set=call.is_for_inputs)
        size = call.number(-1)
        self._memory.check_length(state, size)
        if name == "calloc":
            size *= call.number(0)
            content = Repeated(ZERO)
        if name == "realloc":
            content = self._moved(state, call.pointer(0), size, content)
        if call.is_for_inputs:
            size = self._stretched(size, call.at)
            if not size.is_number:
                self._checker.trace.lengths.append(size)
        region = self._memory.region_at(call.position, Origin.HEAP, self._memory.block_alignment, call.at)
        region.is_input = call.is_for_inputs
        return self._memory.allocate(state, region, size, content)

    def _stretched(self, size: Term, at: int) -> Term:
        for start, end, factor, extra in self._job.stretches:
            if start <= at < end:
                return size * factor + extra
        return size

    def _moved(self, state: State, old: Pointer, size: Term, fresh: Content) -> Content:
        """The old block is freed. A pointer to it may still equal the new one, as dead objects have no own address."""
        # The GNU C library returns null for the size 0. The model that lets an allocation fail sees to that.
        self._checker.require(GAP, state, terms.any_of(old.is_null, below(0, size)), "realloc with the size 0")
        kept = terms.least(size, terms.choice(old.is_null, ZERO, self._memory.room(state, old)))
        bytes = self._memory.slice_at(state, old, kept, unless=old.is_null)
        self._memory.free(state, old)
        return Copy(fresh, ZERO, ZERO, kept, bytes)

    # Models

    def _model(self, name: str, call: Invocation) -> Value | None:
        state = call.state
        match name:
            case "within":
                index = call.number(0)
                is_valid = terms.all_of(at_most(0, index), below(index, call.number(1)))
                self._checker.require(MEMORY, state, is_valid, "an argument of a library function")
                return index
            case "anywhere":
                for region in call.pointer(0).targets:
                    if block := state.block(region):
                        region.alignment = 1
                        state.blocks[region] = self._memory.new_block(block.content, block.size, alignment=1)
                return call.pointer(0)
            case "bound":
                self._checker.trace.lengths.append(call.number(0))
                if self._job.longest is not None:
                    state.assume(at_most(call.number(0), self._job.longest))
                return None
            case "any" | "any_text" | "overwrite":
                return self._filled(name, call)
            case "keep" | "keep_inner":
                self._kept.update(call.pointer(0).targets)
            case "observe":
                self._checker.trace.inputs.append(Read(0, call.at, state.path, call.number(0)))
                return None
            case "room":
                pointer = call.pointer(0)
                is_writable = terms.any_of(
                    *(leads for leads, region, _ in pointer.cases() if state.block(region) and not region.is_constant)
                )
                return terms.choice(is_writable, terms.greatest(self._memory.room(state, pointer), ZERO), ZERO)
        return call.pointer(0)

    def _filled(self, name: str, call: Invocation) -> Term:
        """All elements become arbitrary at once. The result tells the harness's loop that none is left for it."""
        start, count, size = call.pointer(0), call.number(1), call.number(2)
        assert size.is_number
        content = Arbitrary(least_byte=1 if name == "any_text" else 0)
        self._memory.copy(call.state, start, count * size, Slice(content), types.VOID, unless=terms.equal(count, 0))
        # The input that the loop would read is the next in the text.
        site = bisect_left(self._job.sites, call.at) + 1
        self._checker.trace.inputs.append(Filled(site, call.state.path, content, count, size.low))
        return ZERO


def is_an_assertion(statement: Statement) -> bool:
    """One on no variable, as `assert(0)`, is meant to be unreachable, and so is none."""
    if not isinstance(statement, If):
        return False
    inner = [part for part in statements((*statement.then, *statement.otherwise)) if not isinstance(part, Block)]
    if len(inner) != 1 or (callee := called(inner[0])) is None or callee.name != f"{library.MODEL}fail":
        return False
    return any(isinstance(part, Name) and not part.variable.is_const for part in parts(statement.condition))


def _name_of(function: Function) -> str:
    return library.base_name(function.name.removeprefix(library.MODEL))


def _is_an_input(name: str) -> bool:
    return name.startswith(library.NONDET)


def _has_usual_arguments(name: str, call: Invocation) -> bool:
    """Old C may declare a function of the library in its own way."""
    *parameters, result = _ALLOCATING.get(name) or _CONTRACTS[name]
    returns_a_pointer = isinstance(call.function.type.result, types.Pointer)
    return list(map(type, call.arguments)) == parameters and returns_a_pointer == (result is Pointer)
