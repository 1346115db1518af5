"""One search of SPIN for all the properties of a specification, and the traces that its trails stand for."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.process.run import run
from verijury.scr.answers import Answer, Proved, Trace
from verijury.scr.checkers.pan import DEFAULT_VECTOR_SIZE, IGNORE_END_STATES, Pan
from verijury.scr.checkers.spin import MODEL, STANDARD_INPUT, generate_for_translation, preprocess
from verijury.scr.machine import Judge, Machine
from verijury.scr.spec import Spec
from verijury.scr.translate.promela import STATE_MARK

#: A depth-first search goes far past SPIN's default, as each step of the specification takes many of SPIN's.
_FIRST_DEPTH = 1_000_000
#: Each variable has two copies in a state, of at most four bytes each.
_BYTES_PER_VARIABLE = 8
_DEFINES = (
    "SAFETY",  # there is no cycle to look for
    "NOFAIR",  # and so no use for the code for fairness
)
_FAILED_CHECK = re.compile(r"assertion violated .*scr_failed\[(?P<number>\d+)\]\)")
_PRINTED_STATE = re.compile(rf"(?m)^{STATE_MARK}((?: -?\d+)*)$")


def search_translation(text: str, spec: Spec, names: Sequence[str], context: Context) -> Iterator[tuple[str, Answer]]:
    """`text` is the translation for the properties `names`. It may raise `Undecided` after some answers."""
    flags = [
        f"-c{len(names)}",  # stop only when every property has failed, which each does once at most
        "-e",  # write a trail for each error
        IGNORE_END_STATES,  # a state without a step is no error in SCR
    ]
    open_names = list(names)
    with scratch_folder(context.workspace.scratch) as folder:
        pan = _build(text, spec, folder, context)
        try:
            for search in pan.searches(flags, _FIRST_DEPTH, context):
                for trail_number, error in enumerate(search.errors, 1):
                    name = _violated_property(error, names)
                    if name in open_names:
                        yield name, _trace(spec, pan, trail_number, context)
                        open_names.remove(name)
                if search.is_complete:
                    for name in open_names:
                        yield name, Proved("a complete search of the states")
                if not open_names:
                    return
        except Undecided as stop:
            if stop.reason in (Reason.TIMEOUT, Reason.OUT_OF_MEMORY):
                yield from _traces_left_behind(spec, open_names, pan, context)
            raise


def _build(text: str, spec: Spec, folder: Path, context: Context) -> Pan:
    preprocessed = preprocess(text, [], folder, beside=folder, context=context)
    if preprocessed.code:
        raise Undecided(Reason.CRASH, f"GCC cannot preprocess the translation {preprocessed.ending}")
    model = preprocessed.stdout.decode().replace(f'"{STANDARD_INPUT}"', f'"{MODEL}"')
    generated = generate_for_translation(model, folder, context)
    if not generated.is_accepted:
        complaint = " ".join(generated.printed.split())
        raise Undecided(Reason.UNSUPPORTED, f"SPIN rejects the translation: {complaint[:200]}")
    return Pan(folder, _DEFINES, context, DEFAULT_VECTOR_SIZE + _BYTES_PER_VARIABLE * len(spec.variables))


def _violated_property(error: str, names: Sequence[str]) -> str:
    failed = _FAILED_CHECK.fullmatch(error)
    if not failed:
        raise Undecided(Reason.CRASH, f"SPIN reports {error}")
    return names[int(failed["number"])]


def _trail(pan: Pan, number: int) -> Path:
    return pan.folder / f"{MODEL}{number}.trail"


def _trace(spec: Spec, pan: Pan, trail_number: int, context: Context) -> Trace:
    """The states that the translation prints as `pan` replays a trail. The whole budget pays, as for any replay."""
    steps = _trail(pan, trail_number).read_bytes().count(b"\n")
    arguments = [
        "-A",  # go on past the failures of other properties
        "-S",  # print only what the model prints
        f"-m{steps + 100}",  # a depth that holds the trail, which has a line for each step
        f"-r{trail_number}",  # replay this trail
    ]
    printed = run(pan.command(arguments), context.within(context.whole)).text
    return [spec.initial, *(tuple(map(int, values.split())) for values in _PRINTED_STATE.findall(printed))]


def _traces_left_behind(spec: Spec, names: Sequence[str], pan: Pan, context: Context) -> Iterator[tuple[str, Trace]]:
    """The trails of a search that a limit has stopped. Its output is lost, so the machine says what each violates."""
    machine = Machine(spec)
    open_names = list(names)
    trail_number = 1
    while open_names and _trail(pan, trail_number).exists():
        trace = _trace(spec, pan, trail_number, context)
        judge = Judge(machine, open_names)
        violated = judge.violated_on(trace[-2], trace[-1]) if len(trace) > 1 else judge.violated_initially()
        for name in violated:
            open_names.remove(name)
            yield name, trace
        trail_number += 1
