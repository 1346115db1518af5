"""The questions that a C file asks: one for each property, of which several may share one loaded program."""

from collections.abc import Hashable
from pathlib import Path

from verijury.c.definition import SOURCE_LIMIT, Definition
from verijury.c.load import load
from verijury.c.options import COptions
from verijury.c.preprocess import Preprocessor
from verijury.c.properties import PROPERTIES
from verijury.c.task import CTask
from verijury.c.toolchain import compiler_for
from verijury.core.actor import Context
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import read_raw
from verijury.jury.question import Question

_PROGRAMS = Memo[Hashable, CTask]()
_FINGERPRINTS = Memo[Hashable, bytes]()


def questions(definition: Definition, options: COptions, content: bytes | None = None) -> list[Question[CTask]]:
    """`content` stands in for that of the source."""
    source = content or read_raw(definition.source, SOURCE_LIMIT)
    identity = (definition.source.absolute(), source, *definition.terms)
    # Which files of a build are needed is known only after loading, and a witness needs the loaded task.
    has_quick_fingerprint = not definition.checks.competition and options.compile_commands is None

    def preprocessed(context: Context) -> bytes:
        from verijury.c.project.assemble import Project

        preprocessor = Preprocessor(compiler_for(definition.data_model), context.workspace.scratch, context)
        return Project(definition, source, options, preprocessor).fingerprint()

    def question(name: str) -> Question[CTask]:
        def load_task(scratch: Path, context: Context) -> CTask:
            if name not in PROPERTIES:
                advice = "name others by --property"
                raise Undecided(Reason.UNSUPPORTED, f"the property {name} is not supported", advice)
            compiler = compiler_for(definition.data_model)
            task = context.workspace.once(
                _PROGRAMS,
                identity,
                context.budget,
                lambda: load(definition, source, options, compiler, scratch, context),
            )
            return task.about(name)

        def fingerprint(context: Context) -> bytes:
            program = context.workspace.once(_FINGERPRINTS, identity, context.budget, lambda: preprocessed(context))
            return name.encode() + program

        quick = fingerprint if has_quick_fingerprint else None
        return Question(name, definition.needs, load_task, (*identity, name), quick)

    return [question(name) for name in definition.checks.properties]
