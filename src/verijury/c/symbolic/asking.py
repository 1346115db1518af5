"""Putting a task to symbolic execution, which runs in the front end's process."""

from collections.abc import Sequence
from typing import Any

from verijury.c.analysis import library
from verijury.c.analysis.library import HARNESS
from verijury.c.analysis.program import Program
from verijury.c.core import options_for_a_tree, span_of_the_harness
from verijury.c.harness.code import Line
from verijury.c.models.texts import for_core_c
from verijury.c.properties import ASSERTIONS, CLEANUP, DEFINED, DIVISION, MEMORY, ORDINARY, UNREACH
from verijury.c.queries import Refused, live_text, query
from verijury.c.symbolic.protocol import Analysis, Condition, Job, Parameter, Suspect, Unproved
from verijury.c.task import MODELS, CTask
from verijury.core.actor import Context
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided

_TEXTS = Memo[None, str]()


def is_supported(task: CTask) -> bool:
    """It knows nothing of threads."""
    checks = task.checks
    return set(checks.properties) <= {UNREACH, CLEANUP, *ORDINARY} and "pthread_create" not in task.program.externals


def prove(task: CTask, context: Context, seconds: float, **changes: Any) -> Analysis:
    """`changes` are to the fields of its `Job`. Each of these functions raises `Undecided` if there is no answer."""
    return _analysis(_ask("prove", task, context, seconds, changes))


def find_failures(task: CTask, context: Context, seconds: float) -> list[Unproved]:
    return [Unproved(*fields) for fields in _ask("find_failures", task, context, seconds, {})]


def find_precondition(task: CTask, context: Context, seconds: float) -> tuple[list[Condition], Analysis] | None:
    """The indices in a condition are those of the harness's choices."""
    assert task.harness
    choices = task.harness.choices
    indices = {(choice.group, choice.text): index for index, choice in enumerate(choices) if choice.role.is_a_number}
    parameters = [
        Parameter(
            *span_of(choice.line, task.program), choice.role, choice.group, indices.get((choice.group, choice.partner))
        )
        for choice in choices
    ]
    answer = _ask("find_precondition", task, context, seconds, {}, parameters)
    return None if answer is None else ([Condition(*fields) for fields in answer[0]], _analysis(answer[1]))


def suspects(task: CTask, context: Context, seconds: float) -> list[Suspect]:
    return [Suspect(*fields) for fields in _ask("suspects", task, context, seconds, {})]


def span_of(line: Line, program: Program) -> tuple[int, int]:
    """The offsets between which a line of the harness lies. Preprocessing has kept its number."""
    offsets, places = program.markers
    start, first = next(
        (offset, number)
        for offset, (file, number) in zip(offsets[::-1], places[::-1], strict=True)
        if file == HARNESS and number <= line.number
    )
    for _ in range(line.number - first):
        start = program.text.index("\n", start) + 1
    return start, program.text.index("\n", start)


def _analysis(fields: Sequence[Any]) -> Analysis:
    analysis = Analysis(*fields)
    return analysis._replace(unproved=[Unproved(*unproved) for unproved in analysis.unproved])


def _job(task: CTask) -> Job:
    program, harness = task.program, task.harness
    properties = task.checks.properties
    models = [offset for offset, (file, _) in zip(*program.markers, strict=True) if file == MODELS]
    return Job(
        properties=sorted({MEMORY, DIVISION, *properties}),
        error_property=UNREACH if UNREACH in properties else ASSERTIONS,
        sites=[site.offset for site in task.sites],
        harness=span_of_the_harness(program),
        users_code=(0, models[-1] if models else len(program.text)),
        function=harness.function if harness else "",
        single_pointers=harness.single_pointers if harness else (),
        makers_of_inputs=task.makers_of_inputs(),
        makers_of_links=[name for name in program.functions if name.startswith(library.MAKER)],
        stubs=[stub.function for stub in harness.stubs] if harness else (),
        tracks=task.checks.tracks,
        must_free=CLEANUP in properties,
        open_statics=harness.open_statics if harness else (),
    )


def _ask(
    question: str, task: CTask, context: Context, seconds: float, changes: dict[str, Any], *further: object
) -> Any:
    job = _job(task)._replace(**changes)
    options = options_for_a_tree(task)._replace(
        checks_definedness=DEFINED in job.properties,
        makers_of_inputs=tuple(job.makers_of_inputs),
        stack=task.checks.stack,
        checks_memory=True,
        checks_overflow=False,
    )
    text = task.once(_TEXTS, None, context.budget, lambda: live_text(task.program))
    try:
        return query(f"symbolic.analysis.{question}", (text, for_core_c(), options, job, seconds, *further), context)
    except Refused as refusal:
        raise Undecided(
            Reason.UNSUPPORTED, f"no prover is given {task.program.describe(refusal.finding)}", ""
        ) from None
