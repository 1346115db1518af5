"""The copy of a program that an external tool reads. It keeps the user's text, to which the tool's witness refers."""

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

#: It goes before the name of a function that fails or ends a run, to name our definition of that function.
_HALTING = "__vj_h_"
#: CBMC, ESBMC or Frama-C gives a meaning of its own to names that begin so.
_RESERVED_PREFIXES = ("__CPROVER", "__ESBMC", "Frama_C", "__fc_", "__FC_", "nondet_")
#: A tool may use its own model of one of these, even if the program defines the function.
_KNOWN_TO_TOOLS = frozenset({*library.NATIVE, *library.MODELLED, *library.HALTING, library.ASSUME, "assert", "assume"})
_LINE_MARKER = re.compile(r'^[ \t]*# \d+ ".*', re.MULTILINE)


def clarifications(program: Program, task: CTask, context: Context) -> list[Edit]:
    """Edits that keep the meaning, where a tool might take an enumeration for signed or a name for its own."""
    return [*_unsigned_enumerations(program, task, context), *_renamed_definitions(program)]


def _unsigned_enumerations(program: Program, task: CTask, context: Context) -> Iterator[Edit]:
    """Edits that write `unsigned` for each enumerated type that GCC makes so."""
    if "enum" not in program.uses:
        return
    arguments = (live_text(program), task.compiler.data_model)
    try:
        answer = query("frontend.importer.layouts.unsigned_enumerations", arguments, context)
    except Refused:
        # No proof of this program passes the guards, and an alarm is replayed.
        return
    for fields in answer:
        mention = Mention(*fields)
        if mention.is_definition:
            # The definition stays, within `sizeof`, as it also declares the constants.
            yield mention.start, mention.start, "__typeof__((unsigned) sizeof("
            yield mention.end, mention.end, "))"
        else:
            yield mention.start, mention.end, "unsigned int" + program.skeleton(mention.start, mention.end)


def _renamed_definitions(program: Program) -> Iterator[Edit]:
    """Edits that give a new name to whatever the program defines under a name that a tool may know."""
    names = {name for name in program.functions if name in _KNOWN_TO_TOOLS or name.startswith(library.NONDET)}
    # An atomic function is atomic only by its name.
    names -= {name for name in names if name.startswith(library.ATOMIC)}
    names |= {name for name in (*program.functions, *program.variables) if name.startswith(_RESERVED_PREFIXES)}
    names.discard(program.error_function)
    for name in names:
        for at in program.uses[name]:
            yield at, at + len(name), OWN + name


def plain_source(program: Program, clarified: list[Edit], fail: str | None, stop: str | None) -> str:
    """A copy for an external tool. It has the lines of the preprocessed text, without the line markers.

    If the tool knows nothing of SV-COMP's conventions, `fail` and `stop` are its own statements for them.
    """
    edits = [*program.without_dead_items(), *clarified]
    prelude = ""
    if fail is not None and stop is not None:
        edits += _calls_of_the_prelude(program)
        # It shares the program's first line, so that no line moves.
        prelude = " ".join(_prelude(program, fail, stop)).replace("\n", " ")
    return prelude + _LINE_MARKER.sub("", apply(program.text, edits))


def _prelude(program: Program, fail: str, stop: str) -> Iterator[str]:
    """A definition for each function of the conventions that the program calls."""
    yield f"void {STOP}(void) {{ {stop} }}"
    yield f"void {END}(void) {{ {STOP}(); }}"
    yield f"void {ERROR}(void) {{ {fail} {STOP}(); }}"
    for name in sorted(program.externals):
        if name == program.error_function:
            parameters = library.HALTING[name] if name == FAILED_ASSERTION else ""
            yield f"void {_HALTING}{name}({parameters}) {{ {ERROR}(); }}"
        elif name in library.HALTING:
            yield f"void {_HALTING}{name}({library.HALTING[name]}) {{ {END}(); }}"
        elif name == library.ASSUME:
            yield f"void {_HALTING}{name}({assumed_type(program)} holds) {{ if (!holds) {STOP}(); }}"


def _calls_of_the_prelude(program: Program) -> Iterator[Edit]:
    """Edits that make the program call those definitions. Its own prototypes go, as they may differ from them."""
    halting = program.externals & library.conventions(program.error_function)
    for item in program.live:
        if len(item.declarators) == 1 and item.declarators[0].name in halting:
            yield item.start, item.end, program.skeleton(item.start, item.end)
    for name in halting:
        for at in program.uses[name]:
            yield at, at + len(name), _HALTING + name
    error_function = program.functions.get(program.error_function)
    if error_function and error_function.body:
        start, end = error_function.body, error_function.end
        yield start, end, f"{{ {ERROR}(); }}" + program.skeleton(start, end)
