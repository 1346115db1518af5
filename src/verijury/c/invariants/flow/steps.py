"""From the statements of a function in core C to its steps. This part is trusted."""

from collections import defaultdict

from verijury.c.frontend import tree
from verijury.c.frontend.marked import CLAIM, Head
from verijury.c.frontend.protocol import GAP
from verijury.c.frontend.walk import called, external_called
from verijury.c.invariants.flow.graph import START, Claim, Function, Point, Step, reachable
from verijury.c.invariants.flow.translation import Translation
from verijury.c.invariants.terms.expression import Expr, Scope, Variable, binary, read
from verijury.c.invariants.terms.types import VOID


def graph_of(definition: tree.Function, translation: Translation) -> Function:
    return _Builder(definition, translation).finished(definition.body or ())


class _Builder:
    def __init__(self, definition: tree.Function, translation: Translation) -> None:
        self._terms, name = translation, definition.name
        parameters = [translation.variables[parameter] for parameter in definition.parameters]
        result = Variable("\\result", translation.type(definition.type.result), function=name)
        for parameter in parameters:
            parameter.function = name
        self._function = Function(name, parameters, result, definition.at, definition.type.is_variadic)
        #: The step that comes next, and the position of the statement that is being read.
        self._here, self._position = self._function.entry, START
        self._targets: dict[tree.Label, Step] = defaultdict(Step)
        self._marks: dict[tree.Label, Point] = {}
        self._gotos: list[tuple[int, tree.Label]] = []
        #: Each head, with the position at which its loop begins.
        self._heads: dict[Point, int] = {}
        #: The position and the offset of each loop that is being read.
        self._loops: list[tuple[int, int]] = []
        self._breaks: list[Step] = []
        self._cases: list[list[tuple[int, Expr | None, Step]]] = []
        #: The point of each mark, by the step that follows it.
        self._after_marks: dict[Step, Point] = {}
        self._temporaries = _Temporaries()

    def finished(self, body: tree.Body) -> Function:
        function = self._function
        self._body(body)
        self._jump(function.exit)
        for position, label in self._gotos:
            mark = self._marks[label]
            function.jumps.append((position, mark.position))
            if mark.position < position:
                self._heads[mark] = mark.position
        function.heads = sorted(self._heads, key=self._heads.__getitem__)
        function.steps = reachable(function.entry)
        return function

    def _body(self, body: tree.Body) -> None:
        first, declared = self._position + 1, []
        pending = list(reversed(body))
        while pending:
            statement = pending.pop()
            self._position += 1
            if isinstance(statement, tree.Declare):
                declared.append((self._terms.variables[statement.variable], self._position))
                value = self._first_value(statement, pending[-1]) if pending else None
                self._declare(statement, value)
                if value:
                    pending.pop()
                    self._position += 1
            else:
                self._statement(statement)
        for variable, position in declared:
            variable.function, variable.scope = self._function.name, Scope(first, position, self._position + 1)

    def _first_value(self, declaration: tree.Declare, following: tree.Statement) -> Expr | None:
        """The value that the next statement gives a new variable. Then the two make one step."""
        variable = declaration.variable
        match following:
            case tree.Store(_, tree.Name(_, target), stored) if target is variable:
                value = self._terms.assigned(stored)
            case tree.Invoke(_, result) if result is variable:
                value = self._call(following)
            case _:
                return None
        return None if declaration.value or self._terms.variables[variable] in value.variables else value

    def _declare(self, declaration: tree.Declare, value: Expr | None) -> None:
        if declaration.value:
            value = self._terms.assigned(declaration.value)
        variable = self._terms.variables[declaration.variable]
        self._evaluate(declaration.at, Expr("declare", VOID, (value,) if value else (), variable))

    def _statement(self, statement: tree.Statement) -> None:
        terms = self._terms
        match statement:
            case tree.Store(at, target, value):
                self._evaluate(at, _assignment(terms.term(target), terms.assigned(value)))
            case tree.Invoke() if external_called(statement) == CLAIM:
                self._claim(statement)
            case tree.Invoke(at, result):
                call = self._call(statement)
                self._evaluate(at, _assignment(read(terms.variables[result]), call) if result else call)
            case tree.Gap(at):
                self._evaluate(at, Expr("call", VOID, (), GAP))
            case tree.Return(at, value):
                if value:
                    self._evaluate(at, _assignment(read(self._function.result), terms.assigned(value)))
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
                self._enter(Step())
                self._cases[-1].append((self._position, terms.assigned(value) if value else None, self._here))
            case tree.Mark():
                self._mark(statement)
            case tree.Goto(_, label):
                self._gotos.append((self._position, label))
                self._jump(self._targets[label])
            case tree.Break():
                self._jump(self._breaks[-1])
            case _:
                raise AssertionError(f"{type(statement).__name__} is no statement of core C")

    def _call(self, call: tree.Invoke) -> Expr:
        """The name of a call through a pointer is empty, and the pointer is its first operand."""
        terms = self._terms
        if (function := called(call)) is None:
            type = terms.type(call.result.type) if call.result else VOID
            return Expr("call", type, tuple(map(terms.term, (call.callee, *call.arguments))), "")
        arguments = map(terms.term if function.body is None else terms.assigned, call.arguments)
        return Expr("call", terms.type(function.type.result), tuple(arguments), function.name)

    def _claim(self, call: tree.Invoke) -> None:
        """One that follows a mark at once is at that mark, which may be the head of a loop."""
        number, condition = call.arguments
        assert isinstance(number, tree.Constant)
        point = self._after_marks.get(self._here)
        if point is None:
            point = Point(self._here, self._position, call.at)
            self._enter(Step())
        self._function.claims[int(number.value)] = Claim(point, self._terms.assigned(condition))

    def _note(self, at: int, expression: Expr) -> None:
        self._here.expression, self._here.as_written = expression, self._temporaries.as_written(expression)
        if not self._loops or self._loops[-1][1] != at:
            self._function.statements.append(Point(self._here, self._position, at))

    def _evaluate(self, at: int, expression: Expr) -> None:
        self._note(at, expression)
        self._enter(Step())

    def _enter(self, step: Step) -> None:
        self._here.successors, self._here = [step], step

    def _jump(self, step: Step) -> None:
        self._here.successors, self._here = [step], Step()

    def _branch(self, at: int, condition: tree.Expr, then: Step, otherwise: Step) -> None:
        while isinstance(condition, tree.Unary) and condition.operator == "!":
            condition, then, otherwise = condition.operand, otherwise, then
        if isinstance(condition, tree.Constant):
            self._here.successors = [then if condition.value else otherwise]
        else:
            self._note(at, self._terms.promoted(condition))
            self._here.successors = [then, otherwise]

    def _if(self, statement: tree.If) -> None:
        then, otherwise, after = Step(), Step(), Step()
        self._branch(statement.at, statement.condition, then, otherwise)
        for start, body in ((then, statement.then), (otherwise, statement.otherwise)):
            self._here = start
            self._body(body)
            self._jump(after)
        self._here = after

    def _while(self, loop: tree.While) -> None:
        top, body, after = Step(), Step(), Step()
        self._loops.append((self._position, loop.at))
        self._breaks.append(after)
        self._enter(top)
        self._branch(loop.at, loop.condition, body, after)
        self._here = body
        self._body(loop.body)
        self._jump(top)
        self._loops.pop()
        self._here = self._breaks.pop()

    def _switch(self, switch: tree.Switch) -> None:
        value, position, test = self._terms.promoted(switch.value), self._position, self._here
        self._here = Step()
        self._breaks.append(Step())
        self._cases.append([])
        self._body(switch.body)
        default = after = self._breaks.pop()
        self._jump(after)
        for target, case, step in self._cases.pop():
            self._function.jumps.append((position, target))
            if case is None:
                default = step
            else:
                test.expression = binary("==", value, case)
                test.as_written = self._temporaries.as_written(test.expression)
                test.successors = [step, Step()]
                test = test.successors[1]
        test.successors, self._here = [default], after

    def _mark(self, mark: tree.Mark) -> None:
        self._enter(self._targets[mark.label])
        point = self._marks[mark.label] = Point(self._here, self._position, mark.at)
        if isinstance(mark.label, Head):
            self._heads[point] = self._loops[-1][0]
        self._enter(Step())
        self._after_marks[self._here] = point


class _Temporaries:
    """What each temporary that is set once stands for. It may be wrong where the variables in that have changed."""

    def __init__(self) -> None:
        self._sources: dict[Expr, Expr] = {}
        self._set: set[Expr] = set()

    def as_written(self, expression: Expr) -> Expr:
        """It must be given the steps in the order of the text."""
        if expression.op not in ("=", "declare") or not expression.args:
            return self._replaced(expression)
        target = expression.args[0] if expression.op == "=" else read(expression.value)
        given = expression.args[-1]
        value = self._replaced(given)
        if target.op == "variable" and not target.value.name:
            self._sources.pop(target, None)
            if target not in self._set and value.is_pure:
                self._sources[target] = value
            self._set.add(target)
        elif given in self._sources and target.op == "variable":
            # As in `a[++i]`, which is about the new `i`.
            self._sources[given] = target
        operands = (self._replaced(target), value) if expression.op == "=" else (value,)
        return Expr(expression.op, expression.type, operands, expression.value)

    def _replaced(self, expression: Expr) -> Expr:
        has_temporaries = any(part in self._sources for part in expression.walk() if part.op == "variable")
        return expression.replaced(self._sources) if has_temporaries else expression


def _assignment(target: Expr, value: Expr) -> Expr:
    return Expr("=", target.type, (target, value))
