"""Putting code into a copy of a program's core C. This part is trusted."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count

from verijury.c.frontend import build, tree, types
from verijury.c.frontend.marked import CLAIM, Head, Marked, variables_of
from verijury.c.frontend.passes.sequence import sequence
from verijury.c.frontend.tree import NOWHERE
from verijury.c.frontend.walk import external_called
from verijury.c.invariants.candidates import INDICES
from verijury.c.invariants.cut_points import CutPoint
from verijury.c.invariants.flow.graph import START, Function
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.terms.expression import (
    Binary,
    Cast,
    Comparison,
    Conditional,
    Dereference,
    Expr,
    Index,
    Member,
    Number,
    Read,
    Readable,
    Real,
    Unary,
)
from verijury.c.invariants.terms.types import Type, Variable, common

LONG_LONG = types.Integer(64, True)
#: A function without a body. It is given a pointer, an index and the size of an element, and says if that may be read.
READABLE = "__vj_readable"
#: Gives the statements that take the place of a statement.
Replacer = Callable[[tree.Statement], Sequence[tree.Statement]]


class Rewriting:
    """The code that is put in may be any C. It is lowered to core C at the end."""

    def __init__(self, unit: Unit) -> None:
        self.tree = Marked.loaded(unit.packed).unit
        #: The variable of the copy for each one that a term may name.
        self.variables: dict[Variable, tree.Variable] = dict(zip(unit.variables, variables_of(self.tree), strict=True))
        #: For a pointer whose block has become an array: the variable that holds the block's count of elements.
        self.lengths: dict[Variable, tree.Variable] = {}
        #: The code to put in, by the name of its function and then by position.
        self._insertions: dict[str, dict[int, list[tree.Statement]]] = defaultdict(lambda: defaultdict(list))
        for index in INDICES:
            self.variables[index.variable] = self.new_static(index.variable.name)

    def new_static(self, name: str) -> tree.Variable:
        """An `int` that starts as 0."""
        variable = tree.Variable(name, types.INT, tree.Storage.STATIC)
        self.tree.statics.append(variable)
        return variable

    def declare_ghost(self, ghost: Variable, value: tree.Expr) -> tree.Declare:
        """In the terms that are translated after this call, the ghost means the variable that this declares."""
        self.variables[ghost] = tree.Variable("__vj_kept", value.type)
        return tree.Declare(NOWHERE, self.variables[ghost], value)

    def declare_old_values(self, postcondition: CutPoint) -> list[tree.Statement]:
        return [self.declare_ghost(old, self.expression(place)) for old, place in postcondition.old_values.items()]

    def call(self, name: str, result: types.Type, *arguments: tree.Expr, at: int = NOWHERE) -> tree.Call:
        """A call of a function without a body, whose parameters have the types of the arguments."""
        function = build.declared(self.tree, name, result, *(argument.type for argument in arguments))
        return tree.Call(result, build.function_address(function), arguments, at)

    def call_statement(self, name: str, *arguments: tree.Expr) -> tree.Statement:
        return tree.Evaluate(NOWHERE, self.call(name, types.VOID, *arguments))

    def call_itself(self, function: Function) -> tree.Statement:
        """A call with the values that its parameters have. In later terms, `\\result` means the result of this call."""
        definition = self.tree.functions[function.name]
        arguments = tuple(map(build.name, definition.parameters))
        call = tree.Call(definition.type.result, build.function_address(definition), arguments, NOWHERE)
        return tree.Evaluate(NOWHERE, call) if call.type == types.VOID else self.declare_ghost(function.result, call)

    def return_result(self, function: Function) -> tree.Statement:
        """It returns the `\\result` that was declared last."""
        is_void = self.tree.functions[function.name].type.result == types.VOID
        return tree.Return(NOWHERE, None if is_void else build.name(self.variables[function.result]))

    def insert_at(self, cut: CutPoint, code: Iterable[tree.Statement]) -> None:
        self._insertions[cut.function.name][cut.point.position].append(tree.Block(NOWHERE, tuple(code)))

    def insert_at_entry(self, function: Function, code: Iterable[tree.Statement]) -> None:
        """What the code declares is in scope in the whole function."""
        self._insertions[function.name][START] += code

    def finish(self, replace: Replacer = lambda statement: (statement,)) -> tree.Unit:
        """`replace` is applied to each of the program's own statements that has no statement within it."""
        for function in self.tree.definitions:
            insertions = {position: self._lowered(code) for position, code in self._insertions[function.name].items()}
            body = _merged(function.body or (), count(), insertions, replace)
            function.body = (*insertions.get(START, ()), *body)
        return self.tree

    def _lowered(self, code: list[tree.Statement]) -> tree.Body:
        """The pass works on whole programs, so the code becomes the `main` of one."""
        scratch = tree.Unit(self.tree.machine)
        main = build.define(build.declared(scratch, "main"), (), tuple(code))
        sequence(scratch, None)
        return main.body or ()

    def converted(self, term: Expr, type: types.Type) -> tree.Expr:
        return build.converted(self.expression(term), type)

    def expression(self, term: Expr) -> tree.Expr:
        """A term without side effects as core C, with each conversion written out."""
        match term:
            case Read(variable):
                return build.name(self.variables[variable])
            case Member(record, name):
                return self._member(record, name)
            case Index(base, index):
                return build.index(self.expression(base), self._promoted(index))
            case Dereference(base):
                address = self.expression(base)
                # The pointer may have become an array.
                is_pointer = isinstance(address.type, types.Pointer)
                return build.dereference(address) if is_pointer else build.index(address, build.ZERO)
            case Readable(pointer, index):
                return self._readable(pointer, index)
        return self._computation(term, core_type(term.type))

    def _computation(self, term: Expr, type: types.Type) -> tree.Expr:
        match term:
            case Number():
                return tree.Constant(type, term.value)
            case Real():
                return tree.Constant(type, float(term.value))
            case Cast(operand):
                return self.converted(operand, type)
            case Unary(operator, operand):
                return tree.Unary(type, operator, self._promoted(operand))
            case Conditional(condition, then, otherwise):
                test = self._promoted(condition)
                return tree.Conditional(type, test, self.converted(then, type), self.converted(otherwise, type))
            case Binary("&&" | "||" | "<<" | ">>", left, right):
                return tree.Binary(type, term.operator, self._promoted(left), self._promoted(right))
            case Binary(_, left, right):
                operand_type = core_type(common(left.type, right.type)) if isinstance(term, Comparison) else type
                operands = self.converted(left, operand_type), self.converted(right, operand_type)
                return tree.Binary(type, term.operator, *operands)
        raise AssertionError(f"{term.__class__.__name__} is not pure")

    def _promoted(self, term: Expr) -> tree.Expr:
        return self.converted(term, core_type(term.type.promoted))

    def _member(self, record: Expr, name: str) -> tree.Expr:
        """Not every field of the copy has a name, so the field is found by its index."""
        base = self.expression(record)
        assert record.type.record
        assert isinstance(base.type, types.Record)
        assert base.type.fields
        index = list(record.type.record.members).index(name)
        return build.member(base, base.type.fields[index])

    def _readable(self, base: Expr, subscript: Expr) -> tree.Expr:
        index = self.converted(subscript, LONG_LONG)
        if isinstance(base, Read) and base.variable in self.lengths:
            length = build.converted(build.name(self.lengths[base.variable]), LONG_LONG)
            return build.binary("&&", build.binary(">=", index, 0), build.binary("<", index, length))
        pointer = self.expression(base)
        assert isinstance(pointer.type, types.Pointer)
        size = tree.Constant(LONG_LONG, self.tree.machine.size_of(pointer.type.target) or 0)
        return self.call(READABLE, types.INT, build.converted(pointer, types.ANY_POINTER), index, size)


def core_type(type: Type) -> types.Type:
    assert type.is_number
    return types.Float(type.bits) if type.is_real else types.Integer(type.bits, type.signed)


def assignment(variable: tree.Variable, value: int) -> tree.Statement:
    return tree.Store(NOWHERE, build.name(variable), tree.Constant(variable.type, value))


def _merged(
    body: tree.Body, positions: Iterator[int], insertions: Mapping[int, tree.Body], replace: Replacer
) -> tree.Body:
    """The body with the insertions, and without heads and claims. It numbers statements as flow/steps.py does."""
    merged: list[tree.Statement] = []
    for statement in body:
        inserted = insertions.get(next(positions), ())
        match statement:
            case tree.Mark(_, Head()):
                merged += inserted
            case tree.Mark():
                # A jump to the label must run the code too.
                merged += [statement, *inserted]
            case tree.Invoke() if external_called(statement) == CLAIM:
                merged += inserted
            case tree.If(at, condition, then, otherwise):
                then = _merged(then, positions, insertions, replace)
                otherwise = _merged(otherwise, positions, insertions, replace)
                merged += [*inserted, tree.If(at, condition, then, otherwise)]
            case tree.Block() | tree.While() | tree.Switch():
                inner = _merged(statement.body, positions, insertions, replace)
                merged += [*inserted, statement._replace(body=inner)]
            case _:
                merged += [*inserted, *replace(statement)]
    return tuple(merged)
