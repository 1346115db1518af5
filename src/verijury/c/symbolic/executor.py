"""Executing statements. Calls are inlined, and the states of two branches are merged where they meet."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend import tree, types
from verijury.c.frontend.tree import Body, Function, Statement, Unit, Variable
from verijury.c.frontend.walk import statements
from verijury.c.properties import DEFINED, MEMORY
from verijury.c.symbolic import terms
from verijury.c.symbolic.arithmetic import converted
from verijury.c.symbolic.contents import Arbitrary, Slice
from verijury.c.symbolic.expressions import Evaluator, Value, is_in_memory
from verijury.c.symbolic.families import Families
from verijury.c.symbolic.jumps import Destination, Outline, cases_of
from verijury.c.symbolic.library import Invocation, Library, is_an_assertion
from verijury.c.symbolic.loops import Changes, Head
from verijury.c.symbolic.memory import Memory
from verijury.c.symbolic.paths import Path
from verijury.c.symbolic.pointers import Origin, Pointer, Region
from verijury.c.symbolic.protocol import GAP, Job
from verijury.c.symbolic.state import State, merged
from verijury.c.symbolic.terms import FALSE, Term, all_of, at_most, equal, implies
from verijury.c.symbolic.trace import Arm, BeyondReach, Call, Checker, Clock, Position, Trace

#: A function may be on the stack so many times. A deeper call must be unreachable.
_MOST_RECURSION = 2
#: With more of those calls, it is not worth the time to try to show that.
_MOST_DEEP_CALLS = 12
#: The guards let these pass, as other provers have models of them.
_BEYOND_THE_METHOD = library.MODELLED - library.REAL_FUNCTIONS
#: The destination of a `return`.
_THE_END = 0


class Unrolling(NamedTuple):
    """A loop is unrolled if it ends within so many `rounds`, and within so many `statements`."""

    rounds: int = 0
    statements: int = 6000
    #: Whether every loop is, and the runs that need more rounds are dropped. That may find a failure, but no proof.
    drops_runs: bool = False
    #: Whether every loop is, and it is an obligation that no run needs more rounds.
    is_checked: bool = False


@dataclass(eq=False)
class _Jump:
    destination: Destination
    state: State


class _Frame:
    def __init__(self, function: Function) -> None:
        self.function = function
        #: The states that have jumped to a place which the execution has not yet got to.
        self.jumps: list[_Jump] = []
        #: The destinations of a `break`, from the outside in.
        self.breaks: list[Destination] = []
        self.result = Variable("", function.type.result)
        #: The regions of the variables in each open scope.
        self.scopes: list[list[Region]] = []


def execute(unit: Unit, job: Job, unrolling: Unrolling, clock: Clock) -> Trace:
    return _Executor(unit, job, unrolling, clock).run()


class _Executor:
    def __init__(self, unit: Unit, job: Job, unrolling: Unrolling, clock: Clock) -> None:
        self._unit = unit
        self._job = job
        self._unrolling = unrolling
        self._clock = clock
        self._checker = Checker(frozenset(job.properties), is_in_focus=not job.function)
        self._trace = self._checker.trace
        self._memory = Memory(unit.machine, self._checker)
        self._evaluator = Evaluator(unit, self._memory, self._checker, job.open_statics)
        self._library = Library(job, self._memory, self._checker)
        self._families = Families(self._memory, self._checker)
        self._outline = Outline()
        self._frames: list[_Frame] = []
        self._position = Position()
        self._changes: dict[Position, Changes] = {}
        #: The loops that could not be unrolled, each with whether it counts.
        self._long_loops: dict[int, bool] = {}
        self._steps = 0
        self._deep_calls = 0
        self._harness = range(*job.harness)
        self._users_code = range(*job.users_code)

    def _is_the_users(self, at: int) -> bool:
        return at in self._users_code and at not in self._harness

    def run(self) -> Trace:
        main = self._unit.functions["main"]
        for errno in (variable for variable in self._unit.statics if variable.name == f"{library.MODEL}errno"):
            self._library.errno = self._evaluator.place(State(Path(), {}, {}, {}), tree.Name(errno.type, errno))
        arguments = [self._evaluator.arbitrary_value(parameter.type) for parameter in main.parameters]
        end, _ = self._inline(State(Path(), {}, {}, self._evaluator.initial), main, arguments)
        if end is not None:
            self._library.check_for_leaks(end)
        return self._trace

    @property
    def _frame(self) -> _Frame:
        return self._frames[-1]

    # Bodies

    def _scope(self, state: State | None, body: Body) -> State | None:
        frame = self._frame
        earlier_jumps = set(frame.jumps)
        frame.scopes.append([])
        state = self._sequence(state, body, 0, len(body))
        if dying := frame.scopes.pop():
            leaving = [jump.state for jump in frame.jumps if jump not in earlier_jumps]
            for left in filter(None, [state, *leaving]):
                for region in dying:
                    left.blocks.pop(region, None)
        return state

    def _sequence(self, state: State | None, body: Body, start: int, end: int) -> State | None:
        loops = self._outline.loops(body)
        index = start
        while index < end:
            if index in loops:
                state = self._loop_of_jumps(state, body, index, loops[index])
                index = loops[index]
                continue
            statement = body[index]
            if index and self._frame.function.name == self._job.function and _is_a_branch(statement, body[index - 1]):
                self._note_arm(state, [statement])
            if state is not None or self._is_entered(statement):
                state = self._statement(state, statement)
            index += 1
        return state

    def _is_entered(self, statement: Statement) -> bool:
        entrances = self._outline.entrances(statement)
        return bool(entrances) and any(jump.destination in entrances for jump in self._frame.jumps)

    def _jump(self, state: State | None, destination: Destination) -> None:
        if state is not None:
            self._frame.jumps.append(_Jump(destination, state))

    def _arrived(self, destination: Destination, state: State | None = None) -> State | None:
        """`state`, merged with those that have jumped here."""
        jumps = self._frame.jumps
        arriving = [jump.state for jump in jumps if jump.destination == destination]
        if not arriving:
            return state
        jumps[:] = [jump for jump in jumps if jump.destination != destination]
        return merged([*arriving, state])

    def _statement(self, state: State | None, statement: Statement) -> State | None:
        self._steps += 1
        if self._steps % 64 == 0:
            self._clock.check()
        if self._is_the_users(statement.at):
            self._checker.at = statement.at
        match statement:
            case tree.Block(_, body):
                return self._scope(state, body)
            case tree.If():
                return self._if(state, statement)
            case tree.While():
                return self._while(state, statement)
            case tree.Switch():
                return self._switch(state, statement)
            case tree.Mark(_, label):
                return self._arrived(label, state)
            case tree.Case():
                return self._arrived(id(statement), state)
        assert state is not None
        return None if state.path.is_impossible else self._simple(state, statement)

    def _simple(self, state: State, statement: Statement) -> State | None:
        match statement:
            case tree.Store(_, target, value):
                self._assign(state, target, self._evaluator.value(state, value))
            case tree.Declare(_, variable, value):
                self._declare(state, variable)
                if value is not None:
                    self._assign(state, tree.Name(variable.type, variable), self._evaluator.value(state, value))
            case tree.Invoke():
                return self._invoke(state, statement)
            case tree.Goto(_, label):
                self._jump(state, label)
                return None
            case tree.Break():
                self._jump(state, self._frame.breaks[-1])
                return None
            case tree.Return(_, value):
                if value is not None and self._frame.result.type != types.VOID:
                    result = self._frame.result
                    self._assign(state, tree.Name(result.type, result), self._evaluator.value(state, value))
                self._jump(state, _THE_END)
                return None
            case tree.Undefined(_, what) if self._checker.checks(DEFINED) or not self._checker.is_in_focus:
                self._checker.require(DEFINED, state, FALSE, what)
                return None
            case tree.Gap(_, what):
                self._checker.require(GAP, state, FALSE, what)
                return None
        return state

    # Variables

    def _declare(self, state: State, variable: Variable, *, is_parameter: bool = False) -> None:
        if not is_in_memory(variable):
            state.values.pop(variable, None)
            return
        machine = self._unit.machine
        alignment = max(machine.alignment_of(variable.type), variable.alignment, 1)
        region = self._memory.region_at(self._position.enter(variable), Origin.STACK, alignment, variable.at)
        is_input = variable.at in self._harness or self._frame.function.name in self._job.makers_of_inputs
        content = Arbitrary(is_set=is_input and not is_parameter)
        self._memory.allocate(state, region, self._evaluator.size_of(state, variable.type), content)
        self._evaluator.locals[variable] = region
        if self._frame.scopes:
            self._frame.scopes[-1].append(region)

    def _assign(self, state: State, target: tree.Expr, value: Value) -> None:
        if isinstance(target, tree.Name) and not is_in_memory(target.variable):
            assert not isinstance(value, Slice)
            state.values[target.variable] = value
            return
        place = self._evaluator.place(state, target)
        if isinstance(value, Slice):
            self._memory.copy(state, place, self._evaluator.size_of(state, target.type), value, target.type)
        else:
            self._memory.store(state, place, self._evaluator.sort_of(target.type), value)

    # Branches

    def _if(self, state: State | None, statement: tree.If) -> State | None:
        then = otherwise = None
        if state is not None:
            if is_an_assertion(statement):
                self._trace.assertions.append(Arm(statement.at, state.path))
            then, otherwise = state.split(self._evaluator.condition(state, statement.condition))
        return merged([self._arm(then, statement.then), self._arm(otherwise, statement.otherwise)])

    def _arm(self, state: State | None, body: Body) -> State | None:
        if not body:
            return state
        self._note_arm(state, body)
        return self._scope(state, body)

    def _note_arm(self, state: State | None, body: Sequence[Statement]) -> None:
        """An arm that only fails is meant to be unreachable."""
        if self._frame.function.name != self._job.function or not body:
            return
        first = body[0]
        while isinstance(first, tree.Block) and first.body:
            first = first.body[0]
        if self._is_the_users(first.at) and not self._library.is_a_failure(first):
            self._trace.arms.append(Arm(first.at, state.path if state else Path(condition=FALSE)))

    def _switch(self, state: State | None, statement: tree.Switch) -> State | None:
        if state is not None:
            value = self._evaluator.number(state, statement.value)
            default: Destination = id(statement)
            for case in cases_of(statement.body):
                if case.value is None:
                    default = id(case)
                    continue
                chosen = None
                if state is not None:
                    condition = equal(value, int(case.value.value))
                    self._trace.conditions.append(condition)
                    chosen, state = state.split(condition)
                self._note_arm(chosen, [case])
                self._jump(chosen, id(case))
            self._jump(state, default)
        self._frame.breaks.append(id(statement))
        state = self._scope(None, statement.body)
        return self._arrived(self._frame.breaks.pop(), state)

    # Loops

    def _while(self, state: State | None, statement: tree.While) -> State | None:
        def one_round(head: State) -> State | None:
            if self._is_the_users(statement.at):
                self._checker.at = statement.at
            going_on, leaving = head.split(self._evaluator.condition(head, statement.condition))
            self._jump(leaving, id(statement))
            return self._scope(going_on, statement.body)

        self._frame.breaks.append(id(statement))
        self._loop(state, statement, statement.body, one_round)
        return self._arrived(self._frame.breaks.pop())

    def _loop_of_jumps(self, state: State | None, body: Body, start: int, end: int) -> State | None:
        mark = body[start]
        assert isinstance(mark, tree.Mark)

        def one_round(head: State) -> State | None:
            older = len(self._frame.scopes[-1])
            self._jump(self._sequence(head, body, start + 1, end), id(mark))
            back = self._arrived(mark.label)
            if back is not None:
                # The jump ends an array of variable length. Any other variable that must outlive it has been hoisted.
                for region in self._frame.scopes[-1][older:]:
                    back.blocks.pop(region, None)
            return back

        self._loop(self._arrived(mark.label, state), mark, body[start + 1 : end], one_round)
        return self._arrived(id(mark))

    def _loop(
        self, entry: State | None, loop: Statement, body: Body, one_round: Callable[[State], State | None]
    ) -> None:
        """`one_round` gives the state that gets back to the head. Those that leave the loop are among the jumps."""
        for entrance in frozenset().union(*map(self._outline.entrances, body)):
            if intruder := self._arrived(entrance):
                self._checker.require(GAP, intruder, FALSE, "a jump into a loop")
        if entry is None:
            return
        outer = self._position
        position = self._position = outer.enter(loop)
        try:
            if not self._is_unrolled(entry, loop, one_round):
                self._position = position.enter(None)
                self._cut(entry, loop.at, body, one_round)
        finally:
            self._position = outer

    def _saved(self) -> Callable[[], None]:
        """A function that undoes all that is executed from now on."""
        frames, frame, mark = list(self._frames), self._frame, self._trace.mark()
        jumps, breaks, scopes = list(frame.jumps), list(frame.breaks), list(map(list, frame.scopes))
        local_regions, is_in_focus = self._evaluator.locals, self._checker.is_in_focus

        def restore() -> None:
            self._frames[:] = frames
            frame.jumps, frame.breaks, frame.scopes = list(jumps), list(breaks), list(map(list, scopes))
            self._evaluator.locals, self._checker.is_in_focus = local_regions, is_in_focus
            self._trace.roll_back(mark)

        return restore

    def _is_unrolled(self, entry: State, loop: Statement, one_round: Callable[[State], State | None]) -> bool:
        """The first round is always tried, as `do ... while (0)` and the loops over no inputs end there."""
        rounds, most_statements, drops_runs, is_checked = self._unrolling
        if id(loop) in self._long_loops:
            if self._long_loops[id(loop)]:
                self._trace.counting_loops.append(loop.at)
            return False
        restore = self._saved()
        position, first_step = self._position, self._steps
        state: State | None = entry.copy()
        for count in range(rounds + 1):
            assert state is not None
            before = dict(state.values)
            self._position = position.enter(loop)
            state = one_round(state)
            if state is None or state.path.is_impossible:
                return True
            is_long = self._steps - first_step > most_statements
            if drops_runs and (is_long or count == rounds):
                self._trace.dropped.append(loop.at)
                return True
            if is_checked and count == rounds:
                self._checker.require(GAP, state, FALSE, "so many rounds of a loop")
                return True
            counts = _counts(before, state)
            if is_long or not (drops_runs or is_checked or counts):
                break
        self._long_loops[id(loop)] = counts
        restore()
        return self._is_unrolled(entry, loop, one_round)

    def _cut(self, entry: State, at: int, body: Body, one_round: Callable[[State], State | None]) -> None:
        position = self._position
        changes = self._changes.setdefault(position, Changes())
        restore = self._saved()
        while True:
            position.begin_anew()
            head = Head(entry, self._outline.assigned(body), changes, self._memory)
            back = one_round(head.state)
            if back is None:
                self._trace.cuts.append(head.without_another_round(at))
                return
            if head.covers(back):
                self._library.check_round_for_leaks(back, entry)
                self._trace.cuts.append(head.cut(at, back))
                return
            restore()

    # Calls

    def _invoke(self, state: State, call: tree.Invoke) -> State | None:
        callee = self._evaluator.pointer(state, call.callee)
        arguments = [self._evaluator.value(state, argument) for argument in call.arguments]
        outcomes = []
        rest: State | None = state
        for condition, region, _ in callee.cases():
            if rest is None:
                break
            chosen, rest = rest.split(condition)
            if chosen is None:
                continue
            function = region.function
            if function is None:
                self._checker.require(MEMORY, chosen, FALSE, "a call through a pointer")
                self._checker.require(GAP, chosen, callee.is_null, "a call through a pointer of unknown origin")
            elif not _suits(call, function):
                self._checker.require(GAP, chosen, FALSE, f"a call that does not suit {function.name}")
            else:
                outcomes.append(self._call(chosen, call, function, arguments))
        return merged(outcomes)

    def _call(self, state: State, call: tree.Invoke, function: Function, arguments: list[Value]) -> State | None:
        outer, at = self._position, self._checker.at
        self._position = outer.enter(call)
        # A hook that calls `malloc` is no maker of inputs, so its block has no value, and can be lost.
        is_for_inputs = self._frame.function.name in self._job.makers_of_inputs
        invocation = Invocation(state, function, arguments, call.at, self._position, is_for_inputs)
        outcome: tuple[State | None, Value | None]
        if self._library.knows(function):
            outcome = self._library_call(invocation)
        elif function.body is None and library.base_name(function.name) in _BEYOND_THE_METHOD:
            self._checker.require(GAP, state, FALSE, f"a call of {function.name}")
            outcome = None, None
        elif function.body is None:
            self._trace.calls.append(Call(function.name, state.path))
            outcome = state, None
        elif function.name in self._job.makers_of_links:
            outcome = state, self._families.member(invocation, outer, self._inline)
        else:
            outcome = self._inline(state, function, arguments)
        self._position, self._checker.at = outer, at
        after, result = outcome
        if after is not None and call.result is not None:
            value = self._evaluator.arbitrary_value(call.result.type) if result is None else result
            self._assign(after, tree.Name(call.result.type, call.result), value)
        return after

    def _library_call(self, call: Invocation) -> tuple[State | None, Value | None]:
        """Old C may declare a narrower result than the library's, as in `int strlen()`."""
        after, result = self._library.call(call)
        type = call.function.type.result
        if after is not None and isinstance(result, Term) and isinstance(type, types.Integer):
            return after, converted(after, result, type)
        return after, result

    def _inline(
        self, state: State, function: Function, arguments: Sequence[Value]
    ) -> tuple[State | None, Value | None]:
        if sum(frame.function is function for frame in self._frames) >= _MOST_RECURSION:
            if self._unrolling.drops_runs:
                self._trace.dropped.append(function.at)
            else:
                self._checker.require(GAP, state, FALSE, f"the recursion of {function.name}")
                self._deep_calls += 1
                if self._deep_calls > _MOST_DEEP_CALLS:
                    raise BeyondReach(self._checker.at, f"the recursion of {function.name}")
            return None, None
        path, older = state.path, terms.symbols_so_far()
        evaluator, checker = self._evaluator, self._checker
        values, local_regions, was_in_focus = state.values, evaluator.locals, checker.is_in_focus
        is_the_target = function.name == (self._job.function or "main")
        if is_the_target and not any(frame.function is function for frame in self._frames):
            self._enter_the_target(state, function, arguments)
        frame = _Frame(function)
        self._frames.append(frame)
        state.values, evaluator.locals = {}, {}
        after = self._function_body(state, frame, arguments)
        result = None
        if after is not None:
            if function.type.result != types.VOID:
                result = self._result(after, frame)
            for region in frame.scopes.pop():
                after.blocks.pop(region, None)
            after.values = dict(values)
            if is_the_target:
                self._trace.exits.append(after.path)
        if function.name in self._job.stubs:
            self._trace.calls.append(Call(function.name, path, terms.symbols_so_far() & ~older))
        self._frames.pop()
        evaluator.locals, checker.is_in_focus = local_regions, was_in_focus
        return after, result

    def _function_body(self, state: State, frame: _Frame, arguments: Sequence[Value]) -> State | None:
        frame.scopes.append([])
        for parameter, argument in zip(frame.function.parameters, arguments, strict=False):
            self._declare(state, parameter, is_parameter=True)
            self._assign(state, tree.Name(parameter.type, parameter), argument)
        if frame.result.type != types.VOID:
            self._declare(state, frame.result)
        after = self._arrived(_THE_END, self._scope(state, frame.function.code))
        for jump in frame.jumps:
            self._checker.require(GAP, jump.state, FALSE, "a jump back into a block")
        return after

    def _result(self, state: State, frame: _Frame) -> Value:
        return self._evaluator.value(state, tree.Name(frame.result.type, frame.result))

    def _enter_the_target(self, state: State, function: Function, arguments: Sequence[Value]) -> None:
        """Called by other code, it may still rely on the convention that a pointer to one element is valid."""
        self._checker.is_in_focus = True
        for parameter, argument in zip(function.parameters, arguments, strict=False):
            if parameter.name in self._job.single_pointers and isinstance(argument, Pointer):
                size = self._unit.machine.size_or_zero(types.target_of(parameter.type))
                state.assume(self._fits_if_it_is_an_input(state, argument, size))
        self._trace.entries.append(state.path)

    def _fits_if_it_is_an_input(self, state: State, pointer: Pointer, size: int) -> Term:
        """The length of a caller's own argument is only the harness's guess."""
        return all_of(
            *(
                implies(condition, at_most(target.offset + size, self._memory.size_at(state, region, target)))
                for condition, region, target in pointer.cases()
                if region.is_input
            )
        )


def _is_a_branch(statement: Statement, previous: Statement) -> bool:
    """What follows `if (c) return;` is as much of a branch as that `return` is."""
    if isinstance(statement, tree.Mark | tree.Case | tree.Break) or not isinstance(previous, tree.If | tree.Block):
        return False
    return any(isinstance(inner, tree.Return | tree.Goto) for inner in statements((previous,)))


def _counts(before: dict[Variable, Term | Pointer], after: State) -> bool:
    """Whether a round has taken a variable from one number to another, which may be how the loop ends."""
    for variable, value in before.items():
        later = after.values.get(variable)
        if isinstance(value, Pointer) and isinstance(later, Pointer):
            value, later = value.offset, later.offset
        are_numbers = isinstance(value, Term) and isinstance(later, Term) and value.is_number and later.is_number
        if are_numbers and value is not later:
            return True
    return False


def _suits(call: tree.Invoke, function: Function) -> bool:
    """A pointer to a function may have been cast. The front end has checked each call by name."""
    if isinstance(call.callee, tree.FunctionAddress):
        return True
    parameters = [parameter.type for parameter in function.parameters] or function.type.parameters or ()
    given = [argument.type for argument in call.arguments]
    result = [call.result.type] if call.result else []
    expected = [*parameters, *([function.type.result] if call.result else [])]
    return len(given) == len(parameters) and all(map(_is_passed_alike, [*given, *result], expected))


def _is_passed_alike(first: types.Type, second: types.Type) -> bool:
    return first == second or (isinstance(first, types.Pointer) and isinstance(second, types.Pointer))
