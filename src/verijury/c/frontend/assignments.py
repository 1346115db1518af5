"""Definite assignment: which local variables a function may mention before it has given them a value."""

from collections import defaultdict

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

#: A variable that may have no value, and whether that is because its declaration was jumped past.
_Unset = tuple[Variable, bool]
#: None at a point that no run gets to.
_State = frozenset[_Unset] | None
_MODELS_THAT_END = {library.MODEL + name for name in ("fail", "halt", "cut")}


class Assignments:
    """Only an assignment to the whole variable, by its name, counts. So it errs on the side of doubt."""

    def __init__(self, body: Body) -> None:
        self._skipped = skipped_declarations(body)
        #: The variables that may be mentioned without a value, in order.
        self.doubtful: dict[Variable, None] = {}
        #: Those of them that may be mentioned after a jump past their declaration.
        self.undeclared: set[Variable] = set()
        self._at_labels: dict[Label, _State] = defaultdict(lambda: None)
        self._at_breaks: _State = None
        self._at_switch: _State = None
        self._has_default = False
        # A label passes on what the jumps to it had in the last round.
        while True:
            before = dict(self._at_labels)
            #: Whether a run may get to the closing brace.
            self.falls_off = self._body(body, frozenset()) is not None
            if self._at_labels == before:
                break

    def _body(self, body: Body, state: _State) -> _State:
        for statement in body:
            state = self._statement(statement, state)
        declared = {statement.variable for statement in body if isinstance(statement, Declare)}
        return state and frozenset(unset for unset in state if unset[0] not in declared)

    def _statement(self, statement: Statement, state: _State) -> _State:
        if isinstance(statement, Declare):
            state = _without(state, statement.variable, is_declared=True)
            state = _joined(state, frozenset({(statement.variable, False)})) if state is not None else None
        is_whole = isinstance(statement, Store) and isinstance(statement.target, Name)
        for expression in expressions_of(statement)[int(is_whole) :] if state else ():
            self._note(expression, state or frozenset())
        match statement:
            case Declare(_, variable, value) if value:
                return _without(state, variable)
            case Store(_, Name(_, variable)):
                return _without(state, variable)
            case Invoke(_, result):
                return None if _ends_the_run(statement) else _without(state, result)
            case Block(_, body):
                return self._body(body, state)
            case If(_, Constant(_, holds), then, otherwise):
                return _joined(
                    self._body(then, state if holds else None), self._body(otherwise, None if holds else state)
                )
            case If(_, _, then, otherwise):
                return _joined(self._body(then, state), self._body(otherwise, state))
            case While():
                return self._loop(statement, state)
            case Switch():
                return self._switch(statement, state)
            case Case(_, value):
                self._has_default |= value is None
                return _joined(state, self._at_switch)
            case Mark(_, label):
                return _joined(state, self._at_labels[label])
            case Goto(_, label):
                self._at_labels[label] = _joined(self._at_labels[label], self._jumping(statement, state))
                return None
            case Break():
                self._at_breaks = _joined(self._at_breaks, state)
                return None
            case Return():
                return None
        return state

    def _note(self, expression: Expr, state: frozenset[_Unset]) -> None:
        for part in parts(expression):
            if isinstance(part, Name) and (part.variable, False) in state:
                self.doubtful[part.variable] = None
                if (part.variable, True) in state:
                    self.undeclared.add(part.variable)

    def _loop(self, loop: While, state: _State) -> _State:
        outer, self._at_breaks = self._at_breaks, None
        # Only a jump into the body can bring more to its end than the loop began with.
        while (wider := _joined(state, self._body(loop.body, state))) != state:
            state = wider
        self._note(loop.condition, state or frozenset())
        is_endless = isinstance(loop.condition, Constant) and loop.condition.value
        after, self._at_breaks = _joined(self._at_breaks, None if is_endless else state), outer
        return after

    def _switch(self, switch: Switch, state: _State) -> _State:
        outer = self._at_breaks, self._at_switch, self._has_default
        self._at_breaks, self._at_switch, self._has_default = None, self._jumping(switch, state), False
        at_the_end = self._body(switch.body, None)
        after = _joined(_joined(at_the_end, self._at_breaks), None if self._has_default else state)
        self._at_breaks, self._at_switch, self._has_default = outer
        return after

    def _jumping(self, jump: Statement, state: _State) -> _State:
        skipped = self._skipped.get(id(jump), ())
        return state if state is None else state | {(variable, flag) for variable in skipped for flag in (False, True)}


def _joined(first: _State, second: _State) -> _State:
    return second if first is None else first if second is None else first | second


def _without(state: _State, variable: Variable | None, is_declared: bool = False) -> _State:
    return state and state - {(variable, False), (variable, is_declared)}


def _ends_the_run(call: Invoke) -> bool:
    function = called(call)
    return external_called(call) in library.HALTING or (function is not None and function.name in _MODELS_THAT_END)
