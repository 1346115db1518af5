"""Samples of the states at the cut points, from native runs of the program's core C. observe.c drives the runs."""

from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend import build, tree, types
from verijury.c.frontend.printer import Printer
from verijury.c.frontend.protocol import END, ERROR, OWN, STOP
from verijury.c.frontend.tree import NOWHERE, Statement
from verijury.c.frontend.walk import external_called
from verijury.c.invariants.cut_points import Contract, CutPoint
from verijury.c.invariants.definedness import defined
from verijury.c.invariants.flow.graph import Function
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.rewriting import LONG_LONG, READABLE, Rewriting, assignment
from verijury.c.invariants.terms.constructors import TRUE, ZERO
from verijury.c.invariants.terms.expression import Conditional, Expr
from verijury.c.invariants.vocabulary import Vocabulary
from verijury.c.native.build import SEMANTICS, compiled_once
from verijury.c.native.execute import run_untrusted
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.process.pool import scratch_folder
from verijury.process.run import Command

_RUNTIME = Path(__file__).with_name("observe.c")
_SOURCE, _PROGRAM = "watched.i", "watched"
_FLAGS = (
    # An uninitialised variable holds a fixed pattern, and not whatever was on the stack.
    "-ftrivial-auto-var-init=pattern",
    *SEMANTICS,
    # A run ends at a signed overflow, so that no wrapped state spoils the samples. A trap needs no library.
    "-fsanitize=signed-integer-overflow",
    "-fsanitize-undefined-trap-on-error",
    # An array that is too large for the stack ends the run, and does not reach into other memory.
    "-fstack-clash-protection",
    # These only save work in the build: temporary files, position-independent code, and the linker's plug-in for LTO.
    "-pipe",
    "-fno-pie",
    "-no-pie",
    "-fno-use-linker-plugin",
)
_STACK_BYTES = 256 << 20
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
#: A state with arrays is recorded so many times, each time with other values for the arbitrary indices.
_INDEX_DRAWS = 5
#: Inputs are also drawn from the program's first constants below this size. Larger ones would make long runs.
_CONSTANT_COUNT, _CONSTANT_LIMIT = 200, 1 << 20


class _InputKind(IntEnum):
    """`enum kind` of observe.c."""

    UNSIGNED = 0
    SIGNED = 1
    BOOLEAN = 2
    REAL = 3
    OTHER = 4


class Samples(NamedTuple):
    #: What observe.c wrote. It numbers the cut points in the order of their vocabularies.
    rows: bytes = b""

    @property
    def has_failure(self) -> bool:
        """Whether a run has called the error function."""
        return self.rows.startswith(b"\1")


def observe(task: CTask, plan: Plan, vocabularies: Mapping[CutPoint, Vocabulary], context: Context) -> Samples:
    """Raises `Undecided` if the program cannot be run."""
    sites = {site.offset: site.number for site in task.sites}
    source = _Instrumenter(plan, vocabularies, sites).program() + _tables(plan, len(vocabularies))
    with scratch_folder(task.scratch) as folder:
        _build(source, task, folder, context)
        environment = {"VERIJURY_SEED": str(task.options.seed % 2**64)}
        command = Command([str(folder / _PROGRAM)], folder, environment, stack=_STACK_BYTES)
        result = run_untrusted(task, command, context)
    return Samples() if result.code else Samples(result.stdout)


def _tables(plan: Plan, cut_count: int) -> str:
    """The definitions of what observe.c declares as `extern`."""
    small = [constant for constant in plan.constants if constant < _CONSTANT_LIMIT]
    constants = [0, *small[:_CONSTANT_COUNT]]
    return (
        f"const long long observe_constants[] = {{{', '.join(map(str, constants))}}};\n"
        f"const unsigned observe_constant_count = {len(constants)}, observe_cut_count = {cut_count};\n"
    )


def _build(source: str, task: CTask, folder: Path, context: Context) -> None:
    compiler = task.compiler
    runtime = compiled_once(_RUNTIME, [_RUNTIME], compiler, folder, context)
    arguments = [*_FLAGS, _SOURCE, str(runtime), *compiler.link_flags, "-lm", "-o", _PROGRAM]
    compiler.succeeded(compiler.run(arguments, folder, context, {_SOURCE: source.encode("latin-1")}))


class _Instrumenter:
    """Makes the program record a row with the values of its vocabulary's atoms at each cut point."""

    def __init__(self, plan: Plan, vocabularies: Mapping[CutPoint, Vocabulary], sites: Mapping[int, int]) -> None:
        """`sites` has the number of each call that reads an input, by its offset."""
        self._plan = plan
        self._vocabularies = vocabularies
        self._cut_numbers = {cut: number for number, cut in enumerate(vocabularies)}
        self._sites = sites
        self._code = Rewriting(plan.unit)

    def program(self) -> str:
        for cut in self._vocabularies:
            if cut.is_in_a_body:
                self._code.insert_at(cut, [self._record_rows(cut)])
        for function, contract in self._plan.contracts.items():
            if contract.precondition in self._vocabularies:
                self._code.insert_at_entry(function, [self._record_call(function, contract)])
        unit = self._code.finish(self._runnable)
        _rename_functions(unit)
        return "".join(f"{line}\n" for line, _ in Printer(unit, (), is_for_reading=True).lines())

    def _record_call(self, function: Function, contract: Contract) -> Statement:
        """The function calls itself to run its body, so that one place sees all its returns."""
        code = self._code
        runs_the_body = code.new_static("__vj_direct")
        wrapper = (
            self._record_rows(contract.precondition),
            *code.declare_old_values(contract.postcondition),
            assignment(runs_the_body, 1),
            code.call_itself(function),
            self._record_rows(contract.postcondition),
            code.return_result(function),
        )
        return tree.If(NOWHERE, build.name(runs_the_body), (assignment(runs_the_body, 0),), wrapper)

    def _record_rows(self, cut: CutPoint) -> Statement:
        """`while (observe_due(cut, draws)) { observe_put(atom); ...; observe_row(cut); }`"""
        vocabulary = self._vocabularies[cut]
        number = _int(self._cut_numbers[cut])
        is_due = self._code.call("observe_due", types.INT, number, _int(_INDEX_DRAWS if vocabulary.cells else 1))
        body = [statement for atom in vocabulary.atoms for statement in self._record_atom(atom, vocabulary)]
        body.append(self._code.call_statement("observe_row", number))
        return tree.Loop(NOWHERE, is_due, tuple(body), step=None, continued=None, tests_first=True)

    def _record_atom(self, atom: Expr, vocabulary: Vocabulary) -> Iterator[Statement]:
        """An atom that is undefined in this state is recorded as 0."""
        code = self._code
        if atom in vocabulary.indices:
            drawn = code.call("observe_index", types.INT, _int(len(vocabulary.scalars)))
            yield tree.Evaluate(NOWHERE, build.assignment(code.expression(atom), drawn))
        is_defined = TRUE if atom in vocabulary.guards.values() else defined(atom, self._plan, vocabulary.cut)
        value = atom if is_defined == TRUE else Conditional(is_defined, atom, ZERO, atom.type)
        yield code.call_statement("observe_put", code.converted(value, LONG_LONG))

    def _runnable(self, statement: Statement) -> Sequence[Statement]:
        """A gap is passed over. A function that the C library lacks does nothing, and returns 0."""
        if isinstance(statement, tree.Gap):
            return ()
        name = external_called(statement)
        if not isinstance(statement, tree.Invoke) or not name:
            return (statement,)
        if name in _STAND_INS or name in library.NATIVE or library.is_builtin(name):
            return (statement,)
        if statement.result is None:
            return ()
        result = build.name(statement.result)
        if name.startswith(library.NONDET):
            return (self._read_input(result, statement.at),)
        return (tree.Store(NOWHERE, result, build.zero(result.type)),) if types.is_scalar(result.type) else ()

    def _read_input(self, result: tree.Name, at: int) -> Statement:
        unit = self._code.tree
        size = _int(unit.machine.size_of(result.type) or 0)
        kind = _int(_input_kind(result.type).value)
        site = _int(self._sites.get(at, 0))
        function = build.declared(unit, "observe_input", types.VOID, types.ANY_POINTER, types.INT, types.INT, types.INT)
        return build.invoke(NOWHERE, function, build.address(result), size, kind, site)


def _rename_functions(unit: tree.Unit) -> None:
    """The runtime must not get the program's own `exit` or `write`."""
    for function in unit.functions.values():
        if function.body is None:
            function.name = _STAND_INS.get(function.name, function.name)
        elif function.name != "main":
            function.name = OWN + function.name


def _int(value: int) -> tree.Expr:
    return tree.Constant(types.INT, value)


def _input_kind(type: types.Type) -> _InputKind:
    if isinstance(type, types.Float):
        return _InputKind.REAL
    if not isinstance(type, types.Integer):
        return _InputKind.OTHER
    if type == types.BOOL:
        return _InputKind.BOOLEAN
    return _InputKind.SIGNED if type.is_signed else _InputKind.UNSIGNED
