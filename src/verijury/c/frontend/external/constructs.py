"""The statements and expressions that an external tool is trusted with, and on which conditions."""

from collections.abc import Iterator
from enum import Enum
from functools import cache

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.effects import Access, Effect, Effects, any_overlap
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
    Field,
    Machine,
    Pointer,
    Record,
    Type,
    holds_pointers,
    is_empty_array,
    is_pointer_to_variable_array,
)
from verijury.c.frontend.walk import (
    all_parts,
    expressions_of,
    external_called,
    is_bit_field,
    operands,
    parts,
    statements,
    uncast,
)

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
    assert not unit.is_sequenced, "the rules are about the program as it is written"
    for gap in unit.gaps:
        yield Finding(gap.at, gap.what)
    for function in (*unit.constructors, *unit.destructors):
        yield Finding(function.at, f"{function.name}, which runs outside main")
    rules = _Rules(unit, effects)
    for variable in unit.statics:
        if variable.value:
            yield from rules.expression(variable.value, _Use.VALUE, variable.at)
    for function in unit.definitions:
        yield from rules.function(function)


class _Rules:
    """Each method `_of_...` names what is not trusted about a node, or gives None."""

    def __init__(self, unit: Unit, effects: Effects) -> None:
        self._machine = unit.machine
        self._effects = effects
        self._has_pointers_to_pointers = cache(lambda: _has_pointers_to_pointers(unit))
        #: The function that is being read.
        self._function = unit.functions["main"]

    def function(self, function: Function) -> Iterator[Finding]:
        self._function = function
        yield from self._body(function.code)

    def _body(self, body: Body) -> Iterator[Finding]:
        for statement in statements(body):
            if what := self._of_statement(statement):
                yield Finding(statement.at, what)
            for expression in expressions_of(statement):
                yield from self.expression(expression, _use_in(statement, expression), statement.at)

    def _of_statement(self, statement: Statement) -> str | None:
        match statement:
            case Gap(_, what):
                return what
            case Case():
                return "a range in a case label" if statement.last else None
            case Declare():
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
            if any_overlap(self._writes_from(declare.at), length.reads):
                return "an array whose size is given by a variable that changes later"
        return None

    def _writes_from(self, at: int) -> set[Access]:
        """What the function may write from that offset on."""
        effect = Effect()
        for statement in statements(self._function.code):
            if statement.at >= at:
                for expression in expressions_of(statement):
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
        if is_pointer_to_variable_array(expression.type):
            return "a pointer to an array of variable length"
        match expression:
            case Member(_, whole, field):
                return self._of_field(whole.type, field)
            case Braces():
                return self._of_braces(expression)
            case Assignment() | Update():
                return self._of_store(expression, use)
            case Call():
                return self._of_call(expression, use)
            case Compound(_, body):
                return "a jump in a statement expression" if Effect().note_statements(body).jumps else None
            case FunctionAddress(_, function) if function.is_addressed and _must_be_called_by_name(function):
                return f"a pointer to {function.name}"
        return None if isinstance(expression, _PLAIN_EXPRESSIONS) else "an expression of an unknown kind"

    def _of_field(self, record: Type, field: Field) -> str | None:
        assert isinstance(record, Record)
        if is_empty_array(field.type):
            # CBMC puts a flexible member behind the padding.
            return None if field.offset == 8 * record.size else "a flexible member that starts within its struct"
        if field.is_bit_field and not _has_dense_bit_fields(record, self._machine):
            return "a bit-field in a struct in which one is moved to the next storage unit"
        return None

    def _of_braces(self, braces: Braces) -> str | None:
        for field in braces.keys:
            if not isinstance(field, Field):
                continue
            if is_empty_array(field.type):
                return "an initial value for a flexible member"
            if field.is_bit_field and field.type == BOOL:
                return "an initial value for a _Bool bit-field"
            if what := self._of_field(braces.type, field):
                return what
        return None

    def _of_store(self, store: Assignment | Update, use: _Use) -> str | None:
        if is_bit_field(store.target):
            if use is not _Use.NONE:
                return "the value of an assignment to a bit-field"
            # These come out the same in the bit-field's own width as after its promotion.
            if isinstance(store, Update) and store.operator not in ("+", "-", "&", "|", "^"):
                return "arithmetic on a bit-field"
        finding_the_target = Effect()
        written = {finding_the_target.note_place(store.target)}
        # A tool may find the target again to give the value, as in `q = (p->next->next = r)`.
        if use is not _Use.NONE and any_overlap(written, self._reads(finding_the_target)):
            return "the value of an assignment that may change its own target"
        # A tool may store a literal member by member, as in `s = (struct pair){s.b, s.a}`.
        if isinstance(store, Assignment) and isinstance(store.type, Record):
            literals = (part for part in parts(store.value) if isinstance(part, Literal))
            if any(any_overlap(written, self._reads(Effect().note(literal))) for literal in literals):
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
    if expression.operator in build.COMPARISONS and any(build.value_of(side) == 0 for side in operands(expression)):
        return _Use.TRUTH if expression.operator in ("==", "!=") else _Use.SIGN
    return _Use.VALUE


def _must_be_called_by_name(function: Function) -> bool:
    """Whether it has a rule in `_of_call`, which would miss a call through a pointer."""
    name = library.base_name(function.name)
    return function.body is None and (name in _WITH_A_LENGTH or name in library.SIGN_ONLY | library.TRUTH_ONLY)


def _is_constant(expression: Expr) -> bool:
    return all(isinstance(part, (Constant, Cast, Unary, Binary)) for part in parts(expression))


def _is_string(expression: Expr) -> bool:
    pointer = uncast(expression)
    return isinstance(pointer, Decay) and isinstance(pointer.array, String)


def _has_dense_bit_fields(record: Record, machine: Machine) -> bool:
    """Whether each bit-field starts where the member before it ends, and lies within one storage unit of its type."""
    end = 0
    for field in record.members:
        unit_bits = 8 * machine.size_or_zero(field.type)
        width = unit_bits if field.width is None else field.width
        if field.is_bit_field and (field.offset != end or field.offset % unit_bits + width > unit_bits):
            return False
        if not record.is_union:
            end = field.offset + width
    return True


def _has_pointers_to_pointers(unit: Unit) -> bool:
    """Without one, no pointer lies where `memcpy` could get at it."""
    types = {part.type for part in all_parts(unit)}
    return any(isinstance(type, Pointer) and holds_pointers(type.target) for type in types)
