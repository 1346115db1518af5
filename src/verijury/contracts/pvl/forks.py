"""Threads that are forked.

A class with `run` gets two abstract predicates, the tokens `idle` and `running`. It also gets two abstract methods.
`fork` trades `idle` and the precondition of `run` for `running`.
`join` trades `running` for the postcondition of `run` and `idle`.
"""

from dataclasses import replace

from verijury.contracts.cursor import NOWHERE, unsupported
from verijury.contracts.pvl import tree, unresolved
from verijury.contracts.pvl.build import use
from verijury.contracts.pvl.node import Expression, Node
from verijury.contracts.pvl.queries import conditions
from verijury.contracts.pvl.tree import Keyword, Program, Routine, RoutineKind, Variable, VariableKind, Verb
from verijury.contracts.pvl.types import RESOURCE

#: No name of the user's has a space.
_SUFFIX = " thread"


def generated_name(keyword: str) -> str:
    """The name of the routine for `idle`, `running`, `fork` or `join`."""
    return keyword + _SUFFIX


def is_generated_name(name: str) -> bool:
    return name.endswith(_SUFFIX)


def declare_forks(program: Program) -> None:
    """Add the predicates and the methods, so that their names can be resolved."""
    for run in _runs(program):
        for token in ("idle", "running"):
            result = Variable("result", RESOURCE, VariableKind.RESULT)
            program.routines.append(
                Routine(generated_name(token), run.owner, RoutineKind.PREDICATE, this=run.this, result=result)
            )
        for method in ("fork", "join"):
            program.routines.append(Routine(generated_name(method), run.owner, RoutineKind.METHOD, this=run.this))


def specify_forks(program: Program) -> None:
    """Give the methods their contracts, once the contract of `run` is checked."""
    for run in _runs(program):
        olds = [old for clause in run.clauses for old in clause.find(tree.Old)]
        if olds:
            raise unsupported("`\\old` in the contract of `run`", olds[0].span)
        members = program.routines_of(run.owner)
        named = {routine.name: routine for routine in members}
        idle, running, fork, join = (named[generated_name(word)] for word in ("idle", "running", "fork", "join"))
        fork.clauses = _trade(run, Keyword.REQUIRES, before=idle, after=running)
        join.clauses = _trade(run, Keyword.ENSURES, before=running, after=idle)
        for routine in members:
            if routine.is_constructor:
                _start_idle(routine, idle)


def _trade(run: Routine, keyword: Keyword, before: Routine, after: Routine) -> list[tree.Clause]:
    """A contract that trades one token for the other, and has the clauses of `run` with this keyword."""
    role = f"the thread may not be {before.name.removesuffix(_SUFFIX)}"
    of_run = conditions(run.clauses, keyword, Keyword.CONTEXT_EVERYWHERE)
    return [
        tree.Condition(Keyword.REQUIRES, _token(before, run), role),
        *(replace(clause, keyword=keyword) for clause in of_run),
        tree.Condition(Keyword.ENSURES, _token(after, run)),
    ]


def _start_idle(constructor: Routine, idle: Routine) -> None:
    """A new object is idle. Its caller is told so, unless the contract speaks of that or the body forks or joins."""
    token = _token(idle, constructor)
    body = constructor.body
    if body:
        constructor.body = replace(body, statements=(tree.Directive(Verb.INHALE, token), *body.statements))
    instances = [instance for clause in constructor.clauses for instance in clause.find(tree.Instance)]
    is_specified = any(instance.predicate is idle for instance in instances)
    may_fork = body is not None and any(is_generated_name(call.method.name) for call in body.find(tree.Invoke))
    if not is_specified and not may_fork:
        constructor.clauses.append(tree.Condition(Keyword.ENSURES, token))


def _token(predicate: Routine, within: Routine) -> Expression:
    assert within.this
    return tree.Instance(predicate, (use(within.this, NOWHERE),), type=RESOURCE)


def _runs(program: Program) -> list[Routine]:
    """The methods that a thread can run. In a program without forked threads, `run` is a name like any other."""
    runs = [routine for routine in program.routines if _is_run(routine)]
    return runs if runs and any(map(_speaks_of_threads, program.nodes())) else []


def _is_run(routine: Routine) -> bool:
    if routine.name != "run" or routine.kind is not RoutineKind.METHOD or not routine.this:
        return False
    return not (routine.parameters or routine.given or routine.outputs)


def _speaks_of_threads(node: Node) -> bool:
    match node:
        case unresolved.Call(name) | tree.Invoke(Routine(name)) | tree.Instance(Routine(name)):
            return is_generated_name(name)
    return False
