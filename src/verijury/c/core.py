"""Getting a program's core C from the front end, which runs in a process of its own."""

from verijury.c.analysis.inputs import find_sites
from verijury.c.analysis.library import HARNESS
from verijury.c.analysis.program import Program
from verijury.c.frontend.protocol import Core, Finding, Options, Reader
from verijury.c.models.texts import for_core_c
from verijury.c.properties import CLEANUP, DEFINED, MEMORY, OVERFLOW, UNREACH
from verijury.c.queries import Refused, live_text, query
from verijury.c.task import MODELS, CTask
from verijury.core.actor import Context
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided

_CORES = Memo[tuple[Program, Options], Core | Undecided]()


def core_of(program: Program, task: CTask, context: Context, is_for_reading: bool = False) -> Core:
    """`program` is the task's own, or one that was made from it. Raises `Undecided` if it has no core C."""
    options = _options(program, task)._replace(is_for_reading=is_for_reading)
    return _lowered(program, options, task, context)


def native_core(task: CTask, context: Context) -> Core:
    """Without what only a prover needs."""
    options = _options(task.program, task)
    options = options._replace(is_native=True, checks_overflow=False, follows_blocks=False, longest_buffer=0)
    options = options._replace(has_loose_floats=False, drops_assertions=False)
    return _lowered(task.program, options, task, context)


def _lowered(program: Program, options: Options, task: CTask, context: Context) -> Core:
    def lowered() -> Core | Undecided:
        # All provers need the task's own core C, so it is not lost with the turn of the first to ask.
        payer = context.whole if program is task.program else context.budget
        try:
            arguments = (live_text(program), for_core_c(), options)
            return _with_records(Core(*query("frontend.lowering.lower", arguments, context, payer)))
        except Refused as refusal:
            return Undecided(Reason.UNSUPPORTED, f"no prover is given {program.describe(refusal.finding)}", "")

    core = task.once(_CORES, (program, options), context.budget, lowered)
    if isinstance(core, Undecided):
        raise core
    return core


def marked_tree(task: CTask, context: Context) -> bytes:
    """Its core C as a pickled `Marked` tree. Raises `Refused`."""
    arguments = (live_text(task.program), for_core_c(), options_for_a_tree(task))
    return str(query("frontend.marking.marked", arguments, context)).encode("latin-1")


def options_for_a_tree(task: CTask) -> Options:
    """No trace of such a tree is replayed, and its loops are not unwound, so it needs no sites and no fixed buffers."""
    return _options(task.program, task)._replace(sites=(), longest_buffer=0)


def readable_core(task: CTask, context: Context) -> str:
    """With the user's names, and a comment wherever the code of another of the user's lines begins."""
    core = core_of(task.program, task, context, is_for_reading=True)
    lines, last = [], None
    for line, origin in zip(core.text.splitlines(), core.origins, strict=True):
        place = task.program.location(origin)[:2] if origin >= 0 else None
        if place and place != last and place[0] != MODELS:
            # The name of a file is the user's text, which may hold a line break or end in a backslash.
            line += f"  // {ascii(place[0])[1:-1]}:{place[1]}"
            last = place
        lines.append(line)
    return "\n".join(lines) + "\n"


def _with_records(core: Core) -> Core:
    return core._replace(
        readers=[Reader(*reader) for reader in core.readers],
        gaps=[Finding(*gap) for gap in core.gaps],
        findings={name: Finding(*finding) for name, finding in core.findings.items()},
    )


def _options(program: Program, task: CTask) -> Options:
    checks = task.checks
    is_for_definedness = task.property_name == DEFINED and program is task.program
    checks_memory = MEMORY in checks.properties and not is_for_definedness
    return Options(
        task.compiler.data_model,
        program.error_function,
        tuple(site.offset for site in (task.sites if program is task.program else find_sites(program))),
        is_competition=checks.competition,
        anything_may_fail=checks.properties != (UNREACH,),
        wraps=task.compiler.wraps,
        has_loose_floats=task.compiler.has_loose_floats,
        drops_assertions=task.compiler.drops_assertions,
        checks_memory=checks_memory,
        follows_blocks=program.allocates and (CLEANUP in checks.properties or (checks_memory and checks.tracks)),
        harness=span_of_the_harness(program),
        longest_buffer=_longest_buffer(task),
        checks_overflow=OVERFLOW in checks.properties and not is_for_definedness,
        checks_definedness=is_for_definedness,
        makers_of_inputs=task.makers_of_inputs() if is_for_definedness else (),
        # Each thread has a stack of its own.
        stack=checks.stack if checks_memory and "pthread_create" not in program.externals else 0,
    )


def span_of_the_harness(program: Program) -> tuple[int, int]:
    offsets, places = program.markers
    own = [number for number, (file, _) in enumerate(places) if file == HARNESS]
    return (offsets[own[0]], [*offsets, len(program.text)][own[-1] + 1]) if own else (0, 0)


def _longest_buffer(task: CTask) -> int:
    """0 if the buffers must stay whole blocks, as the program may free them."""
    may_free = any("free" in name or "realloc" in name for name in task.program.externals)
    harness = task.harness
    return harness.longest + 1 if harness and harness.loops and not harness.has_free_lengths and not may_free else 0
