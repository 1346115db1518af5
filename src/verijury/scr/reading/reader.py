"""Reading a specification. Declarations may come in any order."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from lark import Token

from verijury.core.errors import InputError
from verijury.core.spelling import nearest
from verijury.files.read import read_text
from verijury.scr.asking import SIZE_LIMIT
from verijury.scr.machine import Machine, evaluator
from verijury.scr.reading.grammar import Mistake, Node, mistake_at, parse
from verijury.scr.reading.lines import ROLES, TABLES, Declaration, declarations
from verijury.scr.reading.scope import BOOL, NUMBER, Scope
from verijury.scr.reading.tables import in_order, read_table
from verijury.scr.spec import RANGE, Claim, Spec, Table, Type, Variable

VARIABLE_LIMIT, MISTAKE_LIMIT = 2_000, 20
_STARTS = {"spec": "title", "const": "constant", "type": "named_type", "assume": "claim", "assert": "claim"}
_Parsed = tuple[str, Token, list[Node]]


class Malformed(InputError):
    """The first of the errors in a specification, with `all` of them."""

    all: tuple[InputError, ...] = ()


def read_spec(path: Path) -> Spec:
    return spec_of(read_text(path, SIZE_LIMIT), str(path))


def spec_of(text: str, file: str) -> Spec:
    """Raises `Malformed`."""
    reader = _Reader()
    try:
        return reader.read(text, file)
    except Mistake as last:
        found = sorted(dict.fromkeys([*reader.mistakes, last]), key=lambda one: (one.line, one.column))
    error = Malformed(found[0].cause, file, found[0].line, found[0].column)
    error.all = tuple(InputError(one.cause, file, one.line, one.column) for one in found[:MISTAKE_LIMIT])
    raise error


class _Reader:
    def __init__(self) -> None:
        self.mistakes: list[Mistake] = []
        self._scope = Scope()
        self._types: dict[str, Type] = {}
        self._lines: dict[tuple[str, str], int] = {}

    def read(self, text: str, file: str) -> Spec:
        """It stops after a stage with mistakes, as those would cause others."""
        found = declarations(text, self.mistakes)
        parsed: list[_Parsed] = []
        for one in (one for one in found if one.keyword not in TABLES):
            with self._noting():
                name, *rest = parse(one.rest, _STARTS.get(one.keyword, "variable")).children
                parsed.append((one.keyword, cast(Token, name), [part for part in rest if not isinstance(part, Token)]))
                self._declare(one.keyword, parsed[-1][1])
        self._end_stage()
        self._read_names(parsed)
        claims: dict[str, list[Claim]] = {"assume": [], "assert": []}
        for keyword, name, parts in (one for one in parsed if one[0] in claims):
            with self._noting():
                claims[keyword].append(self._claim(name, parts[0]))
        tables = self._tables([one for one in found if one.keyword in TABLES])
        scope, title = self._scope, next((str(name) for key, name, _ in parsed if key == "spec"), Path(file).stem)
        assumed, asserted = tuple(claims["assume"]), tuple(claims["assert"])
        spec = Spec(title, file, tuple(scope.variables), tables, assumed, asserted, (*scope.codes,), scope.constants)
        self.mistakes += _initial_mistakes(spec)
        self._end_stage()
        return spec

    @contextmanager
    def _noting(self) -> Iterator[None]:
        if len(self.mistakes) >= MISTAKE_LIMIT:
            self._end_stage()
        try:
            yield
        except Mistake as mistake:
            self.mistakes.append(mistake)

    def _end_stage(self) -> None:
        if self.mistakes:
            raise self.mistakes[0]

    def _declare(self, keyword: str, name: Token) -> None:
        key = ("value" if keyword in ("const", *ROLES) else keyword, str(name) * (keyword != "spec"))
        if key in self._lines:
            raise mistake_at(
                name, f"{key[1] or 'the name of the specification'} is declared on line {self._lines[key]} already"
            )
        if key == ("assert", RANGE) or (keyword, name.lower()) == ("type", "bool"):
            raise mistake_at(name, f"{name} is built in; choose another name")
        self._lines[key] = name.line or 1

    def _read_names(self, parsed: list[_Parsed]) -> None:
        variables = [one for one in parsed if one[0] in ROLES]
        if not variables:
            raise Mistake("the specification declares no variable", 1)
        if len(variables) > VARIABLE_LIMIT:
            raise mistake_at(variables[VARIABLE_LIMIT][1], f"there are over {VARIABLE_LIMIT:,} variables, the limit")
        for kind in ("const", "type"):
            for _, name, (part,) in self._in_order([one for one in parsed if one[0] == kind]):
                with self._noting():
                    if kind == "const":
                        self._scope.constants[str(name)] = self._scope.constant(part, NUMBER)
                    else:
                        self._types[str(name)] = self._type(part)
            self._end_stage()
        for role, name, (written, start) in variables:
            with self._noting():
                own = self._type(written)
                if (initial := self._scope.constant(start, own)) not in own.values:
                    raise mistake_at(start, f"{initial} is outside the type of {name}")
                self._scope.add(Variable(str(name), role, own, initial, name.line or 1))
        self._end_stage()

    def _in_order(self, own: list[_Parsed]) -> Iterator[_Parsed]:
        """Each comes after those of its kind that it names."""
        by_name, seen = {str(one[1]): one for one in own}, set()
        pending = [(name, False) for name in reversed(by_name)]
        while pending:
            name, is_ready = pending.pop()
            if is_ready:
                yield by_name[name]
            elif name not in seen:
                seen.add(name)
                named = (str(node.children[0]) for node in by_name[name][2][0].find_data("name"))
                pending += [(name, True), *((other, False) for other in named if other in by_name)]

    def _type(self, node: Node) -> Type:
        if node.data == "literals":
            codes: dict[int, None] = {}
            for word in cast(list[Token], node.children):
                if line := self._lines.get(("value", str(word))):
                    raise mistake_at(word, f"{word} is declared on line {line} already")
                if (code := self._scope.codes.setdefault(str(word), len(self._scope.codes))) in codes:
                    raise mistake_at(word, f"{word} is listed twice")
                codes[code] = None
            return Type("literal", tuple(codes))
        parts = cast(list[Node], node.children)
        if len(parts) == 2:
            low, high = (self._scope.constant(part, NUMBER) for part in parts)
            if low > high:
                raise mistake_at(node, f"the type {low}..{high} has no value")
            return Type("int", range(low, high + 1))
        if parts[0].data != "name" or len(parts[0].children) > 1:
            raise mistake_at(node, "expected a type: bool, LOW..HIGH, {A, B} or a type's name")
        name = str(parts[0].children[0])
        if name.lower() != "bool" and name not in self._types:
            raise mistake_at(node, f"{name[:60]!r} is no type{nearest(name, ['bool', *self._types])}")
        return self._types.get(name, BOOL)

    def _claim(self, name: Token, node: Node) -> Claim:
        expr, claim = self._scope.value(node, BOOL), Claim(str(name), name.line or 1)
        is_on_steps = any(node.scan_values(lambda token: cast(Token, token).type in ("PRIME", "EVENT")))
        return claim._replace(step=expr) if is_on_steps else claim._replace(state=expr)

    def _tables(self, found: list[Declaration]) -> tuple[Table, ...]:
        tables: dict[int, Table] = {}
        for one in found:
            with self._noting():
                table = read_table(one, self._scope, self.mistakes)
                if (first := tables.setdefault(table.variable, table)) is not table:
                    raise one.rest.mistake(f"this variable has a table on line {first.line} already")
        self._end_stage()
        for index, variable in enumerate(self._scope.variables):
            if variable.role != "monitored" and index not in tables:
                self.mistakes.append(Mistake(f"{variable.name} has no table", variable.line))
        self._end_stage()
        return in_order(list(tables.values()), self._scope)


def _initial_mistakes(spec: Spec) -> Iterator[Mistake]:
    machine, step = Machine(spec._replace(tables=(), assumptions=())), spec.initial * 2
    for claim in spec.assumptions:
        if not evaluator(claim.state, machine.width)(step):
            yield Mistake(f"the initial values contradict the assumption {claim.name}", claim.line)
    for table in (table for table in spec.tables if table.kind == "conditions"):
        variable, rows = spec.variables[table.variable], machine.enabled(table, step)
        values = [evaluator(row.value, machine.width)(step) for row in rows]
        if values and variable.initial not in values:
            start, given = (spec.spelled(table.variable, value) for value in (variable.initial, values[0]))
            cause = f"the initial value {start} of {variable.name} contradicts the row on line {rows[0].line}"
            yield Mistake(f"{cause}, which gives {given}", variable.line)
