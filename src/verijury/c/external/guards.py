"""What an external tool is not trusted with. It reads the original text, and may be built on any prover."""

from collections.abc import Iterator
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.c.core import core_of
from verijury.c.frontend.protocol import Finding
from verijury.c.guards.pragmas import pragmas_that_a_tool_may_follow
from verijury.c.models.texts import for_core_c
from verijury.c.queries import Refused, live_text, query
from verijury.c.task import CTask
from verijury.c.verifiers.cbmc import SPLIT_LENGTH, largest_object
from verijury.core.actor import Context
from verijury.core.sharing import Memo

#: ESBMC's inductive step does not havoc a variable with one of these in its name.
_SKIPPED_NAMES = ("$", "__ESBMC", "pthread_lib")


class Engine(NamedTuple):
    """What a tool is known to be built on. Some guards would drop too many proofs if every tool had to face them."""

    is_cbmc: bool
    is_esbmc: bool
    uses_inductive_step: bool


_FINDINGS = Memo[Engine, Finding | None]()


def first_untrusted(engine: Engine, task: CTask, context: Context) -> Finding | None:
    def first() -> Finding | None:
        return next(_findings(engine, task, context), None)

    return task.once(_FINDINGS, engine, context.budget, first)


def _findings(engine: Engine, task: CTask, context: Context) -> Iterator[Finding]:
    program = task.program
    yield from pragmas_that_a_tool_may_follow(program)
    yield from _replaced_allocator(program)
    if engine.is_esbmc and "pthread_create" in program.externals:
        # It runs each statement of a thread in one step, which is sound only without data races.
        yield Finding(program.uses["pthread_create"][0], "pthread_create")
    if engine.uses_inductive_step:
        skipped = (name for name in program.uses if any(part in name for part in _SKIPPED_NAMES))
        yield from (Finding(program.uses[name][0], f"the name {name}") for name in skipped)
    if finding := _reviewed(engine, task, context):
        yield finding
    core = core_of(program, task, context)
    if engine.is_cbmc and core.longest_array_in_a_union > SPLIT_LENGTH:
        yield Finding(-1, f"a union with an array of more than {SPLIT_LENGTH} elements")
    # Such a tool does not say which gaps a run may reach, so they all count.
    yield from core.gaps


def _reviewed(engine: Engine, task: CTask, context: Context) -> Finding | None:
    # These are about properties that no external tool is asked.
    exempt = ["reused-addresses", "skipped-objects", "unseen-accesses"]
    if not engine.is_esbmc:
        exempt.append("reallocation")
    if not engine.uses_inductive_step:
        exempt.append("induction")
    program, data_model = task.program, task.compiler.data_model
    size_limit = largest_object() if engine.is_cbmc and data_model == "ILP32" else None
    arguments = (live_text(program), for_core_c(), data_model, program.error_function, exempt, size_limit)
    try:
        finding = query("frontend.external.review.review", arguments, context)
    except Refused as refusal:
        return refusal.finding
    return Finding(*finding) if finding else None


def _replaced_allocator(program: Program) -> Iterator[Finding]:
    """The C library calls a `malloc` of the program's own, even one that is not live."""
    if program.externals & (library.HARMLESS | library.THREADS):
        for item in program.items:
            if item.body and any(declarator.name in library.ALLOCATING for declarator in item.declarators):
                yield Finding(item.body, "an allocator that replaces the C library's")
