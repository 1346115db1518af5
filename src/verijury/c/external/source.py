"""The copy of a program that an outside tool reads. It keeps the user's text, to which its witness refers."""

import re
from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.analysis.inputs import assumed_type
from verijury.c.analysis.lexer import Edit, apply
from verijury.c.analysis.program import Program
from verijury.c.frontend.outline import Mention
from verijury.c.frontend.protocol import END, ERROR, OWN, STOP
from verijury.c.properties import FAILED_ASSERTION
from verijury.c.queries import Refused, live_text, query
from verijury.c.task import CTask
from verijury.core.actor import Context

_HALTING = "__vj_h_"
_RESERVED = ("__CPROVER", "__ESBMC", "Frama_C", "__fc_", "__FC_", "nondet_")


def clarifications(program: Program, task: CTask, context: Context) -> list[Edit]:
    """Edits that keep the meaning, where a tool might take an enumeration for signed or a name for its own."""
    return [*_unsigned_enumerations(program, task, context), *_own_names(program)]


def _unsigned_enumerations(program: Program, task: CTask, context: Context) -> Iterator[Edit]:
    """Edits that write `unsigned` for each enumerated type that GCC makes so. The constants stay."""
    if "enum" not in program.uses:
        return
    arguments = (live_text(program), task.compiler.data_model)
    try:
        mentions = query("frontend.importer.layouts.unsigned_enumerations", arguments, context)
    except Refused:
        # No proof of this program passes the guards, and an alarm is replayed.
        return
    for mention in (Mention(*one) for one in mentions):
        if mention.is_definition:
            yield mention.start, mention.start, "__typeof__((unsigned) sizeof("
            yield mention.end, mention.end, "))"
        else:
            yield mention.start, mention.end, "unsigned int" + program.skeleton(mention.start, mention.end)


def _own_names(program: Program) -> Iterator[Edit]:
    known = {*library.NATIVE, *library.MODELLED, *library.HALTING, library.ASSUME, "assert", "assume"}
    own = {
        n
        for n in program.functions
        if (n in known or n.startswith(library.NONDET)) and not n.startswith(library.ATOMIC)
    }
    reserved = {name for name in (*program.functions, *program.variables) if name.startswith(_RESERVED)}
    for name in (own | reserved) - {program.error_function}:
        yield from ((at, at + len(name), OWN + name) for at in program.uses[name])


def plain_source(program: Program, clarified: list[Edit], fail: str | None, stop: str | None) -> str:
    """A copy for an outside tool. It has the lines of the preprocessed text.

    If the tool knows nothing of SV-COMP's conventions, `fail` and `stop` are its own statements for them.
    """
    edits = [*program.without_dead_items(), *clarified]
    prelude: list[str] = []
    if fail is not None and stop is not None:
        halting = program.externals & library.conventions(program.error_function)
        names = {name: _HALTING + name for name in halting}
        prelude = [
            f"void {STOP}(void) {{ {stop} }} void {END}(void) {{ {STOP}(); }}",
            f"void {ERROR}(void) {{ {fail} {STOP}(); }}",
            *_halting_definitions(program),
        ]
        edits += [
            (start, end, program.skeleton(start, end)) for start, end, _ in _without_halting_prototypes(program, names)
        ]
        edits += [(at, at + len(name), new) for name, new in names.items() for at in program.uses[name]]
        if (error := program.functions.get(program.error_function)) and error.body:
            edits.append((error.body, error.end, f"{{ {ERROR}(); }}" + program.skeleton(error.body, error.end)))
    text = re.sub(r'(?m)^[ \t]*# \d+ ".*', "", apply(program.text, edits))
    return " ".join(prelude).replace("\n", " ") + text


def _without_halting_prototypes(program: Program, names: dict[str, str]) -> Iterator[Edit]:
    for item in program.live:
        if len(item.declarators) == 1 and names.get(item.declarators[0].name, "").startswith(_HALTING):
            yield item.start, item.end, ""


def _halting_definitions(program: Program) -> Iterator[str]:
    for name in sorted(program.externals):
        if name == program.error_function:
            parameters = library.HALTING[name] if name == FAILED_ASSERTION else ""
            yield f"void {_HALTING}{name}({parameters}) {{ {ERROR}(); }}"
        elif name in library.HALTING:
            yield f"void {_HALTING}{name}({library.HALTING[name]}) {{ {END}(); }}"
        elif name == library.ASSUME:
            yield f"void {_HALTING}{name}({assumed_type(program)} holds) {{ if (!holds) {STOP}(); }}"
