"""Definite assignment: which local variables a function may mention before it has given them a value."""

from collections.abc import Sequence
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend.jumps import skipped_declarations
from verijury.c.frontend.tree import (
    Block,
    Body,
    Break,
    Case,
    Constant,
    Declare,
    Expr,
    Goto,
    If,
    Invoke,
    Label,
    Mark,
    Name,
    Return,
    Statement,
    Store,
    Switch,
    Variable,
    While,
)
from verijury.c.frontend.walk import called, expressions_of, external_called, parts

_MODELS_THAT_END = {library.MODEL + name for name in ("fail", "halt", "cut")}


class _State(NamedTuple):
    """What may hold at a point. In its place, None stands for a point that no run gets to."""

    #: The variables that may have no value.
    unset: frozenset[Variable] = frozenset()
    #: The variables whose declaration may have been jumped past.
    skipped: frozenset[Variable] = frozenset()


class _OpenSwitch:
    def __init__(self, on_entry: _State | None) -> None:
        #: The state with which a run jumps to a case.
        self.on_entry = on_entry
        self.has_default = False


class Assignments:
    """A forward analysis of a sequenced body.

    Only an assignment to the whole variable, by its name, counts. So it may list a variable that does have a value.
    """

    def __init__(self, body: Body) -> None:
        #: The variables that may be mentioned without a value, in order.
        self.maybe_unset: dict[Variable, None] = {}
        #: Those of them that may be mentioned after a jump past their declaration.
        self.undeclared: set[Variable] = set()
        #: Whether a run may get to the closing brace.
        self.falls_off = False
        self._skipped = skipped_declarations(body)
        self._at_labels: dict[Label, _State | None] = {}
        #: The join of the states at each `break` of the innermost loop or switch.
        self._at_breaks: _State | None = None
        self._switch = _OpenSwitch(on_entry=None)
        # A jump backwards reaches its label only in the next round, so this repeats until no label's state grows.
        while True:
            before = dict(self._at_labels)
            self.falls_off = self._after_body(body, _State()) is not None
            if self._at_labels == before:
                break

    def _after_body(self, body: Body, state: _State | None) -> _State | None:
        for statement in body:
            state = self._after(statement, state)
        if state is None:
            return None
        out_of_scope = {statement.variable for statement in body if isinstance(statement, Declare)}
        return _State(state.unset - out_of_scope, state.skipped - out_of_scope)

    def _after(self, statement: Statement, state: _State | None) -> _State | None:
        if isinstance(statement, Declare) and state is not None:
            # The variable is in scope in its own initialiser.
            state = _State(state.unset | {statement.variable}, state.skipped - {statement.variable})
        self._note_mentions(_evaluated_by(statement), state)
        match statement:
            case Declare(_, variable, value) if value:
                return _with_a_value(state, variable)
            case Store(_, Name(_, variable)):
                return _with_a_value(state, variable)
            case Invoke() if _ends_the_run(statement):
                return None
            case Invoke(_, Variable() as result):
                return _with_a_value(state, result)
            case Block(_, body):
                return self._after_body(body, state)
            case If():
                return self._after_if(statement, state)
            case While():
                return self._after_loop(statement, state)
            case Switch():
                return self._after_switch(statement, state)
            case Case(_, value):
                self._switch.has_default |= value is None
                return _joined(state, self._switch.on_entry)
            case Mark(_, label):
                return _joined(state, self._at_labels.get(label))
            case Goto(_, label):
                self._at_labels[label] = _joined(self._at_labels.get(label), self._after_jump(statement, state))
                return None
            case Break():
                self._at_breaks = _joined(self._at_breaks, state)
                return None
            case Return():
                return None
        return state

    def _note_mentions(self, expressions: Sequence[Expr], state: _State | None) -> None:
        if state is None or not state.unset:
            return
        for expression in expressions:
            for part in parts(expression):
                if isinstance(part, Name) and part.variable in state.unset:
                    self.maybe_unset[part.variable] = None
                    if part.variable in state.skipped:
                        self.undeclared.add(part.variable)

    def _after_if(self, branch: If, state: _State | None) -> _State | None:
        """A branch that a constant rules out is still walked, as a jump may lead into it."""
        before_then = before_otherwise = state
        if isinstance(branch.condition, Constant):
            if branch.condition.value:
                before_otherwise = None
            else:
                before_then = None
        return _joined(self._after_body(branch.then, before_then), self._after_body(branch.otherwise, before_otherwise))

    def _after_loop(self, loop: While, state: _State | None) -> _State | None:
        outer_breaks = self._at_breaks
        self._at_breaks = None
        # Only a jump into the body can bring more to its end than the loop began with.
        while True:
            wider = _joined(state, self._after_body(loop.body, state))
            if wider == state:
                break
            state = wider
        self._note_mentions((loop.condition,), state)
        is_endless = isinstance(loop.condition, Constant) and loop.condition.value != 0
        after = self._at_breaks if is_endless else _joined(self._at_breaks, state)
        self._at_breaks = outer_breaks
        return after

    def _after_switch(self, switch: Switch, state: _State | None) -> _State | None:
        outer_breaks = self._at_breaks
        outer_switch = self._switch
        self._at_breaks = None
        self._switch = _OpenSwitch(on_entry=self._after_jump(switch, state))
        at_the_end = self._after_body(switch.body, None)
        after = _joined(at_the_end, self._at_breaks)
        if not self._switch.has_default:
            after = _joined(after, state)
        self._at_breaks = outer_breaks
        self._switch = outer_switch
        return after

    def _after_jump(self, jump: Goto | Switch, state: _State | None) -> _State | None:
        if state is None:
            return None
        skipped = self._skipped.get(id(jump), ())
        return _State(state.unset.union(skipped), state.skipped.union(skipped))


def _evaluated_by(statement: Statement) -> Sequence[Expr]:
    """A store to a whole variable does not mention that variable."""
    if isinstance(statement, Store) and isinstance(statement.target, Name):
        return (statement.value,)
    return expressions_of(statement)


def _joined(first: _State | None, second: _State | None) -> _State | None:
    if first is None:
        return second
    if second is None:
        return first
    return _State(first.unset | second.unset, first.skipped | second.skipped)


def _with_a_value(state: _State | None, variable: Variable) -> _State | None:
    if state is None or variable not in state.unset:
        return state
    return _State(state.unset - {variable}, state.skipped)


def _ends_the_run(call: Invoke) -> bool:
    function = called(call)
    return external_called(call) in library.HALTING or (function is not None and function.name in _MODELS_THAT_END)
