"""A specification in Promela: one process, whose loop makes a whole step at a time.

Each variable has two copies, for before and after the step, which are equal between steps. A step computes the new
copies. If it exists, they are copied to the old ones. If it does not, the old ones are copied back.
"""

from collections.abc import Iterable, Iterator, Sequence

from verijury.core.spelling import Namer
from verijury.scr.expression import TRUE, Expr, Op, Sort, all_of, new
from verijury.scr.spec import RANGE, Spec, Table, Type
from verijury.scr.translate.intervals import widened_types
from verijury.scr.translate.writing import Dialect, in_ascii

#: What a replay prints before the values of each state.
STATE_MARK = "state:"
#: The keywords of Promela, the macros that GCC predefines, and the names that the translation itself uses.
_RESERVED = """
active always assert atomic bit bool break byte c_code c_decl c_expr c_state c_track chan D_proctype d_step defined do
else empty enabled equivalent eval eventually false fi for full get_priority goto hidden if implies in init inline int
len local ltl mtype nempty never next nfull notrace np_ od of pc_value pid printf printm priority proctype provided
release return run scanf select set_priority short show skip stronguntil timeout trace true typedef unless unsigned
until weakuntil xr xs linux unix scr_step scr_end scr_undo scr_done scr_holds scr_failed
"""
_OPERATORS = {Op.AND: "&&", Op.OR: "||", Op.NOT: "!", Op.EQ: "==", Op.IFF: "=="}
#: An integer input with more values is chosen bit by bit, so that the text stays short.
_LISTED_VALUES = 16
#: SPIN refuses a `d_step` that is too long, so one has at most so many lines.
_D_STEP_LINES = 200


class Promela:
    """With `for_one_search`, the text is for Verijury's own use of SPIN, and not for a reader.

    Each property then fails once at most, so that one search serves for all. A replay prints each state.
    """

    def __init__(self, spec: Spec, names: Sequence[str], *, for_one_search: bool = False) -> None:
        self.spec = spec
        self._for_one_search = for_one_search
        self._claims = [spec.claim(name) for name in names]
        self._types = widened_types(spec, self._claims, "SPIN")
        unique = Namer(_RESERVED.split())
        self._old = [unique(variable.name, "_old") for variable in spec.variables]
        self._new = [unique(variable.name, "_new") for variable in spec.variables]
        literals = [unique(literal) for literal in spec.literals]
        constants = {constant: unique(constant) for constant in spec.constants}
        self._dialect = Dialect(_OPERATORS, self._old, self._new, literals, constants, has_implication=False)

    def text(self) -> str:
        return "\n".join([*self._declarations(), "", *self._process()]) + "\n"

    def _declarations(self) -> Iterator[str]:
        spec = self.spec
        yield f"/* {in_ascii(spec.name)}, from SCR. A variable has a value before each step and one after it. */"
        for name, value in spec.constants.items():
            yield f"#define {self._dialect.constants[name]} ({value})"
        for code, literal in enumerate(self._dialect.literals):
            yield f"#define {literal} {code}"
        yield ""
        for index, variable in enumerate(spec.variables):
            initial = self._dialect.text(variable.type.constant(variable.initial))
            copies = f"{self._old[index]} = {initial}, {self._new[index]} = {initial}"
            yield f"{_storage(self._types[index])} {copies}; /* {variable.role} */"
        if self._for_one_search:
            yield f"hidden byte scr_holds, scr_failed[{len(self._claims)}];"

    def _process(self) -> Iterator[str]:
        yield "active proctype scr_step() {"
        initial_checks = [
            self._check(number, claim.state)
            for number, claim in enumerate(self._claims)
            if claim.name != RANGE and claim.state != TRUE
        ]
        yield from _indented(self._without_choice(initial_checks) or ["skip;"])
        if self.spec.changeable_inputs:
            yield "scr_end:"
            yield "  do"
            yield "  :: atomic {"
            yield from _indented(_indented(self._step()))
            yield "  }"
            yield "  od"
        yield "}"

    def _step(self) -> Iterator[str]:
        spec = self.spec
        yield "/* One monitored variable changes. */"
        yield "if"
        for monitored in spec.changeable_inputs:
            yield from self._input_options(monitored)
        yield "fi;"
        for table in spec.tables:
            yield ""
            yield f"/* {table.kind} on line {table.line} */"
            yield from self.table(table)
        for assumption in spec.assumptions:
            yield ""
            yield f"/* assume {in_ascii(assumption.name)} */"
            yield _undo_unless(self._dialect.text(assumption.on_step))
        yield ""
        yield from self._range_check()
        yield from self._commit()
        yield "scr_undo: /* A step that does not exist leaves the state as it was. */"
        yield from self._without_choice(_assignments(self._new, self._old))
        yield "skip"

    def _input_options(self, monitored: int) -> Iterator[str]:
        """The options of an `if` that give the variable each value but the one that it has."""
        type_ = self.spec.variables[monitored].type
        old_copy = self._old[monitored]
        new_copy = self._new[monitored]
        if type_.sort is not Sort.INT or type_.size <= _LISTED_VALUES:
            for value in type_.values:
                spelled = self._dialect.text(type_.constant(value))
                yield f":: {old_copy} != {spelled} -> {new_copy} = {spelled}"
            return
        yield f":: {new_copy} = {type_.low};"
        for bit in reversed(range((type_.high - type_.low).bit_length())):
            weight = 1 << bit
            yield f"   if :: skip :: {new_copy} <= {type_.high - weight} -> {new_copy} = {new_copy} + {weight} fi;"
        yield "   " + _undo_unless(f"{new_copy} != {old_copy}")

    def table(self, table: Table) -> list[str]:
        """Each enabled row is a choice. That rules out a `d_step`, which would always take the first."""
        if not table.rows:
            return []
        text = self._dialect.text
        options = [f":: ({text(row.guard)}) -> {self._new[table.variable]} = ({text(row.value)})" for row in table.rows]
        return ["if", *options, ":: else", "fi;"]

    def _range_check(self) -> Iterator[str]:
        """A step that violates `range` is printed and judged, and is then undone."""
        in_range = all_of(
            variable.type.has(new(index))
            for index, variable in enumerate(self.spec.variables)
            if variable.type != self._types[index]
        )
        statements = self._printing() if self._for_one_search else []
        statements += [
            self._check(number, in_range) for number, claim in enumerate(self._claims) if claim.name == RANGE
        ]
        yield from self._without_choice(statements)
        if in_range != TRUE:
            yield _undo_unless(self._dialect.text(in_range))

    def _printing(self) -> list[str]:
        values = [f'printf(" %d", {new_copy});' for new_copy in self._new]
        return [f'printf("{STATE_MARK}");', *values, 'printf("\\n");']

    def _commit(self) -> list[str]:
        """Judge the other properties while both states are there, and then make the new state the old one."""
        checks = [
            self._check(number, claim.on_step) for number, claim in enumerate(self._claims) if claim.name != RANGE
        ]
        return self._without_choice(checks + _assignments(self._old, self._new))

    def _check(self, number: int, formula: Expr) -> str:
        """An assertion for the claim with this number. SPIN quotes it in an error, which tells the claims apart."""
        condition = self._dialect.text(formula)
        comment = f"/* {in_ascii(self._claims[number].name)} */"
        if not self._for_one_search:
            return f"assert({condition}); {comment}"
        failed = f"scr_failed[{number}]"
        return f"scr_holds = ({condition}); assert(scr_holds || {failed}); {failed} = {failed} || !scr_holds; {comment}"

    def _without_choice(self, statements: list[str]) -> list[str]:
        """For one search they go into `d_step`s, as backtracking over one leaves the hidden `scr_failed` as it is."""
        if not self._for_one_search:
            return statements
        lines = []
        for start in range(0, len(statements), _D_STEP_LINES):
            # SPIN allows no jump into a `d_step`, and a label or the end of an `if` may come just before this one.
            lines += ["skip; d_step {", *_indented(statements[start : start + _D_STEP_LINES]), "};"]
        return lines


def _assignments(targets: Sequence[str], sources: Sequence[str]) -> list[str]:
    return [f"{target} = {source};" for target, source in zip(targets, sources, strict=True)]


def _undo_unless(condition: str) -> str:
    return f"if :: ({condition}) :: else -> goto scr_undo fi;"


def _storage(type_: Type) -> str:
    """The narrowest type of Promela that holds every value."""
    if type_.sort is Sort.BOOL:
        return "bool"
    low, high = (type_.low, type_.high) if type_.sort is Sort.INT else (0, max(type_.values))
    if low >= 0 and high < 2**8:
        return "byte"
    if low >= -(2**15) and high < 2**15:
        return "short"
    return "int"


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" if line else line for line in lines)
