"""From source files to a task: one preprocessed text that GCC has checked."""

import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.c.compiler import Compiler
from verijury.c.definition import Definition, Subject
from verijury.c.harness.record import Harness
from verijury.c.harness.scenario import GENERAL, Scenario
from verijury.c.options import COptions
from verijury.c.preprocess import Preprocessor
from verijury.c.properties import UNREACH
from verijury.c.task import CTask, Origin
from verijury.c.unchecked import Unchecked, doubt_about, find_idle_assertions
from verijury.core.actor import Context
from verijury.core.errors import InputError, UsageError
from verijury.core.evidence import Demand
from verijury.core.options import listed
from verijury.core.verdict import Reason, Undecided

_DIGRAPH = re.compile(r"<%|%>|<:|:>")
#: GCC's warnings.
_UNDECLARED_BUILT_IN = re.compile(r"incompatible implicit declaration of built-in function '(\w+)'")
_UNDECLARED_ATOL = re.compile(r"implicit declaration of function '(atoll?)'")


class _Checked(NamedTuple):
    """The one text of a program, which `compiler` accepts with these `warnings`."""

    text: str
    warnings: bytes
    compiler: Compiler
    harness: Harness | None = None
    lost_claims: Sequence[Unchecked] = ()
    has_a_strict_dialect: bool = False
    link_doubt: Undecided | None = None


def load(
    definition: Definition,
    raw: bytes,
    options: COptions,
    compiler: Compiler,
    scratch: Path,
    context: Context,
    scenario: Scenario = GENERAL,
) -> CTask:
    def reload(other: Scenario, demands: Sequence[Demand], payer: Context) -> CTask:
        stated = options
        for option, value, _ in demands:
            change: dict[str, Any] = {option: [*listed(getattr(stated, option)), value]}
            stated = replace(stated, **change)
        try:
            return load(definition, raw, stated, compiler, Path(tempfile.mkdtemp(dir=scratch)), payer, other)
        except (InputError, UsageError) as error:
            # The user's own files and flags were in order for the first harness.
            raise Undecided(Reason.UNSUPPORTED, f"no harness with other calls can be written: {error}") from None

    checks = definition.checks
    checked = _checked_text(definition, raw, options, compiler, Preprocessor(compiler, scratch, context), scenario)
    program = Program(checked.text, definition.error_function)
    _check_spellings(program)
    _check_has_main(program, definition.source)
    if not checks.competition:
        _check_replaced_functions(program)
    origin = Origin(
        original=program,
        harness=checked.harness,
        undeclared=_undeclared_built_ins(checked, program),
        claims_doubt=doubt_about([*checked.lost_claims, *find_idle_assertions(program, definition)]),
        link_doubt=checked.link_doubt,
        reload=reload if checked.harness else None,
    )
    if checks.properties != (UNREACH,) or checked.harness:
        from verijury.c.models.adapt import adapted

        program = Program(adapted(program, checks), definition.error_function)
    subject = Subject(definition.source, raw, program.text, definition.data_model, definition.error_function)
    return CTask(subject, program, checks, origin, compiler=checked.compiler, options=options, scratch=scratch)


def _checked_text(
    definition: Definition,
    raw: bytes,
    options: COptions,
    compiler: Compiler,
    preprocessor: Preprocessor,
    scenario: Scenario,
) -> _Checked:
    if definition.is_sv_comp and not options.describes_a_project():
        text = preprocessor.preprocess(definition.source, raw).text
        return _Checked(text, preprocessor.check(text).stderr, compiler)
    from verijury.c.project.assemble import Project

    project = Project(definition, raw, options, preprocessor, scenario)
    assembled = project.assembled()
    return _Checked(
        assembled.text,
        assembled.warnings,
        lost_claims=project.lost_claims(),
        compiler=project.compiler,
        harness=assembled.harness,
        has_a_strict_dialect=project.has_a_strict_dialect,
        link_doubt=assembled.doubt,
    )


def unchecked_text(definition: Definition, raw: bytes, options: COptions, compiler: Compiler, context: Context) -> str:
    """The text that `load` starts from. GCC does not check it, unless that is needed to put it together."""
    preprocessor = Preprocessor(compiler, context.workspace.scratch, context)
    if definition.checks.competition and not options.describes_a_project():
        return preprocessor.preprocess(definition.source, raw).text
    from verijury.c.project.assemble import Project

    return Project(definition, raw, options, preprocessor).unchecked_text()


def _check_spellings(program: Program) -> None:
    if "__vj_" in program.code:
        raise Undecided(Reason.UNSUPPORTED, "names that begin with __vj_ are reserved for Verijury")
    if _DIGRAPH.search(program.code):
        raise Undecided(Reason.UNSUPPORTED, "digraphs such as <% are not supported")


def _check_has_main(program: Program, path: Path) -> None:
    if "main" in program.functions:
        return
    from verijury.c.harness.target import listed_functions

    cause = "the program defines no function main"
    if functions := listed_functions(program, path):
        cause += f"; pick one with --function: {functions}"
    raise InputError(cause, str(path))


def _check_replaced_functions(program: Program) -> None:
    """Raises `Undecided` if a call of the library may lead to the program's own definition of another function."""
    called = {library.base_name(name) for name in program.externals}
    for caller in sorted(called & library.PASSING_ON.keys()):
        if replaced := sorted(library.PASSING_ON[caller] & program.all_defined_functions):
            detail = f"the program defines {replaced[0]}, which a call of {caller} may use"
            raise Undecided(Reason.UNSUPPORTED, detail, f"define {caller} too, or link the file that does")


def _undeclared_built_ins(checked: _Checked, program: Program) -> tuple[str, ...]:
    """The functions such as `malloc` that old C calls without a header, and to which GCC still gives their types.

    Raises `Undecided` if GCC may not know the type: `atol` is not built in, and a strict dialect has fewer built-ins.
    """
    warnings = os.fsdecode(checked.warnings)
    built_in = program.externals.intersection(_UNDECLARED_BUILT_IN.findall(warnings))
    doubtful = program.externals.intersection(_UNDECLARED_ATOL.findall(warnings))
    if checked.has_a_strict_dialect:
        doubtful |= built_in
    if doubtful:
        detail = f"{min(doubtful)} is called without a declaration, so GCC may take it to return an int"
        raise Undecided(Reason.UNSUPPORTED, detail, "include its header, and define the macro that it needs there")
    return tuple(sorted(built_in))
