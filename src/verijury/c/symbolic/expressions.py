"""The values of expressions, and the places that they name. No expression has a side effect."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from verijury.c.analysis.library import unlinked
from verijury.c.frontend import tree, types
from verijury.c.frontend.tree import Expr, Function, Storage, Unit, Variable
from verijury.c.symbolic import terms
from verijury.c.symbolic.arithmetic import Arithmetic, as_number, as_stored, compared, converted
from verijury.c.symbolic.contents import BYTE, Arbitrary, Content, Copy, Slice, Sort, Table, either_content
from verijury.c.symbolic.initialisers import ends_of, leaves_bytes_of_a_union, padding_of, parts_of
from verijury.c.symbolic.memory import Memory, sort_of
from verijury.c.symbolic.paths import Path
from verijury.c.symbolic.pointers import (
    EVERYWHERE,
    NOWHERE,
    Origin,
    Pointer,
    Region,
    Scalar,
    Target,
    either,
    pointer_to,
)
from verijury.c.symbolic.protocol import GAP
from verijury.c.symbolic.state import Block, State
from verijury.c.symbolic.terms import FALSE, TRUE, ZERO, Term, all_of, any_of, equal, negation, number
from verijury.c.symbolic.trace import Checker

Value = Scalar | Slice
_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
T = TypeVar("T")


def is_in_memory(variable: Variable) -> bool:
    return variable.is_addressed or variable.storage is not Storage.AUTOMATIC or not types.is_scalar(variable.type)


class Evaluator:
    def __init__(self, unit: Unit, memory: Memory, checker: Checker, open_statics: Collection[str]) -> None:
        self._open_statics = open_statics
        self._machine = unit.machine
        self._memory = memory
        self._checker = checker
        self._arithmetic = Arithmetic(checker)
        self._statics: dict[Variable | tree.String, Region] = {}
        self._functions: dict[Function, Region] = {}
        #: The blocks of static variables, as they are before the run.
        self.initial: dict[Region, Block] = {}
        #: The local variables of the current call that are in memory.
        self.locals: dict[Variable, Region] = {}

    # Values

    def value(self, state: State, expression: Expr) -> Value:
        match expression:
            case tree.Name(type, variable) if not is_in_memory(variable):
                if variable not in state.values:
                    state.values[variable] = self.arbitrary(type)
                known = state.values[variable]
                return self._memory.narrowed(state, known) if isinstance(known, Pointer) else known
            case tree.Constant(type, value):
                return self._constant(type, value)
            case tree.Cast(type, operand):
                return self._cast(state, operand, type)
            case tree.Binary():
                return self._binary(state, expression)
            case tree.Name() | tree.Member() | tree.Dereference() | tree.Index() | tree.String():
                return self.loaded(state, self.place(state, expression), expression.type)
            case tree.Address(_, tree.Member(type) as member) if types.is_byte(type):
                return self._start_of(state, member)
            case tree.Address(_, place):
                return self.place(state, place)
            case tree.Decay(_, array):
                return self._start_of(state, array)
            case tree.Unary():
                return self._unary(state, expression)
            case tree.Conditional():
                return self._conditional(state, expression)
            case tree.FunctionAddress(_, function):
                return self.function_pointer(function)
            case tree.Braces():
                return Slice(self._local_value(state, expression))
        raise AssertionError(f"core C has no {expression.__class__.__name__}")

    def number(self, state: State, expression: Expr) -> Term:
        value = self.value(state, expression)
        assert isinstance(value, Term)
        return value

    def pointer(self, state: State, expression: Expr) -> Pointer:
        value = self.value(state, expression)
        assert isinstance(value, Pointer)
        return value

    def condition(self, state: State, expression: Expr) -> Term:
        return self._truth_of(self.value(state, expression), expression.type)

    def _truth_of(self, value: Value, type: types.Type) -> Term:
        if isinstance(value, Pointer):
            return negation(self._memory.is_null(value))
        assert isinstance(value, Term)
        return terms.flag() if isinstance(type, types.Float) else negation(equal(value, 0))

    def arbitrary(self, type: types.Type) -> Scalar:
        if isinstance(type, types.Integer):
            return terms.symbol(type.least, type.most)
        return sort_of(type, self._machine).arbitrary()

    def arbitrary_value(self, type: types.Type) -> Value:
        return self.arbitrary(type) if types.is_scalar(type) else Slice(Arbitrary())

    def _constant(self, type: types.Type, value: float) -> Value:
        """Nothing is known of a floating-point number, so a check that depends on one is left to another prover."""
        if isinstance(type, types.Pointer):
            return pointer_to(NOWHERE, number(int(value) % (1 << self._machine.pointer_bits)))
        return number(int(value)) if isinstance(type, types.Integer) else self.arbitrary_value(type)

    def loaded(self, state: State, place: Pointer, type: types.Type) -> Value:
        if not types.is_scalar(type):
            return self._memory.slice_at(state, place, self.size_of(state, type))
        value = self._memory.load(state, place, sort_of(type, self._machine))
        if isinstance(type, types.Integer):
            assert isinstance(value, Term)
            return converted(state, value, as_stored(type))
        return self._memory.narrowed(state, value) if isinstance(value, Pointer) else value

    def size_of(self, state: State, type: types.Type) -> Term:
        if not (isinstance(type, types.Array) and types.has_variable_size(type)):
            return number(self._machine.size_or_zero(type))
        length = type.length
        count = self.number(state, tree.Name(length.type, length)) if isinstance(length, Variable) else length
        assert isinstance(count, Term | int)
        return self.size_of(state, type.element) * count

    def _cast(self, state: State, operand: Expr, type: types.Type) -> Value:
        value = self.value(state, operand)
        if isinstance(value, Slice) or type == types.VOID:
            return value
        if type == types.BOOL:
            return as_number(self._truth_of(value, operand.type))
        if isinstance(type, types.Float) or isinstance(operand.type, types.Float) or not types.is_scalar(type):
            return self.arbitrary_value(type)
        if isinstance(type, types.Integer):
            return converted(state, self._memory.address(state, value) if isinstance(value, Pointer) else value, type)
        if isinstance(value, Term):
            return pointer_to(NOWHERE, converted(state, value, self._machine.size_type))
        if isinstance(types.target_of(type), types.Record):
            # This is how code gets from a member back to its struct.
            return value.changed(lambda target: target._replace(window=EVERYWHERE))
        return value

    def _unary(self, state: State, expression: tree.Unary) -> Value:
        type = expression.type
        if expression.operator == "!":
            return as_number(negation(self.condition(state, expression.operand)))
        operand = self.number(state, expression.operand)
        if not isinstance(type, types.Integer):
            return self.arbitrary(type)
        if expression.operator == "~":
            return -operand - 1 if type.is_signed else number(type.most) - operand
        return self._arithmetic.result(state, -operand, type)

    def _binary(self, state: State, expression: tree.Binary) -> Value:
        type, operator = expression.type, expression.operator
        if operator in ("&&", "||"):
            return as_number(self._short_circuit(state, expression))
        left, right = self.value(state, expression.left), self.value(state, expression.right)
        if isinstance(left, Pointer) and isinstance(right, Pointer):
            return self._on_pointers(state, expression, left, right)
        if isinstance(right, Pointer):
            left, right = right, left
        assert isinstance(right, Term)
        if isinstance(left, Pointer):
            return self._stepped(state, left, right if operator == "+" else -right, types.target_of(type))
        assert isinstance(left, Term)
        if not isinstance(expression.left.type, types.Integer):
            return as_number(terms.flag()) if operator in _COMPARISONS else self.arbitrary(type)
        if operator in _COMPARISONS:
            condition = compared(operator, left, right)
            self._checker.trace.conditions.append(condition)
            return as_number(state.path.decided(condition))
        assert isinstance(type, types.Integer)
        return self._arithmetic.apply(state, operator, left, right, type)

    def _on_pointers(self, state: State, expression: tree.Binary, left: Pointer, right: Pointer) -> Term:
        operator = expression.operator
        if operator in ("==", "!="):
            are_equal = self._memory.are_equal(state, left, right)
            self._checker.trace.conditions.append(are_equal)
            return as_number(are_equal if operator == "==" else negation(are_equal))
        difference = self._memory.difference(state, left, right)
        if operator == "-":
            size = max(self._machine.size_or_zero(types.target_of(expression.left.type)), 1)
            count = terms.quotient(difference, number(size))
            # The compiler takes the division to be exact.
            is_exact = equal(terms.remainder(difference, number(size)), 0)
            self._checker.require(GAP, state, is_exact, "a difference of pointers into different elements")
            return converted(state, count, self._machine.difference_type)
        condition = compared(operator, difference, ZERO)
        self._checker.trace.conditions.append(condition)
        return as_number(condition)

    def _stepped(self, state: State, pointer: Pointer, count: Term, element: types.Type) -> Pointer:
        return pointer.moved(count * self.size_of(state, element))

    def _short_circuit(self, state: State, expression: tree.Binary) -> Term:
        left = state.path.decided(self.condition(state, expression.left))
        goes_on = left if expression.operator == "&&" else negation(left)
        if goes_on is FALSE:
            return left
        right = self._if(state, goes_on, lambda: self.condition(state, expression.right))
        return all_of(left, right) if expression.operator == "&&" else any_of(left, right)

    def _conditional(self, state: State, expression: tree.Conditional) -> Value:
        condition = state.path.decided(self.condition(state, expression.condition))
        if condition in (TRUE, FALSE):
            return self.value(state, expression.then if condition is TRUE else expression.otherwise)
        then = self._if(state, condition, lambda: self.value(state, expression.then))
        otherwise = self._if(state, negation(condition), lambda: self.value(state, expression.otherwise))
        return self.either(state, condition, then, otherwise, expression.type)

    def either(self, state: State, condition: Term, then: Value, otherwise: Value, type: types.Type) -> Value:
        if not isinstance(then, Slice) and not isinstance(otherwise, Slice):
            return either(condition, then, otherwise)
        assert isinstance(then, Slice)
        assert isinstance(otherwise, Slice)
        size = self.size_of(state, type)
        first, second = (Copy(Arbitrary(), ZERO, ZERO, size, side) for side in (then, otherwise))
        return Slice(either_content(condition, first, second))

    def _if(self, state: State, condition: Term, evaluate: Callable[[], T]) -> T:
        """The checks of an operand apply only where it is evaluated."""
        path = state.path
        state.path = path.turning(condition)
        result = evaluate()
        state.path = path
        return result

    # Places

    def place(self, state: State, expression: Expr) -> Pointer:
        match expression:
            case tree.Name(_, variable):
                return pointer_to(self._region_of(variable))
            case tree.Member(_, record, field):
                return self.place(state, record).moved(number(field.offset // 8))
            case tree.Index(type, base, subscript) if isinstance(base.type, types.Array):
                return self._stepped(state, self._start_of(state, base), self.number(state, subscript), type)
            case tree.Index(type, base, subscript):
                element = self._stepped(state, self.pointer(state, base), self.number(state, subscript), type)
                return self._aligned(state, element, type)
            case tree.Dereference(type, pointer):
                return self._aligned(state, self.pointer(state, pointer), type)
            case tree.String():
                return pointer_to(self._region_of_a_string(expression))
        # As for a member of `c ? a : b`.
        value = self.value(state, expression)
        assert isinstance(value, Slice)
        size = self.size_of(state, expression.type)
        region = Region(Origin.TEMPORARY, self._machine.alignment_of(expression.type))
        return self._memory.allocate(state, region, size, Copy(Arbitrary(), ZERO, ZERO, size, value))

    def _aligned(self, state: State, pointer: Pointer, type: types.Type) -> Pointer:
        self._memory.check_alignment(state, pointer, max(self._machine.alignment_of(type), 1))
        return pointer

    def _start_of(self, state: State, array: Expr) -> Pointer:
        """A pointer into a member stays within it, so a loop that writes through it changes no other member."""
        start = self.place(state, array)
        size = self._machine.size_or_zero(array.type)
        if not isinstance(array, tree.Member) or not size or _is_in_a_union(array):
            return start

        def confined(target: Target) -> Target:
            if not target.offset.is_number:
                return target
            return target._replace(window=(target.offset.low, target.offset.low + size))

        return start.changed(confined)

    def _region_of(self, variable: Variable) -> Region:
        if variable.storage is Storage.AUTOMATIC:
            # If a jump has passed its declaration it has no block, so no access to it is proved.
            return self.locals.setdefault(variable, Region(Origin.STACK))
        if variable not in self._statics:
            alignment = max(self._machine.alignment_of(variable.type), variable.alignment)
            region = self._statics[variable] = Region(Origin.STATIC, alignment, variable.at)
            region.is_constant = variable.is_const
            size = number(self._machine.size_or_zero(variable.type))
            # Its value may have its own address, so the block comes first.
            block = self.initial[region] = self._memory.new_block(Arbitrary(), size, alignment)
            is_open = not variable.is_const and unlinked(variable.name) in self._open_statics
            if variable.storage is Storage.STATIC and not is_open:
                state = State(Path(), {}, {}, self.initial)
                block = block._replace(content=self._initial_value(state, variable.value, variable.type))
                self.initial[region] = block.with_ends(map(number, ends_of(variable.value)))
        return self._statics[variable]

    def _region_of_a_string(self, string: tree.String) -> Region:
        if string not in self._statics:
            width = self._machine.size_or_zero(string.type.element)
            region = self._statics[string] = Region(Origin.STATIC, width)
            region.is_constant = True
            cells = {index * width: (width, number(unit)) for index, unit in enumerate(string.units)}
            size = self._machine.size_or_zero(string.type)
            self.initial[region] = self._memory.new_block(Table(cells, size), number(size), width)
        return self._statics[string]

    def function_pointer(self, function: Function) -> Pointer:
        if function not in self._functions:
            self._functions[function] = Region(Origin.FUNCTION)
            self._functions[function].function = function
        return pointer_to(self._functions[function])

    # Initial values

    def _local_value(self, state: State, braces: tree.Braces) -> Content:
        if leaves_bytes_of_a_union(braces, self._machine):
            # GCC 15 no longer clears the bytes of a local union beyond the member that is initialised.
            self._checker.require(GAP, state, FALSE, "a union that is initialised in part")
        return self._initial_value(state, braces, braces.type, padding_of(braces, self._machine))

    def _initial_value(
        self, state: State, value: Expr | None, type: types.Type, padding: Iterable[int] = ()
    ) -> Content:
        """The bytes at the offsets in `padding` are arbitrary. All others that it leaves out are 0."""
        cells: dict[int, tuple[int, Scalar]] = {offset: (1, BYTE.arbitrary()) for offset in padding}
        copies: list[tuple[int, int, Slice]] = []
        for offset, part in parts_of(value, self._machine):
            size = self._machine.size_or_zero(part.type)
            result = self.value(state, part)
            if isinstance(result, Slice):
                copies.append((offset, size, result))
            elif result is not ZERO:
                cells[offset] = size, result
        content: Content = Table(cells, self._machine.size_or_zero(type))
        for offset, size, source in copies:
            content = Copy(content, ZERO, number(offset), number(size), source)
        return content

    def sort_of(self, type: types.Type) -> Sort:
        return sort_of(type, self._machine)


def _is_in_a_union(place: Expr) -> bool:
    while isinstance(place, tree.Member):
        if types.is_union(place.record.type):
            return True
        place = place.record
    return False
