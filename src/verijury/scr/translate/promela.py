"""A specification in Promela: one process, whose loop makes a whole step at a time."""

from collections.abc import Iterator, Sequence

from verijury.core.spelling import Namer
from verijury.scr.expression import TRUE, Expr, all_of, new
from verijury.scr.spec import RANGE, Spec, Table, Type
from verijury.scr.translate.writing import Dialect, widened

#: What a replay prints before the values of each state.
STATE_MARK = "state:"
_RESERVED = """
active always assert atomic bit bool break byte c_code c_decl c_expr c_state c_track chan D_proctype d_step defined do
else empty enabled equivalent eval eventually false fi for full get_priority goto hidden if implies in init inline int
len local ltl mtype nempty never next nfull notrace np_ od of pc_value pid printf printm priority proctype provided
release return run scanf select set_priority short show skip stronguntil timeout trace true typedef unless unsigned
until weakuntil xr xs linux unix scr_step scr_end scr_undo scr_done scr_holds scr_failed
"""
_OPERATORS = {"and": "&&", "or": "||", "not": "!", "=": "==", "<=>": "==", "=>": ""}
_LISTED, _A_D_STEP = 16, 200


class Promela:
    """With `once`, each property fails once at most, so that one search serves for all, and a replay prints states."""

    def __init__(self, spec: Spec, names: Sequence[str], once: bool = False) -> None:
        self.spec, self._once, self._claims = spec, once, [spec.claim(name) for name in names]
        self._types = widened(spec, (claim.on_step for claim in self._claims), "SPIN").types
        name = Namer(_RESERVED.split())
        self._old, self._new = ([name(one.name, side) for one in spec.variables] for side in ("_old", "_new"))
        self._literals = [name(literal) for literal in spec.literals]
        self._constants = {constant: name(constant) for constant in spec.constants}
        self._dialect = Dialect(_OPERATORS, self._leaf)

    def text(self) -> str:
        return "\n".join([*self._declarations(), "", *self._process()]) + "\n"

    def _leaf(self, expr: Expr) -> str:
        if expr.op in ("old", "new"):
            return (self._old if expr.op == "old" else self._new)[expr.value]
        if expr.op == "int":
            return self._constants.get(expr.name) or str(expr.value)
        return self._literals[expr.value] if expr.op == "literal" else "true" if expr.value else "false"

    def _declarations(self) -> Iterator[str]:
        spec = self.spec
        yield f"/* {Namer(())(spec.name)}, from SCR. A variable has a value before each step and one after it. */"
        yield from (f"#define {self._constants[name]} ({value})" for name, value in spec.constants.items())
        yield from (f"#define {name} {code}" for code, name in enumerate(self._literals))
        yield ""
        for index, variable in enumerate(spec.variables):
            start = self._leaf(variable.type.constant(variable.initial))
            both = f"{self._old[index]} = {start}, {self._new[index]} = {start}"
            yield f"{_storage(self._types[index])} {both}; /* {variable.role} */"
        if self._once:
            yield f"hidden byte scr_holds, scr_failed[{len(self._claims)}];"

    def _process(self) -> Iterator[str]:
        yield "active proctype scr_step() {"
        initial = [(nth, claim.state) for nth, claim in enumerate(self._claims) if claim.name != RANGE]
        yield from _indented(self._together(self._checks([one for one in initial if one[1] != TRUE])) or ["skip;"])
        if inputs := [index for index in self.spec.monitored if self.spec.variables[index].type.size > 1]:
            yield from ("scr_end:", "  do", "  :: atomic {")
            yield from _indented(_indented(self._step(inputs)))
            yield from ("  }", "  od")
        yield "}"

    def _step(self, inputs: list[int]) -> Iterator[str]:
        spec, text = self.spec, self._dialect.text
        yield from ("/* One monitored variable changes. */", "if")
        yield from (line for index in inputs for line in self._input(index))
        yield "fi;"
        for table in spec.tables:
            yield from ("", f"/* {table.kind} on line {table.line} */", *self.table(table))
        for claim in spec.assumptions:
            yield from ("", f"/* assume {Namer(())(claim.name)} */", _only_if(text(claim.on_step)))
        yield ""
        narrowed = (index for index, variable in enumerate(spec.variables) if variable.type != self._types[index])
        in_range = all_of(spec.variables[index].type.has(new(index)) for index in narrowed)
        prints = [f'printf("{STATE_MARK}");', *(f'printf(" %d", {name});' for name in self._new), 'printf("\\n");']
        claims = list(enumerate(self._claims))
        yield from self._together(
            prints * self._once + self._checks([(n, in_range) for n, c in claims if c.name == RANGE])
        )
        yield from [_only_if(text(in_range))] * (in_range != TRUE)
        checks = self._checks([(nth, claim.on_step) for nth, claim in claims if claim.name != RANGE])
        pairs = list(zip(self._old, self._new, strict=True))
        yield from self._together([*checks, *(f"{before} = {after};" for before, after in pairs)])
        yield "scr_undo: /* A step that does not exist leaves the state as it was. */"
        yield from self._together([f"{after} = {before};" for before, after in pairs])
        yield "skip"

    def _input(self, index: int) -> Iterator[str]:
        own, before, after = self.spec.variables[index].type, self._old[index], self._new[index]
        if own.size <= _LISTED or own.kind != "int":
            values = (self._leaf(own.constant(value)) for value in own.values)
            yield from (f":: {before} != {value} -> {after} = {value}" for value in values)
            return
        low, high = own.values[0], own.values[-1]
        yield f":: {after} = {low};"
        for bit in reversed(range((high - low).bit_length())):
            yield f"   if :: skip :: {after} <= {high - (1 << bit)} -> {after} = {after} + {1 << bit} fi;"
        yield f"   {_only_if(f'{after} != {before}')}"

    def table(self, table: Table) -> list[str]:
        """Each enabled row is a choice."""
        text, target = self._dialect.text, self._new[table.variable]
        rows = [f":: ({text(row.guard)}) -> {target} = ({text(row.value)})" for row in table.rows]
        return ["if", *rows, ":: else", "fi;"] if rows else []

    def _checks(self, checks: list[tuple[int, Expr]]) -> list[str]:
        text, lines = self._dialect.text, []
        for nth, expr in checks:
            flag = f"scr_failed[{nth}]"
            once = f"scr_holds = ({text(expr)}); assert(scr_holds || {flag}); {flag} = {flag} || !scr_holds;"
            lines.append(
                f"{once if self._once else f'assert({text(expr)});'} /* {Namer(())(self._claims[nth].name)} */"
            )
        return lines

    def _together(self, statements: list[str]) -> list[str]:
        """Statements without a choice. Backtracking over a `d_step` leaves hidden variables as they are."""
        if not self._once:
            return statements
        parts = (statements[start : start + _A_D_STEP] for start in range(0, len(statements), _A_D_STEP))
        return [line for part in parts for line in ("skip; d_step {", *_indented(part), "};")]


def _only_if(condition: str) -> str:
    return f"if :: ({condition}) :: else -> goto scr_undo fi;"


def _storage(own: Type) -> str:
    if own.kind == "bool":
        return "bool"
    low, high = (own.values[0], own.values[-1]) if own.kind == "int" else (0, max(own.values))
    return "byte" if low >= 0 and high < 1 << 8 else "short" if low >= -(1 << 15) and high < 1 << 15 else "int"


def _indented(lines: "Iterator[str] | Sequence[str]") -> Iterator[str]:
    return (f"  {line}" if line else line for line in lines)
