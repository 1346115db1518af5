"""Core C as text: the declarations and statements. A node that is not core C is a fault of a pass, and is refused."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend.expression_printer import ExpressionPrinter
from verijury.c.frontend.names import Namespace, SymbolNames, is_the_provers, name_for_provers
from verijury.c.frontend.protocol import GAP, READER, RESERVED, Finding, Reader
from verijury.c.frontend.spelling import Spelling
from verijury.c.frontend.tree import (
    NOWHERE,
    Block,
    Body,
    Break,
    Case,
    Declare,
    Function,
    Gap,
    Goto,
    If,
    Invoke,
    Label,
    Mark,
    Name,
    Return,
    Statement,
    Storage,
    Store,
    Switch,
    Unit,
    Variable,
    While,
)
from verijury.c.frontend.types import Array, is_scalar
from verijury.c.frontend.walk import called, parts

#: Deeper blocks are not indented further, or a long chain of `else if` would take quadratic space.
_DEEPEST = 20


class Line(NamedTuple):
    text: str
    #: The offset in the preprocessed text that it comes from.
    at: int = NOWHERE


class Printer:
    """It prints what `main` reaches, once. `sites` are the offsets of the calls that read inputs."""

    _expression_printer = ExpressionPrinter

    def __init__(self, unit: Unit, sites: Sequence[int], is_for_reading: bool) -> None:
        self._unit = unit
        self._is_for_reading = is_for_reading
        self._sites = {at: number for number, at in enumerate(sites, 1)}
        self._names = SymbolNames(unit, self._name_of)
        self._types = Spelling(unit.machine, self._names.variables)
        self._expressions = self._expression_printer(unit.machine, self._names, self._types)
        self._labels: dict[Label, str] = {}
        # These three are of the function that is being printed.
        self._locals = Namespace()
        self._label_names = Namespace()
        self._lines: list[Line] = []
        #: In the order of their numbers.
        self.gaps: list[Finding] = []
        #: By the numbers of their sites.
        self.readers: dict[int, Reader] = {}

    def _name_of(self, function: Function) -> str:
        return function.name if self._is_for_reading else name_for_provers(function)

    @property
    def functions(self) -> list[Function]:
        """The functions that have been printed."""
        return [symbol for symbol in self._names.used if isinstance(symbol, Function)]

    def lines(self) -> list[Line]:
        """The parts are made from the last to the first, as each shows what the earlier ones have to declare."""
        bodies: list[Line] = []
        initial_values: dict[Variable, str] = {}
        self._names.use(self._unit.functions["main"])
        while self._names.pending:
            symbol = self._names.pending.pop()
            if isinstance(symbol, Function) and symbol.body is not None:
                bodies += self._definition(symbol)
            elif isinstance(symbol, Variable) and symbol.value:
                initial_values[symbol] = self._expressions.static_value(symbol.value)
        declarations = [*self._prototypes(), *self._declarations_of_statics(initialised=initial_values)]
        statics = [
            Line(f"{self._static(variable)} = {value};", variable.at) for variable, value in initial_values.items()
        ]
        types = self._types.definitions()
        return [*map(Line, types), *map(Line, declarations), *statics, *bodies]

    def _prototypes(self) -> Iterator[str]:
        for function in self.functions:
            if not _is_declared_by_the_reader(function):
                yield f"{self._head(function, with_names=False)};"
        for site, reader in self.readers.items():
            yield reader.declarator.replace("@", f"{READER}{site}(void)") + ";"
        for number in range(len(self.gaps)):
            yield f"void {GAP}{number}(void);"

    def _declarations_of_statics(self, initialised: Collection[Variable]) -> Iterator[str]:
        """A variable with an initial value is declared ahead only if an initial value names it."""
        named_in_values: set[Variable] = set()
        for variable in initialised:
            assert variable.value
            named_in_values.update(part.variable for part in parts(variable.value) if isinstance(part, Name))
        for symbol in self._names.used:
            if isinstance(symbol, Variable) and (symbol not in initialised or symbol in named_in_values):
                yield f"{self._static(symbol)};"

    def _static(self, variable: Variable) -> str:
        self._types.complete(variable.type)
        storage = "extern" if variable.storage is Storage.EXTERNAL else "static"
        if variable.is_thread_local:
            storage += " __thread"
        # `const` must qualify the elements of an array, so the brackets are put on here.
        declarator = self._names.variables[variable]
        type = variable.type
        while isinstance(type, Array):
            declarator += "[]" if type.length is None else f"[{type.length}]"
            type = type.element
        if variable.is_const:
            declarator = f"const {declarator}"
        return f"{storage} {self._types.declaration(type, declarator)}"

    def _head(self, function: Function, *, with_names: bool) -> str:
        name = self._names.functions[function]
        signature = function.type
        if function.body is None:
            return self._types.declaration(signature, name)
        self._types.complete(signature.result)
        for parameter in function.parameters:
            self._types.complete(parameter.type)
        parameters = [
            self._types.declaration(parameter.type, self._names.variables[parameter] if with_names else "")
            for parameter in function.parameters
        ]
        if not parameters:
            parameters.append("void")
        elif signature.is_variadic:
            parameters.append("...")
        if name == "main":
            # Clang, in ESBMC, insists on plain char there.
            parameters = [parameter.replace("signed char", "char") for parameter in parameters]
        return self._types.declaration(signature.result, f"{name}({', '.join(parameters)})")

    def _definition(self, function: Function) -> list[Line]:
        self._locals = Namespace(self._names.globals)
        self._label_names = Namespace()
        for parameter in function.parameters:
            self._names.variables[parameter] = self._locals.take(parameter.name or "argument")
        self._lines = [Line("")]
        self._block(f"{self._head(function, with_names=True)} ", function.code, function.at, depth=0)
        return self._lines

    def _line(self, text: str, at: int, depth: int) -> None:
        self._lines.append(Line("  " * min(depth, _DEEPEST) + text, at))

    def _block(self, head: str, body: Body, at: int, depth: int) -> None:
        self._line(head + "{", at, depth)
        self._body(body, depth + 1)
        self._line("}", NOWHERE, depth)

    def _body(self, body: Body, depth: int) -> None:
        declared_names = []
        pending = list(reversed(body))
        while pending:
            statement = pending.pop()
            if not isinstance(statement, Declare):
                self._statement(statement, depth)
                continue
            variable = statement.variable
            self._types.complete(variable.type)
            name = self._names.variables[variable] = self._locals.take(variable.name or "t")
            declared_names.append(name)
            value = None
            if statement.value:
                value = self._expressions.assigned_value(statement.value)
            elif pending and (value := self._value_given(variable, pending[-1])):
                # The next statement gives the variable its value, so the two are printed as one.
                pending.pop()
            declaration = self._types.declaration(variable.type, name)
            self._line(f"{declaration} = {value};" if value else f"{declaration};", statement.at, depth)
        for name in declared_names:
            self._locals.release(name)

    def _value_given(self, variable: Variable, statement: Statement) -> str | None:
        """The text of the value, if the statement assigns one to the variable."""
        match statement:
            case Store(_, Name(_, target), value) if target is variable:
                return self._expressions.assigned_value(value)
            case Invoke(_, result) if result is variable:
                return self._call(statement)
        return None

    def _statement(self, statement: Statement, depth: int) -> None:
        text_of = self._expressions.text
        match statement:
            case Store(at, target, value):
                self._line(f"{text_of(target)} = {self._expressions.assigned_value(value)};", at, depth)
            case If(at, condition, then, otherwise):
                self._block(f"if ({text_of(condition)}) ", then, at, depth)
                if otherwise:
                    # The closing brace goes on the line of the `else`.
                    self._lines.pop()
                    self._block("} else ", otherwise, at, depth)
            case Invoke(at, None):
                self._line(f"{self._call(statement)};", at, depth)
            case Invoke(at, Variable() as result):
                self._line(f"{self._names.variables[result]} = {self._call(statement)};", at, depth)
            case Block(at, body):
                self._block("", body, at, depth)
            case Return(at, value):
                self._line(f"return {self._expressions.assigned_value(value)};" if value else "return;", at, depth)
            case Goto(at, label):
                self._line(f"goto {self._label(label)};", at, depth)
            case Mark(at, label):
                self._line(f"{self._label(label)}: ;", at, depth)
            case While(at, condition, body):
                self._block(f"while ({text_of(condition)}) ", body, at, depth)
            case Switch(at, value, body):
                self._block(f"switch ({text_of(value)}) ", body, at, depth)
            case Case(at, value, last=None):
                self._line(f"case {text_of(value)}: ;" if value else "default: ;", at, depth)
            case Break(at):
                self._line("break;", at, depth)
            case Gap(at):
                self._line(self._gap(statement), at, depth)
            case _:
                raise AssertionError(f"{type(statement).__name__} is no statement of core C")

    def _gap(self, gap: Gap) -> str:
        call = f"{GAP}{len(self.gaps)}();"
        self.gaps.append(Finding(gap.at, gap.what))
        if not self._is_for_reading:
            return call
        # The description may quote the user's text, which must not end the comment.
        return f"{call} /* {gap.what.replace('*/', '* /')} */"

    def _label(self, label: Label) -> str:
        if label not in self._labels:
            self._labels[label] = self._label_names.take(label.name)
        return self._labels[label]

    def _call(self, call: Invoke) -> str:
        function = called(call)
        if (
            function
            and function.name.startswith(library.NONDET)
            and call.at in self._sites
            and not self._is_for_reading
        ):
            return self._call_of_a_reader(function, self._sites[call.at])
        return self._expressions.call(call)

    def _call_of_a_reader(self, input_function: Function, site: int) -> str:
        """Each site calls a function of its own, so that a prover's trace shows which site read a value."""
        self._names.use(input_function)
        result = input_function.type.result
        self._types.complete(result)
        declarator = self._types.declaration(result, "@")
        self.readers[site] = Reader(site, self._names.functions[input_function], declarator, is_scalar(result))
        return f"{READER}{site}()"


def _is_declared_by_the_reader(function: Function) -> bool:
    """Whether it is in the prelude that is put before the text, or is built into the compiler."""
    is_in_the_prelude = function.body is None and function.name.startswith(RESERVED)
    return is_in_the_prelude or (is_the_provers(function) and library.is_builtin(function.name))
