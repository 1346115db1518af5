"""Parsing the declarations of PVL, in the syntax of 2024 and that of 2019."""

from dataclasses import dataclass, field

from verijury.contracts.cursor import NOWHERE, Mistake, unsupported
from verijury.contracts.pvl import tree
from verijury.contracts.pvl.parse_statements import StatementParser
from verijury.contracts.pvl.tree import Program, Routine, RoutineKind, Variable, VariableKind, this_of
from verijury.contracts.pvl.types import RESOURCE, VOID, Kind, Type

_MODIFIERS = ("static", "pure", "inline", "ghost")
_BUILT_IN_TYPES = {kind.value for kind in Kind if kind is not Kind.CLASS}


def parse(text: str) -> Program:
    """Raises `Mistake`."""
    return _Parser(text).program()


@dataclass
class _Preamble:
    """What stands before the type of a member."""

    clauses: list[tree.Clause] = field(default_factory=list)
    given: list[Variable] = field(default_factory=list)
    yields: list[Variable] = field(default_factory=list)
    modifiers: set[str] = field(default_factory=set)


class _Parser(StatementParser):
    def program(self) -> Program:
        program = Program(self.classes, fields=[], routines=[])
        while self.peek().kind != "end":
            if self.takes("class"):
                self._class(program)
            else:
                self._declaration(program, owner="")
        if not (program.classes or program.routines):
            raise Mistake("the file declares nothing", NOWHERE)
        return program

    def _class(self, program: Program) -> None:
        span = self.peek().span
        name = self.name()
        if self.classes.count(name) > 1 or name in _BUILT_IN_TYPES:
            raise Mistake(f"there is a type {name} already", span)
        if self.at("<"):
            raise unsupported("generic classes", self.peek().span)
        if self.at("extends", "implements"):
            raise unsupported("inheritance", self.peek().span)
        self.expect("{")
        while not self.takes("}"):
            self._declaration(program, owner=name)

    def _declaration(self, program: Program, owner: str) -> None:
        preamble = self._preamble()
        if owner and self.at("run") and self.peek(1).text in ("{", ";"):
            program.routines.append(self._run(preamble, owner))
        # In 2019, a constructor has the name of its class.
        elif owner and self.at("constructor", owner) and self.peek(1).text == "(":
            program.routines.append(self._constructor(preamble, owner))
        else:
            type_ = self.type()
            if self.peek(1).text == "<":
                raise unsupported("generic methods", self.peek().span)
            if self.peek(1).text == "(":
                program.routines.append(self._routine(preamble, owner, type_))
            else:
                program.fields.extend(self._fields(preamble, owner, type_))

    def _preamble(self) -> _Preamble:
        preamble = _Preamble()
        while self.at_clause() or self.at("given", "yields"):
            if self.takes("given"):
                preamble.given.append(self._parameter())
                self.expect(";")
            elif self.takes("yields"):
                preamble.yields.append(self.variable(VariableKind.YIELDED, self.type()))
                self.expect(";")
            else:
                preamble.clauses.append(self.clause())
        while self.at(*_MODIFIERS):
            preamble.modifiers.add(self.next().text)
        return preamble

    def _parameter(self) -> Variable:
        return self.variable(VariableKind.PARAMETER, self.type())

    def _fields(self, preamble: _Preamble, owner: str, type_: Type) -> list[Variable]:
        has_contract = preamble.clauses or preamble.given or preamble.yields
        if not owner or has_contract or preamble.modifiers - {"ghost"}:
            raise unsupported("variables other than plain fields of a class", self.peek().span)
        fields = []
        while not self.takes(";"):
            fields.append(self.variable(VariableKind.FIELD, type_, owner))
            if not self.at(";"):
                self.expect(",")
        return fields

    def _run(self, preamble: _Preamble, owner: str) -> Routine:
        """What a forked thread does. It has no list of parameters."""
        span = self.next().span
        if preamble.given or preamble.yields or preamble.modifiers:
            raise Mistake("`run` has neither ghost parameters nor modifiers", span)
        body = None if self.takes(";") else self.block()
        return Routine("run", owner, RoutineKind.METHOD, span, this_of(owner), clauses=preamble.clauses, body=body)

    def _constructor(self, preamble: _Preamble, owner: str) -> Routine:
        routine = self._routine(preamble, owner, VOID)
        if preamble.modifiers or routine.is_pure:
            raise Mistake("a constructor is neither static nor pure", routine.span)
        routine.name = "constructor"
        routine.kind = RoutineKind.CONSTRUCTOR
        return routine

    def _routine(self, preamble: _Preamble, owner: str, returned: Type) -> Routine:
        span = self.peek().span
        if self.peek().kind == "symbol":
            raise unsupported("operators as methods", span)
        name = self.name()
        self.expect("(")
        parameters = self.separated(")", self._parameter)
        definition = self.enclosed("=", ";") if self.at("=") else None
        body = None if definition or self.takes(";") else self.block()
        if returned == RESOURCE:
            kind = RoutineKind.PREDICATE
        elif definition or "pure" in preamble.modifiers:
            kind = RoutineKind.FUNCTION
        else:
            kind = RoutineKind.METHOD
        return Routine(
            name,
            owner,
            kind,
            span,
            this=this_of(owner) if owner and "static" not in preamble.modifiers else None,
            result=Variable("result", returned, VariableKind.RESULT),
            parameters=parameters,
            given=tuple(preamble.given),
            yields=tuple(preamble.yields),
            clauses=preamble.clauses,
            body=body,
            definition=definition,
            is_inline="inline" in preamble.modifiers,
        )
