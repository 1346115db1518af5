"""The effects of whole functions, with everything that they call."""

from collections.abc import Callable

from verijury.c.analysis import library
from verijury.c.analysis.bodies import (
    ALLOCATES,
    ANYTHING,
    FAILS,
    FLAGS,
    INDIRECT,
    MEMORY,
    NONE,
    OPAQUE,
    RECURSES,
    STOPS,
    Body,
    Effect,
    Scope,
    union,
)
from verijury.c.analysis.program import Program
from verijury.c.analysis.reader import read_body


class Effects(Scope):
    def __init__(self, program: Program, check: Callable[[], None] = lambda: None) -> None:
        """`check` is called between functions, and may raise to stop the work."""
        super().__init__(program)
        self.bodies: dict[str, Body] = {}
        for name, item in program.functions.items():
            if name != program.error_function:
                check()
                self.bodies[name] = read_body(self, item)
        self._functions = {self.bit(name): name for name in (*program.functions, *program.externals)}
        self._summaries = self._summarise()
        self._globals = sum(map(self.bit, program.variables))

    def of_function(self, name: str) -> Effect:
        return self._summaries.get(name, ANYTHING)

    def resolve(self, effect: Effect) -> Effect:
        """The effect together with those of everything that it calls."""
        return union([effect, *(self.of_function(name) for name in self._callees(effect))])

    def variable_arrays(self, body: Body) -> list[int]:
        """The offsets of the function's arrays whose size is known only at run time."""
        return [at for at, size in body.array_sizes if size.calls or size.reads & (body.own | self._globals)]

    def changes_state(self, effect: Effect) -> bool:
        return bool(effect.writes & ~FLAGS)

    def interferes(self, first: Effect, second: Effect) -> bool:
        """Whether it can matter to `second` that `first` runs before it. Both are resolved."""
        written, touched = first.writes & ~FLAGS, (second.reads | second.writes) & ~FLAGS
        return bool(
            written & touched
            or (written & MEMORY and touched & self.escaped)
            or (touched & MEMORY and written & self.escaped)
            or (first.writes & STOPS and second.writes & FAILS)
        )

    def _callees(self, effect: Effect) -> set[str]:
        names = set(self.address_taken) if effect.writes & INDIRECT else set()
        calls = effect.calls
        while calls:
            lowest = calls & -calls
            names.add(self._functions[lowest])
            calls ^= lowest
        return names

    def _summarise(self) -> dict[str, Effect]:
        summaries = {name: _external(name) for name in self.program.externals}
        summaries[self.program.error_function] = Effect(writes=FAILS)
        callees = {}
        for name, body in self.bodies.items():
            reads, writes, calls = body.effect
            summaries[name] = Effect(reads & ~body.own, writes & ~body.own, calls)
            callees[name] = self._callees(body.effect)
        changed = True
        while changed:
            changed = False
            for name, others in callees.items():
                effect = union([summaries[name], *(summaries[other] for other in others)])
                if effect.calls & self.bit(name):
                    effect = effect._replace(writes=effect.writes | RECURSES)
                changed |= effect != summaries[name]
                summaries[name] = effect
        return summaries


def _external(function: str) -> Effect:
    name = library.base_name(function)
    if function in library.HALTING or name in (library.ASSUME, "unreachable"):
        return Effect(writes=STOPS)
    if name in library.ALLOCATING:
        return Effect(writes=ALLOCATES | (MEMORY if name == "realloc" else 0))
    if name in library.WRITING or name in library.THREADS:
        return Effect(MEMORY, MEMORY)
    if name in library.READING:
        return Effect(reads=MEMORY)
    if name in library.MODELLED or name in library.HARMLESS or name.startswith(library.NONDET):
        return NONE
    return Effect(writes=OPAQUE)
