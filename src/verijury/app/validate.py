"""Validating one witness."""

import math
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from verijury.app.cases import loaded
from verijury.app.evidence import Evidence
from verijury.app.members import chosen_members
from verijury.app.provide import provide
from verijury.app.registry import c_language_for
from verijury.app.result import counterexample_json
from verijury.app.setting import memory_limit, setting
from verijury.c.definition import SOURCE_LIMIT, SOURCE_SUFFIXES, Subject
from verijury.c.evidence import validation
from verijury.c.evidence.correctness import validate_correctness
from verijury.c.evidence.jury import helping_jury
from verijury.c.evidence.machine import machine_fault
from verijury.c.evidence.places import Places
from verijury.c.evidence.witness import Violation, read_any_witness
from verijury.c.properties import OVERFLOW
from verijury.c.task import CTask
from verijury.compose.artifacts import Specification, Witness
from verijury.compose.goals import unreachable
from verijury.compose.juror import Juror
from verijury.core.budget import Budget
from verijury.core.events import Observer, ignore
from verijury.core.evidence import Counterexample
from verijury.core.options import Options
from verijury.core.verdict import Confirmation, Undecided
from verijury.files.read import read_text
from verijury.process.meter import interruptible
from verijury.process.pool import scratch_folder

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Validation(Evidence):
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
    subject: Subject | None = field(repr=False, compare=False)
    #: `violation` or `correctness`.
    kind: str = "violation"

    @property
    def exit_code(self) -> int:
        """That of the verdict which the result stands for."""
        code = self.result.exit_code
        return 1 - code if self.kind == "correctness" and self.result is not Confirmation.UNKNOWN else code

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
    path, document = Path(task), witness if isinstance(witness, Witness) else Witness(witness)
    language = c_language_for("witnesses", path)
    name = str(document.path or document.name)
    # The witness says what the task is, so it is read before the task's own clock starts.
    reading = Budget(min(options.time, options.cpu_time or math.inf), memory=memory_limit(options))
    violation = read_any_witness(document.content, name, reading)
    spent = reading.wall_time
    options = options.after(spent, spent)
    members = chosen_members(language, options) if options.use is not None else []
    with scratch_folder() as folder:
        asked = _as_the_witness_says(violation, path, options, folder)
        question = language.ask_all(path, asked)[0] if violation.is_about_overflow else language.ask(path, asked)
    provide(question.needs, members or language.verifiers, options, observer)
    ready = None
    with setting(options, path, observer) as context:
        try:
            ready = loaded(question, context)
            assert isinstance(ready, CTask)
            with interruptible(context.budget):
                places = Places.in_source(ready.program, ready.subject)
            jury = helping_jury([*map(Juror, members)])
            decide = validate_correctness if violation.is_of_correctness else validation.validate
            finding = decide(ready, violation, places, jury, context._replace(actor="validator"))
            finding = _with_the_fault(finding, ready)
        except Undecided as why:
            finding = validation.Finding(Confirmation.UNKNOWN, why.detail)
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
        subject=getattr(ready, "subject", None),
        kind="correctness" if violation.is_of_correctness else "violation",
    )


def _with_the_fault(finding: validation.Finding, task: CTask) -> validation.Finding:
    """On a machine that runs no program, that is the first thing to repair, whatever else stood in the way."""
    fault = machine_fault(task)
    if finding.result is not Confirmation.UNKNOWN or not fault:
        return finding
    return finding._replace(notes=(*finding.notes, "; ".join(filter(None, (fault.detail, fault.advice)))))


def _as_the_witness_says(witness: Violation, path: Path, options: Options, folder: Path) -> Options:
    """The witness gives the data model and error function of a source file, unless the options do."""
    if witness.is_about_overflow and options.property is None:
        options = replace(options, property=OVERFLOW)
    if path.suffix.lower() not in SOURCE_SUFFIXES:
        return options
    options = replace(options, data_model=options.data_model or witness.data_model)
    function = witness.error_function
    if options.property is not None or function in (None, "reach_error", "main"):
        return options
    source = read_text(path, SOURCE_LIMIT)
    # ESBMC names the error function of earlier competitions, whichever the program has.
    if not _names(source, str(function)) or (function == "__VERIFIER_error" and _names(source, "reach_error")):
        return options
    return replace(options, property=Specification(content=unreachable(str(function)).encode()).file(folder))


def _names(source: str, name: str) -> bool:
    return re.search(rf"\b{re.escape(name)}\b", source) is not None
