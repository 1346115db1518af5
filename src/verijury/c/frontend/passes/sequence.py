"""Side effects leave expressions and become statements. Every loop becomes a `while`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from verijury.c.frontend import build
from verijury.c.frontend.passes.bit_fields import as_stored
from verijury.c.frontend.passes.order import ENDLESS, ORDER_MATTERS, Operand, Order, unsequenced_targets
from verijury.c.frontend.tree import (
    NOWHERE,
    Address,
    Assignment,
    Binary,
    Block,
    Body,
    Braces,
    Break,
    Call,
    Cast,
    Compound,
    Conditional,
    Constant,
    Decay,
    Declare,
    Dereference,
    Evaluate,
    Expr,
    FunctionAddress,
    Gap,
    Goto,
    If,
    Index,
    Invoke,
    Label,
    Literal,
    Loop,
    Mark,
    Member,
    Name,
    Return,
    Statement,
    Storage,
    Store,
    String,
    Switch,
    Unary,
    Unit,
    Update,
    Variable,
    While,
)
from verijury.c.frontend.types import BYTE_POINTER, INT, VOID, Array, Float, Pointer, Record, Signature, is_scalar
from verijury.c.frontend.walk import mentions


def sequence(unit: Unit, order: Order | None) -> Gap | None:
    """Gives the first place where a loop in one operand may hide a failure in another."""
    sequencer = _Sequencer(order)
    for function in unit.definitions:
        function.body = sequencer.body(function.body or ())
    return sequencer.endless


class _Sequencer:
    def __init__(self, order: Order | None) -> None:
        self._order = order
        self.endless: Gap | None = None
        self._at = NOWHERE
        #: The statements that must run before the expression that is being read.
        self._out: list[Statement] = []
        #: The objects of the current statement's compound literals, which live to the end of its block.
        self._literals: list[Statement] = []

    def body(self, body: Body) -> Body:
        outer = self._at, self._out, self._literals
        result: list[Statement] = []
        for statement in body:
            self._at, self._out, self._literals = statement.at, [], []
            lowered = self._statement(statement)
            result += self._literals
            result += lowered
        self._at, self._out, self._literals = outer
        return tuple(result)

    def _statement(self, statement: Statement) -> Sequence[Statement]:
        match statement:
            case Evaluate(_, expression):
                self._discard(expression)
            case If(at, condition, then, otherwise):
                test = self._value(condition)
                self._out.append(If(at, test, self.body(then), self.body(otherwise)))
            case Declare(at, variable, Braces() as value):
                initial = self._value(value)
                if variable not in mentions(tuple(self._out)):
                    return [*self._out, Declare(at, variable, initial)]
                # The variable must exist before the calls that are given its address.
                self._copy(build.name(variable), self._saved(initial))
                return [Declare(at, variable), *_scoped(at, self._out)]
            case Declare(at, variable, value) if value:
                self._assign(Assignment(variable.type, build.name(variable), value), is_used=False)
                return [Declare(at, variable), *_scoped(at, self._out)]
            case Block(at, body):
                return [Block(at, self.body(body))]
            case Loop():
                return self._loop(statement)
            case Switch(at, value, body):
                test = self._value(value)
                self._out.append(Switch(at, test, self.body(body)))
            case Return(at, value) if value:
                self._out.append(Return(at, self._value(value)))
            case _:
                return [statement]
        return _scoped(statement.at, self._out)

    def _loop(self, loop: Loop) -> Sequence[Statement]:
        at, body = loop.at, self.body(loop.body)
        with self._apart() as testing:
            condition = self._value(loop.condition)
        with self._apart() as stepping:
            if loop.step:
                self._discard(loop.step)
        rest = [*([Mark(at, loop.continued)] if loop.continued else []), *_scoped(at, stepping)]
        is_never = isinstance(condition, Constant) and not condition.value and not testing
        if is_never and not loop.tests_first:
            end = Label("done")
            once = _with_breaks_to(end, body)
            return [Block(at, once), *rest, *([Mark(at, end)] if once != body else [])]
        is_always = isinstance(condition, Constant) and condition.value and not testing
        if (loop.tests_first and not testing) or is_always:
            return [While(at, condition, (*_scoped(at, body), *rest) if rest else body)]
        test = _scoped(at, [*testing, If(at, build.negation(condition), (Break(at),))])
        if loop.tests_first:
            return [While(at, build.ONE, (*test, *_scoped(at, body), *rest))]
        return [While(at, build.ONE, (*_scoped(at, body), *rest, *test))]

    @contextmanager
    def _apart(self) -> Iterator[list[Statement]]:
        """For code that runs only sometimes."""
        outer, self._out = self._out, []
        yield self._out
        self._out = outer

    def _saved(self, value: Expr) -> Expr:
        if isinstance(value, Constant):
            return value
        kept = build.temporary(value.type)
        self._out.append(Declare(self._at, kept, value))
        return build.name(kept)

    def _value(self, expression: Expr) -> Expr:
        """What is left of the expression once its side effects are statements."""
        match expression:
            case Name() | Constant() | FunctionAddress() | String():
                return expression
            case Cast(type, operand):
                return Cast(type, self._value(operand))
            case Binary(_, "&&" | "||"):
                return self._logical(expression)
            case Binary(type, operator, left, right):
                return Binary(type, operator, *self._unordered([Operand(left), Operand(right)]))
            case Member(type, whole, field):
                return Member(type, self._value(whole), field)
            case Index() | Dereference():
                return self._place(expression)
            case Address(_, place):
                return build.converted(build.address(self._place(place)), expression.type)
            case Decay(_, array):
                return build.decay(self._place(array))
            case Unary(type, operator, operand):
                return Unary(type, operator, self._value(operand))
            case Call(type):
                result = build.temporary(type)
                self._out.append(Declare(self._at, result))
                self._call(expression, result)
                return build.name(result)
            case Assignment():
                return self._assign(expression, is_used=True)
            case Update():
                return self._update(expression, is_used=True)
            case Conditional():
                return self._conditional(expression)
            case Compound(_, body, last):
                assert last
                self._inline(body)
                return self._value(last)
            case Braces(type, keys, values):
                return Braces(type, keys, tuple(self._unordered([Operand(value) for value in values])))
            case Literal(_, value):
                return self._saved(self._value(value))

    def _place(self, place: Expr) -> Expr:
        match place:
            case Member(type, whole, field):
                return Member(type, self._place(whole), field)
            case Dereference(type, pointer):
                return Dereference(type, self._value(pointer))
            case Index(type, base, subscript):
                return Index(type, *self._unordered([Operand(base, isinstance(base.type, Array)), Operand(subscript)]))
            case Literal(type, value):
                self._literals.append(Declare(self._at, variable := Variable("literal", type)))
                self._copy(build.name(variable), self._saved(self._value(value)))
                return build.name(variable)
        return self._value(place)

    def _copy(self, target: Expr, source: Expr) -> None:
        if isinstance(target.type, Array):
            assert isinstance(target.type.length, int)
            for n in range(target.type.length):
                self._copy(build.index(target, Constant(INT, n)), build.index(source, Constant(INT, n)))
        else:
            self._out.append(Store(self._at, target, source))

    def _unordered(self, unordered: Sequence[Operand]) -> list[Expr]:
        """In this order, unless one of them has to come last."""
        start = len(self._out)
        values, ends = [], []
        for operand in unordered:
            values.append(self._place(operand.expression) if operand.is_place else self._value(operand.expression))
            ends.append(len(self._out))
        if len(self._out) == start or self._order is None:
            return values
        verdict = self._order.judge(unordered)
        if verdict.matters:
            self._out.insert(start, Gap(self._at, ORDER_MATTERS))
        if verdict.is_endless:
            self.endless = self.endless or Gap(self._at, ENDLESS)
        if (last := verdict.last) is not None:
            span = slice(ends[last - 1] if last else start, ends[last])
            postponed = self._out[span]
            del self._out[span]
            for number, (operand, value) in enumerate(zip(unordered, values, strict=True)):
                if number != last:
                    (self._discard_place if operand.is_place else self._discard)(value)
            self._out += postponed
        return values

    def _inline(self, body: Body) -> None:
        for statement in body:
            match statement:
                case Evaluate(_, expression):
                    self._discard(expression)
                case Declare(at, variable, value):
                    self._out.append(Declare(at, variable, value and self._value(value)))
                case _:
                    self._out += self.body((statement,))

    def _logical(self, expression: Binary) -> Expr:
        left = self._value(expression.left)
        with self._apart() as sometimes:
            right = self._value(expression.right)
        if not sometimes:
            return Binary(INT, expression.operator, left, right)
        holds = build.temporary(INT)
        goes_on = build.name(holds) if expression.operator == "&&" else build.negation(build.name(holds))
        self._out.append(Declare(self._at, holds, build.truth(left)))
        self._out.append(If(self._at, goes_on, (*sometimes, Store(self._at, build.name(holds), build.truth(right)))))
        return build.name(holds)

    def _conditional(self, expression: Conditional) -> Expr:
        condition = self._value(expression.condition)
        with self._apart() as first:
            then = self._value(expression.then)
        with self._apart() as second:
            otherwise = self._value(expression.otherwise)
        if not first and not second and is_scalar(expression.type):
            return Conditional(expression.type, condition, then, otherwise)
        at, chosen = self._at, build.name(build.temporary(expression.type))
        self._out.append(Declare(at, chosen.variable))
        self._out.append(If(at, condition, (*first, Store(at, chosen, then)), (*second, Store(at, chosen, otherwise))))
        return chosen

    def _call(self, call: Call, result: Variable | None) -> None:
        """GCC evaluates arguments from right to left. To do the same lets more alarms be replayed."""
        *arguments, callee = self._unordered([Operand(one) for one in (*reversed(call.arguments), call.callee)])
        self._out.append(Invoke(call.at, result, callee, tuple(reversed(arguments))))

    def _assign(self, assignment: Assignment, is_used: bool) -> Expr:
        target, value = assignment.target, assignment.value
        if isinstance(target, Name):
            variable = target.variable
            if isinstance(value, Call) and variable.storage is Storage.AUTOMATIC and not variable.is_addressed:
                self._call(value, variable)
                return target
            start, place, stored = len(self._out), self._place(target), self._value(value)
            if len(self._out) > start and self._order and variable in unsequenced_targets(value):
                self._out.insert(start, Gap(self._at, ORDER_MATTERS))
        else:
            place, stored = self._unordered([Operand(target, is_place=True), Operand(value)])
        return self._store(place, stored, is_used)

    def _store(self, place: Expr, value: Expr, is_used: bool) -> Expr:
        """The value of an assignment is not read back, as the store may change which object the place is."""
        if is_used and isinstance(value, Cast) and isinstance(value.operand.type, Float):
            # The conversion stays in the store, where its check knows the width of a bit-field.
            value = Cast(value.type, self._saved(value.operand))
        elif is_used:
            value = self._saved(value)
        self._out.append(Store(self._at, place, value))
        return as_stored(value, place)

    def _update(self, update: Update, is_used: bool) -> Expr:
        place, operand = self._unordered([Operand(update.target), Operand(update.operand)])
        old = self._saved(place) if is_used and update.gives_old_value else place
        computed = operand.type
        if isinstance(place.type, Pointer):
            has_no_size = place.type.target == VOID or isinstance(place.type.target, Signature)
            computed = BYTE_POINTER if has_no_size else place.type
        elif update.operator in ("<<", ">>"):
            computed = build.promoted_type(place)
        new = build.converted(Binary(computed, update.operator, build.converted(old, computed), operand), place.type)
        stored = self._store(place, new, is_used and not update.gives_old_value)
        return old if update.gives_old_value else stored

    def _discard(self, expression: Expr) -> None:
        """What may fail is still evaluated."""
        match expression:
            case Assignment():
                self._assign(expression, is_used=False)
            case Call(_, FunctionAddress(_, function)) if function.name == "__builtin_va_arg":
                self._value(expression)
            case Call():
                self._call(expression, None)
            case Update():
                self._update(expression, is_used=False)
            case Compound(_, body, last):
                self._inline(body)
                if last:
                    self._discard(last)
            case Conditional(_, condition, then, otherwise):
                self._branch(condition, then, otherwise)
            case Binary(_, "&&", left, right):
                self._branch(left, right, build.ZERO)
            case Binary(_, "||", left, right):
                self._branch(left, build.ZERO, right)
            case Name() | Constant() | FunctionAddress() | String():
                pass
            case Cast(_, operand) | Literal(_, operand):
                self._discard(operand)
            case Braces(_, _, values):
                for value in values:
                    self._discard(value)
            case Address(_, place) | Decay(_, place):
                self._discard_place(place)
            case _ if is_scalar(expression.type) or (isinstance(expression.type, Record) and expression.type.fields):
                self._saved(self._value(expression))
            case _:
                self._discard_place(expression)

    def _discard_place(self, place: Expr) -> None:
        match place:
            case Member(_, whole):
                self._discard_place(whole)
            case Index(_, base, subscript):
                (self._discard_place if isinstance(base.type, Array) else self._discard)(base)
                self._discard(subscript)
            case Dereference(_, pointer):
                self._discard(pointer)
            case _:
                self._discard(place)

    def _branch(self, condition: Expr, then: Expr, otherwise: Expr) -> None:
        test = self._value(condition)
        with self._apart() as first:
            self._discard(then)
        with self._apart() as second:
            self._discard(otherwise)
        if first:
            self._out.append(If(self._at, test, tuple(first), tuple(second)))
        elif second:
            self._out.append(If(self._at, build.negation(test), tuple(second)))
        else:
            self._discard(test)


def _scoped(at: int, body: Sequence[Statement]) -> Sequence[Statement]:
    """Temporaries get a block of their own, so that no `goto` jumps past their declarations."""
    return [Block(at, tuple(body))] if any(isinstance(one, Declare) for one in body) else body


def _with_breaks_to(label: Label, body: Body) -> Body:
    result: list[Statement] = []
    for statement in body:
        match statement:
            case Break(at):
                statement = Goto(at, label)
            case If(at, condition, then, otherwise):
                statement = If(at, condition, _with_breaks_to(label, then), _with_breaks_to(label, otherwise))
            case Block(at, inner):
                statement = Block(at, _with_breaks_to(label, inner))
        result.append(statement)
    return tuple(result)
