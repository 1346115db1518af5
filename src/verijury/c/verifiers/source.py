"""The copy of a program that a prover reads.

The copy leaves a prover nothing to interpret. It has one assertion, which fails when the error function is
called. Halting functions end the path. Every other function has a name that no prover knows, except those
whose model is trusted, so that a prover reports each bodyless function that it reaches.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.enums import spell_unsigned
from verijury.c.analysis.inputs import Site, assumed_type, find_sites, read_through
from verijury.c.analysis.lexer import Edit, apply, arguments_at, names_in, token_before
from verijury.c.analysis.program import Program
from verijury.c.guards.constructs import LAYOUT_ATTRIBUTES
from verijury.c.guards.sizes import check_allocations
from verijury.c.properties import FAILED_ASSERTION
from verijury.c.verifiers.buffers import placed_buffers
from verijury.c.verifiers.endings import CHOICE, END, ERROR, STOP, following_edits
from verijury.c.verifiers.lifetimes import local_parameters

NONDET = "nondet_vj_"
#: Followed by its number, the variable that holds a site's input.
INPUT = "__vj_v"
_OWN, _BODYLESS, _HALTING = "__vj_f_", "__vj_x_", "__vj_h_"
_RESERVED = ("__CPROVER", "__ESBMC", "Frama_C", "__fc_", "__FC_", "nondet_")
_KEPT_ATTRIBUTES = LAYOUT_ATTRIBUTES | {"constructor", "destructor", "vector_size"}
_LOOSENING = f"""int {NONDET}any(void);
int __vj_truth(int r) {{ if (!r) return 0; int v = {NONDET}any(); return v ? v : 1; }}
int __vj_sign(int r) {{ if (!r) return 0; int v = {NONDET}any(); return (r > 0 ? v > 0 : v < 0) ? v : r; }}"""
_FUNCTION_NAMES = ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__")


class Dialect(NamedTuple):
    """How one prover needs the copy.

    `prelude` declares `ERROR`, `STOP` and `END`. `pin` follows the reading of an input `{v}` by `{read}`.
    `signed_enums` says that the prover takes every enumeration for signed, and `checked_sizes` that the prelude
    defines `CHECKED_SIZE`. `follows_blocks` is as for `endings`.
    """

    prelude: str
    untrusted: frozenset[str] = frozenset()
    pin: str = ""
    signed_enums: bool = False
    checked_sizes: bool = False
    follows_blocks: bool = False
    #: If not 0, no buffer of the harness is longer.
    longest: int = 0
    local_parameters: bool = False


def original_name(name: str) -> str:
    """The user's name for a function that a prover reports as having no body."""
    return library.NONDET + name.removeprefix(NONDET) if name.startswith(NONDET) else name.removeprefix(_BODYLESS)


def bodyless_name(name: str) -> str:
    """The name in the copy of a function that the program does not define."""
    return _BODYLESS + name


def prover_source(program: Program, dialect: Dialect) -> bytes:
    names = _new_names(program, dialect)

    def reader(site: Site) -> str:
        variable, read = f"{INPUT}{site.number}", f"{site.function}()"
        pin = dialect.pin.format(v=variable, read=read, type=site.type)
        return f"{site.type} {variable} = {read}; {pin} return {variable};"

    sites = find_sites(program)
    calls = {site.offset for site in sites}
    edits = [(a, b, text.replace(library.NONDET, NONDET)) for a, b, text in read_through(program, sites, reader)]
    edits += program.without_dead_items()
    edits += _without_extensions(program)
    edits += set(_thread_parameters(program))
    edits += spell_unsigned(program) if dialect.signed_enums else []
    edits += check_allocations(program) if dialect.checked_sizes else []
    edits += following_edits(program) if dialect.follows_blocks else []
    edits += placed_buffers(program, dialect.longest) if dialect.longest and not dialect.follows_blocks else []
    edits += local_parameters(program) if dialect.local_parameters else []
    loosened = list(_loosened_results(program))
    edits += loosened
    edits += _without_halting_prototypes(program, names)
    for name, new in names.items():
        edits += [(at, at + len(name), new) for at in program.uses.get(name, ()) if at not in calls]
    for name in _FUNCTION_NAMES:
        for at in program.uses.get(name, ()):
            owner = program.item_at(at).declarators
            edits.append((at, at + len(name), f'"{owner[0].name if owner else ""}"'))
    if (error := program.functions.get(program.error_function)) and error.body:
        edits.append((error.body, error.end, f"{{ {ERROR}(); }}"))
    text = re.sub(r"^[ \t]*#(?![ \t]*pragma[ \t]+pack\b).*", "", apply(program.text, edits), flags=re.MULTILINE)
    text = re.sub(r"\n\s*\n", "\n", text)
    return "\n".join(
        [
            dialect.prelude,
            CHOICE * bool(dialect.longest),
            *_halting_definitions(program),
            _LOOSENING if loosened else "",
            text,
            "",
        ]
    ).encode("latin-1")


def clarifications(program: Program) -> Iterator[Edit]:
    """Edits that keep the meaning, where a tool might take an enumeration for signed or a name for its own."""
    yield from spell_unsigned(program)
    known = {*library.NATIVE, *library.MODELLED, *library.HALTING, library.ASSUME, "assert", "assume"}
    own = {
        n
        for n in program.functions
        if (n in known or n.startswith(library.NONDET)) and not n.startswith(library.ATOMIC)
    }
    reserved = {name for name in (*program.functions, *program.variables) if name.startswith(_RESERVED)}
    for name in (own | reserved) - {program.error_function}:
        yield from ((at, at + len(name), _OWN + name) for at in program.uses[name])


def plain_source(program: Program, fail: str | None, stop: str | None) -> str:
    """A copy for an outside tool. It has the lines of the preprocessed text.

    If the tool knows nothing of SV-COMP's conventions, `fail` and `stop` are its own statements for them.
    """
    edits = [*program.without_dead_items(), *clarifications(program)]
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


def _new_names(program: Program, dialect: Dialect) -> dict[str, str]:
    names = {name: _OWN + name for name in program.uses if name.startswith(_RESERVED)}
    for name in program.functions:
        if name != "main" and not name.startswith(library.ATOMIC):
            names[name] = _OWN + name
    for name in program.externals:
        if name in library.conventions(program.error_function):
            names[name] = _HALTING + name
        elif name.startswith(library.NONDET):
            names[name] = NONDET + name.removeprefix(library.NONDET)
        elif not library.is_builtin(name) and (name not in library.MODELLED or name in dialect.untrusted):
            names[name] = _BODYLESS + name
    return names


def _without_extensions(program: Program) -> Iterator[Edit]:
    """A proof is dropped anyway if one of these matters, and an alarm is replayed with them."""
    for item in program.live:
        for extension in program.extensions(item):
            if extension.kind in ("asm", "attribute"):
                kept = [program.text[a.start : a.end] for a in extension.attributes if a.name in _KEPT_ATTRIBUTES]
                yield extension.start, extension.end, f"__attribute__(({', '.join(kept)}))" if kept else " "


def _thread_parameters(program: Program) -> Iterator[Edit]:
    """A prover starts a thread only at a function with a parameter, which `void *run()` lacks."""
    for offset in program.uses.get("pthread_create", ()):
        for name in names_in(program.code, *[*arguments_at(program.code, offset), (0, 0), (0, 0)][2]):
            item = program.functions.get(name)
            if item and not re.search(rf"(?<![\w$]){re.escape(name)}\s*\((?!\s*\)\s*\{{)", program.plain):
                start, end = arguments_at(program.plain, item.declarators[0].offset)[0]
                yield start, end, "void *__vj_argument"


def _loosened_results(program: Program) -> Iterator[Edit]:
    """Where C leaves a result partly open, a proof must hold for every choice and not just the prover's."""
    for name in program.externals:
        base = library.base_name(name)
        wrapper = "sign" if base in library.SIGN_ONLY else "truth" if base in library.TRUTH_ONLY else None
        for offset in program.uses[name] if wrapper else ():
            end = arguments_at(program.code, offset)[-1][1] + 1
            is_call = program.code[offset + len(name) : end].lstrip().startswith("(")
            if is_call and program.item_at(offset).body and token_before(program.code, offset)[0] != "int":
                yield offset, offset, f"__vj_{wrapper}("
                yield end, end, ")"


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
