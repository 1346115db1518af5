"""Asking Z3 about paths. Those that are asked about in turn share their beginnings, so the solver keeps them.

It calls Z3's C interface, as the Python classes around that take several times as long to build a formula.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import Any

import z3.z3core as z3
from z3.z3types import Ast, Sort

from verijury.c.symbolic import terms
from verijury.c.symbolic.bits import lemma
from verijury.c.symbolic.paths import Path
from verijury.c.symbolic.terms import CONDITIONS, TRUE, Kind, Term
from verijury.c.symbolic.trace import Clock

#: Z3's own measure of work for one question. Unlike a time limit it gives the same answers on every machine.
_WORK = 3_000_000
#: Nonlinear arithmetic does not always count its work.
_MILLISECONDS = 2_000
_BITWISE = (Kind.BIT_AND, Kind.BIT_OR, Kind.BIT_XOR)
_COSTLY = frozenset({Kind.APPLICATION, Kind.PRODUCT, Kind.QUOTIENT, Kind.REMAINDER, *_BITWISE})


class Answer(Enum):
    POSSIBLE = auto()
    IMPOSSIBLE = auto()
    UNKNOWN = auto()


class _Level:
    """One scope of the solver."""

    def __init__(self, step: Path | None) -> None:
        self.step = step
        #: The terms whose ranges, lemmas and definitions were asserted in it.
        self.introduced: list[Term] = []


class Solver:
    """A flag may have a *definition*, which holds wherever the flag does. Close the solver after use.

    A *coarse* solver knows only the range of what is read from memory, and of the bits that are taken from that. Most
    proofs are about indices, and are found many times faster without the data.
    """

    def __init__(self, clock: Clock, *, is_coarse: bool = False) -> None:
        self._is_coarse = is_coarse
        #: Whether a coarse solver has left anything out.
        self.has_abstracted = False
        self._clock = clock
        configuration = z3.Z3_mk_config()
        self._context = context = z3.Z3_mk_context_rc(configuration)
        z3.Z3_del_config(configuration)
        self._integer = z3.Z3_mk_int_sort(context)
        z3.Z3_inc_ref(context, z3.Z3_sort_to_ast(context, self._integer))
        self._solver = z3.Z3_mk_simple_solver(context)
        z3.Z3_solver_inc_ref(context, self._solver)
        self._set_limits()
        self._asts: dict[Term, Any] = {}
        self._functions: dict[object, Any] = {}
        self._levels: list[_Level] = []
        self._introduced: set[Term] = set()
        self._definitions: dict[Term, Term] = {}
        self._model: Any = None
        self._of_the_last_question: set[Term] = set()

    def _set_limits(self) -> None:
        context = self._context
        parameters = z3.Z3_mk_params(context)
        z3.Z3_params_inc_ref(context, parameters)
        for name, value in (("rlimit", _WORK), ("timeout", _MILLISECONDS)):
            z3.Z3_params_set_uint(context, parameters, z3.Z3_mk_string_symbol(context, name), value)
        z3.Z3_solver_set_params(context, self._solver, parameters)
        z3.Z3_params_dec_ref(context, parameters)

    def close(self) -> None:
        self._drop_model()
        z3.Z3_solver_dec_ref(self._context, self._solver)
        z3.Z3_del_context(self._context)

    def define(self, flag: Term, definition: Term) -> None:
        if self._definitions.get(flag) is definition:
            return
        while flag in self._introduced:
            self._pop()
        self._definitions[flag] = definition

    def ask(self, path: Path, *conditions: Term) -> Answer:
        """Whether some values take the path and meet the conditions. If so, `value` gives them."""
        self._clock.check()
        if path.is_impossible or terms.FALSE in conditions:
            return Answer.IMPOSSIBLE
        self._follow(path)
        self._push(None, conditions)
        result = z3.Z3_solver_check(self._context, self._solver)
        self._drop_model()
        if result > 0:
            self._model = z3.Z3_solver_get_model(self._context, self._solver)
            z3.Z3_model_inc_ref(self._context, self._model)
        self._of_the_last_question = set(self._levels[-1].introduced)
        self._pop()
        return Answer.UNKNOWN if result == 0 else Answer.POSSIBLE if result > 0 else Answer.IMPOSSIBLE

    def proves(self, path: Path, goal: Term, *premises: Term) -> bool:
        return self.ask(path, terms.negation(goal), *premises) is Answer.IMPOSSIBLE

    def value(self, term: Term) -> int:
        """In the last model. A condition is 1 or 0."""
        if term.low == term.high:
            return term.low
        result = (Ast * 1)()
        z3.Z3_model_eval(self._context, self._model, self._ast(term), True, result)
        if term.kind in CONDITIONS:
            return int(z3.Z3_get_bool_value(self._context, result[0]) > 0)
        is_numeral = z3.Z3_is_numeral_ast(self._context, result[0])
        value = int(z3.Z3_get_numeral_string(self._context, result[0])) if is_numeral else 0
        # The model has no range for a symbol that the question does not mention.
        return min(max(value, term.low), term.high) if term.kind is not Kind.SUM else value

    def was_asked_about(self, term: Term) -> bool:
        """Whether the last question has the term. The model's value for any other means nothing."""
        return term in self._introduced or term in self._of_the_last_question

    def _drop_model(self) -> None:
        if self._model is not None:
            z3.Z3_model_dec_ref(self._context, self._model)
            self._model = None

    # Scopes

    def _follow(self, path: Path) -> None:
        steps = [step for step in path.steps_after(None) if step.condition is not TRUE][::-1]
        shared = 0
        while shared < min(len(steps), len(self._levels)) and self._levels[shared].step is steps[shared]:
            shared += 1
        while len(self._levels) > shared:
            self._pop()
        for step in steps[shared:]:
            self._push(step, [step.condition])

    def _push(self, step: Path | None, conditions: Iterable[Term]) -> None:
        z3.Z3_solver_push(self._context, self._solver)
        level = _Level(step)
        self._levels.append(level)
        pending = list(conditions)
        while pending:
            condition = pending.pop()
            self._assert(self._ast(condition))
            parts = [condition]
            while parts:
                term = parts.pop()
                if term not in self._introduced:
                    self._introduced.add(term)
                    level.introduced.append(term)
                    pending += self._facts_of(term)
                    parts += () if self._is_abstract(term) else term.operands

    def _is_abstract(self, term: Term) -> bool:
        if not (self._is_coarse and term.has_data):
            return False
        if term.kind is Kind.WRAPPED:
            return term.operands[0].high - term.operands[0].low > 4 * (term.high - term.low)
        return term.kind in _COSTLY

    def _pop(self) -> None:
        z3.Z3_solver_pop(self._context, self._solver, 1)
        self._introduced.difference_update(self._levels.pop().introduced)

    def _assert(self, ast: Any) -> None:
        z3.Z3_solver_assert(self._context, self._solver, ast)

    def _facts_of(self, term: Term) -> Iterator[Term]:
        """Its range is asserted here, as a term for that would be simplified to true."""
        kind = term.kind
        is_opaque = kind in (Kind.SYMBOL, Kind.APPLICATION, *_BITWISE) or self._is_abstract(term)
        if is_opaque or (kind in (Kind.PRODUCT, Kind.QUOTIENT, Kind.REMAINDER) and not term.operands[1].is_number):
            self._assert(z3.Z3_mk_le(self._context, self._number(term.low), self._ast(term)))
            self._assert(z3.Z3_mk_le(self._context, self._ast(term), self._number(term.high)))
        if kind in _BITWISE and not self._is_abstract(term):
            yield lemma(term)
        elif term in self._definitions:
            yield terms.implies(term, self._definitions[term])

    # Translation

    def _number(self, value: int) -> Any:
        return self._ast(terms.number(value))

    def _ast(self, term: Term) -> Any:
        if term not in self._asts and self._is_abstract(term):
            self.has_abstracted = True
            name = z3.Z3_mk_string_symbol(self._context, f"t{term.serial}")
            self._asts[term] = self._kept(z3.Z3_mk_const(self._context, name, self._integer))
        elif term not in self._asts:
            self._asts[term] = self._kept(self._translated(term, [self._ast(operand) for operand in term.operands]))
        return self._asts[term]

    def _kept(self, ast: Any) -> Any:
        """It lives as long as the context."""
        z3.Z3_inc_ref(self._context, ast)
        return ast

    def _of_all(self, make: Any, operands: list[Any]) -> Any:
        return self._kept(make(self._context, len(operands), (Ast * len(operands))(*operands)))

    def _translated(self, term: Term, operands: list[Any]) -> Any:
        context = self._context
        match term.kind:
            case Kind.NUMBER:
                return z3.Z3_mk_numeral(context, str(term.low), self._integer)
            case Kind.TRUTH:
                return z3.Z3_mk_true(context) if term is TRUE else z3.Z3_mk_false(context)
            case Kind.SYMBOL | Kind.FLAG:
                sort = self._integer if term.kind is Kind.SYMBOL else z3.Z3_mk_bool_sort(context)
                return z3.Z3_mk_const(context, z3.Z3_mk_int_symbol(context, term.numbers[0]), sort)
            case Kind.APPLICATION | Kind.BIT_AND | Kind.BIT_OR | Kind.BIT_XOR:
                function = self._function((term.kind, term.numbers), len(operands))
                return z3.Z3_mk_app(context, function, len(operands), (Ast * len(operands))(*operands))
            case Kind.SUM:
                return self._sum(term, operands)
            case Kind.PRODUCT:
                return self._of_all(z3.Z3_mk_mul, operands)
            case Kind.QUOTIENT:
                return z3.Z3_mk_div(context, *operands)
            case Kind.REMAINDER:
                return z3.Z3_mk_mod(context, *operands)
            case Kind.WRAPPED:
                return self._wrapped(term, operands[0])
            case Kind.CHOICE:
                return z3.Z3_mk_ite(context, *operands)
            case Kind.AT_MOST_ZERO:
                return z3.Z3_mk_le(context, operands[0], self._number(0))
            case Kind.IS_ZERO:
                return z3.Z3_mk_eq(context, operands[0], self._number(0))
            case Kind.NOT:
                return z3.Z3_mk_not(context, operands[0])
        return self._of_all(z3.Z3_mk_and if term.kind is Kind.ALL else z3.Z3_mk_or, operands)

    def _function(self, key: object, arity: int) -> Any:
        if (key, arity) not in self._functions:
            name = z3.Z3_mk_string_symbol(self._context, f"f{len(self._functions)}")
            domain = (Sort * arity)(*[self._integer] * arity)
            function = z3.Z3_mk_func_decl(self._context, name, arity, domain, self._integer)
            self._kept(z3.Z3_func_decl_to_ast(self._context, function))
            self._functions[key, arity] = function
        return self._functions[key, arity]

    def _sum(self, term: Term, operands: list[Any]) -> Any:
        constant, *factors = term.numbers
        summands = [
            operand if factor == 1 else self._of_all(z3.Z3_mk_mul, [self._number(factor), operand])
            for operand, factor in zip(operands, factors, strict=True)
        ]
        return self._of_all(z3.Z3_mk_add, [*summands, self._number(constant)])

    def _wrapped(self, term: Term, operand: Any) -> Any:
        """A number that wraps at most once is a choice, which is much easier for the solver than a remainder."""
        context = self._context
        exact = term.operands[0]
        modulus = term.high - term.low + 1

        def plus(ast: Any, value: int) -> Any:
            return self._of_all(z3.Z3_mk_add, [ast, self._number(value)])

        above, under = operand, operand
        if exact.high > term.high + modulus or exact.low < term.low - modulus:
            rest = self._kept(z3.Z3_mk_mod(context, plus(operand, -term.low), self._number(modulus)))
            above = under = plus(rest, term.low)
        else:
            above, under = plus(operand, -modulus), plus(operand, modulus)
        result = operand
        if exact.high > term.high:
            fits = self._kept(z3.Z3_mk_le(context, operand, self._number(term.high)))
            result = self._kept(z3.Z3_mk_ite(context, fits, result, above))
        if exact.low < term.low:
            fits = self._kept(z3.Z3_mk_le(context, self._number(term.low), operand))
            result = self._kept(z3.Z3_mk_ite(context, fits, result, under))
        return result
