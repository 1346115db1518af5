"""C as the rest of Verijury sees it. What only some commands need is imported when they ask."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verijury.c import programs
from verijury.c.compiled import compiled
from verijury.c.definition import SOURCE_LIMIT, SOURCE_SUFFIXES, TASK_SUFFIXES, define, define_all
from verijury.c.invariants.verifier import Examiner, Invariants
from verijury.c.load import unchecked_text
from verijury.c.options import COptions
from verijury.c.printouts import PRINTOUTS
from verijury.c.properties import RECORDS, UNREACH
from verijury.c.questions import questions
from verijury.c.schedule import schedule
from verijury.c.task import LANGUAGE, CTask
from verijury.c.toolchain import compiler_for, toolchain_status
from verijury.c.tools import CBMC, ESBMC, FRAMA_C, TOOLCHAINS
from verijury.c.verifiers.cbmc import Cbmc
from verijury.c.verifiers.esbmc import Esbmc, EsbmcKind
from verijury.c.verifiers.eva import Eva
from verijury.c.verifiers.search import Search
from verijury.c.witnessing import CWitnessing
from verijury.core.actor import Actor, Context
from verijury.core.description import Description
from verijury.core.options import BaseOptions, listed
from verijury.core.outcome import Outcome
from verijury.core.verdict import Reason, Verdict
from verijury.files.read import read_raw
from verijury.files.repository import project_root
from verijury.jury.external import Outsider
from verijury.jury.language import Language, Probe, Property, Sources
from verijury.jury.question import Question, Survey
from verijury.jury.schedule import Capacity, Lanes
from verijury.jury.verifier import Verifier
from verijury.tools.cache import tool_folder
from verijury.tools.status import ToolStatus
from verijury.tools.tool import Tool

if TYPE_CHECKING:
    from verijury.jury.exchange import Exchange
    from verijury.jury.mutable import Mutable

#: GCC reads any file for `-imacros` or `#embed` without compiling it, so a report quotes only those named like sources.
_QUOTABLE = (".c", ".i", ".h", ".inc", ".inl", ".def")
#: The longest run for which the shipped model was measured against the fixed schedule.
_MODEL_SECONDS = 15


class C(Language[CTask]):
    name = LANGUAGE
    suffixes = SOURCE_SUFFIXES + TASK_SUFFIXES
    verifiers = (Search(), Cbmc(), Eva(), EsbmcKind(), Esbmc(), Invariants())
    properties = tuple(Property(record.name, record.statement, record.is_default) for record in RECORDS)
    tools = (CBMC, ESBMC, FRAMA_C, *TOOLCHAINS.values())
    options = COptions
    printouts = PRINTOUTS
    size_limit = SOURCE_LIMIT

    def ask_all(self, path: Path, options: BaseOptions) -> list[Question[CTask]]:
        self.refuse_foreign_options(path, options)
        own = COptions.of(options)
        return [question for definition in define_all(path, own) for question in questions(definition, own)]

    def ask(self, path: Path, options: BaseOptions) -> Question[CTask]:
        own = COptions.of(options)
        return questions(define(path, own), own)[0]

    def survey(self, path: Path, options: BaseOptions) -> Survey:
        from verijury.c.survey import survey

        return survey(path, COptions.of(options))

    def programs(self, files: Sequence[str], given: Mapping[str, Any]) -> list[tuple[str, dict[str, Any]]]:
        return programs.programs(files, given)

    def configured(
        self, path: Path, defaults: Mapping[str, Any], given: Mapping[str, Any], may_search: bool
    ) -> dict[str, Any]:
        return programs.configured(path, defaults, given, may_search)

    def tasks_among(self, files: list[Path]) -> list[Path]:
        from verijury.c.survey import tasks_among

        return tasks_among(files)

    def default_jury(self) -> list[Verifier[Any]]:
        """With the competition verifiers that the user has installed."""
        if not os.path.isdir(tool_folder("competition")):
            return list(self.verifiers)
        from verijury.jury.competitor import Competitor
        from verijury.tools.packaged.tool import installed

        return [*self.verifiers, *(self.adapter(Competitor(tool)) for tool in installed().values() if tool.verifies_c)]

    def opening(self, task: CTask, verifiers: Sequence[Verifier[Any]]) -> Verifier[Any] | None:
        """Only `invariants` can prove a function for every length, and it decides most of them at once."""
        has_invariants = any(isinstance(verifier, Invariants) for verifier in verifiers)
        return Examiner() if has_invariants and task.has_a_harness else None

    def schedule(self, members: Mapping[str, Actor], capacity: Capacity) -> Lanes:
        return schedule(members, capacity)

    def is_planned_by_the_model(self, task: CTask, members: Collection[str], seconds: float) -> bool:
        knows_all = set(members) <= {verifier.name for verifier in self.verifiers}
        return knows_all and task.property_name == UNREACH and seconds <= _MODEL_SECONDS

    def tool_status(self, tool: Tool, afresh: bool = False) -> ToolStatus:
        """A compiler is ready only once it has passed its probe."""
        for data_model, compiler in TOOLCHAINS.items():
            if tool is compiler:
                return toolchain_status(data_model, afresh)
        return super().tool_status(tool, afresh)

    def adapter(self, outsider: Outsider) -> Verifier[Any]:
        from verijury.c.external.prover import ExternalProver

        return ExternalProver(outsider)

    def exchange(self) -> "Exchange[CTask]":
        from verijury.c.exchange import CExchange

        return CExchange()

    def probes(self) -> Sequence[Probe]:
        from verijury.c.conformance import PROBES

        return PROBES

    def sources(self, path: Path, options: BaseOptions, context: Context) -> Sources:
        own, read = COptions.of(options), compiled(context)
        named = [Path(file) for file in listed(own.link)]
        # A compilation database may have added others to those that the options name.
        linked: dict[str, str] = {}
        for file in (*named, *read.linked):
            linked.setdefault(os.path.realpath(file), str(file))
        linked.pop(os.path.realpath(path), None)
        roots = {*map(project_root, named), *map(Path, listed(own.include))}
        configuration: tuple[str, ...] = ()
        if own.compile_commands is not None:
            from verijury.c.project.database import database_at

            configuration = (str(database_at(own.compile_commands)),)
        return Sources(read.files, _QUOTABLE, roots, list(linked.values()), configuration)

    def called_among(self, task: CTask, linked: Sequence[str]) -> list[str]:
        return sorted(task.called_among(linked))

    def advice(self, outcome: Outcome, options: BaseOptions) -> tuple[str, ...]:
        """The harness of a function goes by conventions, and its bounds decide how long a proof takes."""
        failure = outcome.counterexample
        if failure and failure.arguments and "outside a heap block" in (failure.fault or ""):
            return ("if no caller gives such arguments, say what it gives with --assume or --length",)
        has_timeout = any(run.reason is Reason.TIMEOUT for run in outcome.pending.runs)
        if COptions.of(options).function and outcome.verdict is Verdict.UNKNOWN and has_timeout:
            return ("narrow the arguments with --max-length or --assume",)
        return ()

    def witnessing(self, task: CTask) -> CWitnessing:
        return CWitnessing(task)

    def describe(self, path: Path, options: BaseOptions, context: Context) -> Description:
        from verijury.c.features.description import CDescription, whole_program

        own = COptions.of(options)
        definitions = define_all(path, own)
        about_calls = (definition for definition in definitions if UNREACH in definition.checks.properties)
        chosen = next(about_calls, definitions[0])
        source = read_raw(chosen.source, SOURCE_LIMIT)
        text = unchecked_text(chosen, source, own, compiler_for(chosen.data_model), context)
        return CDescription(whole_program(text, chosen.error_function), chosen.checks, chosen.data_model)

    def mutable(self, path: Path, options: BaseOptions, of_assertions: bool) -> "Mutable":
        from verijury.c.mutation import CMutable

        own = COptions.of(options)
        definitions = define_all(path, own)
        source = definitions[0].source

        def ask(content: bytes) -> list[Question[CTask]]:
            return [question for definition in definitions for question in questions(definition, own, content)]

        return CMutable(source, read_raw(source, SOURCE_LIMIT), own.function or "main", of_assertions, ask)
