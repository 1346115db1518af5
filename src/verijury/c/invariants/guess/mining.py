"""What the program's own text suggests: its conditions, assertions, assignments and constants."""

from collections import Counter
from collections.abc import Iterable

from verijury.c.frontend.protocol import ERROR
from verijury.c.invariants.cut_points import CutKind, CutPoint
from verijury.c.invariants.flow.graph import Function, Step
from verijury.c.invariants.guess.linear import constant_of, form_of
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.constructors import ZERO, binary, cast, flattened, negation
from verijury.c.invariants.terms.expression import Arithmetic, Call, Comparison, Constant, Expr, Logical, Read, Unary
from verijury.c.invariants.terms.places import Assignment, assignment_of, cells_in
from verijury.c.invariants.traversals import code_of
from verijury.c.invariants.vocabulary import Vocabulary
from verijury.core.lazy import lazy

#: So many empty steps may lie between a branch and the call that fails.
_EMPTY_STEPS = 8
#: Each stride multiplies the templates, so only the smallest few are used.
_STRIDE_LIMIT = 3


class Clues:
    """Of the whole program."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._code = [expression for function in plan.functions for expression in function.as_written]
        self._parts = [part for expression in self._code for part in expression.walk()]
        steps = [step for function in plan.functions for step in function.steps]
        self._branches = [(step.as_written, step.successors) for step in steps if step.as_written and step.is_branch]

    @lazy
    def assertions(self) -> list[Expr]:
        """The conjuncts of the conditions that keep a run from failing."""
        conditions = []
        for part in self._parts:
            if isinstance(part, Call) and part.name in self._failing_functions:
                conditions += [argument for argument in part.operands if argument.is_boolean]
        for condition, (then, otherwise) in self._branches:
            if self._fails_at_once(then):
                conditions.append(negation(condition))
            if self._fails_at_once(otherwise):
                conditions.append(condition)
        conjuncts = [part for condition in conditions for part in flattened("&&", _negations_inwards(condition))]
        return [conjunct for conjunct in dict.fromkeys(conjuncts) if conjunct.is_pure]

    @lazy
    def comparisons(self) -> list[Expr]:
        """Each in one of its two senses: with `==`, `<` or `<=`. To test an integer is to compare it with 0."""
        tested = [condition for condition, _ in self._branches]
        for part in self._parts:
            match part:
                case Logical() | Unary("!"):
                    tested += part.operands
        with_zero = [binary("!=", term, ZERO) for term in tested if term.type.is_integer and not term.is_boolean]
        comparisons = []
        for part in (*self._parts, *with_zero):
            if isinstance(part, Comparison) and part.is_pure and part.variables:
                comparisons.append(negation(part) if part.operator in ("!=", ">", ">=") else part)
        return list(dict.fromkeys(comparisons))

    @lazy
    def assignments(self) -> list[Assignment]:
        """Those of pure values to integers that have a name."""
        assignments = dict.fromkeys(filter(None, map(assignment_of, self._code)))
        return [assignment for assignment in assignments if _can_be_stated(assignment)]

    @lazy
    def equations(self) -> list[Expr]:
        """What assignments make true that no linear template covers: `x == f(y)`, and `x % y == 0` for `x += y`."""
        equations: list[Expr] = []
        for target, value in self.assignments:
            if not value.type.is_integer:
                continue
            match value:
                case _ if target not in value.walk() and form_of(value) is None:
                    equations.append(binary("==", target, cast(target.type, value)))
                case Arithmetic("+" | "-", left, Read() as stride) if left == target:
                    equations.append(binary("==", binary("%", target, stride), ZERO))
        return equations

    @lazy
    def magnitudes(self) -> list[int]:
        """Of its constants, in order."""
        return sorted({0, *self._plan.constants})

    @lazy
    def thresholds(self) -> list[int]:
        """The constants and their neighbours, with both signs. A loop's counter mostly stops at one of these."""
        neighbours = {magnitude + offset for magnitude in self.magnitudes for offset in (-1, 0, 1)}
        return sorted(neighbours | {-value for value in neighbours})

    @lazy
    def flags(self) -> set[Expr]:
        """The variables that are given two or more constants, and nothing else."""
        counts = Counter[Expr](target for target, _ in self.assignments if isinstance(target, Read))
        computed = {target for target, value in self.assignments if not isinstance(value, Constant)}
        return {target for target, count in counts.items() if count > 1} - computed

    @lazy
    def strides(self) -> list[int]:
        """The constants other than 1 by which variables grow or shrink."""
        strides = set()
        for target, value in self.assignments:
            form = form_of(value)
            if form and form.keys() == {target, None}:
                strides.add(abs(constant_of(form)))
        return sorted(strides - {0, 1})[:_STRIDE_LIMIT]

    @lazy
    def has_products(self) -> bool:
        """Whether it multiplies two integers of which neither is a constant."""
        for part in self._parts:
            match part:
                case Arithmetic("*", left, right) if part.type.is_integer:
                    if not isinstance(left, Constant) and not isinstance(right, Constant):
                        return True
        return False

    @lazy
    def _failing_functions(self) -> set[str]:
        """The error function, and those that may call it."""
        return {ERROR, *(function.name for function in self._plan.functions if self._may_fail(function))}

    def _may_fail(self, function: Function) -> bool:
        callers = [function, *self._plan.unit.reached_from(function.expressions)]
        return any(call.name == ERROR for caller in callers for call in caller.calls)

    def _fails_at_once(self, step: Step) -> bool:
        """Whether it starts with a call that may fail, and whose arguments have no say in that."""
        for _ in range(_EMPTY_STEPS):
            if step.as_written or not step.successors:
                break
            step = step.successors[0]
        call = step.as_written
        return isinstance(call, Call) and call.name in self._failing_functions and not call.variables


class LocalClues:
    """The clues that can be stated with the atoms of one cut point."""

    def __init__(self, vocabulary: Vocabulary, program: Clues) -> None:
        self.vocabulary = vocabulary
        self.program = program
        #: The code that the cut point is at.
        self.code = _code_at(vocabulary.cut)
        self._parts = {part for expression in self.code for part in expression.walk()}
        self.assertions = self._usable(program.assertions)
        self.equations = self._usable(program.equations)
        comparisons = [term for term in self._usable(program.comparisons) if isinstance(term, Comparison)]
        #: Those that its own code makes.
        self.own_comparisons = [term for term in comparisons if self._is_in_the_code(term)]
        #: Its own come first.
        self.comparisons = list(dict.fromkeys(self.own_comparisons + comparisons))

    def cells_named_by(self, term: Expr) -> set[Expr]:
        return {part for part in term.walk() if part in self.vocabulary.guards}

    def _is_in_the_code(self, comparison: Comparison) -> bool:
        return comparison in self._parts or negation(comparison) in self._parts

    def _usable(self, conditions: Iterable[Expr]) -> list[Expr]:
        """Each as it is and about arbitrary indices, as far as the atoms decide it."""
        variants = []
        for condition in conditions:
            variants.append(condition)
            cells = set(cells_in(condition))
            for traversal in self.vocabulary.traversals:
                if cells.intersection(traversal.cells):
                    variants.append(traversal.generalised(condition))
        return [variant for variant in dict.fromkeys(variants) if self.vocabulary.covers(variant)]


def _code_at(cut: CutPoint) -> list[Expr]:
    if cut.kind is CutKind.LOOP:
        return code_of(cut)
    if cut.kind is CutKind.LEMMA:
        statement = cut.point.step.as_written
        return [statement] if statement else []
    return cut.function.as_written


def _can_be_stated(assignment: Assignment) -> bool:
    target, value = assignment
    is_a_temporary = isinstance(target, Read) and target.variable.name == ""
    return target.type.is_integer and target.is_pure and value.is_pure and not is_a_temporary


def _negations_inwards(condition: Expr) -> Expr:
    """By De Morgan's laws, so that more conjuncts show."""
    match condition:
        case Unary("!", Logical(operator, left, right)):
            negated_left = _negations_inwards(negation(left))
            negated_right = _negations_inwards(negation(right))
            return binary("||" if operator == "&&" else "&&", negated_left, negated_right)
        case Unary("!", Unary("!", operand)):
            return _negations_inwards(operand)
        case Unary("!", operand) if operand.type.is_integer:
            return negation(_negations_inwards(operand))
    if condition.type.is_integer and not condition.is_boolean:
        return binary("!=", condition, ZERO)
    return condition
