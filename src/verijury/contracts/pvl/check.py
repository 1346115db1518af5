"""Checking statements, contracts and declarations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from verijury.contracts.cursor import Mistake, unsupported
from verijury.contracts.pvl.check_expressions import (
    AMOUNTS,
    EFFECTS,
    OLD,
    RESULT,
    THIS,
    YIELDS,
    ExpressionChecker,
    bounds_of,
)
from verijury.contracts.pvl.forks import declare_forks, specify_forks
from verijury.contracts.pvl.tree import (
    BOOL,
    COLLECTIONS,
    INT,
    RESOURCE,
    VOID,
    Node,
    Program,
    Routine,
    Type,
    Variable,
    joined,
    number,
    use,
)  # fmt: skip

_OF_THREADS = ("requires", "ensures", "context", "context_everywhere")
_OF_LOOPS = ("loop_invariant", "context_everywhere", "decreases")


def check(program: Program) -> None:
    """Every node gets its type, and every name what it stands for. Raises `Mistake`."""
    for owner in program.classes:
        if not any(one.kind == "constructor" and one.owner == owner for one in program.routines):
            program.routines.append(_default_constructor(program, owner))
    declare_forks(program)
    seen: set[object] = set()
    for field in program.fields:
        if (key := (field.owner, field.name)) in seen:
            raise Mistake(f"{field.name} is declared already", field.span)
        seen.add(key)
    for routine in program.routines:
        if (signature := (routine.owner, routine.name, len(routine.parameters))) in seen:
            raise unsupported(f"two of {routine.name} with the same number of parameters", routine.span)
        seen.add(signature)
    for routine in program.routines:
        if routine.span != (0, 0):
            _Checker(program, routine).check()
    specify_forks(program)


def default_value(own: Type, at: Node) -> Node:
    if own == INT:
        return number(0, at)
    words = {"boolean": "false", "option": "None"} | dict.fromkeys(COLLECTIONS, "collection")
    return at.new("none" if own.is_fraction else words.get(own.name, "null"), type=own)


def _default_constructor(program: Program, owner: str) -> Routine:
    this, at, clauses = Variable("this", Type(owner), "this"), Node("list"), []
    for field in (one for one in program.fields if one.owner == owner):
        place = at.new("field", use(this, at), type=field.type, ref=field)
        access = at.new("access", place, at.new("write"), type=RESOURCE)
        clauses.append(
            at.new("ensures", joined([access, at.new("==", place, default_value(field.type, at), type=BOOL)], at))
        )
    return Routine(
        "constructor", owner, "constructor", (0, 0), this, Variable("", VOID, "result"), [], [], [], clauses, None
    )


class _Checker(ExpressionChecker):
    def check(self) -> None:
        routine = self.routine
        is_pure = routine.kind in ("function", "predicate")
        if is_pure and (
            routine.yields or (routine.result.type == VOID) or (routine.kind == "predicate" and routine.clauses)
        ):
            raise Mistake(
                f"a {routine.kind} has a result, yields nothing, and only a function has a contract", routine.span
            )
        with self.declaring(*routine.parameters, *routine.given, *routine.yields):
            bounds = [
                bound for one in routine.inputs for bound in bounds_of(use(one, Node("list", (), one.span)), one.type)
            ]
            own = [one for clause in routine.clauses for one in self._of_routine(clause, is_pure)]
            at = Node("list", (), routine.span)
            own[:0] = (b.new("ensures", b) for one in routine.outputs for b in bounds_of(use(one, at), one.type))
            own.sort(key=lambda clause: clause.op != "context_everywhere")
            routine.clauses = [*(bound.new("requires", bound) for bound in bounds), *own]
            if routine.body and is_pure:
                with self.allowing(THIS):
                    routine.body = self.value(_as_expression([routine.body], routine), routine.result.type)
            elif routine.body:
                with self.allowing(THIS, EFFECTS, OLD, YIELDS):
                    routine.body = self._statement(routine.body)

    def _of_routine(self, clause: Node, is_pure: bool) -> Iterator[Node]:
        before = (THIS,) * (self.routine.kind != "constructor")
        if clause.op == "loop_invariant":
            raise Mistake("`loop_invariant` stands before a loop", clause.span)
        if clause.op == "decreases":
            with self.allowing(*before):
                yield clause.mapped(lambda arg: self.value(arg, INT))
        elif clause.op != "ensures":
            with self.allowing(*before):
                value = self.value(clause.args[0], RESOURCE)
            yield clause.new(clause.op if clause.op != "context" and not is_pure else "requires", value)
        if clause.op == "ensures" or (clause.op == "context" and not is_pure):
            with self.allowing(THIS, RESULT, YIELDS, *[OLD] * (not is_pure)):
                yield clause.new("ensures", self.value(clause.args[0], BOOL if is_pure else RESOURCE))

    def _clauses(self, clauses: Sequence[Node], kinds: Sequence[str]) -> list[Node]:
        if stray := next((clause for clause in clauses if clause.op not in kinds), None):
            if kinds is _OF_LOOPS:
                raise unsupported(f"a contract for the iterations of a loop (`{stray.op}`)", stray.span)
            raise Mistake(f"expected {' or '.join(kinds)}, but found `{stray.op}`", stray.span)
        return [
            one.having(*(self.pure(arg, INT if one.op == "decreases" else RESOURCE) for arg in one.args))
            for one in clauses
        ]

    def _statement(self, node: Node) -> Node:
        op, args = node.op, node.args
        if op == "block":
            with self.declaring():
                return node.having(
                    *(one for statement in args for one in self._with_bounds(self._statement(statement)))
                )
        if op == "declare":
            checked = node.mapped(lambda value: self.value(value, node.ref.type))
            self.declare(node.ref)
            return checked
        if op == "assign":
            return node.having(target := self._target(args[0], node.ref == "update"), self.value(args[1], target.type))
        if op == "evaluate":
            if (value := self.typed(args[0])).op not in ("invoke", "apply"):
                raise Mistake("expected a statement, but this is only a value", node.span)
            return node.having(value)
        if op == "return":
            if bool(args) != ((wanted := self.routine.result.type) != VOID):
                raise Mistake(f"{self.routine.name} returns {wanted}", node.span)
            return node.mapped(lambda value: self.value(value, wanted))
        if op == "if":
            return node.having(self.value(args[0], BOOL), *map(self._statement, args[1:]))
        if op == "while":
            if (test := self.value(args[0], BOOL)).has("invoke", "allocate"):
                raise unsupported("a call of a method in the condition of a loop", test.span)
            return node.having(test, self._statement(args[1]), *self._clauses(args[2:], _OF_LOOPS))
        if op in ("fold", "unfold"):
            return node.mapped(self.foldable)
        if op in ("assert", "assume", "inhale", "exhale", "refute"):
            with self.allowing(THIS, OLD, YIELDS, AMOUNTS):
                return node.having(self.value(args[0], BOOL if op == "assume" else RESOURCE))
        return self._concurrent(node)

    def _concurrent(self, node: Node) -> Node:
        op, args = node.op, node.args
        if op == "par":
            ranges = args[0].mapped(lambda one: one.mapped(lambda end: self.pure(end, INT)))
            if stray := next((one for one in ranges.args if one.ref.type != INT), None):
                raise Mistake("the number of a thread is an int", stray.span)
            with self.declaring(*(one.ref for one in ranges.args)):
                return node.having(
                    ranges, args[1].having(*self._clauses(args[1].args, _OF_THREADS)), self._statement(args[2])
                )
        if op == "barrier":
            return node.having(args[0].having(*self._clauses(args[0].args, _OF_THREADS[:3])), self._statement(args[1]))
        if op == "invariant":
            return node.having(self.pure(args[0], RESOURCE), self._statement(args[1]))
        return node.mapped(self._statement)

    def _target(self, node: Node, is_update: bool) -> Node:
        target = self.typed(node)
        if target.op == "row":
            raise unsupported("assigning a row of a matrix", node.span)
        if is_update and target.has("invoke", "allocate"):
            raise unsupported("a call of a method in what is updated", node.span)
        if target.op not in ("field", "cell") and not (
            target.op == "variable" and target.ref.kind in ("local", "parameter", "yields")
        ):
            raise Mistake("only a variable, a field or an element of an array can be assigned", node.span)
        return target

    def _with_bounds(self, node: Node) -> list[Node]:
        """A value that becomes a `frac` must be one."""
        if node.op not in ("declare", "assign") or not node.args:
            return [node]
        target = use(node.ref, node) if node.op == "declare" else node.args[0]
        if (bounds := bounds_of(replace(target, span=node.span), target.type)) and target.has("invoke", "allocate"):
            raise unsupported(f"a call of a method in the place that a {target.type} is assigned to", node.span)
        if bounds and any(one.type.is_fraction or one.op == "apply" for arg in target.args for one in arg.below()):
            raise unsupported(f"a fraction or a function in the place that a {target.type} is assigned to", node.span)
        return [node, *(node.new("assert", bound, role=f"the bounds of a {target.type} in") for bound in bounds)]


def _as_expression(statements: Sequence[Node], routine: Routine) -> Node:
    """The body of a pure method, which may declare, branch and return."""
    if not statements:
        raise Mistake(f"{routine.name} may end without a result", routine.span)
    first, *rest = statements
    if first.op == "block" and not (rest and any(one.op == "declare" for one in first.args)):
        return _as_expression([*first.args, *rest], routine)
    if first.op == "return" and first.args:
        return first.args[0]
    if first.op == "declare" and first.args:
        return first.new("let", first.args[0], _as_expression(rest, routine), ref=(first.ref,))
    if first.op == "if" and not first.has("any"):
        arms = ([arm] if _returns(arm) else [arm, *rest] for arm in first.args[1:])
        if any(map(_returns, first.args[1:])):
            return first.new("?:", first.args[0], *(_as_expression(arm, routine) for arm in arms))
    if first is routine.body:
        return first
    raise unsupported("a pure method that does more than declare, branch and return", first.span)


def _returns(node: Node) -> bool:
    if node.op == "if":
        return all(map(_returns, node.args[1:]))
    return node.op == "return" or (node.op == "block" and any(map(_returns, node.args)))
