"""Writing a program that has been through all passes as Viper.

Each conjunct gets a line of its own, so that the line of an error tells which part of a clause has failed.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from verijury.contracts.cursor import NOWHERE, Source, Span
from verijury.contracts.listing import SATISFIABLE, Listing, Origin
from verijury.contracts.pvl import tree
from verijury.contracts.pvl.arrays import ArrayEncoding
from verijury.contracts.pvl.build import (
    default_value,
    element,
    full_access,
    is_not_null,
    joined,
    number,
    operation,
    use,
    within,
)
from verijury.contracts.pvl.naming import Names
from verijury.contracts.pvl.node import Expression, Statement
from verijury.contracts.pvl.prelude import Prelude
from verijury.contracts.pvl.queries import conditions, conjuncts, is_word
from verijury.contracts.pvl.terms import Level, Terms
from verijury.contracts.pvl.tree import (
    Keyword,
    Operator,
    Program,
    Quantification,
    Routine,
    RoutineKind,
    Variable,
    VariableKind,
    Verb,
    Word,
)
from verijury.contracts.pvl.types import INT, Type

#: What a message calls the assertion of each statement that is written a conjunct to a line.
_ROLES = {
    Verb.ASSERT: "the assertion",
    Verb.EXHALE: "what is exhaled,",
    Verb.INHALE: "what is inhaled,",
    Verb.ASSUME: "the assumption",
}


def emit(program: Program, source: Source, arrays: ArrayEncoding) -> Listing:
    """Raises `Undecided` if the arrays cannot be encoded in that way."""
    return _Emitter(program, source, arrays).listing()


class _Line(NamedTuple):
    text: str
    origin: Origin | None


class _Allocation(NamedTuple):
    """What one generated method makes: arrays of this type, from so many lengths."""

    type: Type
    dimensions: int


class _Emitter:
    def __init__(self, program: Program, source: Source, arrays: ArrayEncoding) -> None:
        self._program = program
        self._source = source
        self._routines = _needed_routines(program)
        #: If the program has any measure, all that the encoding adds must be known to terminate.
        self._has_measures = any(isinstance(node, tree.Decreases) for node in program.nodes())
        self._prelude = Prelude(arrays, has_measures=self._has_measures)
        self._names = Names([*program.fields, *self._routines], self._prelude.reserved_names)
        self._terms = Terms(arrays, self._prelude, self._names)
        self._allocators: dict[_Allocation, str] = {}
        self._lines: list[_Line] = []
        self._depth = 0

    def listing(self) -> Listing:
        for field in self._program.fields:
            self._put(f"field {self._terms.formals([field])}")
        for routine in self._routines:
            self._routine(routine)
        for allocation, name in self._allocators.items():
            self._allocator(name, allocation)
        # Only now is it known what the prelude needs.
        lines = [*map(_line_of_prelude, self._prelude.text().splitlines()), *self._lines]
        dropped = dict.fromkeys(self._source.line(mark.span.start) for mark in self._terms.dropped_triggers)
        return Listing(
            text="".join(f"{line.text}\n" for line in lines),
            origins=tuple(line.origin for line in lines),
            warnings=tuple(f"the trigger on line {line} is not valid, and is left out" for line in dropped),
        )

    # Lines

    def _put(self, text: str, span: Span = NOWHERE, role: str = "") -> None:
        """A message about this line says the role, and then quotes the span."""
        origin = None
        if span != NOWHERE:
            origin = Origin(self._source.line(span.start), f"{role} {self._source.quoted(span)}".strip())
        elif role:
            origin = Origin(None, role)
        self._lines.append(_Line("  " * self._depth + text, origin))

    @contextmanager
    def _indented(self) -> Iterator[None]:
        self._depth += 1
        yield
        self._depth -= 1

    def _clause(self, keyword: str, assertion: Expression, role: str) -> None:
        """Each conjunct becomes a clause."""
        for conjunct in conjuncts(assertion):
            self._put(f"  {keyword} {self._terms.text(conjunct)}", conjunct.span, role)

    def _conjunction(self, parts: Sequence[Expression], first_prefix: str, later_prefix: str, role: str) -> None:
        """The conjuncts stay one assertion, which goes on over several lines."""
        level = Level.CONJUNCTION if len(parts) > 1 else Level.CONDITIONAL
        prefix = first_prefix
        for part in parts:
            self._put(prefix + self._terms.text(part, level), part.span, role)
            prefix = later_prefix

    def _measure(self, clause: tree.Decreases) -> None:
        self._put(f"  decreases {self._terms.listed(clause.measure)}".rstrip(), clause.span, "the measure")

    # Routines

    def _routine(self, routine: Routine) -> None:
        self._names.enter(routine)
        self._put("")
        signature = f"{self._names.of(routine)}({self._terms.formals(routine.inputs)})"
        if routine.kind is RoutineKind.PREDICATE:
            self._predicate(routine, signature)
            return
        if routine.kind is RoutineKind.FUNCTION:
            self._put(f"function {signature}: {self._prelude.type(routine.result.type)}", routine.span)
        elif routine.outputs:
            self._put(f"method {signature} returns ({self._terms.formals(routine.outputs)})", routine.span)
        else:
            self._put(f"method {signature}", routine.span)
        self._contract(routine)
        if routine.is_abstract:
            return
        self._put("{")
        with self._indented():
            if routine.definition:
                self._put(self._terms.text(routine.definition), routine.definition.span)
            if routine.body:
                self._body(routine, routine.body)
        self._put("}")

    def _predicate(self, predicate: Routine, signature: str) -> None:
        if not predicate.definition:
            self._put(f"predicate {signature}", predicate.span)
            return
        has_receiver = [is_not_null(use(predicate.this, predicate.span))] if predicate.this else []
        parts = conjuncts(joined([*has_receiver, predicate.definition], predicate.span))
        self._put(f"predicate {signature} {{", predicate.span)
        with self._indented():
            self._conjunction(parts, "", "&& ", f"in the predicate {predicate.name},")
        self._put("}")

    def _contract(self, routine: Routine) -> None:
        if routine.receiver:
            self._put(f"  requires {self._names.of(routine.receiver)} != null", role="the receiver may be null")
        for clause in conditions(routine.clauses, Keyword.REQUIRES, Keyword.CONTEXT_EVERYWHERE):
            self._clause("requires", clause.assertion, clause.role or "the precondition")
        if routine.is_constructor and routine.this:
            self._put(f"  ensures {self._names.of(routine.this)} != null")
        for clause in conditions(routine.clauses, Keyword.ENSURES, Keyword.CONTEXT_EVERYWHERE):
            self._clause("ensures", clause.assertion, clause.role or "the postcondition")
        for measure in routine.clauses:
            if isinstance(measure, tree.Decreases):
                self._measure(measure)
        if routine.is_generated and routine.is_constructor and self._has_measures:
            self._put("  decreases")

    def _body(self, routine: Routine, body: tree.Block) -> None:
        # From a precondition that cannot be met, anything follows. Only `requires false` is taken to mean that.
        preconditions = conditions(routine.clauses, Keyword.REQUIRES, Keyword.CONTEXT_EVERYWHERE)
        required = [conjunct for clause in preconditions for conjunct in conjuncts(clause.assertion)]
        if required and not any(is_word(conjunct, Word.FALSE) for conjunct in required):
            self._put("refute false // The precondition can be met.", routine.span, SATISFIABLE)
        if routine.is_constructor and routine.this:
            self._new_object(routine.this, routine.owner, routine.span)
        statements = body.statements
        if statements and isinstance(statements[-1], tree.Return):
            statements = statements[:-1]
        self._statements(statements)
        if any(statement.has(tree.Return) for statement in statements):
            self._put(f"label {self._names.end_of_method()}")

    def _new_object(self, this: Variable, owner: str, span: Span) -> None:
        name_of = self._names.of
        fields = self._program.fields_of(owner)
        self._put(f"{name_of(this)} := new({', '.join(map(name_of, fields))})", span)
        for field in fields:
            self._put(f"{name_of(this)}.{name_of(field)} := {self._terms.text(default_value(field.type, span))}", span)

    # Statements

    def _statements(self, statements: Sequence[Statement]) -> None:
        for node in statements:
            match node:
                # All variables of a routine have different names, so a block needs no braces.
                case tree.Block(inner):
                    self._statements(inner)
                case tree.If():
                    self._if(node)
                case tree.While():
                    self._while(node)
                case tree.Isolated():
                    self._isolated(node)
                case tree.Directive(verb, assertion, role) if verb in _ROLES:
                    # What is assumed has no permissions, and then the two verbs mean the same.
                    keyword = Verb.INHALE if verb is Verb.ASSUME else verb
                    self._conjunction(conjuncts(assertion), f"{keyword} ", "  && ", role or _ROLES[verb])
                case _:
                    self._put(self._one_line(node), node.span)

    def _one_line(self, node: Statement) -> str:
        terms, names = self._terms, self._names
        match node:
            case tree.Declare(variable, value):
                declaration = f"var {terms.formals([variable])}"
                return f"{declaration} := {terms.text(value)}" if value else declaration
            case tree.Assign(target, value):
                return f"{terms.text(target)} := {terms.text(value)}"
            case tree.CallStatement(call, targets):
                assignment = f"{terms.listed(targets)} := " if targets else ""
                return f"{assignment}{self._callee(call)}({terms.listed(call.operands)})"
            case tree.Return(None):
                return f"goto {names.end_of_method()}"
            case tree.Goto(label):
                return f"goto {names.of_label(label)}"
            case tree.Label(label):
                return f"label {names.of_label(label)}"
            case tree.Directive(verb, assertion):
                return f"{verb} {terms.text(assertion)}"
        raise AssertionError(f"the passes leave no {type(node).__name__}")

    def _callee(self, call: tree.Invoke | tree.NewArray) -> str:
        if isinstance(call, tree.Invoke):
            return self._names.of(call.method)
        allocation = _Allocation(call.type, len(call.lengths))
        return self._allocators.setdefault(allocation, f"_new_array_{len(self._allocators) + 1}")

    def _inner_block(self, block: tree.Block) -> None:
        with self._indented():
            self._statements(block.statements)

    def _if(self, node: tree.If) -> None:
        self._put(f"if ({self._terms.text(node.condition)}) {{", node.condition.span, "the condition")
        self._inner_block(node.then)
        if node.otherwise.statements:
            self._put("} else {")
            self._inner_block(node.otherwise)
        self._put("}")

    def _while(self, node: tree.While) -> None:
        self._put(f"while ({self._terms.text(node.condition)})", node.condition.span, "the condition")
        for clause in node.clauses:
            if isinstance(clause, tree.Decreases):
                self._measure(clause)
            else:
                self._clause("invariant", clause.assertion, "the loop invariant")
        self._put("{")
        self._inner_block(node.body)
        self._put("}")

    def _isolated(self, node: tree.Isolated) -> None:
        """It is a loop that may or may not be entered, as a loop's body has only the permissions of its invariants."""
        is_entered = self._names.fresh("apart")
        measure = " decreases 0" if self._has_measures else ""
        comment = re.sub(r"[^ -~]", "", node.purpose).strip()
        self._put(f"var {is_entered}: Bool")
        self._put(f"while ({is_entered}){measure} {{ // {comment}, with no other permission")
        with self._indented():
            self._statements(node.body.statements)
            # The path ends here, so the measure need not decrease.
            self._put("inhale false")
        self._put("}")

    # New arrays

    def _allocator(self, name: str, allocation: _Allocation) -> None:
        """An abstract method that gives an array, with all permission for its cells and their default values."""
        terms = self._terms
        self._names.enter(None)
        lengths = [Variable("n", INT, VariableKind.PARAMETER) for _ in range(allocation.dimensions)]
        indices = [Variable("k", INT, VariableKind.BOUND) for _ in lengths]
        array = Variable("made", allocation.type, VariableKind.RESULT)
        cell: Expression = use(array, NOWHERE)
        bounds = []
        for index, length in zip(indices, lengths, strict=True):
            cell = element(cell, use(index, NOWHERE), NOWHERE)
            bounds += within(number(0, NOWHERE), use(index, NOWHERE), use(length, NOWHERE))

        self._put("")
        self._put(f"method {name}({terms.formals(lengths)}) returns ({terms.formals([array])})")
        for length in lengths:
            self._put(f"  requires 0 <= {self._names.of(length)}", role="the length may be negative")
        shape = tree.Shape(use(array, NOWHERE), tuple(use(length, NOWHERE) for length in lengths))
        self._put(f"  ensures {terms.text(shape)}")
        for of_cell in (full_access(cell), operation(Operator.EQUAL, cell, default_value(cell.type, NOWHERE))):
            of_all_cells = tree.Quantifier(Quantification.FORALL, tuple(indices), joined(bounds, NOWHERE), of_cell)
            self._put(f"  ensures {terms.text(of_all_cells)}")
        if self._has_measures:
            self._put("  decreases")


def _needed_routines(program: Program) -> list[Routine]:
    """All that are written, and the generated ones that are used."""
    used = set()
    for node in program.nodes():
        if isinstance(node, tree.Invoke):
            used.add(node.method)
        elif isinstance(node, tree.Instance):
            used.add(node.predicate)
    return [routine for routine in program.routines if not routine.is_generated or routine in used]


def _line_of_prelude(text: str) -> _Line:
    _, slashes, meaning_of_failure = text.partition("// ")
    return _Line(text, Origin(None, meaning_of_failure) if slashes else None)
