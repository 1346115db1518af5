"""Reading a specification. Declarations may come in any order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from lark import Token, Tree

from verijury.core.errors import InputError
from verijury.core.spelling import nearest
from verijury.files.read import read_text
from verijury.scr.asking import SIZE_LIMIT
from verijury.scr.expression import Expr, Sort
from verijury.scr.machine import evaluator
from verijury.scr.reading.grammar import Mistake, Node, Start, mistake_at, parse, subtrees, tokens_of
from verijury.scr.reading.lines import Declaration, Keyword, declarations
from verijury.scr.reading.scope import BOOL, NUMBER, Scope
from verijury.scr.reading.tables import in_evaluation_order, read_table
from verijury.scr.spec import RANGE, Claim, Role, Spec, Table, TableKind, Type, Variable

VARIABLE_LIMIT = 2_000
MISTAKE_LIMIT = 20
_RULES: dict[Keyword, Start] = {
    Keyword.SPEC: "title",
    Keyword.CONST: "constant",
    Keyword.TYPE: "named_type",
    Keyword.ASSUME: "claim",
    Keyword.ASSERT: "claim",
}


class Malformed(InputError):
    """The first of the errors in a specification. `errors` has it and the others."""

    errors: tuple[InputError, ...] = ()


class _Definition(NamedTuple):
    """A parsed declaration that is no table."""

    keyword: Keyword | Role
    name: Token
    #: A variable's type and initial value, or the one expression or type that any other name stands for.
    parts: list[Node]

    @property
    def line(self) -> int:
        return self.name.line or 1


def read_spec(path: Path) -> Spec:
    return spec_of(read_text(path, SIZE_LIMIT), str(path))


def spec_of(text: str, file: str) -> Spec:
    """Raises `Malformed`."""
    reader = _Reader()
    try:
        return reader.read(text, file)
    except Mistake as last:
        # The mistake that ends the reading may be one that was noted before.
        mistakes = sorted(dict.fromkeys([*reader.mistakes, last]), key=lambda mistake: (mistake.line, mistake.column))
    errors = [InputError(mistake.cause, file, mistake.line, mistake.column) for mistake in mistakes[:MISTAKE_LIMIT]]
    malformed = Malformed(*errors[0].args)
    malformed.errors = tuple(errors)
    raise malformed


class _Reader:
    """It reads in stages, and stops after a stage with mistakes, as those would cause others in the next."""

    def __init__(self) -> None:
        self.mistakes: list[Mistake] = []
        self._scope = Scope()
        self._types: dict[str, Type] = {}
        self._definitions: list[_Definition] = []
        #: For each namespace, the line on which each name is declared. Variables share the namespace of `const`.
        self._lines: dict[Keyword, dict[str, int]] = defaultdict(dict)

    def read(self, text: str, file: str) -> Spec:
        declared = declarations(text, self.mistakes)
        self._parse_definitions(declared)
        variables = [definition for definition in self._definitions if isinstance(definition.keyword, Role)]
        _check_count(variables)
        self._read_constants()
        self._read_types()
        self._read_variables(variables)
        assumptions, assertions = self._read_claims()
        tables = self._read_tables(declared)
        titles = self._with_keyword(Keyword.SPEC)
        spec = Spec(
            name=str(titles[0].name) if titles else Path(file).stem,
            file=file,
            variables=tuple(self._scope.variables),
            tables=tables,
            assumptions=tuple(assumptions),
            assertions=tuple(assertions),
            literals=tuple(self._scope.codes),
            constants=self._scope.constants,
        )
        self.mistakes += _initial_contradictions(spec)
        self._end_stage()
        return spec

    @contextmanager
    def _noting_mistake(self) -> Iterator[None]:
        """A mistake in the block is noted, and the stage goes on."""
        if len(self.mistakes) >= MISTAKE_LIMIT:
            self._end_stage()
        try:
            yield
        except Mistake as mistake:
            self.mistakes.append(mistake)

    def _end_stage(self) -> None:
        if self.mistakes:
            raise self.mistakes[0]

    def _with_keyword(self, *keywords: Keyword) -> list[_Definition]:
        return [definition for definition in self._definitions if definition.keyword in keywords]

    def _parse_definitions(self, declared: Sequence[Declaration]) -> None:
        for keyword, rest, _ in declared:
            if isinstance(keyword, TableKind):
                continue
            with self._noting_mistake():
                tree = parse(rest, "variable" if isinstance(keyword, Role) else _RULES[keyword])
                self._declare(_Definition(keyword, tokens_of(tree)[0], subtrees(tree)))
        self._end_stage()

    def _declare(self, definition: _Definition) -> None:
        keyword, name, _ = definition
        lines = self._lines[Keyword.CONST if isinstance(keyword, Role) else keyword]
        # A specification has one name, so a second `spec` is refused whatever it says.
        subject = "the name of the specification" if keyword is Keyword.SPEC else str(name)
        if subject in lines:
            raise mistake_at(name, f"{subject} is declared on line {lines[subject]} already")
        if (keyword is Keyword.ASSERT and name == RANGE) or (keyword is Keyword.TYPE and name.lower() == "bool"):
            raise mistake_at(name, f"{name} is built in; choose another name")
        lines[subject] = definition.line
        self._definitions.append(definition)

    def _read_constants(self) -> None:
        for _, name, (value,) in _dependencies_first(self._with_keyword(Keyword.CONST)):
            with self._noting_mistake():
                self._scope.constants[str(name)] = self._scope.constant(value, NUMBER)
        self._end_stage()

    def _read_types(self) -> None:
        for _, name, (type_tree,) in _dependencies_first(self._with_keyword(Keyword.TYPE)):
            with self._noting_mistake():
                self._types[str(name)] = self._type(type_tree)
        self._end_stage()

    def _read_variables(self, definitions: Sequence[_Definition]) -> None:
        for definition in definitions:
            with self._noting_mistake():
                name = str(definition.name)
                type_tree, initial_tree = definition.parts
                type_ = self._type(type_tree)
                initial = self._scope.constant(initial_tree, type_)
                if initial not in type_.values:
                    raise mistake_at(initial_tree, f"{initial} is outside the type of {name}")
                self._scope.add(Variable(name, Role(definition.keyword), type_, initial, definition.line))
        self._end_stage()

    def _type(self, node: Node) -> Type:
        if node.data == "literals":
            return self._enumeration(tokens_of(node))
        match subtrees(node):
            case [low_tree, high_tree]:
                low = self._scope.constant(low_tree, NUMBER)
                high = self._scope.constant(high_tree, NUMBER)
                if low > high:
                    raise mistake_at(node, f"the type {low}..{high} has no value")
                return Type(Sort.INT, range(low, high + 1))
            case [Tree(data="name", children=[Token() as name])]:
                if name.lower() == "bool":
                    return BOOL
                if name not in self._types:
                    raise mistake_at(node, f"{name[:60]!r} is no type{nearest(name, ['bool', *self._types])}")
                return self._types[name]
        raise mistake_at(node, "expected a type: bool, LOW..HIGH, {A, B} or a type's name")

    def _enumeration(self, literals: Sequence[Token]) -> Type:
        """A literal gets its code where it is first listed."""
        all_codes = self._scope.codes
        listed: dict[str, int] = {}
        for literal in literals:
            if line := self._lines[Keyword.CONST].get(literal):
                raise mistake_at(literal, f"{literal} is declared on line {line} already")
            if literal in listed:
                raise mistake_at(literal, f"{literal} is listed twice")
            listed[literal] = all_codes.setdefault(str(literal), len(all_codes))
        return Type(Sort.LITERAL, tuple(listed.values()))

    def _read_claims(self) -> tuple[list[Claim], list[Claim]]:
        """The assumptions and the assertions. Their mistakes cause none in the tables, so the stage goes on."""
        assumptions: list[Claim] = []
        assertions: list[Claim] = []
        for definition in self._with_keyword(Keyword.ASSUME, Keyword.ASSERT):
            with self._noting_mistake():
                claims = assumptions if definition.keyword is Keyword.ASSUME else assertions
                claims.append(self._claim(definition))
        return assumptions, assertions

    def _claim(self, definition: _Definition) -> Claim:
        """A claim with a prime or an event speaks of each step, and any other of each state."""
        (tree,) = definition.parts
        formula = self._scope.expression(tree, BOOL)
        if any(tree.scan_values(lambda leaf: isinstance(leaf, Token) and leaf.type in ("PRIME", "EVENT"))):
            return Claim(str(definition.name), definition.line, step=formula)
        return Claim(str(definition.name), definition.line, state=formula)

    def _read_tables(self, declared: Sequence[Declaration]) -> tuple[Table, ...]:
        table_of: dict[int, Table] = {}
        for declaration in declared:
            if not isinstance(declaration.keyword, TableKind):
                continue
            with self._noting_mistake():
                table = read_table(declaration, self._scope, self.mistakes)
                if earlier := table_of.get(table.variable):
                    raise declaration.rest.mistake(f"this variable has a table on line {earlier.line} already")
                table_of[table.variable] = table
        self._end_stage()
        for index, variable in enumerate(self._scope.variables):
            if variable.role is not Role.MONITORED and index not in table_of:
                self.mistakes.append(Mistake(f"{variable.name} has no table", variable.line))
        self._end_stage()
        return in_evaluation_order(list(table_of.values()), self._scope)


def _check_count(variables: Sequence[_Definition]) -> None:
    if not variables:
        raise Mistake("the specification declares no variable", line=1)
    if len(variables) > VARIABLE_LIMIT:
        raise mistake_at(variables[VARIABLE_LIMIT].name, f"there are over {VARIABLE_LIMIT:,} variables, the limit")


def _dependencies_first(definitions: Sequence[_Definition]) -> Iterator[_Definition]:
    """Each definition comes after those that it names. In a cycle, the first to come names one that is not declared.

    This is a depth-first search without recursion, as a chain of constants may be long.
    """
    by_name = {str(definition.name): definition for definition in definitions}
    entered = set()
    pending = [(name, False) for name in reversed(by_name)]
    while pending:
        name, are_dependencies_done = pending.pop()
        if are_dependencies_done:
            yield by_name[name]
        elif name not in entered:
            entered.add(name)
            pending.append((name, True))
            (tree,) = by_name[name].parts
            mentioned = (str(node.children[0]) for node in tree.find_data("name"))
            pending += [(dependency, False) for dependency in mentioned if dependency in by_name]


def _initial_contradictions(spec: Spec) -> Iterator[Mistake]:
    """The proofs take the assumptions and the conditions tables to hold in every state, and so in the initial one."""
    # A conditions table reads the new state, and an assumption on states the old one.
    step = spec.initial + spec.initial

    def initially(expr: Expr) -> int:
        return evaluator(expr, len(spec.variables))(step)

    for assumption in spec.assumptions:
        if not initially(assumption.state):
            yield Mistake(f"the initial values contradict the assumption {assumption.name}", assumption.line)
    for table in spec.condition_tables:
        variable = spec.variables[table.variable]
        rows = [row for row in table.rows if initially(row.guard)]
        values = [initially(row.value) for row in rows]
        if values and variable.initial not in values:
            declared = spec.spelled(table.variable, variable.initial)
            given = spec.spelled(table.variable, values[0])
            cause = f"the initial value {declared} of {variable.name} contradicts the row on line {rows[0].line}"
            yield Mistake(f"{cause}, which gives {given}", variable.line)
