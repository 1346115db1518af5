"""The statements and expressions that an external tool is trusted with, and on which conditions."""

from collections.abc import Iterator
from enum import Enum
from functools import cache

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.effects import Access, Effect, Effects, may_overlap
from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.tree import (
    Address,
    Assignment,
    Binary,
    Block,
    Body,
    Braces,
    Break,
    Call,
    Case,
    Cast,
    Compound,
    Conditional,
    Constant,
    Decay,
    Declare,
    Dereference,
    Evaluate,
    Expr,
    Function,
    FunctionAddress,
    Gap,
    Goto,
    If,
    Index,
    Literal,
    Loop,
    Mark,
    Member,
    Name,
    Return,
    Statement,
    String,
    Switch,
    Unary,
    Unit,
    Update,
)
from verijury.c.frontend.types import (
    BOOL,
    Array,
    Field,
    Machine,
    Pointer,
    Record,
    Type,
    has_variable_size,
    holds_pointers,
)
from verijury.c.frontend.walk import expressions_of, external_called, operands, parts, statements, uncast

_PLAIN_STATEMENTS = (Block, Evaluate, If, Loop, Switch, Mark, Goto, Break, Return)
_PLAIN_EXPRESSIONS = (
    Constant, Name, FunctionAddress, String, Dereference, Index, Address, Decay, Cast, Unary, Binary, Conditional,
    Literal,
)  # fmt: skip
_WITH_A_LENGTH = ("memcpy", "memmove", "memset", "bzero")


class _Use(Enum):
    """How much of an expression's value matters."""

    NONE = "none"
    #: Only whether it is zero.
    TRUTH = "truth"
    SIGN = "sign"
    VALUE = "value"


def untrusted_constructs(unit: Unit, effects: Effects) -> Iterator[Finding]:
    """Of the tree as it is imported."""
    yield from (Finding(*gap) for gap in unit.gaps)
    for function in (*unit.constructors, *unit.destructors):
        yield Finding(function.at, f"{function.name}, which runs outside main")
    rules = _Rules(unit, effects)
    for variable in unit.statics:
        if variable.value:
            yield from rules.expression(variable.value, _Use.VALUE, variable.at)
    for function in unit.definitions:
        yield from rules.function(function)


class _Rules:
    def __init__(self, unit: Unit, effects: Effects) -> None:
        self._machine, self._effects = unit.machine, effects
        self._has_pointers_to_pointers = cache(lambda: _has_pointers_to_pointers(unit))
        self._function = unit.functions["main"]

    def function(self, function: Function) -> Iterator[Finding]:
        self._function = function
        yield from self._body(function.body or ())

    def _body(self, body: Body) -> Iterator[Finding]:
        for statement in statements(body):
            if what := self._of_statement(statement):
                yield Finding(statement.at, what)
            for expression in expressions_of(statement):
                yield from self.expression(expression, _use_in(statement, expression), statement.at)

    def _of_statement(self, statement: Statement) -> str | None:
        if isinstance(statement, Gap):
            return statement.what
        if isinstance(statement, Case):
            return "a range in a case label" if statement.last else None
        if isinstance(statement, Declare):
            return self._of_declaration(statement)
        return None if isinstance(statement, _PLAIN_STATEMENTS) else "a statement of an unknown kind"

    def _of_declaration(self, declare: Declare) -> str | None:
        variable = declare.variable
        if variable.cleanup:
            return "the attribute cleanup"
        if variable.name and declare.at == self._function.at:
            return "an old-style parameter that is converted"
        # The importer keeps the length of each variable-length array in a temporary. A tool may compute it again.
        if not variable.name and declare.value:
            length = Effect().note(declare.value)
            if length.writes or length.callees or length.calls_through_a_pointer:
                return "a side effect in the size of an array"
            if _overlap(self._writes_from(declare.at), length.reads):
                return "an array whose size is given by a variable that changes later"
        return None

    def _writes_from(self, at: int) -> set[Access]:
        effect = Effect()
        for statement in statements(self._function.body or ()):
            for expression in expressions_of(statement) if statement.at >= at else ():
                effect.note(expression)
        return effect.writes | self._effects.of_calls(effect).writes

    def expression(self, expression: Expr, use: _Use, at: int) -> Iterator[Finding]:
        if what := self._of_expression(expression, use):
            yield Finding(at, what)
        if isinstance(expression, Compound):
            yield from self._body(expression.body)
            if expression.value:
                yield from self.expression(expression.value, use, at)
        else:
            for operand in operands(expression):
                yield from self.expression(operand, _use_of_operands(expression), at)

    def _of_expression(self, expression: Expr, use: _Use) -> str | None:
        if isinstance(expression.type, Pointer) and has_variable_size(expression.type.target):
            return "a pointer to an array of variable length"
        if isinstance(expression, Member):
            return self._of_field(expression.record.type, expression.field)
        if isinstance(expression, Braces):
            return self._of_braces(expression)
        if isinstance(expression, (Assignment, Update)):
            return self._of_store(expression, use)
        if isinstance(expression, Call):
            return self._of_call(expression, use)
        if isinstance(expression, Compound):
            return "a jump in a statement expression" if Effect().note_statements(expression.body).jumps else None
        if isinstance(expression, FunctionAddress) and _is_called_only_by_name(expression.function):
            return f"a pointer to {expression.function.name}" if expression.function.is_addressed else None
        return None if isinstance(expression, _PLAIN_EXPRESSIONS) else "an expression of an unknown kind"

    def _of_field(self, record: Type, field: Field) -> str | None:
        assert isinstance(record, Record)
        fields = record.fields or []
        if isinstance(field.type, Array) and not field.type.length:
            # CBMC puts a flexible member behind the padding.
            return None if field.offset == 8 * record.size else "a flexible member that starts within its struct"
        if field.width is not None and not _has_dense_bit_fields(record, fields, self._machine):
            return "a bit-field in a struct in which one is moved to the next storage unit"
        return None

    def _of_braces(self, braces: Braces) -> str | None:
        for field in braces.keys:
            if not isinstance(field, Field):
                continue
            if isinstance(field.type, Array) and not field.type.length:
                return "an initial value for a flexible member"
            if field.width is not None and field.type == BOOL:
                return "an initial value for a _Bool bit-field"
            if what := self._of_field(braces.type, field):
                return what
        return None

    def _of_store(self, store: Assignment | Update, use: _Use) -> str | None:
        target = store.target
        if isinstance(target, Member) and target.field.width is not None:
            if use is not _Use.NONE:
                return "the value of an assignment to a bit-field"
            # These come out the same in the bit-field's own width as after its promotion.
            if isinstance(store, Update) and store.operator not in ("+", "-", "&", "|", "^"):
                return "arithmetic on a bit-field"
        way = Effect()
        written = way.note_place(target)
        # A tool may find the target again to give the value, as in `q = (p->next->next = r)`.
        if use is not _Use.NONE and _overlap({written}, self._reads(way)):
            return "the value of an assignment that may change its own target"
        # A tool may store a literal member by member, as in `s = (struct pair){s.b, s.a}`.
        if isinstance(store, Assignment) and isinstance(store.type, Record):
            literals = (part for part in parts(store.value) if isinstance(part, Literal))
            if any(_overlap({written}, self._reads(Effect().note(literal))) for literal in literals):
                return "a compound literal that reads what it is assigned to"
        return None

    def _reads(self, effect: Effect) -> set[Access]:
        return effect.reads | self._effects.of_calls(effect).reads

    def _of_call(self, call: Call, use: _Use) -> str | None:
        name = library.base_name(external_called(call))
        if name in _WITH_A_LENGTH and not (call.arguments and _is_constant(call.arguments[-1])):
            return f"{name} with a length that is no constant"
        if name in ("memcpy", "memmove") and self._has_pointers_to_pointers():
            is_of_a_string = any(_is_string(argument) for argument in call.arguments)
            return None if is_of_a_string else "a copy of bytes that may hold a pointer"
        if name in ("expect", "prefetch") and not all(map(_is_constant, call.arguments[1:])):
            return f"a hint of __builtin_{name} that is no constant"
        if name in library.SIGN_ONLY and use is _Use.VALUE:
            return f"the value of {name}, of which C fixes only the sign"
        if name in library.TRUTH_ONLY and use in (_Use.VALUE, _Use.SIGN):
            return f"the value of {name}, of which C fixes only whether it is zero"
        return None


def _use_in(statement: Statement, expression: Expr) -> _Use:
    if isinstance(statement, Evaluate) or (isinstance(statement, Loop) and expression is statement.step):
        return _Use.NONE
    return _Use.TRUTH if isinstance(statement, (If, Loop)) else _Use.VALUE


def _use_of_operands(expression: Expr) -> _Use:
    if isinstance(expression, Unary) and expression.operator == "!":
        return _Use.TRUTH
    if not isinstance(expression, Binary):
        return _Use.VALUE
    if expression.operator in build.LOGICAL:
        return _Use.TRUTH
    if expression.operator in build.COMPARISONS and 0 in map(build.value_of, operands(expression)):
        return _Use.TRUTH if expression.operator in ("==", "!=") else _Use.SIGN
    return _Use.VALUE


def _is_called_only_by_name(function: Function) -> bool:
    """Whether the rules for its calls would miss a call through a pointer."""
    name = library.base_name(function.name)
    return function.body is None and (name in _WITH_A_LENGTH or name in library.SIGN_ONLY | library.TRUTH_ONLY)


def _is_constant(expression: Expr) -> bool:
    return all(isinstance(part, (Constant, Cast, Unary, Binary)) for part in parts(expression))


def _is_string(expression: Expr) -> bool:
    pointer = uncast(expression)
    return isinstance(pointer, Decay) and isinstance(pointer.array, String)


def _overlap(written: set[Access], read: set[Access]) -> bool:
    return any(may_overlap(first, second) for first in written for second in read)


def _has_dense_bit_fields(record: Record, fields: list[Field], machine: Machine) -> bool:
    """Whether each starts where the member before it ends, and lies within one storage unit of its type."""
    end = 0
    for field in fields:
        bits = 8 * (machine.size_of(field.type) or 0)
        if field.width is not None and (field.offset != end or field.offset % bits + field.width > bits):
            return False
        end = 0 if record.is_union else field.offset + (field.width or bits)
    return True


def _has_pointers_to_pointers(unit: Unit) -> bool:
    """Without one, no pointer lies where `memcpy` could get at it."""
    expressions = [variable.value for variable in unit.statics if variable.value]
    for function in unit.definitions:
        expressions += [one for statement in statements(function.body or ()) for one in expressions_of(statement)]
    types = {part.type for expression in expressions for part in parts(expression)}
    return any(isinstance(type, Pointer) and holds_pointers(type.target) for type in types)
