"""The functions and the variables at file scope. Each is imported when it is first named."""

import re
from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.libclang import STORAGE_EXTERN, Cursor, Kind
from verijury.c.frontend.importer.source import Source
from verijury.c.frontend.tree import Function, Storage, Unit, Unsupported, Variable
from verijury.c.frontend.types import INT, VOID, Array, Signature, Type, decayed

_RUN_BY_THE_LOADER = re.compile(r"\.(?:(?:preinit|init|fini)_array|ctors|dtors|init|fini)(?:\.\d+)?(?:$|,)")


class Pending(NamedTuple):
    """A function whose body is still to be imported, or a variable whose initial value is."""

    symbol: Function | Variable
    source: Source
    definition: Cursor


class Symbols:
    def __init__(self, unit: Unit, program: Source, models: Callable[[], Source], error_function: str) -> None:
        self.unit = unit
        self._program = program
        self._models = models
        self._error_function = error_function
        self._variables: dict[str, Variable] = {}
        self.pending: deque[Pending] = deque()
        #: The functions that have a body, even if it is still pending.
        self.defined: set[Function] = set()

    def function(self, name: str, source: Source, local: Cursor | None = None) -> Function:
        """`local` is a declaration within a body, or an implicit one."""
        if name in self.unit.functions:
            return self.unit.functions[name]
        if name in self._program.declarations:
            source = self._program
        declarations = source.declarations.get(name) or ([local] if local else [])
        definition = next(filter(libclang.is_definition, reversed(declarations)), None)
        cursor = definition or declarations[-1]
        type = source.types.of_cursor(cursor)
        if not isinstance(type, Signature):
            raise Unsupported(f"a variable with the name of the function {name}", source.at(cursor))
        function = self.unit.functions[name] = Function(name, type, source.at(cursor))
        if name == self._error_function:
            # To call it is to fail, whatever its body says.
            definition = None
        if definition:
            if type.parameters is None:
                function.type = type._replace(parameters=_types_of_parameters(source, definition))
            self.defined.add(function)
            self.pending.append(Pending(function, source, definition))
        elif type.parameters is None and name in library.conventions(self._error_function):
            function.type = Signature(type.result, (INT,) if name == library.ASSUME else ())
        self._check_linkage(name, source, cursor, is_defined=definition is not None)
        return function

    def model(self, name: str) -> Function:
        """One of Verijury's own functions in C. The program's text has some of them already."""
        name = library.MODEL + name
        if name in self.unit.functions or name in self._program.declarations:
            return self.function(name, self._program)
        return self.function(name, self._models())

    def variable(self, name: str, source: Source, local: Cursor) -> Variable:
        if name in self._variables:
            return self._variables[name]
        if name in self._program.declarations:
            source = self._program
        declarations = source.declarations.get(name) or [local]
        definition = next(filter(has_initialiser, declarations), None)
        is_defined = bool(definition) or not all(map(_is_extern, declarations))
        # Of `int a[]; int a[4];` only the larger declaration has the whole type.
        cursor = definition or max(reversed(declarations), key=_declared_size)
        variable = self._variables[name] = self.static(name, source, cursor)
        if not is_defined:
            variable.storage = Storage.EXTERNAL
        if definition:
            self.pending.append(Pending(variable, source, definition))
        self._check_linkage(name, source, declarations[-1], is_defined)
        return variable

    def static(self, name: str, source: Source, declaration: Cursor) -> Variable:
        type = source.types.of_cursor(declaration)
        # `extern void start;` names an address that the linker gives.
        variable = Variable(name, Array(INT, None) if type == VOID else type, Storage.STATIC, source.at(declaration))
        variable.is_const = bool(libclang.is_const(libclang.canonical(libclang.type_of(declaration))))
        variable.is_thread_local = bool(libclang.is_thread_local(declaration))
        variable.alignment = source.attributes.alignment(declaration)
        self.unit.statics.append(variable)
        return variable

    def _check_linkage(self, name: str, source: Source, declaration: Cursor, is_defined: bool) -> None:
        attributes = source.attributes.of(declaration)
        if "weak" in attributes and not is_defined:
            source.attributes.refuse(f"the weak symbol {name}, whose address may be null", declaration)
        if "asm" in attributes:
            label = libclang.spelling(attributes["asm"])
            # glibc has other names for a function whose standard has changed, and for one with large files.
            if label != name and (is_defined or name not in (library.standard_name(label), label.removesuffix("64"))):
                source.attributes.refuse(f"the assembler name of {name}", declaration)

    def import_roots(self, entry: str) -> None:
        """The function `entry`, and what takes effect although nothing names it."""
        program = self._program
        ranked: dict[str, list[tuple[int, int, str]]] = {"constructor": [], "destructor": []}
        for name, declarations in program.declarations.items():
            attributes = _all_attributes(program, declarations)
            section = program.attributes.argument(attributes["section"]) if "section" in attributes else ""
            if _RUN_BY_THE_LOADER.match(re.sub(r'["\s]', "", section)):
                program.attributes.refuse("a section that the loader runs", attributes["section"])
            for kind in ranked.keys() & attributes.keys():
                priority = program.attributes.argument(attributes[kind]) or "65535"
                if not priority.isdecimal():
                    program.attributes.refuse(f"a {kind} with a computed priority", attributes[kind])
                elif definition := next(filter(libclang.is_definition, declarations), None):
                    ranked[kind].append((int(priority), program.at(definition), name))
            if "asm" in attributes and any(map(libclang.is_definition, declarations)):
                self._check_linkage(name, program, declarations[-1], is_defined=True)
        self.function(entry, program)
        self.unit.constructors = [self.function(name, program) for *_, name in sorted(ranked["constructor"])]
        self.unit.destructors = [self.function(name, program) for *_, name in sorted(ranked["destructor"])[::-1]]


def _all_attributes(source: Source, declarations: list[Cursor]) -> Mapping[str, Cursor]:
    attributes: dict[str, Cursor] = {}
    for declaration in declarations:
        attributes.update(source.attributes.of(declaration))
    return attributes


def _types_of_parameters(source: Source, definition: Cursor) -> tuple[Type, ...]:
    parameters = (child for child in libclang.children(definition) if child.kind == Kind.PARAMETER)
    return tuple(decayed(source.types.of_cursor(parameter)) for parameter in parameters)


def _is_extern(declaration: Cursor) -> bool:
    return bool(libclang.storage_class(declaration) == STORAGE_EXTERN)


def _declared_size(declaration: Cursor) -> int:
    return int(libclang.size_of(libclang.type_of(declaration)))


def has_initialiser(variable: Cursor) -> bool:
    return libclang.initialiser_of(variable).kind in Kind.EXPRESSIONS
