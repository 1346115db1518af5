"""The program with each loop cut at its invariant, and each recursion at its summary. This part is trusted.

Code is only put in. At a head, a run checks the facts. The first time it then forgets what the loop may write and
assumes them, and the second time it ends. The loop's own text stays, so every jump means what it meant.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.lexer import Edit, apply, names_in
from verijury.c.invariants.blocks import indexed_blocks
from verijury.c.invariants.facts import INDICES, READABLE, Fact, defined
from verijury.c.invariants.plan import LEMMA, LOOP, STATEMENT, Cut, Plan
from verijury.c.invariants.writes import is_behind_a_pointer, root_of
from verijury.c.tree.expression import FALSE, PLACES, Expr, Unreadable, Variable, all_of, binary, cast, implies, read
from verijury.c.tree.flow import Function
from verijury.c.tree.printing import printed
from verijury.c.tree.types import BOOL, DOUBLE, FLOAT, INT, LONG_LONG, VOID, Type, integer
from verijury.c.tree.unit import Unit

FORGET, FORGET_ARRAY = "__vj_forget", "__vj_forget_array"
#: Before a check fails, this input is the number of each fact that does not hold.
BLAME = f"{library.NONDET}__vj_blame"
_ANY = f"{library.NONDET}__vj_"
_CONST = re.compile(r"(?<![\w$])const(?![\w$])")
_OLD = "__vj_old"
_STOP = "__builtin_trap()"
_NUMBERS = (BOOL, FLOAT, DOUBLE, *(integer(bits, signed) for bits in (8, 16, 32, 64) for signed in (True, False)))
_PRELUDE = f"""int {BLAME}(void); int {", ".join(index.value.name for index in INDICES)};
void {FORGET}(const volatile void *), {FORGET_ARRAY}(const volatile void *);
int {READABLE}(const volatile void *, long long, long long);
int __vj_bad; void __vj_note(int, int), __vj_fail(void), __vj_assume(int);
"""
_HELPERS = f"""
void __vj_note(int fact, int holds) {{ if (holds) return; if ({BLAME}() != fact) {_STOP}; __vj_bad = 1; }}
void __vj_assume(int holds) {{ if (!holds) {_STOP}; }}
"""


class Argument(NamedTuple):
    """Facts, and for each cut the values at which those about an arbitrary index are assumed besides that index."""

    facts: tuple[Fact, ...] = ()
    instances: Mapping[Cut, Sequence[tuple[Expr, ...]]] = {}


def cut_program(plan: Plan, argument: Argument, failure: str | None, as_indexed: bool, for_gcc: bool) -> str:
    """`failure` is the call by which a check fails. Without one, a run whose check fails just ends.

    With `as_indexed`, a block that is only indexed becomes an array. The text `for_gcc` also asserts that types
    are what they were read to be. Raises `Unreadable`.
    """
    named = {variable for fact in argument.facts if not fact.dimensions for variable in fact.claim.variables}
    blocks = [one for one in indexed_blocks(plan) if as_indexed and not (one.is_freed and one.pointer in named)]
    writer = _Writer(plan, argument, {block.pointer: block.length for block in blocks}, for_gcc)
    text = apply(plan.unit.program.text, [*writer.edits(), *(edit for block in blocks for edit in block.edits)])
    ending = f"void __vj_fail(void) {{ {failure or _STOP}; {_STOP}; }}\n"
    inputs = (f"{type.spelling} {_any(type)[:-1]}void); " for type in _NUMBERS)
    return "".join([*inputs, _PRELUDE, *writer.prototypes, "\n", text, _HELPERS, ending, *writer.definitions])


class _Writer:
    def __init__(self, plan: Plan, argument: Argument, lengths: Mapping[Variable, Expr], for_gcc: bool) -> None:
        self._plan, self._argument, self._lengths, self._for_gcc = plan, argument, lengths, for_gcc
        self._facts: dict[Cut, list[tuple[int, Fact]]] = defaultdict(list)
        for number, fact in enumerate(argument.facts):
            self._facts[fact.cut].append((number, fact))
        self._names: dict[Variable, str] = {function.result: "__vj_result" for function in plan.functions}
        self.prototypes: list[str] = []
        self.definitions: list[str] = []

    def edits(self) -> Iterator[Edit]:
        plan = self._plan
        yield from self._hoisted()
        start = plan.unit.functions["main"].body + 1
        if any(fact.dimensions for fact in self._argument.facts):
            if any(call.value == "main" for function in plan.functions for call in function.calls):
                raise Unreadable(start, "a call of main")
            yield start, start, "".join(f" {index.value.name} = {_any(INT)};" for index in INDICES)
        for function in plan.unit.functions.values():
            own = [cut for cut in plan.cuts if cut.function is function]
            start = function.body + 1
            flags = "".join(f" int __vj_seen{cut.number} = 0;" for cut in own if cut.kind == LOOP)
            yield start, start, flags
            if (contract := plan.contracts.get(function)) and not contract[0].declined:
                yield start, start, self._contract(*contract)
                yield from self._without_const(function)
            for cut in sorted(own, key=lambda cut: cut.kind != LOOP):
                if cut.kind in (LOOP, STATEMENT, LEMMA):
                    yield cut.at, cut.at, cut.point.frame.format(", ".join(self._head(cut, own)))

    def _head(self, cut: Cut, others: list[Cut]) -> Iterator[str]:
        yield self._check(cut)
        if cut.kind == LOOP:
            inner = (one for one in others if one.kind == LOOP and one is not cut and one.point.step in cut.steps)
            yield from (f"__vj_seen{one.number} = 0" for one in inner)
        if cut.kind == LOOP and not cut.declined:
            yield f"__vj_assume(!__vj_seen{cut.number}), __vj_seen{cut.number} = 1"
            yield from self._forget(cut)
        if cut.kind in (LOOP, LEMMA) and not cut.declined:
            yield from self._assume(cut)

    def _contract(self, before: Cut, after: Cut) -> str:
        """A call either is answered from the summary, or stands for all calls within it and checks the summary."""
        function, active, direct = before.function, f"__vj_active{before.number}", f"__vj_direct{before.number}"
        self.prototypes.append(f"int {active}, {direct}; ")
        call = f"{function.name}({', '.join(parameter.name for parameter in function.parameters)})"
        kept = [(old, place) for old, place in self._plan.olds.items() if old.name in after.extra]
        olds = "".join(f"{place.type.promoted.spelling} {old.name} = {self._text(place)}; " for old, place in kept)
        is_void = function.result.type == VOID
        result = "" if is_void else f"{function.result.type.spelling} __vj_result = "
        if self._for_gcc and not is_void:
            olds += f'_Static_assert({_claim(call, read(function.result))}, "a type was misread"); '
        start = ", ".join([f"{active} = 1", *self._forget(before), *self._assume(before), f"{direct} = 1"])
        checking = f"{start}; {olds}{result}{call}; {self._check(after)}; {_STOP};"
        effect = ", ".join(["(void) 0", *self._forget(after), *self._assume(after)])
        value = "" if is_void else f"{result}{_any(function.result.type)}; "
        using = f"{olds}{value}{effect}; return{'' if is_void else ' __vj_result'};"
        either = f"if (!{active} && {_any(INT)}) {{ {checking} }} {using}"
        return f" if ({direct}) {direct} = 0; else {{ {self._check(before)}; {either} }}"

    def _without_const(self, function: Function) -> Iterator[Edit]:
        """So that parameters can be forgotten."""
        code = self._plan.unit.program.code
        for parameter in (one for one in function.parameters if one.type.is_number):
            start = max(code.rfind(mark, function.start, parameter.at) for mark in "(,")
            yield from ((*word.span(), "") for word in _CONST.finditer(code, start, parameter.at))

    def _check(self, cut: Cut) -> str:
        notes = [f"__vj_note({number}, {self._truth(fact.meaning)})" for number, fact in self._facts[cut]]
        return ", ".join(["__vj_bad = 0", *notes, "__vj_bad ? __vj_fail() : (void) 0"]) if notes else "(void) 0"

    def _assume(self, cut: Cut) -> Iterator[str]:
        for _, fact in self._facts[cut]:
            yield f"__vj_assume({self._truth(fact.meaning)})"
            for terms in self._argument.instances.get(cut, ()):
                if len(terms) == fact.dimensions:
                    instance = fact.meaning.replaced(
                        {k: cast(INT, term) for k, term in zip(INDICES, terms, strict=False)}
                    )
                    for term in terms:
                        instance = implies(defined(term, self._plan, cut), instance)
                    yield f"__vj_assume({self._truth(instance)})"

    def _forget(self, cut: Cut) -> Iterator[str]:
        """What cannot be named at the cut is forgotten by a function at the end of the file."""
        places = [(place, self._forgetting(place, place in cut.objects)) for place in (*cut.numbers, *cut.objects)]
        yield from (code for place, code in places if not root_of(place).value.is_static)
        if distant := [code for place, code in places if root_of(place).value.is_static]:
            name = f"__vj_forget{cut.number}_{len(self.definitions)}"
            self.prototypes.append(f"void {name}(void); ")
            self.definitions.append(f"void {name}(void) {{ {'; '.join(distant)}; }}\n")
            yield f"{name}()"

    def _forgetting(self, place: Expr, is_whole: bool) -> str:
        if not is_whole:
            return f"{self._as_read(place)}{self._text(place)} = {_any(place.type)}"
        type = place.type
        while type.count:
            type = type.element
        if is_behind_a_pointer(place):
            return f"{FORGET}({self._text(place.args[0])})"
        return f"{FORGET_ARRAY if type.is_integer else FORGET}(&{self._text(place)})"

    def _hoisted(self) -> Iterator[Edit]:
        """A function's static variable that a cut forgets becomes a global one."""
        unit = self._plan.unit
        wanted = {one.declaration for cut in self._plan.made for one in cut.written if one.is_static and one.function}
        for start, end in sorted(wanted):
            variables = [one for one in unit.statics if one.declaration == (start, end)]
            self._names |= {one: f"__vj_static{one.at}" for one in variables}
            function = unit.functions[str(variables[0].function)]
            for name in names_in(unit.program.code, start, end) - {one.name for one in variables}:
                if any(
                    unit.scopes.binding(n, end) != unit.scopes.binding(n, function.start) for n in (name, f"tag {name}")
                ):
                    raise Unreadable(start, "a static variable that depends on its function's own names")
            if "{" in unit.program.code[start : variables[0].at]:
                raise Unreadable(start, "a static variable that defines its own type")
            renames = [(at, at + len(one.name), self._names[one]) for one in variables for at in _uses(one, unit)]
            inside = [(a - start, b - start, name) for a, b, name in renames if start <= a < end]
            yield function.start, function.start, f" {apply(unit.program.text[start:end], inside)} "
            yield start, end, ";"
            yield from renames

    def _text(self, expression: Expr) -> str:
        return printed(self._with_lengths(expression) if self._lengths else expression, self._names)

    def _with_lengths(self, expression: Expr) -> Expr:
        if expression.op == "call" and (length := self._lengths.get(expression.args[0].value)):
            index = cast(LONG_LONG, self._with_lengths(expression.args[1]))
            return all_of(binary(">=", index, FALSE), binary("<", index, length))
        return expression.mapped(self._with_lengths)

    def _truth(self, condition: Expr) -> str:
        text = self._text(condition) if condition.is_truth else f"({self._text(condition)}) != 0"
        return f"({self._as_read(condition)}{text})"

    def _as_read(self, expression: Expr) -> str:
        parts = dict.fromkeys(one for one in expression.walk() if self._for_gcc and one.op in PLACES)
        claims = [claim for part in parts if (claim := _claim(self._text(part), part))]
        return f'({{ _Static_assert({" && ".join(claims)}, "a type was misread"); }}), ' if claims else ""


def _claim(text: str, place: Expr) -> str | None:
    """That it has the type that it was read to have."""
    type, record = place.type, place.args[0].type.record if place.op == "member" else None
    if type.count is not None and type.has_a_fixed_size:
        return f"sizeof({text}) == {type.count} * sizeof(({text})[0])"
    if not type.is_number or (record and place.value in record.bit_fields) or text.startswith(_OLD):
        return None
    sign = f" && ((__typeof__({text})) -1 < 0) == {int(type.signed)}" * type.is_integer
    return f"sizeof({text}) == {(type.bits + 7) // 8}{sign}"


def _uses(variable: Variable, unit: Unit) -> set[int]:
    code = unit.program.code
    uses = {code.index(variable.name, at) for at in variable.uses}
    for at in unit.program.uses[variable.name]:
        if (
            at not in uses
            and unit.scopes.is_visible(variable, at)
            and not re.search(r"(?:\.|->)\s*$", code[at - 9 : at])
        ):
            raise Unreadable(at, "this use of a static variable's name")
    return uses


def _any(type: Type) -> str:
    """An input with at least the values of a number's type."""
    return f"{_ANY}{type.spelling.replace(' ', '_')}()"
