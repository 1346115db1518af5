"""A specification in SMV. A step that violates `range` leads to a state that is no state of the specification."""

from collections.abc import Iterator, Sequence

from verijury.core.spelling import Namer
from verijury.scr.expression import TRUE, Expr, all_of, any_of, new, of, old
from verijury.scr.spec import RANGE, Spec, Table, Type
from verijury.scr.translate.writing import Dialect, widened

#: The keywords of NuSMV and nuXmv. Those in capitals are matched by their form.
_RESERVED = """
Boolean Clock Integer Real Word abs acos array asin atan bool boolean case clock const continuous cos count esac exp
extend floor in init integer ln main max min mod next noncontinuous of pi pow process real resize running self signed
sin sizeof sqrt swconst tan time time_since time_until toint typeof union unsigned uwconst word word1 xnor xor in_range
"""
_OPERATORS = {"and": "&", "or": "|", "not": "!", "=>": "->", "<=>": "<->"}


class Smv:
    #: `SPEC AG` would pass over states that have no successor.
    keyword = "INVARSPEC"

    def __init__(self, spec: Spec, names: Sequence[str]) -> None:
        self.spec, self._claims = spec, [spec.claim(name) for name in names]
        self._types = widened(spec, (claim.on_step for claim in self._claims), "NuSMV").types
        namer = Namer(_RESERVED.split())

        def name(word: str) -> str:
            plain = Namer(())(word)
            return namer(plain, "_" * (plain.isupper() and plain.replace("_", "").isalpha()))

        self.variables = [name(variable.name) for variable in spec.variables]
        self.literals = [name(literal) for literal in spec.literals]
        self._constants = {constant: name(constant) for constant in spec.constants}
        self._monitors = {claim.name: name(f"{claim.name}_held") for claim in self._claims if claim.step != TRUE}
        self._dialect = Dialect(_OPERATORS, self._leaf)

    def text(self) -> str:
        return "\n".join([*self._declarations(), *self._steps(), *self._properties()]) + "\n"

    def _leaf(self, expr: Expr) -> str:
        if expr.op in ("old", "new"):
            return self.variables[expr.value] if expr.op == "old" else f"next({self.variables[expr.value]})"
        if expr.op == "int":
            return self._constants.get(expr.name) or str(expr.value)
        return self.literals[expr.value] if expr.op == "literal" else "TRUE" if expr.value else "FALSE"

    def _type(self, own: Type) -> str:
        if own.kind == "int":
            return f"{own.values[0]}..{own.values[-1]}"
        return "boolean" if own.kind == "bool" else f"{{{', '.join(self.literals[code] for code in own.values)}}}"

    def _declarations(self) -> Iterator[str]:
        spec = self.spec
        yield from (f"-- {Namer(())(spec.name)}, translated from SCR.", "MODULE main")
        yield from [f"CONSTANTS {', '.join(self.literals)};"] * bool(self.literals)
        yield "VAR"
        for index, variable in enumerate(spec.variables):
            wider = ", and wider than its type" * (variable.type != self._types[index])
            yield f"  {self.variables[index]} : {self._type(self._types[index])}; -- {variable.role}{wider}"
        yield from (f"  {name} : boolean; -- on the last step" for name in self._monitors.values())
        yield "DEFINE"
        used = (name for name, value in spec.constants.items() if abs(value) < 2**31)
        yield from (f"  {self._constants[name]} := {spec.constants[name]};" for name in used)
        narrowed = (index for index, variable in enumerate(spec.variables) if variable.type != self._types[index])
        yield f"  in_range := {self._dialect.text(all_of(spec.variables[i].type.has(old(i)) for i in narrowed))};"
        yield "INIT"
        starts = (of("=", old(index), one.type.constant(one.initial)) for index, one in enumerate(spec.variables))
        yield "  " + "\n  & ".join([*map(self._dialect.text, starts), *self._monitors.values()])

    def _steps(self) -> Iterator[str]:
        spec, text = self.spec, self._dialect.text
        changes = [f"next({self.variables[index]}) != {self.variables[index]}" for index in spec.monitored]
        yield from ("", "-- One monitored variable changes.", "TRANS in_range")
        yield "TRANS count(\n  " + ",\n  ".join(changes) + ") = 1" if changes else "TRANS FALSE"
        for table in spec.tables:
            yield from ("", f"-- {table.kind} on line {table.line}", "TRANS", "  " + "\n  | ".join(self._rows(table)))
        for claim in spec.assumptions:
            yield from ("", f"-- assume {Namer(())(claim.name)}", f"TRANS {text(claim.on_step)}")

    def _rows(self, table: Table) -> Iterator[str]:
        """Each enabled row is a choice, where a `case` would take the first."""
        own = table.variable
        cases = [(row.guard, row.value) for row in table.rows]
        for guard, value in [*cases, (of("not", any_of(row.guard for row in table.rows)), old(own))]:
            yield f"({self._dialect.text(all_of((guard, of('=', new(own), value))))})"

    def _properties(self) -> Iterator[str]:
        for claim in self._claims:
            yield from ("", f"-- {Namer(())(claim.name)}")
            parts = [self._dialect.operand(claim.state, "and")] * (claim.state != TRUE)
            if monitor := self._monitors.get(claim.name):
                yield f"TRANS next({monitor}) = ({self._dialect.text(claim.step)})"
                parts.append(monitor)
            holds = "in_range" if claim.name == RANGE else f"in_range -> {' & '.join(parts) or 'TRUE'}"
            yield f"{self.keyword} ({holds})"
