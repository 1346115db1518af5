"""The files of a library, whose functions are read only when they are needed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from verijury.c.frontend.importer.catalogue import Catalogue
from verijury.c.frontend.importer.program import Importer
from verijury.c.frontend.tree import (
    Body,
    Call,
    Compound,
    Expr,
    Function,
    FunctionAddress,
    Name,
    Statement,
    Storage,
    Unsupported,
    Variable,
)
from verijury.c.frontend.types import Machine
from verijury.c.frontend.walk import called, parts, parts_in, parts_of, statements

_NAME = re.compile(r"[A-Za-z_$][\w$]*")
_NOT_CALLED = re.compile(r"(?<![\w$.>])[A-Za-z_$][\w$]*+(?!\s*\()")


class File:
    """One preprocessed file. Raises `Unsupported` if clang rejects it."""

    def __init__(self, text: str, models: str, machine: Machine) -> None:
        self.text = text
        self.importer = Importer(text, models, machine, error_function="", entry=None)
        self.catalogue = Catalogue(self.importer)
        self._parts: dict[str, list[Expr]] = {}

    def function(self, name: str) -> Function:
        return self.importer.function(name)

    def parts(self, name: str) -> list[Expr]:
        """All expressions in a function."""
        if name not in self._parts:
            self._parts[name] = list(parts_in(self.function(name).code))
        return self._parts[name]

    @cached_property
    def _mentions(self) -> dict[str, list[str]]:
        mentions = defaultdict(list)
        for name, (start, end) in self.catalogue.definitions.items():
            for mentioned in set(_NAME.findall(self.text, start, end)):
                mentions[mentioned].append(name)
        return mentions

    def mentioning(self, name: str) -> list[str]:
        """The functions and variables whose definitions have this word. Only their trees tell what it means there."""
        return self._mentions.get(name, [])

    def functions_mentioning(self, name: str) -> list[str]:
        return [other for other in self.mentioning(name) if self.catalogue.is_function(other)]

    def calls_of(self, name: str) -> Iterator[tuple[str, Call]]:
        """Each with the function that makes it."""
        for caller in self.functions_mentioning(name):
            for part in self.parts(caller):
                if isinstance(part, Call) and (callee := called(part)) and callee.name == name:
                    yield caller, part

    def callers(self, name: str) -> list[str]:
        return list(dict.fromkeys(caller for caller, _ in self.calls_of(name) if caller != name))

    def is_public(self, name: str) -> bool:
        """A static function counts as public if its address is taken, or if nothing calls it."""
        if not self.catalogue.is_static(name):
            return True
        is_in_an_initialiser = len(self.functions_mentioning(name)) < len(self.mentioning(name))
        return is_in_an_initialiser or not self.callers(name) or self.function(name).is_addressed

    def size_around(self, name: str) -> int:
        """In words: that of all that may call the function, with all that those may call."""
        definitions = self.catalogue.definitions
        found = [name]
        for callee in found:
            if self.catalogue.is_static(callee):
                found += [caller for caller in self.mentioning(callee) if caller not in found]
        for caller in found:
            named = dict.fromkeys(_NAME.findall(self.text, *definitions[caller]))
            found += [callee for callee in named if callee in definitions and callee not in found]
        return sum(len(self.text[slice(*definitions[own])].split()) for own in found)

    def addressed_functions(self) -> list[str]:
        """It may include others. To read every body would take too long, so any mention without a call counts."""
        mentioned = set(
            _NOT_CALLED.findall(" ".join(self.text[start:end] for start, end in self.catalogue.definitions.values()))
        )
        return [name for name in self.catalogue.definitions if name in mentioned and self.catalogue.is_function(name)]

    def public_callers(self, names: Iterable[str]) -> list[str]:
        """The public functions through which these are called, the nearest first. Their own callers add nothing."""
        found = list(dict.fromkeys(names))
        for name in found:
            if not self.is_public(name):
                found += [caller for caller in self.callers(name) if caller not in found]
        return list(filter(self.is_public, found))

    def named_in(self, name: str) -> tuple[list[str], list[Variable]]:
        """The functions and the static variables that a function names, with those in the initial values of these."""
        functions: dict[str, None] = {}
        variables: dict[Variable, None] = {}
        pending = [self.parts(name)]
        while pending:
            for part in pending.pop():
                if isinstance(part, FunctionAddress):
                    functions[part.function.name] = None
                elif isinstance(part, Name) and part.variable.storage is not Storage.AUTOMATIC:
                    if part.variable not in variables and part.variable.value:
                        pending.append(list(parts(part.variable.value)))
                    variables[part.variable] = None
        return list(functions), list(variables)


class Library:
    """`own` has the function under verification. Each other text comes with the functions that it defines."""

    def __init__(self, own: File, others: Iterable[tuple[str, list[str]]], models: str, machine: Machine) -> None:
        self.own = own
        self.machine = machine
        self._models = models
        self._texts = {name: text for text, names in others for name in names}
        #: The names that other files define, of which those of variables matter here.
        self.variables = self._texts.keys()
        self._files: dict[str, File | None] = {}
        own_functions = filter(own.catalogue.is_function, own.catalogue.definitions)
        self.defined = frozenset([*own_functions, *self._texts])

    def file_of(self, name: str, caller: File) -> File | None:
        """The one that defines a function which `caller` names. None if none does, or if clang rejects that one."""
        for file in (caller, self.own):
            if name in file.catalogue.definitions and (file is caller or not file.catalogue.is_static(name)):
                return file
        text = self._texts.get(name)
        if text is not None and text not in self._files:
            self._files[text] = None
            with suppress(Unsupported):
                self._files[text] = File(text, self._models, self.machine)
        other = self._files[text] if text is not None else None
        return other if other and name in other.catalogue.definitions else None

    def reach(self, roots: Iterable[str]) -> list[tuple[File, str]]:
        """These functions of the own file, and all that they may call."""
        reached = dict.fromkeys((self.own, name) for name in roots)
        pending = list(reached)
        while pending:
            caller, name = pending.pop()
            for callee in caller.named_in(name)[0]:
                file = self.file_of(callee, caller)
                if file and (file, callee) not in reached:
                    reached[file, callee] = None
                    pending.append((file, callee))
        return list(reached)


def all_statements(body: Body) -> Iterator[Statement]:
    """At any depth, even within expressions."""
    for statement in statements(body):
        yield statement
        for part in parts_of(statement):
            if isinstance(part, Compound):
                yield from statements(part.body)
