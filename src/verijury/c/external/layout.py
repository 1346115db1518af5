"""Whether an external tool lays out the program's types as GCC does.

The *probe* is a program that fails unless each size, offset and sign has the value that GCC gives it. A tool's
answer counts if it also proves the probe.
"""

import re

from verijury.c.analysis.lexer import Edit, apply
from verijury.c.analysis.program import Program
from verijury.c.frontend.outline import Layout
from verijury.c.queries import live_text, query
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.sharing import Memo

#: The probe's error function.
_DIFFERS = "__layout_differs"
_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_PROBES = Memo[None, Program | None]()


def layout_probe(task: CTask, context: Context) -> Program | None:
    """None if no layout is in doubt. Clang must have accepted the program."""

    def make() -> Program | None:
        arguments = (live_text(task.program), task.compiler.data_model)
        answer = query("frontend.importer.layouts.layouts_in_doubt", arguments, context)
        layouts = [Layout(*fields) for fields in answer]
        return Program(_probe_text(task.program, layouts), _DIFFERS) if layouts else None

    return task.once(_PROBES, None, context.budget, make)


def _probe_text(program: Program, layouts: list[Layout]) -> str:
    """The program's declarations with empty bodies, a function that checks each type, and a `main` that calls those."""
    edits: list[Edit] = list(program.without_dead_items())
    for item in program.live:
        if item.body is not None:
            edits.append((item.body, item.end, "{}" + program.skeleton(item.body, item.end)))
    calls = ""
    for number, layout in enumerate(layouts):
        # The check follows the definition, so that the same `#pragma pack` holds for a type that is defined again.
        definition_start, _ = layout.definition
        after_definition = program.item_at(definition_start).end
        checks = _checks(program, layout, f"__type{number}")
        edits.append((after_definition, after_definition, f" void __layout{number}(void) {{ {checks} }}"))
        calls += f"__layout{number}(); "
    edits += [(at, at + len("main"), "__layout_main") for at in program.uses["main"]]
    return f"void {_DIFFERS}(void) {{}}\n{apply(program.text, edits)}\nint main(void) {{ {calls}return 0; }}\n"


def _checks(program: Program, layout: Layout, alias: str) -> str:
    """Statements that name the type `alias`, and fail unless the tool lays it out as `layout` says."""
    expected = {f"sizeof({alias})": layout.size}
    for member, offset in layout.offsets.items():
        expected[f"__builtin_offsetof({alias}, {member})"] = offset
    if layout.is_signed is not None:
        expected[f"(({alias}) -1 < 0)"] = int(layout.is_signed)
    # A type without a name is defined again.
    spelling = layout.name or _definition(program, *layout.definition)
    comparisons = "".join(f" if ({expression} != {value}) {_DIFFERS}();" for expression, value in expected.items())
    return f"typedef {spelling} {alias};{comparisons}"


def _definition(program: Program, start: int, end: int) -> str:
    """The text of a type's definition, with the attributes that follow its closing brace."""
    for extension in program.extensions(program.item_at(start)):
        follows_directly = extension.start >= end and not program.code[end : extension.start].strip()
        if extension.attributes and follows_directly:
            end = extension.end
    return _DIRECTIVE.sub("", program.text[start:end])
