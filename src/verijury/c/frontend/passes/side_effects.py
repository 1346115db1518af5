"""For `sequence`: taking the side effects out of the expressions of one statement."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from verijury.c.frontend import build
from verijury.c.frontend.calls import VA_ARG
from verijury.c.frontend.passes.bit_fields import as_stored
from verijury.c.frontend.passes.order import ORDER_MATTERS, Operand, Order, unsequenced_targets
from verijury.c.frontend.tree import (
    Address,
    Assignment,
    Binary,
    Body,
    Braces,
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
    If,
    Index,
    Invoke,
    Literal,
    Member,
    Name,
    Statement,
    Storage,
    Store,
    String,
    Unary,
    Update,
    Variable,
)
from verijury.c.frontend.types import BYTE_POINTER, INT, Array, Float, Pointer, Record, Type, is_scalar, steps_in_bytes


class SideEffects:
    """Each method adds the side effects that it finds to `statements`, and gives the pure expression that is left.

    `at` is the offset of the statement. `sequenced` does the whole pass on the statements within an expression.
    """

    def __init__(self, at: int, order: Order | None, sequenced: Callable[[Body], Body]) -> None:
        self._at = at
        self._order = order
        self._sequenced = sequenced
        #: What must run before the expressions that have been given are evaluated.
        self.statements: list[Statement] = []
        #: The declarations of the objects of compound literals, which live to the end of the statement's block.
        self.literals: list[Statement] = []

    @contextmanager
    def apart(self) -> Iterator[list[Statement]]:
        """Collect statements in a list of their own, for code that runs only sometimes."""
        outer = self.statements
        self.statements = []
        yield self.statements
        self.statements = outer

    def saved(self, value: Expr) -> Expr:
        """The value as it is at this point, whatever later statements change."""
        if isinstance(value, Constant):
            return value
        kept = build.temporary(value.type)
        self.statements.append(Declare(self._at, kept, value))
        return build.name(kept)

    def copy(self, target: Expr, source: Expr) -> None:
        """An array cannot be assigned, so it is copied element by element."""
        if not isinstance(target.type, Array):
            self.statements.append(Store(self._at, target, source))
            return
        assert isinstance(target.type.length, int)
        for position in range(target.type.length):
            index = Constant(INT, position)
            self.copy(build.index(target, index), build.index(source, index))

    # Expressions whose value is used.

    def value(self, expression: Expr) -> Expr:
        match expression:
            case Name() | Constant() | FunctionAddress() | String():
                return expression
            case Cast(type, operand):
                return Cast(type, self.value(operand))
            case Binary(_, "&&" | "||"):
                return self._logical(expression)
            case Binary(type, operator, left, right):
                left, right = self._unordered([Operand(left), Operand(right)])
                return Binary(type, operator, left, right)
            case Member(type, whole, field):
                return Member(type, self.value(whole), field)
            case Index() | Dereference():
                return self._place(expression)
            case Address(type, place):
                return build.converted(build.address(self._place(place)), type)
            case Decay(_, array):
                return build.decay(self._place(array))
            case Unary(type, operator, operand):
                return Unary(type, operator, self.value(operand))
            case Call(type):
                result = build.temporary(type)
                self.statements.append(Declare(self._at, result))
                self._call(expression, result)
                return build.name(result)
            case Assignment():
                return self._assign(expression, is_used=True)
            case Update():
                return self._update(expression, is_used=True)
            case Conditional():
                return self._conditional(expression)
            case Compound(_, body, last):
                assert last, "only a void expression has no last value"
                self._inline(body)
                return self.value(last)
            case Braces(type, keys, values):
                return Braces(type, keys, tuple(self._unordered([Operand(value) for value in values])))
            case Literal(_, value):
                return self.saved(self.value(value))

    def _place(self, place: Expr) -> Expr:
        """Unlike `value`, this gives a compound literal an object, to which a pointer may then lead."""
        match place:
            case Member(type, whole, field):
                return Member(type, self._place(whole), field)
            case Dereference(type, pointer):
                return Dereference(type, self.value(pointer))
            case Index(type, base, subscript):
                is_array = isinstance(base.type, Array)
                base, subscript = self._unordered([Operand(base, is_place=is_array), Operand(subscript)])
                return Index(type, base, subscript)
            case Literal(type, value):
                literal = Variable("literal", type)
                self.literals.append(Declare(self._at, literal))
                self.copy(build.name(literal), self.saved(self.value(value)))
                return build.name(literal)
        return self.value(place)

    def _inline(self, body: Body) -> None:
        """The declarations of a `Compound` get no block of their own, as its value may name their variables."""
        for statement in body:
            match statement:
                case Evaluate(_, expression):
                    self.discard(expression)
                case Declare(at, variable, value) if value:
                    initial = self.value(value)
                    self.statements.append(Declare(at, variable, initial))
                case _:
                    self.statements += self._sequenced((statement,))

    def _logical(self, expression: Binary) -> Expr:
        left = self.value(expression.left)
        with self.apart() as of_the_right:
            right = self.value(expression.right)
        if not of_the_right:
            return Binary(INT, expression.operator, left, right)
        at = self._at
        holds = build.name(build.temporary(INT))
        needs_the_right = holds if expression.operator == "&&" else build.negation(holds)
        self.statements.append(Declare(at, holds.variable, build.truth(left)))
        self.statements.append(If(at, needs_the_right, (*of_the_right, Store(at, holds, build.truth(right)))))
        return holds

    def _conditional(self, expression: Conditional) -> Expr:
        condition = self.value(expression.condition)
        with self.apart() as if_true:
            then = self.value(expression.then)
        with self.apart() as if_false:
            otherwise = self.value(expression.otherwise)
        if not if_true and not if_false and is_scalar(expression.type):
            return Conditional(expression.type, condition, then, otherwise)
        at = self._at
        chosen = build.name(build.temporary(expression.type))
        if_true.append(Store(at, chosen, then))
        if_false.append(Store(at, chosen, otherwise))
        self.statements += [Declare(at, chosen.variable), If(at, condition, tuple(if_true), tuple(if_false))]
        return chosen

    # Operands that C leaves unordered.

    def _unordered(self, unordered: Sequence[Operand]) -> list[Expr]:
        """They are evaluated in this order, unless one of them has to come last."""
        values = []
        # The statements of the operand with the number n lie between the bounds n and n + 1.
        bounds = [len(self.statements)]
        for operand in unordered:
            values.append(self._place(operand.expression) if operand.is_place else self.value(operand.expression))
            bounds.append(len(self.statements))
        start = bounds[0]
        if len(self.statements) == start or self._order is None:
            return values
        ordering = self._order.judge(unordered)
        if ordering.is_endless:
            self._order.note_endless(self._at)
        if ordering.last is not None:
            of_the_last = slice(bounds[ordering.last], bounds[ordering.last + 1])
            postponed = self.statements[of_the_last]
            del self.statements[of_the_last]
            # What is left of the others may fail too, as a division does, so that is evaluated before it as well.
            for number, (operand, value) in enumerate(zip(unordered, values, strict=True)):
                if number != ordering.last:
                    self._discard_operand(operand._replace(expression=value))
            self.statements += postponed
        if ordering.matters:
            self.statements.insert(start, Gap(self._at, ORDER_MATTERS))
        return values

    # Calls and assignments.

    def _call(self, call: Call, result: Variable | None) -> None:
        """GCC evaluates arguments from right to left. To do the same lets more alarms be replayed."""
        right_to_left = [*reversed(call.arguments), call.callee]
        *arguments, callee = self._unordered([Operand(expression) for expression in right_to_left])
        self.statements.append(Invoke(call.at, result, callee, tuple(reversed(arguments))))

    def _assign(self, assignment: Assignment, *, is_used: bool) -> Expr:
        target, value = assignment.target, assignment.value
        if not isinstance(target, Name):
            place, stored = self._unordered([Operand(target, is_place=True), Operand(value)])
            return self._store(place, stored, is_used=is_used)
        variable = target.variable
        if isinstance(value, Call) and variable.storage is Storage.AUTOMATIC and not variable.is_addressed:
            # No callee can see this variable, so it takes the result without a temporary.
            self._call(value, variable)
            return target
        start = len(self.statements)
        stored = self.value(value)
        has_side_effects = len(self.statements) > start
        if has_side_effects and self._order and variable in unsequenced_targets(value):
            # As in `i = i++`.
            self.statements.insert(start, Gap(self._at, ORDER_MATTERS))
        return self._store(target, stored, is_used=is_used)

    def _store(self, place: Expr, value: Expr, *, is_used: bool) -> Expr:
        """The value of an assignment is not read back, as the store may change which object the place is."""
        if is_used and isinstance(value, Cast) and isinstance(value.operand.type, Float):
            # The conversion stays in the store, where its check knows the width of a bit-field.
            value = Cast(value.type, self.saved(value.operand))
        elif is_used:
            value = self.saved(value)
        self.statements.append(Store(self._at, place, value))
        return as_stored(value, place)

    def _update(self, update: Update, *, is_used: bool) -> Expr:
        place, operand = self._unordered([Operand(update.target), Operand(update.operand)])
        old = self.saved(place) if is_used and update.gives_old_value else place
        type = _type_to_compute_in(place, update.operator, operand)
        new = build.converted(Binary(type, update.operator, build.converted(old, type), operand), place.type)
        stored = self._store(place, new, is_used=is_used and not update.gives_old_value)
        return old if update.gives_old_value else stored

    # Expressions whose value is not used.

    def discard(self, expression: Expr) -> None:
        """What may fail is still evaluated."""
        match expression:
            case Assignment():
                self._assign(expression, is_used=False)
            case Call(_, FunctionAddress(_, function)) if function.name == VA_ARG:
                # The pass `variadics` takes the type of the argument from the variable that gets the result.
                self.value(expression)
            case Call():
                self._call(expression, result=None)
            case Update():
                self._update(expression, is_used=False)
            case Compound(_, body, last):
                self._inline(body)
                if last:
                    self.discard(last)
            case Conditional(_, condition, then, otherwise):
                self._discard_one_of(condition, then, otherwise)
            case Binary(_, "&&", left, right):
                self._discard_one_of(left, right, build.ZERO)
            case Binary(_, "||", left, right):
                self._discard_one_of(left, build.ZERO, right)
            case Name() | Constant() | FunctionAddress() | String():
                pass
            case Cast(_, operand) | Literal(_, operand):
                self.discard(operand)
            case Braces(_, _, values):
                for value in values:
                    self.discard(value)
            case Address(_, place) | Decay(_, place):
                self._discard_place(place)
            case _ if _fits_a_temporary(expression.type):
                self.saved(self.value(expression))
            case _:
                self._discard_place(expression)

    def _discard_place(self, place: Expr) -> None:
        """What leads to the place is evaluated, but the place is not read."""
        match place:
            case Member(_, whole):
                self._discard_place(whole)
            case Index(_, base, subscript):
                self._discard_operand(Operand(base, is_place=isinstance(base.type, Array)))
                self.discard(subscript)
            case Dereference(_, pointer):
                self.discard(pointer)
            case _:
                self.discard(place)

    def _discard_operand(self, operand: Operand) -> None:
        if operand.is_place:
            self._discard_place(operand.expression)
        else:
            self.discard(operand.expression)

    def _discard_one_of(self, condition: Expr, then: Expr, otherwise: Expr) -> None:
        test = self.value(condition)
        with self.apart() as if_true:
            self.discard(then)
        with self.apart() as if_false:
            self.discard(otherwise)
        if if_true:
            self.statements.append(If(self._at, test, tuple(if_true), tuple(if_false)))
        elif if_false:
            self.statements.append(If(self._at, build.negation(test), tuple(if_false)))
        else:
            self.discard(test)


def _type_to_compute_in(place: Expr, operator: str, operand: Expr) -> Type:
    """That of `place + operand` in `place += operand`, and so on."""
    if isinstance(place.type, Pointer):
        return BYTE_POINTER if steps_in_bytes(place.type) else place.type
    return build.promoted_type(place) if operator in build.SHIFTS else operand.type


def _fits_a_temporary(type: Type) -> bool:
    return is_scalar(type) or (isinstance(type, Record) and bool(type.members))
