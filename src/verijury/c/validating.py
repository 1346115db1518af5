"""Checking a witness from a user against a C program: which task it is about, and what that shows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from verijury.c.definition import SOURCE_LIMIT, SOURCE_SUFFIXES, define, define_all
from verijury.c.evidence.correctness import validate_correctness
from verijury.c.evidence.jury import helping_jury
from verijury.c.evidence.machine import machine_fault
from verijury.c.evidence.places import Places
from verijury.c.evidence.reading import read_any_witness
from verijury.c.evidence.validation import Finding, validate
from verijury.c.evidence.witness import Correctness, is_about_overflow
from verijury.c.options import COptions
from verijury.c.properties import OVERFLOW
from verijury.c.questions import questions
from verijury.c.task import CTask
from verijury.compose.artifacts import Specification
from verijury.compose.goals import unreachable
from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.task import Task
from verijury.core.verdict import Confirmation
from verijury.files.read import read_raw, without_bom
from verijury.jury.juror import Juror
from verijury.jury.question import Question
from verijury.jury.verifier import Verifier
from verijury.process.meter import interruptible
from verijury.process.pool import scratch_folder


class WitnessCheck:
    """Raises `InputError` if the content is no witness."""

    def __init__(self, content: bytes, name: str, budget: Budget) -> None:
        self._witness = read_any_witness(content, name, budget)
        self.is_of_correctness = isinstance(self._witness, Correctness)

    def question(self, path: Path, options: COptions) -> Question[CTask]:
        with scratch_folder() as folder:
            options = self._with_its_terms(path, options, folder)
            definition = define_all(path, options)[0] if is_about_overflow(self._witness) else define(path, options)
            return questions(definition, options)[0]

    def finding(self, task: Task, helpers: Sequence[Verifier[Any]], context: Context) -> Finding:
        """`helpers` look for what the witness leaves open. Without any, the built-in verifiers do."""
        assert isinstance(task, CTask)
        with interruptible(context.budget):
            places = Places.in_source(task.program, task.subject)
        jury = helping_jury([Juror(helper) for helper in helpers])
        context = context._replace(actor="validator")
        if isinstance(self._witness, Correctness):
            finding = validate_correctness(task, self._witness, places, jury, context)
        else:
            finding = validate(task, self._witness, places, jury, context)
        if finding.result is Confirmation.UNKNOWN and (fault := machine_fault(task)):
            # On a machine that runs no program, that is the first thing to repair, whatever else stood in the way.
            note = f"{fault.detail}; {fault.advice}" if fault.advice else fault.detail
            return finding._replace(notes=(*finding.notes, note))
        return finding

    def _with_its_terms(self, path: Path, options: COptions, folder: Path) -> COptions:
        """The witness gives the data model and error function of a source file, unless the options do."""
        if is_about_overflow(self._witness) and options.property is None:
            options = replace(options, property=OVERFLOW)
        if path.suffix.lower() not in SOURCE_SUFFIXES:
            return options
        options = replace(options, data_model=options.data_model or self._witness.metadata.data_model)
        function = self._witness.metadata.error_function
        if options.property is not None or function is None or function in ("reach_error", "main"):
            return options
        source = without_bom(read_raw(path, SOURCE_LIMIT))
        if not _names(source, function):
            return options
        # ESBMC names the error function of earlier competitions, whichever the program has.
        if function == "__VERIFIER_error" and _names(source, "reach_error"):
            return options
        return replace(options, property=Specification(content=unreachable(function)).file(folder))


def _names(source: bytes, name: str) -> bool:
    return re.search(rb"\b%b\b" % re.escape(name.encode()), source) is not None
