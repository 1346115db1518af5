"""From source files to a task: one preprocessed text that GCC has checked."""

import os
import re
from pathlib import Path

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.c.compiler import Compiler
from verijury.c.definition import Definition, Subject
from verijury.c.options import COptions
from verijury.c.preprocess import Preprocessor
from verijury.c.properties import UNREACH
from verijury.c.task import CTask
from verijury.c.unchecked import doubt_about, find_idle_assertions
from verijury.core.actor import Context
from verijury.core.errors import InputError
from verijury.core.verdict import Reason, Undecided


def load(
    definition: Definition, raw: bytes, options: COptions, compiler: Compiler, scratch: Path, context: Context
) -> CTask:
    path, checks = definition.source, definition.checks
    preprocessor, harness = Preprocessor(compiler, scratch, context), None
    if definition.is_sv_comp and not options.describes_a_project():
        warnings = preprocessor.check(text := preprocessor.preprocess(path, raw).text).stderr
        lost, is_strict, link_doubt = [], False, None
    else:
        from verijury.c.project.assemble import Project

        project = Project(definition, raw, options, preprocessor)
        text, warnings, harness, link_doubt = project.assembled()
        lost, compiler, is_strict = project.lost_claims(), project.compiler, project.has_a_strict_dialect
    original = program = Program(text, definition.error_function)
    if "__vj_" in program.code:
        raise Undecided(Reason.UNSUPPORTED, "names that begin with __vj_ are reserved for Verijury")
    if re.search(r"<%|%>|<:|:>", program.code):
        raise Undecided(Reason.UNSUPPORTED, "digraphs such as <% are not supported")
    if "main" not in program.functions:
        from verijury.c.harness.target import listed_functions

        own = listed_functions(program, path)
        raise InputError(
            "the program defines no function main" + (own and f"; pick one with --function: {own}"), str(path)
        )
    if not checks.competition:
        _check_replaced_functions(program)
    doubt = doubt_about([*lost, *find_idle_assertions(program, definition)])
    undeclared = _undeclared_built_ins(os.fsdecode(warnings), program, is_strict)
    if checks.properties != (UNREACH,) or harness:
        from verijury.c.models.adapt import adapted

        program = Program(adapted(program, checks), definition.error_function)
    subject = Subject(path, raw, program.text, definition.data_model, definition.error_function)
    return CTask(subject, program, compiler, options, scratch, checks, harness, original, doubt, undeclared, link_doubt)


def unchecked_text(definition: Definition, raw: bytes, options: COptions, compiler: Compiler, context: Context) -> str:
    """The text that `load` starts from. GCC does not check it, unless that is needed to put it together."""
    preprocessor = Preprocessor(compiler, context.workspace.scratch, context)
    if definition.checks.competition and not options.describes_a_project():
        return preprocessor.preprocess(definition.source, raw).text
    from verijury.c.project.assemble import Project

    return Project(definition, raw, options, preprocessor).unchecked()


def _check_replaced_functions(program: Program) -> None:
    """Raises `Undecided` if a call of the library may lead to the program's own definition of another function."""
    defined = {item.declarators[0].name for item in program.items if item.body and item.declarators}
    called = {library.base_name(name) for name in program.externals}
    for caller in sorted(called & library.PASSING_ON.keys()):
        if replaced := sorted(library.PASSING_ON[caller] & defined):
            detail = f"the program defines {replaced[0]}, which a call of {caller} may use"
            raise Undecided(Reason.UNSUPPORTED, detail, f"define {caller} too, or link the file that does")


def _undeclared_built_ins(warnings: str, program: Program, is_strict: bool) -> tuple[str, ...]:
    """The functions such as `malloc` that old C calls without a header, and to which GCC still gives their types.

    Raises `Undecided` where it may not: a strict dialect has fewer built-in functions, and `atol` is none.
    """
    built_in = set(re.findall(r"incompatible implicit declaration of built-in function '(\w+)'", warnings))
    built_in &= program.externals
    cut_short = set(re.findall(r"implicit declaration of function '(atoll?)'", warnings)) & program.externals
    if doubtful := sorted(cut_short | built_in if is_strict else cut_short):
        detail = f"{doubtful[0]} is called without a declaration, so GCC may take it to return an int"
        raise Undecided(Reason.UNSUPPORTED, detail, "include its header, and define the macro that it needs there")
    return tuple(sorted(built_in))
