"""Turning `par`, barriers and invariants into transfers of permissions. docs/reference/pvl.md has the rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from verijury.contracts.cursor import Span
from verijury.contracts.pvl import tree
from verijury.contracts.pvl.build import constant, joined, operation, substituted, use, within
from verijury.contracts.pvl.node import Expression, Statement
from verijury.contracts.pvl.queries import conditions, is_total, reads_heap
from verijury.contracts.pvl.resources import distributed
from verijury.contracts.pvl.scaling import with_amount
from verijury.contracts.pvl.subscripts import Quantified
from verijury.contracts.pvl.tree import Keyword, Operator, Program, Variable, VariableKind, Verb, Word
from verijury.contracts.pvl.types import INT, RATIONAL


class _Surroundings(NamedTuple):
    #: What `context_everywhere` says here. It is added to the invariants of each loop.
    context: Sequence[Expression]
    #: The resource of each `invariant` block, by its name.
    invariants: Mapping[str, Expression]
    #: Those of the innermost `par`.
    ranges: Sequence[tree.Range]


def lower_threads(program: Program) -> None:
    """Raises `Mistake`."""
    for routine in program.routines:
        if routine.body:
            around = _Surroundings(_context_of(routine.clauses), invariants={}, ranges=())
            routine.body = _lowered_block(routine.body, around)


def _context_of(clauses: Sequence[tree.Clause]) -> list[Expression]:
    return [clause.assertion for clause in conditions(clauses, Keyword.CONTEXT_EVERYWHERE)]


def _preconditions(clauses: Sequence[tree.Clause]) -> list[Expression]:
    return _context_of(clauses) + [
        clause.assertion for clause in conditions(clauses, Keyword.REQUIRES, Keyword.CONTEXT)
    ]


def _postconditions(clauses: Sequence[tree.Clause]) -> list[Expression]:
    return _context_of(clauses) + [clause.assertion for clause in conditions(clauses, Keyword.ENSURES, Keyword.CONTEXT)]


def _transfer(verb: Verb, resources: Sequence[Expression], role: str) -> list[Statement]:
    """One statement, unless there are no resources. All go at once, so that each may read what another gives up."""
    if not resources:
        return []
    span = resources[0].span
    return [tree.Directive(verb, joined(resources, span), role, span=span)]


def _isolated(statements: Sequence[Statement], purpose: str, span: Span) -> Statement:
    return tree.Isolated(tree.Block(tuple(statements), span=span), purpose, span=span)


def _lowered_block(block: tree.Block, around: _Surroundings) -> tree.Block:
    return block.with_children([_lowered(statement, around) for statement in block.statements])


def _lowered(node: Statement, around: _Surroundings) -> Statement:
    match node:
        case tree.Block():
            return _lowered_block(node, around)
        case tree.If(_, then, otherwise):
            return replace(node, then=_lowered_block(then, around), otherwise=_lowered_block(otherwise, around))
        case tree.While(_, body, clauses):
            added = [
                tree.Condition(Keyword.LOOP_INVARIANT, assertion, span=assertion.span) for assertion in around.context
            ]
            return replace(node, body=_lowered_block(body, around), clauses=(*added, *clauses))
        case tree.Invariant():
            statements = _invariant(node, around)
        case tree.Atomic():
            statements = _atomic(node, around)
        case tree.Parallel():
            statements = _parallel(node, around)
        case tree.Barrier():
            statements = _barrier(node, around)
        case _:
            return node
    return tree.Block(tuple(statements), span=node.span)


# Invariants

_AFTER_ATOMIC_STEP = "after an atomic step, the invariant"


def _invariant(node: tree.Invariant, around: _Surroundings) -> list[Statement]:
    """The resource is given up before the body, and taken back after it."""
    inside = around._replace(invariants={**around.invariants, node.name: node.resource})
    taking = _transfer(Verb.INHALE, [node.resource], "the invariant")
    return [
        _isolated(taking, "the invariant must have the permissions for what it reads", node.span),
        *_transfer(Verb.EXHALE, [node.resource], "at the start, the invariant"),
        _lowered_block(node.body, inside),
        *taking,
    ]


def _atomic(node: tree.Atomic, around: _Surroundings) -> list[Statement]:
    invariants = [around.invariants[name] for name in node.invariants]
    return [
        *_transfer(Verb.INHALE, invariants, "the invariant"),
        _lowered_block(node.body, around),
        *_transfer(Verb.EXHALE, invariants, _AFTER_ATOMIC_STEP),
    ]


# Parallel blocks


def _of_all_threads(resources: Sequence[Expression], ranges: Sequence[tree.Range]) -> list[Expression]:
    """What all the threads have between them, if each has these resources."""
    if not ranges:
        return list(resources)
    bound = {old.variable: Variable(old.variable.name, INT, VariableKind.BOUND) for old in ranges}
    bound_ranges = tuple(replace(old, variable=bound[old.variable]) for old in ranges)
    totals = []
    for resource in resources:
        span = resource.span
        body = substituted(resource, {number: use(variable, span) for number, variable in bound.items()})
        quantified = Quantified(tuple(bound.values()), (constant(Word.TRUE, span),), body, bound_ranges)
        totals.append(distributed(quantified, span))
    return totals


def _parallel(node: tree.Parallel, around: _Surroundings) -> list[Statement]:
    """The threads are checked once their permissions are gone, so that nothing is known of what they may change."""
    statements: list[Statement] = []
    blocks = [_with_fixed_ranges(par, statements) for par in node.blocks]
    taken = [total for par in blocks for total in _of_all_threads(_preconditions(par.clauses), par.ranges)]
    given_back = [total for par in blocks for total in _of_all_threads(_postconditions(par.clauses), par.ranges)]
    # Of the context, each thread borrows an amount that it cannot know. So it can neither write nor keep any.
    share = use(Variable("share", RATIONAL, VariableKind.LOCAL), node.span)
    borrowed = [with_amount(assertion, share) for assertion in around.context]
    if any(map(reads_heap, borrowed)):
        is_positive = operation(Operator.LESS, constant(Word.NO_PERMISSION, node.span), share)
        statements.append(tree.Declare(share.variable, span=node.span))
        statements.append(tree.Directive(Verb.INHALE, is_positive, span=node.span))
    statements += _transfer(Verb.EXHALE, taken, "for all threads together, the precondition")
    # No thread can write what the others borrow if some permission for it stays behind.
    staying = [
        with_amount(assertion, constant(Word.READ, assertion.span))
        for assertion in around.context
        if reads_heap(assertion)
    ]
    statements += _transfer(Verb.ASSERT, staying, "beside what the threads take, the context")
    statements += [_arbitrary_thread(par, borrowed, around) for par in blocks]
    statements += _transfer(Verb.INHALE, given_back, "for all threads together, the postcondition")
    return statements


def _with_fixed_ranges(par: tree.Par, statements: list[Statement]) -> tree.Par:
    """The ends of its ranges no longer read the heap, which the threads may change. It adds to `statements`."""
    ranges: list[tree.Range] = []
    for thread_range in par.ranges:
        span = thread_range.span
        ends = []
        for end in (thread_range.low, thread_range.high):
            if reads_heap(end):
                saved = Variable("end", INT, VariableKind.LOCAL)
                statements.append(tree.Declare(saved, end, span=span))
                end = use(saved, span)
            ends.append(end)
        # An earlier range may be empty, and then nothing else would check that these ends are defined.
        for end in ends:
            if ranges and not is_total(end):
                statements.append(tree.Declare(Variable("end", INT, VariableKind.LOCAL), end, span=span))
        ranges.append(thread_range.with_children(ends))
    return replace(par, ranges=tuple(ranges))


def _arbitrary_thread(par: tree.Par, borrowed: Sequence[Expression], around: _Surroundings) -> Statement:
    statements: list[Statement] = []
    for thread_range in par.ranges:
        span = thread_range.span
        is_in_range = joined(within(thread_range.low, use(thread_range.variable, span), thread_range.high), span)
        statements.append(tree.Declare(thread_range.variable, span=span))
        statements.append(tree.Directive(Verb.INHALE, is_in_range, "the range", span=span))
    # What is known of variables alone stays known in an isolated block.
    on_heap = [assertion for assertion in borrowed if reads_heap(assertion)]
    inside = _Surroundings([*borrowed, *_context_of(par.clauses)], around.invariants, par.ranges)
    statements += _transfer(Verb.INHALE, on_heap + _preconditions(par.clauses), "the thread's precondition")
    statements.append(_lowered_block(par.body, inside))
    statements += _transfer(Verb.EXHALE, on_heap + _postconditions(par.clauses), "the thread's postcondition")
    return _isolated(statements, f"one thread of par {par.name}", par.span)


# Barriers


def _barrier(node: tree.Barrier, around: _Surroundings) -> list[Statement]:
    """For the arbitrary thread, it is like a call of a method with the barrier's contract."""
    return [
        *_transfer(Verb.EXHALE, _preconditions(node.clauses), "the barrier's precondition"),
        _isolated(_proof_of_barrier(node, around), "all threads at the barrier", node.span),
        *_transfer(Verb.INHALE, _postconditions(node.clauses), "the barrier's postcondition"),
    ]


def _proof_of_barrier(node: tree.Barrier, around: _Surroundings) -> list[Statement]:
    """From what all threads bring and the invariants that it opens, the body must give what all threads take away."""
    brought = _of_all_threads(_preconditions(node.clauses), around.ranges)
    taken_away = _of_all_threads(_postconditions(node.clauses), around.ranges)
    invariants = [around.invariants[name] for name in node.invariants]
    statements = [
        *_transfer(Verb.INHALE, brought, "for all threads together, the barrier's precondition"),
        *_transfer(Verb.INHALE, invariants, "the invariant"),
        _lowered_block(node.body, around._replace(context=())),
    ]
    if not taken_away:
        return statements + _transfer(Verb.EXHALE, invariants, _AFTER_ATOMIC_STEP)
    span = taken_away[0].span
    given_up = joined(taken_away, span)
    if invariants:
        # The invariants and the postconditions go at once, as both draw on what the body has.
        given_up = joined([joined(invariants, invariants[0].span), given_up], node.span)
    role = "for all threads together, the barrier's postcondition"
    return [*statements, tree.Directive(Verb.EXHALE, given_up, role, span=span)]
