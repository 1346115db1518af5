"""From the statements of a function in core C to its control-flow graph. This part is trusted."""

from collections import defaultdict, deque
from typing import NamedTuple

from verijury.c.frontend import tree
from verijury.c.frontend.marked import CLAIM, Head
from verijury.c.frontend.protocol import GAP
from verijury.c.frontend.walk import called, external_called
from verijury.c.invariants.flow.graph import START, Claim, Function, Jump, Point, Step, reachable
from verijury.c.invariants.flow.translation import Translation
from verijury.c.invariants.terms.constructors import binary
from verijury.c.invariants.terms.expression import Assign, Call, Declare, Expr, Read
from verijury.c.invariants.terms.types import VOID, Scope, Variable


def graph_of(definition: tree.Function, translation: Translation) -> Function:
    """It also gives each local variable its function and its scope."""
    return _Builder(definition, translation).build(definition.body or ())


class _Loop(NamedTuple):
    position: int
    at: int


class _Case(NamedTuple):
    position: int
    #: None for the default.
    value: Expr | None
    step: Step


class _Builder:
    """It numbers the statements as `Rewriting` does, since that puts code in by these positions."""

    def __init__(self, definition: tree.Function, translation: Translation) -> None:
        self._terms = translation
        name = definition.name
        parameters = [translation.variables[parameter] for parameter in definition.parameters]
        for parameter in parameters:
            parameter.function = name
        result = Variable("\\result", translation.type(definition.type.result), function=name)
        self._function = Function(name, parameters, result, definition.at, definition.type.is_variadic)
        #: The step that is still empty, and that the next statement fills.
        self._current = self._function.entry
        #: The position of the statement that is being read.
        self._position = START
        self._label_steps: dict[tree.Label, Step] = defaultdict(Step)
        self._label_points: dict[tree.Label, Point] = {}
        #: The point of each label, by the step that follows it.
        self._labels_before: dict[Step, Point] = {}
        #: The label of each goto, by the goto's position.
        self._gotos: dict[int, tree.Label] = {}
        #: Each head, with the position at which its loop begins.
        self._heads: dict[Point, int] = {}
        # These three are stacks, with an entry for each loop or switch around the statement that is being read.
        self._loops: list[_Loop] = []
        self._break_targets: list[Step] = []
        self._cases: list[list[_Case]] = []
        self._temporaries = _Temporaries()

    def build(self, body: tree.Body) -> Function:
        function = self._function
        self._body(body)
        self._jump(function.exit)
        for position, label in self._gotos.items():
            target = self._label_points[label]
            function.jumps.append(Jump(position, target.position))
            if target.position < position:
                self._heads[target] = target.position
        function.heads = sorted(self._heads, key=lambda head: self._heads[head])
        function.steps = reachable(function.entry)
        return function

    def _body(self, body: tree.Body) -> None:
        block_start = self._position + 1
        declared_at: dict[Variable, int] = {}
        pending = deque(body)
        while pending:
            statement = pending.popleft()
            self._position += 1
            if not isinstance(statement, tree.Declare):
                self._statement(statement)
                continue
            variable = self._terms.variables[statement.variable]
            declared_at[variable] = self._position
            if statement.value:
                self._evaluate(statement.at, Declare(variable, self._terms.assigned(statement.value)))
            elif pending and (value := self._value_stored(statement.variable, pending[0])):
                # The declaration and the store after it make one step.
                self._evaluate(statement.at, Declare(variable, value))
                pending.popleft()
                self._position += 1
            else:
                self._evaluate(statement.at, Declare(variable, None))
        for variable, position in declared_at.items():
            variable.function = self._function.name
            variable.scope = Scope(block_start, position, self._position + 1)

    def _value_stored(self, variable: tree.Variable, statement: tree.Statement) -> Expr | None:
        """The value that the statement gives the variable, unless that value reads the variable."""
        match statement:
            case tree.Store(_, tree.Name(_, target), stored) if target is variable:
                value = self._terms.assigned(stored)
            case tree.Invoke(_, result) if result is variable:
                value = self._call(statement)
            case _:
                return None
        return None if self._terms.variables[variable] in value.variables else value

    def _statement(self, statement: tree.Statement) -> None:
        terms = self._terms
        match statement:
            case tree.Store(at, target, value):
                self._evaluate(at, Assign(terms.term(target), terms.assigned(value)))
            case tree.Invoke() if external_called(statement) == CLAIM:
                self._claim(statement)
            case tree.Invoke(at, result):
                call = self._call(statement)
                self._evaluate(at, Assign(Read(terms.variables[result]), call) if result else call)
            case tree.Gap(at):
                self._evaluate(at, Call(GAP, (), VOID))
            case tree.Return(at, value):
                if value:
                    self._evaluate(at, Assign(Read(self._function.result), terms.assigned(value)))
                self._jump(self._function.exit)
            case tree.Block(_, body):
                self._body(body)
            case tree.If():
                self._if(statement)
            case tree.While():
                self._while(statement)
            case tree.Switch():
                self._switch(statement)
            case tree.Case(_, value, None):
                self._continue_at(Step())
                self._cases[-1].append(_Case(self._position, terms.assigned(value) if value else None, self._current))
            case tree.Mark():
                self._label(statement)
            case tree.Goto(_, label):
                self._gotos[self._position] = label
                self._jump(self._label_steps[label])
            case tree.Break():
                self._jump(self._break_targets[-1])
            case _:
                raise AssertionError(f"{type(statement).__name__} is no statement of core C")

    def _call(self, call: tree.Invoke) -> Call:
        terms = self._terms
        function = called(call)
        if function is None:
            type = terms.type(call.result.type) if call.result else VOID
            return Call("", tuple(map(terms.term, (call.callee, *call.arguments))), type)
        # Only a function with a body has parameters among the terms, whose types say how to convert the arguments.
        translate = terms.term if function.body is None else terms.assigned
        return Call(function.name, tuple(map(translate, call.arguments)), terms.type(function.type.result))

    def _claim(self, call: tree.Invoke) -> None:
        """A claim that directly follows a label is at that label, which may be the head of a loop."""
        number, condition = call.arguments
        assert isinstance(number, tree.Constant)
        point = self._labels_before.get(self._current)
        if point is None:
            point = Point(self._current, self._position, call.at)
            self._continue_at(Step())
        self._function.claims[int(number.value)] = Claim(point, self._terms.assigned(condition))

    def _fill(self, step: Step, expression: Expr) -> None:
        step.expression = expression
        step.as_written = self._temporaries.as_written(expression)

    def _fill_current(self, at: int, expression: Expr) -> None:
        self._fill(self._current, expression)
        # The condition and the increment of a loop have the loop's own offset.
        is_loop_control = bool(self._loops) and self._loops[-1].at == at
        if not is_loop_control:
            self._function.statements.append(Point(self._current, self._position, at))

    def _evaluate(self, at: int, expression: Expr) -> None:
        self._fill_current(at, expression)
        self._continue_at(Step())

    def _continue_at(self, step: Step) -> None:
        self._current.successors = [step]
        self._current = step

    def _jump(self, target: Step) -> None:
        """The statements that follow get a step that nothing leads to."""
        self._current.successors = [target]
        self._current = Step()

    def _branch(self, at: int, condition: tree.Expr, then: Step, otherwise: Step) -> None:
        while isinstance(condition, tree.Unary) and condition.operator == "!":
            condition = condition.operand
            then, otherwise = otherwise, then
        if isinstance(condition, tree.Constant):
            self._current.successors = [then if condition.value else otherwise]
        else:
            self._fill_current(at, self._terms.promoted(condition))
            self._current.successors = [then, otherwise]

    def _body_between(self, start: Step, body: tree.Body, end: Step) -> None:
        self._current = start
        self._body(body)
        self._jump(end)

    def _if(self, statement: tree.If) -> None:
        then, otherwise, after = Step(), Step(), Step()
        self._branch(statement.at, statement.condition, then, otherwise)
        self._body_between(then, statement.then, after)
        self._body_between(otherwise, statement.otherwise, after)
        self._current = after

    def _while(self, loop: tree.While) -> None:
        test, body, after = Step(), Step(), Step()
        self._loops.append(_Loop(self._position, loop.at))
        self._break_targets.append(after)
        self._continue_at(test)
        self._branch(loop.at, loop.condition, body, after)
        self._body_between(body, loop.body, test)
        self._loops.pop()
        self._break_targets.pop()
        self._current = after

    def _switch(self, switch: tree.Switch) -> None:
        """It becomes a chain of branches, one for each case."""
        value = self._terms.promoted(switch.value)
        position = self._position
        test = self._current
        after = Step()
        self._break_targets.append(after)
        self._cases.append([])
        self._body_between(Step(), switch.body, after)
        self._break_targets.pop()
        default = after
        for case in self._cases.pop():
            self._function.jumps.append(Jump(position, case.position))
            if case.value is None:
                default = case.step
            else:
                next_test = Step()
                self._fill(test, binary("==", value, case.value))
                test.successors = [case.step, next_test]
                test = next_test
        test.successors = [default]
        self._current = after

    def _label(self, mark: tree.Mark) -> None:
        self._continue_at(self._label_steps[mark.label])
        point = Point(self._current, self._position, mark.at)
        self._label_points[mark.label] = point
        if isinstance(mark.label, Head):
            self._heads[point] = self._loops[-1].position
        self._continue_at(Step())
        self._labels_before[self._current] = point


class _Temporaries:
    """Replaces each temporary that is set once by its value, to recover what the user wrote.

    The result is wrong if a variable in that value has changed since, so it serves only for guessing.
    """

    def __init__(self) -> None:
        self._values: dict[Expr, Expr] = {}
        self._already_set: set[Expr] = set()

    def as_written(self, expression: Expr) -> Expr:
        """It must be given the expressions of the steps in the order of the text."""
        match expression:
            case Assign(target, value):
                written_value = self._record_store(target, value)
                return Assign(self._replaced(target), written_value)
            case Declare(variable, Expr() as value):
                return Declare(variable, self._record_store(Read(variable), value))
        return self._replaced(expression)

    def _record_store(self, target: Expr, value: Expr) -> Expr:
        """Returns the value as it was written."""
        written_value = self._replaced(value)
        if isinstance(target, Read) and not target.variable.name:
            self._values.pop(target, None)
            if target not in self._already_set and written_value.is_pure:
                self._values[target] = written_value
            self._already_set.add(target)
        elif isinstance(target, Read) and value in self._values:
            # From here on the temporary equals the variable, as in `a[++i]`, which is about the new `i`.
            self._values[value] = target
        return written_value

    def _replaced(self, expression: Expr) -> Expr:
        has_temporaries = any(part in self._values for part in expression.walk() if isinstance(part, Read))
        return expression.replaced(self._values) if has_temporaries else expression
