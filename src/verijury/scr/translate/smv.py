"""A specification in SMV.

A step that violates `range` leads to a state of the model in which `in_range` is false. That is no state of the
specification, so it has no successor, and no other property is judged in it.
"""

from collections.abc import Iterator, Sequence

from verijury.core.spelling import Namer
from verijury.scr.expression import TRUE, Op, Sort, all_of, equal, new, not_, old
from verijury.scr.spec import RANGE, Claim, Spec, Table, Type
from verijury.scr.translate.intervals import INT_LIMIT, widened_types
from verijury.scr.translate.writing import Dialect, in_ascii

#: The keywords of NuSMV and nuXmv, but for those in capitals, and the name that the translation itself uses.
_RESERVED = """
Boolean Clock Integer Real Word abs acos array asin atan bool boolean case clock const continuous cos count esac exp
extend floor in init integer ln main max min mod next noncontinuous of pi pow process real resize running self signed
sin sizeof sqrt swconst tan time time_since time_until toint typeof union unsigned uwconst word word1 xnor xor in_range
"""
_OPERATORS = {Op.AND: "&", Op.OR: "|", Op.NOT: "!", Op.IMPLIES: "->", Op.IFF: "<->"}


class Smv:
    #: `SPEC AG` would pass over states that have no successor.
    keyword = "INVARSPEC"

    def __init__(self, spec: Spec, names: Sequence[str]) -> None:
        self.spec = spec
        self._claims = [spec.claim(name) for name in names]
        self._types = widened_types(spec, self._claims, "NuSMV")
        self._namer = Namer(_RESERVED.split())
        self.variables = [self._identifier(variable.name) for variable in spec.variables]
        self.literals = [self._identifier(literal) for literal in spec.literals]
        constants = {constant: self._identifier(constant) for constant in spec.constants}
        #: For each claim on steps, a variable that remembers whether it held on the last step.
        self._monitors = {
            claim.name: self._identifier(f"{claim.name}_held") for claim in self._claims if claim.step != TRUE
        }
        next_values = [f"next({variable})" for variable in self.variables]
        self._dialect = Dialect(
            _OPERATORS, self.variables, next_values, self.literals, constants, true="TRUE", false="FALSE"
        )

    def _identifier(self, name: str) -> str:
        """Any word in capitals, such as `AG`, may be a keyword. None of those ends in an underscore."""
        plain = in_ascii(name)
        is_in_capitals = plain.isupper() and plain.replace("_", "").isalpha()
        return self._namer(plain, "_" if is_in_capitals else "")

    def text(self) -> str:
        sections = (self._variables(), self._definitions(), self._initial_state(), self._steps(), self._properties())
        return "\n".join(line for section in sections for line in section) + "\n"

    def _is_widened(self, variable: int) -> bool:
        return self.spec.variables[variable].type != self._types[variable]

    def _type_text(self, type_: Type) -> str:
        match type_.sort:
            case Sort.BOOL:
                return "boolean"
            case Sort.INT:
                return f"{type_.low}..{type_.high}"
            case Sort.LITERAL:
                return "{" + ", ".join(self.literals[code] for code in type_.values) + "}"

    def _variables(self) -> Iterator[str]:
        yield f"-- {in_ascii(self.spec.name)}, translated from SCR."
        yield "MODULE main"
        if self.literals:
            yield f"CONSTANTS {', '.join(self.literals)};"
        yield "VAR"
        for index, variable in enumerate(self.spec.variables):
            comment = f"{variable.role}, and wider than its type" if self._is_widened(index) else variable.role
            yield f"  {self.variables[index]} : {self._type_text(self._types[index])}; -- {comment}"
        for monitor in self._monitors.values():
            yield f"  {monitor} : boolean; -- on the last step"

    def _definitions(self) -> Iterator[str]:
        yield "DEFINE"
        for name, value in self.spec.constants.items():
            # A larger constant is in no expression, or `widened_types` would have refused the specification.
            if abs(value) <= INT_LIMIT:
                yield f"  {self._dialect.constants[name]} := {value};"
        variables = enumerate(self.spec.variables)
        in_range = all_of(variable.type.has(old(index)) for index, variable in variables if self._is_widened(index))
        yield f"  in_range := {self._dialect.text(in_range)};"

    def _initial_state(self) -> Iterator[str]:
        conjuncts = [
            self._dialect.text(equal(old(index), variable.type.constant(variable.initial)))
            for index, variable in enumerate(self.spec.variables)
        ]
        yield "INIT"
        yield "  " + "\n  & ".join([*conjuncts, *self._monitors.values()])

    def _steps(self) -> Iterator[str]:
        spec = self.spec
        yield ""
        yield "-- One monitored variable changes."
        yield "TRANS in_range"
        changes = [f"next({self.variables[index]}) != {self.variables[index]}" for index in spec.monitored]
        if changes:
            yield "TRANS count(\n  " + ",\n  ".join(changes) + ") = 1"
        else:
            yield "TRANS FALSE"
        for table in spec.tables:
            yield ""
            yield f"-- {table.kind} on line {table.line}"
            yield "TRANS"
            yield "  " + "\n  | ".join(self._alternatives(table))
        for assumption in spec.assumptions:
            yield ""
            yield f"-- assume {in_ascii(assumption.name)}"
            yield f"TRANS {self._dialect.text(assumption.on_step)}"

    def _alternatives(self, table: Table) -> Iterator[str]:
        """Each enabled row is a choice, where a `case` would take the first. Without one, the value stays."""
        cases = [(row.guard, row.value) for row in table.rows]
        cases.append((not_(table.some_row_enabled), old(table.variable)))
        for guard, value in cases:
            alternative = all_of((guard, equal(new(table.variable), value)))
            yield f"({self._dialect.text(alternative)})"

    def _properties(self) -> Iterator[str]:
        for claim in self._claims:
            yield ""
            yield f"-- {in_ascii(claim.name)}"
            if claim.name in self._monitors:
                yield f"TRANS next({self._monitors[claim.name]}) = ({self._dialect.text(claim.step)})"
            yield f"{self.keyword} ({self._invariant(claim)})"

    def _invariant(self, claim: Claim) -> str:
        if claim.name == RANGE:
            return "in_range"
        conjuncts = []
        if claim.state != TRUE:
            conjuncts.append(self._dialect.operand(claim.state, Op.AND))
        if claim.name in self._monitors:
            conjuncts.append(self._monitors[claim.name])
        return f"in_range -> {' & '.join(conjuncts) or 'TRUE'}"
