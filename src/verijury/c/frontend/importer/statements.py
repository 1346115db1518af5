"""The body of a function, or the initial value of a static variable."""

from collections.abc import Callable

from verijury.c.frontend import build
from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.conversions import OUT_OF_RANGE, is_out_of_range
from verijury.c.frontend.importer.cursors import expressions_among
from verijury.c.frontend.importer.enumerations import UNSETTLED
from verijury.c.frontend.importer.expressions import Expressions
from verijury.c.frontend.importer.libclang import STORAGE_EXTERN, STORAGE_STATIC, ClangType, Cursor, Kind, TypeKind
from verijury.c.frontend.importer.source import Source
from verijury.c.frontend.importer.symbols import Symbols, has_initialiser
from verijury.c.frontend.tree import (
    Assignment,
    Block,
    Body,
    Break,
    Case,
    Compound,
    Constant,
    Declare,
    Evaluate,
    Expr,
    Function,
    Gap,
    Goto,
    If,
    Label,
    Loop,
    Mark,
    Return,
    Statement,
    Switch,
    Unsupported,
    Update,
    Variable,
)
from verijury.c.frontend.types import ANY_POINTER, VOID, Float, Integer, Opaque, Pointer, Type, decayed, promoted
from verijury.c.frontend.walk import statements, uncast

_MAY_BE_PLACES = (
    Kind.NAME,
    Kind.MEMBER,
    Kind.SUBSCRIPT,
    Kind.UNARY,
    Kind.PARENTHESES,
    Kind.COMPOUND_LITERAL,
    Kind.GENERIC,
)


class _OpenLoop:
    def __init__(self) -> None:
        self.continued: Label | None = None


class Statements(Expressions):
    def __init__(self, source: Source, symbols: Symbols) -> None:
        super().__init__(source, symbols)
        self._result: Type = VOID
        self._labels: dict[int, Label] = {}
        #: The labels whose address is taken. That of the first is 1.
        self._addressed: list[Label] = []
        self._computed_goto: tuple[Label, Variable] | None = None
        #: None while a loop's own condition or step is read.
        self._loop: _OpenLoop | None = None
        self._may_break = False
        self._switched: Type = VOID
        self._statement_readers: dict[int, Callable[[Cursor], list[Statement]]] = {
            Kind.BLOCK: lambda cursor: [Block(self.at, self._body(cursor))],
            Kind.DECLARATIONS: self._declarations,
            Kind.IF: self._if,
            Kind.WHILE: self._while,
            Kind.DO: self._do,
            Kind.FOR: self._for,
            Kind.SWITCH: self._switch,
            Kind.CASE: self._case,
            Kind.DEFAULT: self._case,
            Kind.LABEL: self._labelled,
            Kind.GOTO: lambda cursor: [Goto(self.at, self._label(libclang.children(cursor)[0]))],
            Kind.COMPUTED_GOTO: self._goto_address,
            Kind.BREAK: self._break,
            Kind.CONTINUE: self._continue,
            Kind.RETURN: self._return,
            Kind.EMPTY: lambda cursor: [],
            Kind.ATTRIBUTED: self._attributed,
            Kind.ASM: self._asm,
        }

    def define(self, function: Function, definition: Cursor) -> None:
        self._result, self.at = function.type.result, function.at
        *written, block = libclang.children(definition)
        entry: list[Statement] = []
        passed_types = function.type.parameters or ()
        declared = [child for child in written if child.kind == Kind.PARAMETER]
        # If it returns a pointer to a function, clang lists that function's parameters first.
        own = declared[len(declared) - len(passed_types) :]
        for cursor, passed in zip(own, passed_types, strict=True):
            entry += self._lengths(cursor, libclang.type_of(cursor), None)
            variable = self._local(cursor, decayed(self.types.of_cursor(cursor)))
            if variable.type != passed and not isinstance(passed, Pointer):
                # An old-style definition is passed the promoted type.
                parameter = Variable(variable.name, passed)
                function.parameters.append(parameter)
                entry.append(Declare(self.at, variable, build.converted(build.name(parameter), variable.type)))
            else:
                function.parameters.append(variable)
        body = (*entry, *self._body(block))
        function.body = self._with_computed_goto(body) if self._computed_goto else body

    def initialise(self, variable: Variable, definition: Cursor) -> None:
        was_static, self.is_static = self.is_static, True
        try:
            variable.value = self.initialisers.value(libclang.initialiser_of(definition), variable.type)
        finally:
            self.is_static = was_static

    def expression(self, cursor: Cursor) -> Expr:
        """Clang computes more in a static initial value than a prover would accept there, as from other constants."""
        if (
            self.is_static
            and cursor.kind not in _MAY_BE_PLACES
            and isinstance(type := self.types.of_cursor(cursor), (Integer, Float))
        ):
            self._check_folding(cursor)
            return self.folded(cursor, type) or super().expression(cursor)
        return super().expression(cursor)

    def _check_folding(self, constant: Cursor) -> None:
        """Clang gives a value even to an undefined conversion, and to what depends on the version of GCC."""
        if constant.kind in (Kind.INTEGER, Kind.SIZEOF):
            return
        enumerations = self.source.enumerations
        is_operator = constant.kind in (Kind.UNARY, Kind.BINARY, Kind.CONDITIONAL)
        is_conversion = constant.kind in (Kind.UNEXPOSED, Kind.CAST)
        for operand in expressions_among(libclang.children(constant)):
            if is_operator and enumerations.later_type(operand) and not enumerations.later_type(constant):
                raise Unsupported(UNSETTLED, self.source.at(operand))
            self._check_folding(operand)
            is_of_real = is_conversion and isinstance(self.types.of_cursor(operand), Float)
            if is_of_real and is_out_of_range(libclang.evaluated(operand), self.types.of_cursor(constant)):
                raise Unsupported(OUT_OF_RANGE, self.source.at(constant))

    def _statement(self, cursor: Cursor) -> list[Statement]:
        self.at = at = self.source.at(cursor)
        if cursor.kind in Kind.EXPRESSIONS:
            return [Evaluate(at, self.expression(cursor))]
        if cursor.kind not in self._statement_readers:
            raise Unsupported("a statement of an unknown kind", at)
        return self._statement_readers[cursor.kind](cursor)

    def _body(self, cursor: Cursor) -> Body:
        body: list[Statement] = []
        for inner in libclang.children(cursor) if cursor.kind == Kind.BLOCK else [cursor]:
            body += self._statement(inner)
        return tuple(body)

    def statement_expression(self, cursor: Cursor) -> Expr:
        at, type = self.at, decayed(self.types.of_cursor(cursor))
        body = self._body(libclang.children(cursor)[0])
        self.at = at
        if type == VOID:
            return Compound(VOID, (Block(at, body),), None)
        if not isinstance(last := body[-1], Evaluate):
            raise Unsupported("the value of this statement expression", at)
        value = uncast(last.expression)
        if isinstance(value, (Assignment, Update)):
            value = value.target
        if build.promoted_type(value) != promoted(value.type):
            raise Unsupported("a bit-field as the value of a statement expression", at)
        result = build.temporary(type)
        kept = Evaluate(last.at, build.assignment(build.name(result), last.expression))
        return Compound(type, (Declare(at, result), Block(at, (*body[:-1], kept))), build.name(result))

    def _condition(self, cursor: Cursor) -> Expr:
        condition = self.expression(cursor)
        return (
            build.gap(build.ONE.type, f"a value of type {condition.type.name}", self.at)
            if isinstance(condition.type, Opaque)
            else condition
        )

    def _declarations(self, cursor: Cursor) -> list[Statement]:
        result: list[Statement] = []
        for declaration in libclang.children(cursor):
            if declaration.kind == Kind.VARIABLE:
                result += self._variable(declaration)
            elif declaration.kind == Kind.TYPEDEF:
                self.source.attributes.of(declaration)
                result += self._lengths(declaration, libclang.typedef_type(declaration), None)
        return result

    def _variable(self, cursor: Cursor) -> list[Statement]:
        storage, at = libclang.storage_class(cursor), self.at
        if storage == STORAGE_EXTERN:
            return []
        initialiser = libclang.initialiser_of(cursor) if has_initialiser(cursor) else None
        result = self._lengths(cursor, libclang.type_of(cursor), initialiser)
        attributes = self.source.attributes.of(cursor)
        if "asm" in attributes or "section" in attributes:
            result.append(Gap(at, "a local variable in a register or section of its own"))
        if storage == STORAGE_STATIC:
            variable = self.symbols.static(libclang.spelling(cursor), self.source, cursor)
            self.source.locals[cursor.declaration] = variable
            if initialiser:
                self.initialise(variable, cursor)
            return result
        variable = self._local(cursor, self.types.of_cursor(cursor))
        variable.alignment = self.source.attributes.alignment(cursor)
        if "cleanup" in attributes:
            variable.cleanup = self.symbols.function(
                self.source.attributes.argument(attributes["cleanup"]), self.source
            )
            variable.is_addressed = True
        if initialiser and isinstance(variable.type, Opaque):
            return [*result, Gap(at, f"a value of type {variable.type.name}"), Declare(at, variable)]
        return [*result, Declare(at, variable, initialiser and self.initialisers.value(initialiser, variable.type))]

    def _local(self, cursor: Cursor, type: Type) -> Variable:
        variable = Variable(libclang.spelling(cursor), type, at=self.source.at(cursor))
        self.source.locals[cursor.declaration] = variable
        return variable

    def _lengths(self, declaration: Cursor, written: ClangType, initialiser: Cursor | None) -> list[Statement]:
        """The statements that fix the length of each variable-length array in a declarator."""
        before = self.types.variable_arrays
        self.types.of(written)
        if self.types.variable_arrays == before:
            return []
        given = expressions_among(libclang.children(declaration))
        given = given[:-1] if initialiser else given
        arrays = self.types.written_lengths(written)
        if len(given) != len(arrays):
            if self._has_side_effects(given):
                raise Unsupported("a side effect in the size of an array", self.at)
            return []
        result: list[Statement] = []
        for array, cursor in zip(arrays, given, strict=True):
            if array.kind == TypeKind.VARIABLE_ARRAY:
                value = self.expression(cursor)
                length = build.temporary(promoted(value.type))
                self.types.fix_length(array, length)
                result.append(Declare(self.at, length, build.converted(value, length.type)))
        return result

    def _if(self, cursor: Cursor) -> list[Statement]:
        at = self.at
        condition, then, *otherwise = libclang.children(cursor)
        return [If(at, self._condition(condition), self._body(then), self._body(otherwise[0]) if otherwise else ())]

    def _while(self, cursor: Cursor) -> list[Statement]:
        condition, body = libclang.children(cursor)
        return [self._repeated(condition, body, None, tests_first=True)]

    def _do(self, cursor: Cursor) -> list[Statement]:
        body, condition = libclang.children(cursor)
        return [self._repeated(condition, body, None, tests_first=False)]

    def _for(self, cursor: Cursor) -> list[Statement]:
        at = self.at
        *head, body = libclang.children(cursor)
        has_start = head and self.source.character_before(libclang.span(head[0])[0]) == b"("
        start = self._statement(head.pop(0)) if has_start else []
        step = head.pop() if head and self.source.character_from(libclang.span(head[-1])[1]) == b")" else None
        self.at = at
        loop = self._repeated(head[0] if head else None, body, step, tests_first=True)
        if any(isinstance(statement, Declare) for statement in start):
            return [Block(at, (*start, loop))]
        return [*start, loop]

    def _repeated(self, test: Cursor | None, block: Cursor, step: Cursor | None, tests_first: bool) -> Loop:
        at, outer, could_break = self.at, self._loop, self._may_break
        # GCC and clang differ on which loop a jump out of a condition leaves.
        self._loop, self._may_break = None, False
        condition = self._condition(test) if test else build.ONE
        stepping = self.expression(step) if step else None
        loop = _OpenLoop()
        self._loop, self._may_break = loop, True
        body = self._body(block)
        self._loop, self._may_break = outer, could_break
        return Loop(at, condition, body, stepping, loop.continued, tests_first)

    def _break(self, cursor: Cursor) -> list[Statement]:
        if not self._may_break:
            raise Unsupported("a jump out of the condition of a loop", self.at)
        return [Break(self.at)]

    def _continue(self, cursor: Cursor) -> list[Statement]:
        if self._loop is None:
            raise Unsupported("a jump out of the condition of a loop", self.at)
        self._loop.continued = self._loop.continued or Label("next")
        return [Goto(self.at, self._loop.continued)]

    def _switch(self, cursor: Cursor) -> list[Statement]:
        at, outer, could_break = self.at, self._switched, self._may_break
        test, block = libclang.children(cursor)
        value = self.expression(test)
        self._switched, self._may_break = promoted(value.type), True
        switch = Switch(at, build.converted(value, self._switched), self._body(block))
        self._switched, self._may_break = outer, could_break
        return [switch]

    def _case(self, cursor: Cursor) -> list[Statement]:
        at = self.at
        *bounds, inner = libclang.children(cursor)
        values = [self.folded(bound, self._switched) for bound in bounds]
        if None in values:
            raise Unsupported("a case label of more than 64 bits", at)
        case = Case(at, values[0] if values else None, values[1] if len(values) > 1 else None)
        return [case, *self._statement(inner)]

    def _label(self, cursor: Cursor) -> Label:
        """Labels are told apart by their places, as `__label__` gives several one name."""
        statement = libclang.referenced(cursor) if cursor.kind == Kind.LABEL_REFERENCE else cursor
        return self._labels.setdefault(libclang.offset(statement), Label(libclang.spelling(statement)))

    def _labelled(self, cursor: Cursor) -> list[Statement]:
        return [Mark(self.at, self._label(cursor)), *self._statement(libclang.children(cursor)[-1])]

    def label_address(self, cursor: Cursor) -> Expr:
        label = self._label(libclang.children(cursor)[0])
        if label not in self._addressed:
            self._addressed.append(label)
        return Constant(ANY_POINTER, self._addressed.index(label) + 1)

    def _goto_address(self, cursor: Cursor) -> list[Statement]:
        self._computed_goto = self._computed_goto or (Label("dispatch"), Variable("target", ANY_POINTER))
        dispatch, target = self._computed_goto
        at, address = self.at, self.expression(libclang.children(cursor)[0])
        return [Evaluate(at, build.assignment(build.name(target), address)), Goto(at, dispatch)]

    def _with_computed_goto(self, body: Body) -> Body:
        """Every computed `goto` goes to one place, which compares its target with each label's number."""
        assert self._computed_goto
        at, (dispatch, target), end = self.at, self._computed_goto, Label("end")
        if any(isinstance(statement, Declare) and statement.variable.cleanup for statement in statements(body)):
            raise Unsupported("a computed goto beside a variable with a cleanup", at)
        jumps = [
            If(at, build.binary("==", build.name(target), Constant(ANY_POINTER, number)), (Goto(at, label),))
            for number, label in enumerate(self._addressed, 1)
        ]
        lost = Gap(at, "a computed goto to what is no label")
        return (Declare(at, target), *body, Goto(at, end), Mark(at, dispatch), *jumps, lost, Mark(at, end))

    def _return(self, cursor: Cursor) -> list[Statement]:
        at, given = self.at, libclang.children(cursor)
        if not given:
            return [Return(at, None)]
        value = self.expression(given[0])
        if VOID in (self._result, value.type):
            return [Evaluate(at, value), Return(at, None)]
        return [Return(at, build.converted(value, self._result))]

    def _attributed(self, cursor: Cursor) -> list[Statement]:
        if b"fallthrough" not in self.source.text_of(cursor)[:60]:
            raise Unsupported("a statement with an attribute", self.at)
        return self._statement(libclang.children(cursor)[-1])

    def _asm(self, cursor: Cursor) -> list[Statement]:
        """An empty statement is only a barrier for the optimiser, unless an operand with `=` gets a new value."""
        template, _, constraints = self.source.text_of(cursor).partition(b"(")[2].partition(b":")
        operands = libclang.children(cursor)
        is_barrier = not template.strip(b'" \t\n)') and b"=" not in constraints
        has_only_expressions = all(operand.kind in Kind.EXPRESSIONS for operand in operands)
        if is_barrier and has_only_expressions and not self._has_side_effects(operands):
            return [Evaluate(self.at, self.expression(operand)) for operand in operands]
        return [Gap(self.at, "assembly code")]
