"""States at the cuts, from native runs of the program's core C."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend import build, tree, types
from verijury.c.frontend.printer import Printer
from verijury.c.frontend.protocol import END, ERROR, OWN, STOP
from verijury.c.frontend.tree import NOWHERE, Statement
from verijury.c.frontend.walk import external_called
from verijury.c.invariants.facts import READABLE, defined
from verijury.c.invariants.plan import LEMMA, LOOP, Cut, Plan
from verijury.c.invariants.rewriting import LONG_LONG, Rewriting, assignment
from verijury.c.invariants.terms.expression import FALSE, TRUE, Expr
from verijury.c.invariants.vocabulary import Vocabulary
from verijury.c.native.build import SEMANTICS, compiled_once
from verijury.c.native.execute import run_untrusted
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.process.pool import scratch_folder
from verijury.process.run import Command

_RUNTIME = Path(__file__).with_name("observe.c")
_TRAPS = ("-fsanitize=signed-integer-overflow", "-fsanitize-undefined-trap-on-error", "-fstack-clash-protection")
_PATTERN = "-ftrivial-auto-var-init=pattern"
#: What a native run calls in the place of each of these.
_STAND_INS = {
    ERROR: "observe_error",
    STOP: "observe_stop",
    END: "observe_stop",
    READABLE: "observe_readable",
    "malloc": "observe_malloc",
    "calloc": "observe_calloc",
    "free": "observe_free",
    "alloca": "__builtin_alloca",
}
_DRAWS = 5


class Observation(NamedTuple):
    """`rows` is what observe.c wrote. The cuts in it are numbered in the order of their vocabularies."""

    rows: bytes = b""

    @property
    def has_failure(self) -> bool:
        return self.rows[:1] == b"\1"


def observe(task: CTask, plan: Plan, words: Mapping[Cut, Vocabulary], context: Context) -> Observation:
    """Raises `Undecided` if the program cannot be run."""
    compiler = task.compiler
    numbers = [value for value in plan.constants if value < 1 << 20][:200]
    tables = f"const long long observe_constants[] = {{{', '.join(map(str, [0, *numbers]))}}};\n"
    tables += f"const unsigned observe_constant_count = {len(numbers) + 1}, observe_cut_count = {len(words)};\n"
    text = _Recorder(plan, {site.offset: site.number for site in task.sites}).program(words) + tables
    with scratch_folder(task.scratch) as folder:
        arguments = [*SEMANTICS, *_TRAPS, "-pipe", "-fno-pie", "-no-pie", "-fno-use-linker-plugin", "watched.i"]
        arguments += [str(compiled_once(_RUNTIME, [_RUNTIME], compiler, folder, context)), *compiler.link_flags]
        arguments += ["-lm", "-o", "watched"]
        compiler.succeeded(compiler.run([_PATTERN, *arguments], folder, context, {"watched.i": text.encode("latin-1")}))
        settings = {"VERIJURY_SEED": str(task.options.seed % 2**64)}
        result = run_untrusted(task, Command([str(folder / "watched")], folder, settings, stack=256 << 20), context)
    return Observation(b"" if result.code else result.stdout)


class _Recorder:
    def __init__(self, plan: Plan, sites: Mapping[int, int]) -> None:
        """`sites` has the number of each call that reads an input, by its offset."""
        self._plan, self._sites, self._code = plan, sites, Rewriting(plan.unit)

    def program(self, words: Mapping[Cut, Vocabulary]) -> str:
        code, numbers = self._code, {cut: number for number, cut in enumerate(words)}
        for cut in (cut for cut in words if cut.kind in (LOOP, LEMMA)):
            code.put(cut, [self._row(numbers[cut], words[cut])])
        for function, (before, after) in self._plan.contracts.items():
            if before in words:
                direct = code.static("__vj_direct")
                again = [self._row(numbers[before], words[before])]
                again += [code.local(old, code.expression(place)) for old, place in self._plan.olds_of(after).items()]
                again += [assignment(direct, 1), code.call_again(function)]
                again += [self._row(numbers[after], words[after]), code.returning(function)]
                code.put_first(function, [tree.If(NOWHERE, build.name(direct), (assignment(direct, 0),), tuple(again))])
        unit = code.finish(self._runnable)
        _rename_functions(unit)
        return "".join(f"{line}\n" for line, _ in Printer(unit, (), is_for_reading=True).lines())

    def _row(self, number: int, words: Vocabulary) -> Statement:
        due = self._code.call("observe_due", types.INT, _int(number), _int(_DRAWS if words.cells else 1))
        body = [statement for atom in words.atoms for statement in self._recording(atom, words)]
        return tree.Loop(NOWHERE, due, (*body, self._code.run("observe_row", _int(number))), None, None, True)

    def _recording(self, atom: Expr, words: Vocabulary) -> Iterator[Statement]:
        code = self._code
        if atom in words.indices:
            drawn = code.call("observe_index", types.INT, _int(len(words.scalars)))
            yield tree.Evaluate(NOWHERE, build.assignment(code.expression(atom), drawn))
        bounds = TRUE if atom in words.bounds.values() else defined(atom, words.plan, words.cut)
        value = atom if bounds == TRUE else Expr("?:", atom.type, (bounds, atom, FALSE))
        yield code.run("observe_put", code.value(value, LONG_LONG))

    def _runnable(self, statement: Statement) -> Sequence[Statement]:
        """A gap is passed. A function that the C library lacks does nothing, and returns 0."""
        name = external_called(statement)
        if isinstance(statement, tree.Gap):
            return ()
        if not isinstance(statement, tree.Invoke) or not name or name in _STAND_INS:
            return (statement,)
        if name in library.NATIVE or library.is_builtin(name):
            return (statement,)
        if statement.result is None:
            return ()
        result = build.name(statement.result)
        if name.startswith(library.NONDET):
            return (self._input(result, statement.at),)
        return (tree.Store(NOWHERE, result, build.zero(result.type)),) if types.is_scalar(result.type) else ()

    def _input(self, result: tree.Name, at: int) -> Statement:
        unit, type = self._code.tree, result.type
        function = build.declared(unit, "observe_input", types.VOID, types.ANY_POINTER, *[types.INT] * 3)
        numbers = (unit.machine.size_of(type) or 0, _kind(type), self._sites.get(at, 0))
        return build.invoke(NOWHERE, function, build.address(result), *map(_int, numbers))


def _rename_functions(unit: tree.Unit) -> None:
    """The runtime must not get the program's own `exit` or `write`."""
    for function in unit.functions.values():
        if function.body is None:
            function.name = _STAND_INS.get(function.name, function.name)
        elif function.name != "main":
            function.name = OWN + function.name


def _int(value: int) -> tree.Expr:
    return tree.Constant(types.INT, value)


def _kind(type: types.Type) -> int:
    """As `enum kind` in observe.c has it."""
    if isinstance(type, types.Integer):
        return 2 if type == types.BOOL else int(type.is_signed)
    return 3 if isinstance(type, types.Float) else 4
