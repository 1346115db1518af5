"""States at the cuts, from native runs."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.inputs import constants
from verijury.c.analysis.lexer import Edit, apply
from verijury.c.invariants.facts import READABLE, defined
from verijury.c.invariants.plan import LEMMA, LOOP, Cut, Plan
from verijury.c.invariants.vocabulary import Vocabulary
from verijury.c.native.build import SEMANTICS, compiled_once
from verijury.c.native.execute import run_untrusted
from verijury.c.native.source import PRELUDE, native_edits, supplied_definitions
from verijury.c.task import CTask
from verijury.c.tree.expression import TRUE, Expr
from verijury.c.tree.printing import printed
from verijury.c.tree.types import VOID
from verijury.core.actor import Context
from verijury.process.pool import scratch_folder
from verijury.process.run import Command

_RUNTIME = Path(__file__).with_name("observe.c")
_PRELUDE = f"""int __vj_due(unsigned, unsigned), __vj_index(unsigned), __vj_k0, __vj_k1, __vj_k2, __vj_direct;
void __vj_put(long long), __vj_row(unsigned); int {READABLE}(const volatile void *, long long, long long);
"""
_TRAPS = ("-fsanitize=signed-integer-overflow", "-fsanitize-undefined-trap-on-error", "-fstack-clash-protection")
_PATTERN = "-ftrivial-auto-var-init=pattern"
_OWN = ("malloc", "calloc", "free")
_DRAWS = 5


class Observation(NamedTuple):
    """`rows` is what observe.c wrote. The cuts in it are numbered in the order of their vocabularies."""

    rows: bytes = b""

    @property
    def has_failure(self) -> bool:
        return self.rows[:1] == b"\1"


def observe(task: CTask, plan: Plan, words: Mapping[Cut, Vocabulary], context: Context) -> Observation:
    """Raises `Undecided` if the program cannot be run."""
    program, compiler = task.program, task.compiler
    known = library.NATIVE | library.conventions(program.error_function)
    unknown = [n for n in program.externals - known if not (n.startswith(library.NONDET) or library.is_builtin(n))]
    renamed = [*unknown, *program.externals.intersection(_OWN)]
    edits = [*_recording(plan, words), *native_edits(task, True)]
    edits += [(at, at + len(name), f"__vj_o_{name}") for name in renamed for at in program.uses[name]]
    numbers = [int(value) for value in constants(program) if abs(value) < 1 << 20][:200]
    tables = f"const long long __vj_constants[] = {{{', '.join(map(str, [0, *numbers]))}}};\n"
    tables += f"const unsigned __vj_constant_count = {len(numbers) + 1}, __vj_cut_count = {len(words)};\n"
    text = "".join([PRELUDE, _PRELUDE, apply(program.text, edits), "\n", *supplied_definitions(program), tables])
    with scratch_folder(task.scratch) as folder:
        arguments = [*SEMANTICS, *_TRAPS, "-pipe", "-fno-pie", "-no-pie", "-fno-use-linker-plugin", "watched.i"]
        arguments += [str(compiled_once(_RUNTIME, [_RUNTIME], compiler, folder, context)), *compiler.link_flags]
        arguments += [f"-Wl,--defsym=__vj_o_{name}=__vj_nothing" for name in unknown if name.isascii()]
        arguments += ["-lm", "-o", "watched"]
        compiler.succeeded(compiler.run([_PATTERN, *arguments], folder, context, {"watched.i": text.encode("latin-1")}))
        settings = {"VERIJURY_SEED": str(task.options.seed % 2**64)}
        result = run_untrusted(task, Command([str(folder / "watched")], folder, settings, stack=256 << 20), context)
    return Observation(b"" if result.code else result.stdout)


def _recording(plan: Plan, words: Mapping[Cut, Vocabulary]) -> Iterator[Edit]:
    codes = {cut: _row(number, one) for number, (cut, one) in enumerate(words.items())}
    for cut in (cut for cut in codes if cut.kind in (LOOP, LEMMA)):
        yield cut.at, cut.at, cut.point.frame.format(f"({{ {codes[cut]} }})")
    for function, (before, after) in plan.contracts.items():
        if before in codes:
            call = f"{function.name}({', '.join(parameter.name for parameter in function.parameters)})"
            olds = (
                f"long long {old.name} = {printed(place)};"
                for old, place in plan.olds.items()
                if old.name in after.extra
            )
            result, back = ("", "") if function.result.type == VOID else ("__auto_type __vj_result = ", "__vj_result")
            last = codes[after].replace(function.result.name, "__vj_result")
            again = f"{codes[before]} {' '.join(olds)} __vj_direct = 1; {result}{call}; {last} return {back};"
            yield before.at, before.at, f" if (__vj_direct) __vj_direct = 0; else {{ {again} }}"


def _row(number: int, words: Vocabulary) -> str:
    def value(atom: Expr) -> str:
        if atom in words.indices:
            return f"{printed(atom)} = __vj_index({len(words.scalars)})"
        bounds = TRUE if atom in words.bounds.values() else defined(atom, words.plan, words.cut)
        return printed(atom) if bounds == TRUE else f"{printed(bounds)} ? {printed(atom)} : 0"

    values = "".join(f"__vj_put({value(atom)}); " for atom in words.atoms)
    return f"while (__vj_due({number}, {_DRAWS if words.cells else 1})) {{ {values}__vj_row({number}); }}"
