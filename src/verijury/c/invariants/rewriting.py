"""Putting code into a copy of a program's core C. This part is trusted."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count

from verijury.c.frontend import build, tree, types
from verijury.c.frontend.marked import CLAIM, Head, Marked, variables_of
from verijury.c.frontend.passes.sequence import sequence
from verijury.c.frontend.tree import NOWHERE
from verijury.c.frontend.walk import external_called
from verijury.c.invariants.facts import INDICES, READABLE
from verijury.c.invariants.flow.graph import START, Function
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.plan import Cut
from verijury.c.invariants.terms.expression import COMPARISONS, Expr, Variable
from verijury.c.invariants.terms.types import Kind, Type, common

LONG_LONG = types.Integer(64, True)


class Rewriting:
    """Code may be any C. It becomes core C when it is put in."""

    def __init__(self, unit: Unit) -> None:
        self.tree = Marked.loaded(unit.packed).unit
        #: The variable of the copy for each one that a term may name.
        self.variables: dict[Variable, tree.Variable] = dict(zip(unit.variables, variables_of(self.tree), strict=True))
        #: For a pointer that has become an array: how many elements it had.
        self.lengths: dict[Variable, tree.Variable] = {}
        self._code: dict[str, dict[int, list[tree.Statement]]] = defaultdict(lambda: defaultdict(list))
        for index in INDICES:
            self.variables[index.value] = self.static(index.value.name)

    def static(self, name: str) -> tree.Variable:
        """A new `int` that starts as 0."""
        self.tree.statics.append(tree.Variable(name, types.INT, tree.Storage.STATIC))
        return self.tree.statics[-1]

    def local(self, variable: Variable, value: tree.Expr) -> tree.Declare:
        """From now on, terms that name the variable mean the one that this declares."""
        self.variables[variable] = tree.Variable("__vj_kept", value.type)
        return tree.Declare(NOWHERE, self.variables[variable], value)

    def call(self, name: str, result: types.Type, *arguments: tree.Expr, at: int = NOWHERE) -> tree.Call:
        """Of a function without a body, whose parameters have the types of the arguments."""
        function = build.declared(self.tree, name, result, *(argument.type for argument in arguments))
        return tree.Call(result, build.function_address(function), arguments, at)

    def run(self, name: str, *arguments: tree.Expr) -> tree.Statement:
        return tree.Evaluate(NOWHERE, self.call(name, types.VOID, *arguments))

    def call_again(self, function: Function) -> tree.Statement:
        """A call with the values that its parameters have. From now on, its result is that of this call."""
        own = self.tree.functions[function.name]
        call = tree.Call(own.type.result, build.function_address(own), tuple(map(build.name, own.parameters)), NOWHERE)
        return tree.Evaluate(NOWHERE, call) if call.type == types.VOID else self.local(function.result, call)

    def returning(self, function: Function) -> tree.Statement:
        is_void = self.tree.functions[function.name].type.result == types.VOID
        return tree.Return(NOWHERE, None if is_void else build.name(self.variables[function.result]))

    def put(self, cut: Cut, code: Iterable[tree.Statement]) -> None:
        self._code[cut.function.name][cut.point.position].append(tree.Block(NOWHERE, tuple(code)))

    def put_first(self, function: Function, code: Iterable[tree.Statement]) -> None:
        """What it declares is in scope in the whole function."""
        self._code[function.name][START] += code

    def finish(self, change: Callable[[tree.Statement], Sequence[tree.Statement]]) -> tree.Unit:
        """`change` replaces each of the program's own statements that has none within it."""
        for function in self.tree.definitions:
            code = {position: self._lowered(own) for position, own in self._code[function.name].items()}
            function.body = (*code.get(START, ()), *_merged(function.body or (), count(), code, change))
        return self.tree

    def _lowered(self, code: list[tree.Statement]) -> tree.Body:
        scratch = tree.Unit(self.tree.machine)
        holder = build.define(build.declared(scratch, "main"), (), tuple(code))
        sequence(scratch, None)
        return holder.body or ()

    def value(self, term: Expr, type: types.Type) -> tree.Expr:
        return build.converted(self.expression(term), type)

    def expression(self, term: Expr) -> tree.Expr:
        """Of a term without side effects, with each conversion written out."""
        op, args = term.op, term.args
        if op == "variable":
            return build.name(self.variables[term.value])
        if op == "member":
            return self._member(args[0], term.value)
        if op in ("index", "*p"):
            base = self.expression(args[0])
            if op == "*p" and isinstance(base.type, types.Pointer):
                return build.dereference(base)
            return build.index(base, self._promoted(args[1]) if op == "index" else build.ZERO)
        if op == "call":
            return self._is_readable(*args)
        return self._computed(term, core_type(term.type))

    def _computed(self, term: Expr, type: types.Type) -> tree.Expr:
        op, args = term.op, term.args
        if op == "number":
            return tree.Constant(type, term.value if term.type.is_integer else float(term.value))
        if op == "cast":
            return self.value(args[0], type)
        if op in ("!", "~", "negate"):
            return tree.Unary(type, "-" if op == "negate" else op, self._promoted(args[0]))
        if op == "?:":
            return tree.Conditional(type, self._promoted(args[0]), self.value(args[1], type), self.value(args[2], type))
        if op in ("&&", "||", "<<", ">>"):
            return tree.Binary(type, op, self._promoted(args[0]), self._promoted(args[1]))
        both = core_type(common(args[0].type, args[1].type)) if op in COMPARISONS else type
        return tree.Binary(type, op, self.value(args[0], both), self.value(args[1], both))

    def _promoted(self, term: Expr) -> tree.Expr:
        return self.value(term, core_type(term.type.promoted))

    def _member(self, record: Expr, name: str) -> tree.Expr:
        whole = self.expression(record)
        assert record.type.record
        assert isinstance(whole.type, types.Record)
        return build.member(whole, (whole.type.fields or [])[list(record.type.record.members).index(name)])

    def _is_readable(self, base: Expr, subscript: Expr) -> tree.Expr:
        index = self.value(subscript, LONG_LONG)
        if base.op == "variable" and base.value in self.lengths:
            length = build.converted(build.name(self.lengths[base.value]), LONG_LONG)
            return build.binary("&&", build.binary(">=", index, 0), build.binary("<", index, length))
        pointer = self.expression(base)
        assert isinstance(pointer.type, types.Pointer)
        size = tree.Constant(LONG_LONG, self.tree.machine.size_of(pointer.type.target) or 0)
        return self.call(READABLE, types.INT, build.converted(pointer, types.ANY_POINTER), index, size)


def core_type(type: Type) -> types.Type:
    assert type.is_number
    return types.Float(type.bits) if type.kind is Kind.REAL else types.Integer(type.bits, type.signed)


def assignment(variable: tree.Variable, value: int) -> tree.Statement:
    return tree.Store(NOWHERE, build.name(variable), tree.Constant(variable.type, value))


def _merged(
    body: tree.Body,
    positions: Iterator[int],
    code: dict[int, tree.Body],
    change: Callable[[tree.Statement], Sequence[tree.Statement]],
) -> tree.Body:
    result: list[tree.Statement] = []
    for statement in body:
        added = code.get(next(positions), ())
        match statement:
            case tree.Mark(_, label):
                result += added if isinstance(label, Head) else (statement, *added)
            case tree.If(at, condition, then, otherwise):
                then = _merged(then, positions, code, change)
                result += [*added, tree.If(at, condition, then, _merged(otherwise, positions, code, change))]
            case tree.Block() | tree.While() | tree.Switch():
                result += [*added, statement._replace(body=_merged(statement.body, positions, code, change))]
            case _:
                result += added if external_called(statement) == CLAIM else (*added, *change(statement))
    return tuple(result)
