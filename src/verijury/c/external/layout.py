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

_DIFFERS = "__layout_differs"
_PROBES = Memo[None, Program | None]()


def layout_probe(task: CTask, context: Context) -> Program | None:
    """None if no layout is in doubt. Clang must have accepted the program."""

    def make() -> Program | None:
        arguments = (live_text(task.program), task.compiler.data_model)
        layouts = [Layout(*one) for one in query("frontend.importer.layouts.layouts_in_doubt", arguments, context)]
        return Program(_with_checks(task.program, layouts), _DIFFERS) if layouts else None

    return task.once(_PROBES, None, context.budget, make)


def _with_checks(program: Program, layouts: list[Layout]) -> str:
    """The program's declarations, a function that checks each type, and a `main` that calls those."""
    edits: list[Edit] = list(program.without_dead_items())
    for item in program.live:
        if item.body is not None:
            edits.append((item.body, item.end, "{}" + program.skeleton(item.body, item.end)))
    for number, layout in enumerate(layouts):
        # It follows the definition, so that the same `#pragma pack` holds for a type that is defined again.
        end = program.item_at(layout.definition[0]).end
        edits.append((end, end, f" void __layout{number}(void) {{ {_checks(program, layout, f'__type{number}')} }}"))
    edits += [(offset, offset + len("main"), "__layout_main") for offset in program.uses["main"]]
    calls = "".join(f"__layout{number}(); " for number in range(len(layouts)))
    return f"void {_DIFFERS}(void) {{}}\n{apply(program.text, edits)}\nint main(void) {{ {calls}return 0; }}\n"


def _checks(program: Program, layout: Layout, name: str) -> str:
    values = {f"sizeof({name})": layout.size}
    values |= {f"__builtin_offsetof({name}, {member})": offset for member, offset in layout.offsets.items()}
    if layout.is_signed is not None:
        values[f"(({name}) -1 < 0)"] = int(layout.is_signed)
    checks = "".join(f" if ({expression} != {value}) {_DIFFERS}();" for expression, value in values.items())
    return f"typedef {layout.name or _definition(program, *layout.definition)} {name};{checks}"


def _definition(program: Program, start: int, end: int) -> str:
    """With the attributes that follow its closing brace."""
    for extension in program.extensions(program.item_at(start)):
        if extension.attributes and extension.start >= end and not program.code[end : extension.start].strip():
            end = extension.end
    return re.sub(r"(?m)^[ \t]*#.*", "", program.text[start:end])
