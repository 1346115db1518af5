"""Whether a caller can cause a failure that a harness has shown. If not surely so, the failure is only a hint."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from verijury.c.harness.record import Buffer, Harness, Story
from verijury.c.properties import CLEANUP, MEMORY
from verijury.c.symbolic import asking
from verijury.c.symbolic.protocol import Suspect
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Location
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided

#: For each of the questions to symbolic execution here.
_SECONDS = 2.0
#: The words of the native runtime for the faults that no length of a harness's block bears on.
_IN_NO_BLOCK = ("a local variable", "a local array", "a static variable", "freed", "no pointer is left", "stack")
_LOST = "no pointer is left"
_FREED = "freed"
#: The number of elements that one of a length may stand for, as with pairs, pixels and blocks of a cipher.
_FACTORS = (2, 3, 4, 8, 16, 32, 64)
#: In bytes. A buffer that is too short by no more than this is overrun by a fault of the code, whatever its unit.
_SLACK = 1024
_SUSPECTS = Memo[None, list[Suspect] | None]()
_MULTIPLES = Memo[str, str | None]()


def doubts_about(
    failure: Counterexample, story: Story, functions: Sequence[str], task: CTask, context: Context
) -> tuple[str, ...]:
    """`functions` are those that were being called, from the failure outwards, the harness's among them."""
    harness = task.harness
    assert harness
    if failure.confirmed and harness.function not in functions:
        if task.property_name == CLEANUP or _LOST in (failure.fault or ""):
            return (f"the block is not from {harness.function}, so the caller may still have a pointer to it",)
        return (f"it fails outside {harness.function}",)
    doubts = [*harness.doubts, *story.guesses]
    if task.property_name == MEMORY:
        doubts += harness.doubts_about_memory
    if task.property_name == CLEANUP or _LOST in (failure.fault or ""):
        doubts += [*harness.doubts_about_leaks, *story.doubts_about_leaks]
    stubs = {stub.function: stub.name for stub in harness.stubs}
    doubts += [f"it needs a certain behaviour of {stubs[name]}" for name in functions if name in stubs]
    if set(functions) & set(harness.allocators) and _FREED not in (failure.fault or ""):
        doubts.append("it takes a function for an allocator of the heap, going by its name")
    is_named_so = any(not name.startswith("verijury_") for name in harness.allocators)
    if is_named_so and any(read.value == "NULL" for read in failure.inputs):
        doubts.append("an allocator without a body may never return null")
    if not doubts and not failure.confirmed and (harness.stubs or harness.buffers):
        doubts.append("no run has shown it, and the harness guesses at its callers")
    return tuple(dict.fromkeys(doubts or _from_the_code(failure, harness, task, context)))


def _from_the_code(failure: Counterexample, harness: Harness, task: CTask, context: Context) -> Iterator[str]:
    fault = failure.fault or ""
    is_in_a_block = task.property_name == MEMORY and not any(words in fault for words in _IN_NO_BLOCK)
    if not (harness.stubs or is_in_a_block):
        return
    at_the_failure = _suspects_at(failure.location, task, context)
    if not at_the_failure:
        guessed = [buffer.path for buffer in harness.buffers if not (buffer.blames_reads and buffer.blames_writes)]
        if is_in_a_block and guessed and "null pointer" not in fault:
            yield f"it may need a certain length of {guessed[0]}"
        yield from (f"it may need a certain behaviour of {stub.name}" for stub in harness.stubs[:1])
        return
    stubs = {stub.function: stub.name for stub in harness.stubs}
    for suspect in at_the_failure:
        yield from (f"it needs a certain behaviour of {stubs[name]}" for name in suspect.stubs)
        if not is_in_a_block or f"a {'read' if suspect.is_write else 'write'} " in fault:
            continue
        if suspect.is_wild:
            yield "it follows a pointer that the harness has not made"
        for buffer in harness.buffers:
            if "null pointer" in fault or not any(
                at in range(*asking.span_of(buffer.line, task.program)) for at in suspect.blocks
            ):
                continue
            if not (buffer.blames_writes if suspect.is_write else buffer.blames_reads):
                yield f"the length of {buffer.path} is a guess"
            elif length := needed_multiple(buffer, task, context):
                yield f"{buffer.path} plainly needs {length} elements"


def _suspects_at(place: Location | None, task: CTask, context: Context) -> list[Suspect]:
    """Those of the last statement that begins at or before the line."""

    def found() -> list[Suspect] | None:
        with suppress(Undecided):
            return asking.suspects(task, context, _SECONDS)
        context.budget.check()
        return None

    by_line: dict[int, list[Suspect]] = {}
    for suspect in task.once(_SUSPECTS, None, context.budget, found) or ():
        own = task.program.location(suspect.at) if suspect.at >= 0 else None
        if (
            place
            and own
            and own.function == place.function
            and own.line <= place.line
            and suspect.property_name == task.property_name
        ):
            by_line.setdefault(own.line, []).append(suspect)
    return by_line[max(by_line)] if by_line else []


def needed_multiple(buffer: Buffer, task: CTask, context: Context) -> str | None:
    """The C for its length, if the code is safe with a multiple of the conventional one, and not with a little more."""

    def is_safe(factor: int, extra: int) -> bool:
        span = asking.span_of(buffer.line, task.program)
        analysis = asking.prove(
            task, context, _SECONDS, stretches=[(*span, factor, extra)], properties=[MEMORY], only_blocks=span
        )
        return analysis.is_proof

    def found() -> str | None:
        if not is_safe(_FACTORS[-1], buffer.element_size) or is_safe(1, _SLACK):
            return None
        factor = next(factor for factor in _FACTORS if is_safe(factor, buffer.element_size))
        length = buffer.length if buffer.length.isidentifier() else f"({buffer.length})"
        return f"{factor} * {length}" + ("" if is_safe(factor, 0) else " + 1")

    if not buffer.length or buffer.length.isdecimal():
        return None
    try:
        return task.once(_MULTIPLES, buffer.path, context.budget, found)
    except Undecided as undecided:
        if undecided.reason is not Reason.UNSUPPORTED:
            raise
        return None
