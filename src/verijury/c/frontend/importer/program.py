"""Importing a whole program: `main`, and all that it can reach."""

from contextlib import ExitStack
from functools import cache
from types import TracebackType

from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.libclang import STORAGE_EXTERN
from verijury.c.frontend.importer.source import Source
from verijury.c.frontend.importer.statements import Statements
from verijury.c.frontend.importer.symbols import Pending, Symbols
from verijury.c.frontend.tree import NOWHERE, Function, Gap, Unit, Unsupported, Variable
from verijury.c.frontend.types import Machine


class Importer:
    """Raises `Unsupported` if clang rejects the text. `models` is C of Verijury's own, which is read on demand.

    Without an `entry` it reads nothing until `function` is called.
    """

    def __init__(
        self, text: str, models: str, machine: Machine, error_function: str, entry: str | None = "main"
    ) -> None:
        self.unit = Unit(machine)
        self._open = ExitStack()
        self.program = self._source(text, is_the_users=True)
        read_models = cache(lambda: self._source(models, is_the_users=False))
        self._symbols = Symbols(self.unit, self.program, read_models, error_function)
        if entry:
            self._symbols.import_roots(entry)
            self._import_pending()

    def _source(self, text: str, *, is_the_users: bool) -> Source:
        # Each character stands for one byte, so clang's offsets are those of the text.
        source = Source(text.encode("latin-1"), self.unit, is_the_users)
        self._open.callback(source.close)
        return source

    @property
    def has_variable_arrays(self) -> bool:
        return self.program.types.variable_arrays > 0

    def model(self, name: str) -> Function:
        """Add one of the models to the unit, with all that it needs."""
        function = self._symbols.model(name)
        self._import_pending()
        return function

    def function(self, name: str) -> Function:
        """One that is declared at file scope, with the initial values that it needs. Its callees are left unread."""
        function = self._symbols.function(name, self.program)
        pending = self._symbols.pending
        while due := [entry for entry in pending if entry.symbol is function or isinstance(entry.symbol, Variable)]:
            for entry in due:
                pending.remove(entry)
                self._import(entry)
        return function

    def _import_pending(self) -> None:
        while self._symbols.pending:
            self._import(self._symbols.pending.popleft())

    def _import(self, pending: Pending) -> None:
        reader = Statements(pending.source, self._symbols)
        try:
            if isinstance(pending.symbol, Function):
                reader.define(pending.symbol, pending.definition)
                _check_is_the_definition(pending.symbol, pending)
            else:
                reader.at = pending.symbol.at
                reader.initialise(pending.symbol, pending.definition)
        except Unsupported as refusal:
            at = reader.at if refusal.at == NOWHERE else refusal.at
            self._give_up(pending.symbol, Gap(at, refusal.what))

    def _give_up(self, symbol: Function | Variable, gap: Gap) -> None:
        if isinstance(symbol, Function):
            symbol.parameters = [Variable("", type) for type in symbol.type.parameters or ()]
            symbol.body = (gap,)
        else:
            self.unit.gaps.append(gap)

    def __enter__(self) -> "Importer":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._open.close()


def _check_is_the_definition(function: Function, pending: Pending) -> None:
    """GCC calls another definition than an `extern inline` one of GNU C, unless it has to inline that."""
    attributes = pending.source.attributes.of(pending.definition)
    is_only_a_hint = "gnu_inline" in attributes and "always_inline" not in attributes
    if is_only_a_hint and libclang.storage_class(pending.definition) == STORAGE_EXTERN:
        function.body = (Gap(function.at, f"{function.name}, which is defined only inline"), *function.code)
