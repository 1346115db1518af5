"""Validating one witness."""

import math
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from verijury.app.evidence_json import counterexample_json
from verijury.app.members import chosen_members
from verijury.app.saving import Saving
from verijury.app.sources import quotable_files
from verijury.c.evidence.validation import Finding
from verijury.c.task import LANGUAGE
from verijury.c.validating import WitnessCheck
from verijury.compose.artifacts import Witness
from verijury.core.budget import Budget
from verijury.core.errors import InputError
from verijury.core.events import Observer, ignore
from verijury.core.evidence import Counterexample
from verijury.core.verdict import Confirmation, Undecided, Verdict
from verijury.jury.language import Sources
from verijury.jury.question import loaded
from verijury.jury.session import memory_limit, session
from verijury.jury.witnessing import Witnessing
from verijury.registry.languages import Options, language_of
from verijury.registry.tools import provide

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Validation(Saving):
    """`counterexample` is a confirmed failure. It may be there even if the witness was not confirmed."""

    task: str
    witness: str
    result: Confirmation
    detail: str
    notes: tuple[str, ...]
    counterexample: Counterexample | None
    cpu_time: float
    wall_time: float
    memory: int
    witnessing: Witnessing | None = field(repr=False, compare=False)
    #: The real paths of the files from which a report may show a line.
    quotable: frozenset[str] = field(repr=False, compare=False)
    #: `violation` or `correctness`.
    kind: str = "violation"

    @property
    def exit_code(self) -> int:
        """That of the verdict which the result stands for."""
        if self.kind == "correctness" and self.result is not Confirmation.UNKNOWN:
            return (Verdict.TRUE if self.result is Confirmation.CONFIRMED else Verdict.FALSE).exit_code
        return self.result.exit_code

    def failure_witnessing(self) -> Witnessing | None:
        return self.witnessing

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "task": self.task,
            "witness": self.witness,
            "kind": self.kind,
            "result": self.result.value,
            "detail": self.detail,
            "notes": list(self.notes),
            "counterexample": counterexample_json(self.counterexample) if self.counterexample else None,
            "cpu_time": round(self.cpu_time, 3),
            "wall_time": round(self.wall_time, 3),
            "memory": self.memory,
        }


def validate(
    task: str | os.PathLike[str],
    witness: str | os.PathLike[str] | Witness,
    options: Options | None = None,
    *,
    observer: Observer = ignore,
    **changes: Any,
) -> Validation:
    """Replay a violation witness, or check a correctness witness. `use` names the verifiers that help."""
    options = replace(options or Options(), **changes)
    path = Path(task)
    document = witness if isinstance(witness, Witness) else Witness(witness)
    name = str(document.path or document.name)
    language = language_of(path)
    if language.name != LANGUAGE:
        raise InputError("witnesses are for C programs only", str(path))
    # The witness says what the task is, so it is read before the task's own clock starts.
    reading = Budget(min(options.time, options.cpu_time or math.inf), memory=memory_limit(options))
    check = WitnessCheck(document.content, name, reading)
    spent = reading.wall_time
    options = options.after(spent, spent)
    helpers = [] if options.use is None else chosen_members(language, options)
    question = check.question(path, options)
    provide(question.needs, helpers or language.verifiers, options, observer)
    program = None
    with session(options, path, observer) as context:
        try:
            program = loaded(question, context)
            finding = check.finding(program, helpers, context)
        except Undecided as undecided:
            finding = Finding(Confirmation.UNKNOWN, undecided.detail)
    return Validation(
        task=os.fspath(task),
        witness=name,
        result=finding.result,
        detail=finding.detail,
        notes=finding.notes,
        counterexample=finding.failure,
        cpu_time=context.budget.cpu_time + spent,
        wall_time=context.budget.wall_time + spent,
        memory=max(context.budget.peak_memory, reading.peak_memory),
        witnessing=language.witnessing(program) if program else None,
        quotable=quotable_files(program.path if program else path, Sources()),
        kind="correctness" if check.is_of_correctness else "violation",
    )
