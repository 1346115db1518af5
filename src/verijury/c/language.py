"""C as the rest of Verijury sees it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from verijury.c.definition import SOURCE_LIMIT, SOURCE_SUFFIXES, TASK_SUFFIXES, Definition, define, define_all
from verijury.c.invariants.verifier import Invariants
from verijury.c.load import load, unchecked_text
from verijury.c.preprocess import Preprocessor
from verijury.c.properties import PROPERTIES, UNREACH
from verijury.c.task import CTask
from verijury.c.toolchain import compiler_for
from verijury.c.verifiers.cbmc import Cbmc
from verijury.c.verifiers.esbmc import Esbmc, EsbmcKind
from verijury.c.verifiers.eva import Eva
from verijury.c.verifiers.search import Search
from verijury.core.actor import Context
from verijury.core.description import Description
from verijury.core.language import Language, Question, Survey
from verijury.core.options import Options
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import read_raw

if TYPE_CHECKING:
    from verijury.core.mutation import Mutable


class C(Language[CTask]):
    name = "C"
    suffixes = SOURCE_SUFFIXES + TASK_SUFFIXES
    verifiers = (Search(), Cbmc(), Eva(), EsbmcKind(), Esbmc(), Invariants())

    def ask(self, path: Path, options: Options) -> Question[CTask]:
        return next(_questions(define(path, options), options))

    def ask_all(self, path: Path, options: Options) -> list[Question[CTask]]:
        return [question for definition in define_all(path, options) for question in _questions(definition, options)]

    def survey(self, path: Path, options: Options) -> Survey:
        from verijury.c.survey import survey

        return survey(path, options)

    def describe(self, path: Path, options: Options, context: Context) -> Description:
        from verijury.c.features.description import CDescription, whole_program

        definitions = define_all(path, options)
        first = next((one for one in definitions if UNREACH in one.checks.properties), definitions[0])
        source = read_raw(first.source, SOURCE_LIMIT)
        text = unchecked_text(first, source, options, compiler_for(first.data_model), context)
        return CDescription(whole_program(text, first.error_function), first.checks, first.data_model)

    def mutable(self, path: Path, options: Options, of_assertions: bool) -> "Mutable":
        from verijury.c.mutation import CMutable

        definitions = define_all(path, options)
        source = definitions[0].source

        def ask(content: bytes) -> list[Question[CTask]]:
            return [question for one in definitions for question in _questions(one, options, content)]

        return CMutable(source, read_raw(source, SOURCE_LIMIT), options.function or "main", of_assertions, ask)

    def tasks_among(self, files: list[Path]) -> list[Path]:
        from verijury.c.survey import tasks_among

        return tasks_among(files)


def _questions(definition: Definition, options: Options, content: bytes | None = None) -> Iterator[Question[CTask]]:
    """`content` stands in for that of the source."""
    source = content or read_raw(definition.source, SOURCE_LIMIT)
    identity = (definition.source.absolute(), source, *definition.terms)

    def preprocessed(context: Context) -> bytes:
        from verijury.c.project.assemble import Project

        preprocessor = Preprocessor(compiler_for(definition.data_model), context.workspace.scratch, context)
        return Project(definition, source, options, preprocessor).fingerprint()

    def question(name: str) -> Question[CTask]:
        def loader(scratch: Path, context: Context) -> CTask:
            if name not in PROPERTIES:
                raise Undecided(
                    Reason.UNSUPPORTED, f"the property {name} is not supported", "name others by --property"
                )
            compiler = compiler_for(definition.data_model)
            prepared = context.workspace.shared(
                identity, context.budget, lambda: load(definition, source, options, compiler, scratch, context)
            )
            return prepared.about(name)

        def fingerprint(context: Context) -> bytes:
            return name.encode() + context.workspace.shared(
                ("print", identity), context.budget, lambda: preprocessed(context)
            )

        # Which files of a build are needed is known only after loading, and a witness needs the loaded task.
        is_quick = not definition.checks.competition and options.compile_commands is None
        return Question(name, definition.needs, loader, (*identity, name), fingerprint if is_quick else None)

    return map(question, definition.checks.properties)
