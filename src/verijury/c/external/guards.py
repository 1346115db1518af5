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
from verijury.c.verifiers.cbmc import SPLIT_LENGTH, ilp32_size_limit
from verijury.core.actor import Context
from verijury.core.sharing import Memo

#: ESBMC's inductive step does not havoc a variable with one of these in its name.
_NOT_HAVOCKED = ("$", "__ESBMC", "pthread_lib")
#: These guards are for memory safety and races, about which no external tool is asked.
_GUARDS_OF_OTHER_PROPERTIES = ("reused-addresses", "skipped-objects", "unseen-accesses")


class Engine(NamedTuple):
    """What a tool is known to be built on. Some guards would drop too many proofs if every tool had to face them."""

    is_cbmc: bool
    is_esbmc: bool
    uses_inductive_step: bool


_FIRST_FINDINGS = Memo[Engine, Finding | None]()


def first_untrusted(engine: Engine, task: CTask, context: Context) -> Finding | None:
    """A construct of the program that such a tool is not trusted with, if there is any."""

    def first() -> Finding | None:
        return next(_findings(engine, task, context), None)

    return task.once(_FIRST_FINDINGS, engine, context.budget, first)


def _findings(engine: Engine, task: CTask, context: Context) -> Iterator[Finding]:
    """Those in the text come first, as they need no front end."""
    program = task.program
    yield from pragmas_that_a_tool_may_follow(program)
    yield from _replaced_allocators(program)
    if engine.is_esbmc and "pthread_create" in program.externals:
        # ESBMC runs each statement of a thread in one step, which is sound only without data races.
        yield Finding(program.uses["pthread_create"][0], "pthread_create")
    if engine.uses_inductive_step:
        for name, offsets in program.uses.items():
            if any(part in name for part in _NOT_HAVOCKED):
                yield Finding(offsets[0], f"the name {name}")
    if finding := _review_of_the_tree(engine, task, context):
        yield finding
    core = core_of(program, task, context)
    if engine.is_cbmc and core.longest_array_in_a_union > SPLIT_LENGTH:
        # CBMC loses writes to such an array unless it is given a flag, which only the built-in adapter gives.
        yield Finding(at=-1, what=f"a union with an array of more than {SPLIT_LENGTH} elements")
    # An external tool does not say which gaps a run may reach, so they all count.
    yield from core.gaps


def _review_of_the_tree(engine: Engine, task: CTask, context: Context) -> Finding | None:
    """The front end lists what any tool is trusted with. It also applies each built-in prover's guards."""
    exempt_guards = list(_GUARDS_OF_OTHER_PROPERTIES)
    if not engine.is_esbmc:
        exempt_guards.append("reallocation")
    if not engine.uses_inductive_step:
        exempt_guards.append("induction")
    program = task.program
    data_model = task.compiler.data_model
    size_limit = ilp32_size_limit() if engine.is_cbmc and data_model == "ILP32" else None
    arguments = (live_text(program), for_core_c(), data_model, program.error_function, exempt_guards, size_limit)
    try:
        finding = query("frontend.external.review.review", arguments, context)
    except Refused as refusal:
        return refusal.finding
    return Finding(*finding) if finding else None


def _replaced_allocators(program: Program) -> Iterator[Finding]:
    """The C library calls a `malloc` of the program's own, even one that is not live."""
    calls_the_library = program.externals & (library.HARMLESS | library.THREADS)
    if not calls_the_library:
        return
    for item in program.items:
        if item.body and any(declarator.name in library.ALLOCATING for declarator in item.declarators):
            yield Finding(item.body, "an allocator that replaces the C library's")
