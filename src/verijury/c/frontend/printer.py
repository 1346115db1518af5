"""Core C as text. A node that is not core C is a fault of a pass, and is not printed."""

from collections.abc import Sequence

from verijury.c.analysis import library
from verijury.c.frontend import build, spelling
from verijury.c.frontend.names import Namespace, is_the_provers, name_for_provers
from verijury.c.frontend.protocol import GAP, READER, Finding, Reader
from verijury.c.frontend.spelling import Spelling
from verijury.c.frontend.tree import (
    NOWHERE,
    Address,
    Binary,
    Block,
    Body,
    Braces,
    Break,
    Case,
    Cast,
    Conditional,
    Constant,
    Decay,
    Declare,
    Dereference,
    Expr,
    Function,
    FunctionAddress,
    Gap,
    Goto,
    If,
    Index,
    Invoke,
    Label,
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
    Variable,
    While,
)
from verijury.c.frontend.types import INT, Array, Float, Integer, Pointer, Record, Type, is_scalar
from verijury.c.frontend.walk import called, parts, variable_of

_CHOICE, _PREFIX, POSTFIX = 1, 12, 13
_PRECEDENCE = {
    "||": 2, "&&": 3, "|": 4, "^": 5, "&": 6, "==": 7, "!=": 7, "<": 8, ">": 8, "<=": 8, ">=": 8, "<<": 9, ">>": 9,
    "+": 10, "-": 10, "*": 11, "/": 11, "%": 11,
}  # fmt: skip
#: Deeper blocks are not indented further, or a long chain of `else if` would take quadratic space.
_DEEPEST = 20
#: A line, and the offset that it comes from.
Line = tuple[str, int]


class Printer:
    """It prints what `main` reaches. `sites` are the offsets of the calls that read inputs."""

    def __init__(self, unit: Unit, sites: Sequence[int], is_for_reading: bool) -> None:
        self._unit, self._is_for_reading = unit, is_for_reading
        self._sites = {at: number for number, at in enumerate(sites, 1)}
        self._globals = Namespace()
        self._functions = {function: self._name_of(function) for function in unit.functions.values()}
        # A variable that another file defines must keep its name.
        statics = sorted(unit.statics, key=lambda variable: variable.storage is not Storage.EXTERNAL)
        self._variables = {variable: self._globals.take(variable.name) for variable in statics}
        self._types = Spelling(unit.machine, self._variables)
        self._locals, self._label_names = Namespace(), Namespace()
        self._labels: dict[Label, str] = {}
        #: What has been named so far, in order.
        self._used: dict[Function | Variable, None] = {}
        self._pending: list[Function | Variable] = []
        self._lines: list[Line] = []
        self._shows_sizeof = self._is_in_a_body = False
        self.gaps: list[Finding] = []
        self.readers: dict[int, Reader] = {}

    def _name_of(self, function: Function) -> str:
        return self._globals.reserve(function.name if self._is_for_reading else name_for_provers(function))

    def lines(self) -> list[Line]:
        self._use(self._unit.functions["main"])
        bodies: list[Line] = []
        values: dict[Variable, str] = {}
        while self._pending:
            symbol = self._pending.pop()
            self._is_in_a_body = isinstance(symbol, Function)
            if isinstance(symbol, Function) and symbol.body is not None:
                bodies += self._definition(symbol)
            elif isinstance(symbol, Variable) and symbol.value:
                values[symbol] = self._initial(symbol.value)
        variables = [symbol for symbol in self._used if isinstance(symbol, Variable)]
        functions = [function for function in self.functions if not _is_built_in(function)]
        named_in_values = {
            part.variable for one in values if one.value for part in parts(one.value) if isinstance(part, Name)
        }
        declarations = [
            *(f"{self._head(function, with_names=False)};" for function in functions),
            *(f"{reader.declarator.replace('@', f'{READER}{site}(void)')};" for site, reader in self.readers.items()),
            *(f"void {GAP}{number}(void);" for number in range(len(self.gaps))),
            *(f"{self._static(one)};" for one in variables if one not in values or one in named_in_values),
        ]
        definitions = [(f"{self._static(variable)} = {value};", variable.at) for variable, value in values.items()]
        return [*((line, NOWHERE) for line in (*self._types.definitions(), *declarations)), *definitions, *bodies]

    @property
    def functions(self) -> list[Function]:
        """Those that have been printed."""
        return [symbol for symbol in self._used if isinstance(symbol, Function)]

    def _use(self, symbol: Function | Variable) -> None:
        if symbol not in self._used:
            self._used[symbol] = None
            self._pending.append(symbol)

    def _static(self, variable: Variable) -> str:
        self._types.complete(variable.type)
        storage = "extern" if variable.storage is Storage.EXTERNAL else "static"
        declarator = self._variables[variable]
        type = variable.type
        while isinstance(type, Array):
            declarator, type = f"{declarator}[{'' if type.length is None else type.length}]", type.element
        declarator = f"const {declarator}" if variable.is_const else declarator
        return f"{storage} {'__thread ' if variable.is_thread_local else ''}{self._types.declaration(type, declarator)}"

    def _head(self, function: Function, with_names: bool) -> str:
        name, signature = self._functions[function], function.type
        if function.body is None:
            return self._types.declaration(signature, name)
        for type in (signature.result, *(parameter.type for parameter in function.parameters)):
            self._types.complete(type)
        listed = [
            self._types.declaration(one.type, self._variables[one] if with_names else "") for one in function.parameters
        ]
        listed += ["..."] if signature.is_variadic and listed else []
        if name == "main":
            # Clang, in ESBMC, insists on plain char there.
            listed = [parameter.replace("signed char", "char") for parameter in listed]
        return self._types.declaration(signature.result, f"{name}({', '.join(listed) or 'void'})")

    def _definition(self, function: Function) -> list[Line]:
        self._locals, self._label_names, self._lines = Namespace(self._globals), Namespace(), []
        for parameter in function.parameters:
            self._variables[parameter] = self._locals.take(parameter.name or "argument")
        self._lines += [("", NOWHERE), (f"{self._head(function, with_names=True)} {{", function.at)]
        self._body(function.body or (), 1)
        return [*self._lines, ("}", NOWHERE)]

    def _body(self, body: Body, depth: int) -> None:
        indent, declared, place = "  " * min(depth, _DEEPEST), [], 0
        while place < len(body):
            statement, place = body[place], place + 1
            if not isinstance(statement, Declare):
                self._statement(statement, indent, depth)
                continue
            variable = statement.variable
            self._types.complete(variable.type)
            declared.append(name := self._locals.take(variable.name or "t"))
            self._variables[variable] = name
            value = statement.value and self._initial(statement.value)
            if value is None and place < len(body) and (value := self._value_given(variable, body[place])):
                place += 1
            declaration = self._types.declaration(variable.type, name)
            self._lines.append(
                (f"{indent}{declaration} = {value};" if value else f"{indent}{declaration};", statement.at)
            )
        for name in declared:
            self._locals.release(name)

    def _value_given(self, variable: Variable, statement: Statement) -> str | None:
        """If the statement after a declaration gives the variable its value, the two are printed as one."""
        match statement:
            case Store(_, Name(_, target), value) if target is variable:
                return self._initial(value)
            case Invoke(_, result) if result is variable:
                return self._call(statement)
        return None

    def _statement(self, statement: Statement, indent: str, depth: int) -> None:
        def line(text: str) -> None:
            self._lines.append((indent + text, statement.at))

        def block(head: str, body: Body) -> None:
            line(f"{head}{{")
            self._body(body, depth + 1)
            self._lines.append((indent + "}", NOWHERE))

        match statement:
            case Store(_, target, value):
                line(f"{self._expression(target)} = {self._initial(value)};")
            case If(_, condition, then, otherwise):
                block(f"if ({self._expression(condition)}) ", then)
                if otherwise:
                    self._lines.pop()
                    block("} else ", otherwise)
            case Invoke(_, result):
                line(f"{self._variables[result]} = {self._call(statement)};" if result else f"{self._call(statement)};")
            case Block(_, body):
                block("", body)
            case Return(_, value):
                line(f"return {self._initial(value)};" if value else "return;")
            case Goto(_, label):
                line(f"goto {self._label(label)};")
            case Mark(_, label):
                line(f"{self._label(label)}: ;")
            case While(_, condition, body):
                block(f"while ({self._expression(condition)}) ", body)
            case Switch(_, value, body):
                block(f"switch ({self._expression(value)}) ", body)
            case Case(_, value, None):
                line(f"case {self._expression(value)}: ;" if value else "default: ;")
            case Break():
                line("break;")
            case Gap(at, what):
                comment = f" /* {what.replace('*/', '* /')} */" if self._is_for_reading else ""
                line(f"{GAP}{len(self.gaps)}();{comment}")
                self.gaps.append(Finding(at, what))
            case _:
                raise AssertionError(f"{type(statement).__name__} is no statement of core C")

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
            self._use(function)
            self._types.complete(result := function.type.result)
            site = self._sites[call.at]
            self.readers[site] = Reader(
                site, self._functions[function], self._types.declaration(result, "@"), is_scalar(result)
            )
            return f"{READER}{site}()"
        # CBMC and ESBMC give a block the type of the `sizeof` in its size.
        self._shows_sizeof = call.result is not None and isinstance(call.result.type, Pointer)
        arguments = ", ".join([self._expression(argument) for argument in call.arguments])
        self._shows_sizeof = False
        if function:
            self._use(function)
            return f"{self._functions[function]}({arguments})"
        return f"(*{self._expression(call.callee, _PREFIX)})({arguments})"

    def _initial(self, value: Expr) -> str:
        """Where C converts it to its type anyway, a constant needs no cast."""
        match value:
            case Constant(Integer(bits), number) if bits < INT.bits:
                return str(number)
            case Braces(Array(element, length), keys, values):
                return self._elements(element, length, dict(zip(keys, values, strict=True)))
            case Braces(Record() as record, keys, values):
                self._types.complete(record)
                given = dict(zip(keys, values, strict=True))
                if record.is_union and keys and record.fields and keys[0] is not record.fields[0]:
                    return f"{{ .{self._types.fields[keys[0]]} = {self._initial(values[0])} }}"  # type: ignore[index]
                fields = (record.fields or [])[: 1 if record.is_union else None]
                return f"{{ {', '.join([self._initial(given.get(one) or build.zero(one.type)) for one in fields])} }}"
            case Braces():
                return "{ { 0 } }"
        return self._expression(value)

    def _elements(self, element: Type, length: object, given: dict[object, Expr]) -> str:
        """Those after the last that is given are zero by C's rule."""
        count = max((key for key in given if isinstance(key, int)), default=0) + 1
        values = [given.get(place) or build.zero(element) for place in range(count if length != 0 else 0)]
        if isinstance(element, Integer) and element.bits == 8 and all(isinstance(one, Constant) for one in values):
            units = [int(one.value) for one in values if isinstance(one, Constant)]
            if len(units) > 1 and units[-1] == 0 and spelling.is_plain_text(units[:-1]) and 63 not in units:
                return spelling.quoted(units[:-1])
        return f"{{ {', '.join([self._initial(value) for value in values])} }}"

    def _expression(self, expression: Expr, least: int = _CHOICE) -> str:
        """In parentheses if it binds less tightly than `least`."""
        text, precedence = self._spelled(expression)
        return text if precedence >= least else f"({text})"

    def _spelled(self, expression: Expr) -> tuple[str, int]:
        match expression:
            case Name(_, variable):
                if variable.storage is not Storage.AUTOMATIC:
                    self._use(variable)
                return self._variables[variable], POSTFIX
            case Constant():
                return self._constant(expression)
            case Binary(_, operator, left, right):
                precedence = _PRECEDENCE[operator]
                if isinstance(left.type, Pointer) and operator in ("+", "-"):
                    self._types.complete(left.type.target)
                return (
                    f"{self._expression(left, precedence)} {operator} {self._expression(right, precedence + 1)}",
                    precedence,
                )
            case Cast(type, operand):
                return f"({self._types.name(type)}) {self._expression(operand, _PREFIX)}", _PREFIX
            case Member(_, whole, field):
                self._types.complete(whole.type)
                if isinstance(whole, Dereference):
                    return f"{self._expression(whole.pointer, POSTFIX)}->{self._types.fields[field]}", POSTFIX
                return f"{self._expression(whole, POSTFIX)}.{self._types.fields[field]}", POSTFIX
            case Index(type, base, subscript):
                self._types.complete(type)
                return f"{self._expression(base, POSTFIX)}[{self._expression(subscript)}]", POSTFIX
            case Dereference(type, pointer):
                self._types.complete(type)
                return f"*{self._expression(pointer, _PREFIX)}", _PREFIX
            case Decay(type, String(_, units)):
                return f"({self._types.name(type)}) {spelling.quoted(list(units[:-1]))}", _PREFIX
            case Address(type, place) | Decay(type, place):
                text, precedence = self._spelled(place)
                if isinstance(expression, Address):
                    text, precedence = f"&{text}", _PREFIX
                if (owner := variable_of(place)) and owner.is_const:
                    return f"({self._types.name(type)}) {text}", _PREFIX
                return text, precedence
            case Unary(_, operator, operand):
                return f"{operator}{self._expression(operand, POSTFIX)}", _PREFIX
            case Conditional(_, condition, then, otherwise):
                first, second, third = (self._expression(one, _CHOICE + 1) for one in (condition, then, otherwise))
                return f"{first} ? {second} : {third}", _CHOICE
            case FunctionAddress(type, function):
                self._use(function)
                is_as_declared = type.target == function.type
                return (
                    f"{'' if is_as_declared else f'({self._types.name(type)}) '}&{self._functions[function]}",
                    _PREFIX,
                )
        raise AssertionError(f"{expression.__class__.__name__} is no expression of core C")

    def _constant(self, constant: Constant) -> tuple[str, int]:
        type, value, size_of = constant
        if size_of and self._shows_sizeof:
            self._types.complete(size_of)
            size = f"sizeof({self._types.name(size_of)})"
            return size if type == self._unit.machine.size_type else f"({self._types.name(type)}) {size}", _PREFIX
        if isinstance(type, Float):
            text = spelling.real(value, type)
        elif isinstance(type, Integer) and type.bits >= INT.bits:
            text = self._types.integer(int(value), type)
        else:
            number = self._types.integer(int(value), self._unit.machine.size_type) if value > INT.most else value
            return f"({self._types.name(type)}) {number}", _PREFIX
        return text, _PREFIX if text.startswith("-") else POSTFIX


def _is_built_in(function: Function) -> bool:
    """Its reader declares it."""
    is_in_the_prelude = function.body is None and function.name.startswith("__vj_")
    return is_in_the_prelude or (is_the_provers(function) and library.is_builtin(function.name))
