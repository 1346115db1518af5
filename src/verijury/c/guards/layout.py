"""Whether a prover lays out the program's types as GCC does.

The *probe* is a program that fails unless each size, offset and sign has the value that GCC gives it. A prover's
answer counts if it also proves the probe.
"""

import re
from collections.abc import Callable

from verijury.c.analysis.declarations import Item, Record
from verijury.c.analysis.enums import Enum, find_enums
from verijury.c.analysis.lexer import Edit, apply
from verijury.c.analysis.program import Program
from verijury.c.compiler import complaint
from verijury.c.guards.constructs import LAYOUT_ATTRIBUTES
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder

_WIDE = re.compile(r"\b(?:double|long\s+(?:(?:un)?signed\s+|int\s+)*long)\b")
_BIT_FIELD = re.compile(r":\s*[\w(]")
_INTEGER = ["sizeof(__layout)", "((__layout) -1 < 0)"]
_SCALARS = ("long long", "double", "long", "void *")


def _has_layout_directions(program: Program) -> bool:
    """Whether the live code overrides the natural alignment of something."""
    extensions = [extension for item in program.live for extension in program.extensions(item)]
    return (
        any(re.match(r"\s*#\s*pragma\s+pack\b", line[0]) for line in program.directives)
        or any(extension.kind == "Alignas" for extension in extensions)
        or any(a.name in LAYOUT_ATTRIBUTES - {"mode"} for e in extensions for a in e.attributes)
    )


def is_in_doubt(task: CTask) -> bool:
    """Provers agree with GCC on structs of naturally aligned members. Anything else is probed."""
    program = task.program
    odd_enum = any(not enum.simple for enum in find_enums(program))
    if _asks_alignment(program) or odd_enum or any(_has_mode(program, item) for item in program.live):
        return True
    if not program.records:
        return False
    return (
        _has_layout_directions(program)
        or any(_BIT_FIELD.search(program.plain, r.start, r.end) for r in program.records)
        or (task.compiler.data_model == "ILP32" and any(program.search(_WIDE)))
        or any(name in program.uses for name in ("__int128", "__int128_t", "__uint128_t"))
    )


def probe(task: CTask, context: Context) -> Program:
    def make() -> Program:
        def ask(index: int, expression: str) -> str:
            return f'__asm__("# vj {index} %c0" : : "i"({expression}));'

        with scratch_folder(task.scratch) as folder:
            files = {"layout.i": _with_checks(task.program, ask).encode("latin-1")}
            result = task.compiler.run(["-S", "-o", "-", "layout.i"], folder, context, files)
        if result.code:
            raise Undecided(Reason.GUARD, f"the layout of its structs could not be checked: {complaint(result)}")
        values = dict(re.findall(r"# vj (\d+) (\d+)", result.text))

        def check(index: int, expression: str) -> str:
            return f"if ({expression} != {values[str(index)]}) __layout_differs();"

        return Program("void __layout_differs(void) {}\n" + _with_checks(task.program, check), "__layout_differs")

    return task.shared("layout", context.budget, make)


def _has_mode(program: Program, item: Item) -> bool:
    return any(a.name == "mode" for extension in program.extensions(item) for a in extension.attributes)


def _asks_alignment(program: Program) -> bool:
    return any(extension.kind == "lignof" for item in program.live for extension in program.extensions(item))


def _with_checks(program: Program, statement: Callable[[int, str], str]) -> str:
    """The program's declarations, and a `main` that has one statement for each size and offset."""
    edits: list[Edit] = list(program.without_dead_items())
    count = 0
    calls: list[str] = []
    types: list[Record | Enum] = [*program.records, *find_enums(program)]

    def function(after: Item, blocks: list[tuple[str, list[str]]]) -> None:
        nonlocal count
        body = ""
        for declaration, expressions in blocks:
            block = "{ " + declaration + "".join(statement(count + i, e) for i, e in enumerate(expressions))
            # Frama-C lets no inner block reuse the name of a type.
            body += re.sub(r"\b__layout\b", f"__layout_type{count}", block)
            count += len(expressions)
        calls.append(f"__layout{len(calls)}();")
        edits.append((after.end, after.end, f" void {calls[-1][:-3]}(void) {{ {body} {'}' * len(blocks)} }}"))

    for item in program.live:
        if item.body is not None:
            edits.append((item.body, item.end, "{}" + program.skeleton(item.body, item.end)))
        inside = sorted((t for t in types if item.start <= t.start < item.end), key=lambda t: t.start)
        blocks = [_measures(program, item, one) for one in inside]
        if _has_mode(program, item) and item.body is None:
            kinds = [d.name if item.typedef else f"__typeof__({d.name})" for d in item.declarators]
            blocks += [(f"typedef {kind} __layout;", _INTEGER) for kind in kinds if not inside]
        if blocks:
            function(item, blocks)
    if _asks_alignment(program):
        function(program.live[-1], [("", [f"{of}({t})" for of in ("_Alignof", "__alignof__") for t in _SCALARS])])
    edits += [(offset, offset + 4, "__layout_main") for offset in program.uses["main"]]
    return apply(program.text, edits) + f"\nint main(void) {{ {''.join(calls)} return 0; }}\n"


def _measures(program: Program, item: Item, record: Record | Enum) -> tuple[str, list[str]]:
    """A type that cannot be named where the checks stand is defined again."""
    end = record.end
    for extension in program.extensions(item):
        if extension.attributes and extension.start >= end and not program.code[end : extension.start].strip():
            end = extension.end
    named = record.tag and (item.body is None or record.start < item.body)
    keyword = "enum" if isinstance(record, Enum) else record.keyword
    kind = f"{keyword} {record.tag}" if named else _without_directives(program, record.start, end)
    if isinstance(record, Enum):
        constants = [] if record.simple else record.names
        return f"typedef {kind} __layout;", _INTEGER + [
            e for c in constants for e in (f"sizeof({c})", f"({c} * 0 - 1 < 0)")
        ]
    offsets = [f"__builtin_offsetof(__layout, {m.name})" for m in record.members if not m.bit_field]
    alignment = ["__alignof__(__layout)"] if _asks_alignment(program) else []
    return f"typedef {kind} __layout;", ["sizeof(__layout)", *alignment, *offsets]


def _without_directives(program: Program, start: int, end: int) -> str:
    return re.sub(r"(?m)^[ \t]*#.*", "", program.text[start:end])
