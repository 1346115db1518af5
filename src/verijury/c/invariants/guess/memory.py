"""The state of a symbolic run. Each member of each object is a term of its own, and a pointer has one target."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from verijury.c.invariants.guess.smt import NO, YES, Term, Truth, chosen, joined, whole, within
from verijury.c.invariants.terms.expression import Variable
from verijury.c.invariants.terms.types import Kind, Type

#: In a key, this step of the path is an index. Before an index, `LENGTH` ends the key of its array's length.
INDEX, LENGTH = "[]", "#"
Key = tuple[Variable, tuple[str, ...]]


class Address(NamedTuple):
    owner: Variable
    path: tuple[str, ...] = ()
    indices: tuple[Term, ...] = ()

    def into(self, name: str) -> "Address":
        return self._replace(path=(*self.path, name))

    def at(self, index: Term) -> "Address":
        return Address(self.owner, (*self.path, INDEX), (*self.indices, index))

    def moved(self, by: Term) -> "Address | None":
        if by == 0 or self.path[-1:] != (INDEX,):
            return self if by == 0 else None
        last = self.indices[-1]
        index = last + by if isinstance(last, int) and isinstance(by, int) else f"(+ {whole(last)} {whole(by)})"
        return self._replace(indices=(*self.indices[:-1], by if last == 0 else index))


class Block(NamedTuple):
    """What malloc gives, before it has a type."""

    size: Term
    is_zeroed: bool


#: None is any value.
Value = Term | Address | Block | None


@dataclass
class State:
    """`guard` says whether a run gets here. It has passed all of the `sure` assumptions, and perhaps the `possible`."""

    values: dict[Key, Value] = field(default_factory=dict)
    guard: Truth = YES
    sure: frozenset[int] = frozenset()
    possible: frozenset[int] = frozenset()

    def copy(self) -> "State":
        return State(dict(self.values), self.guard, self.sure, self.possible)


def leaves(type: Type, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Type]]:
    if type.kind is Kind.ARRAY:
        yield from leaves(type.element, (*path, INDEX))
    elif type.record:
        yield from (leaf for name, one in type.record.members.items() for leaf in leaves(one, (*path, name)))
    else:
        yield path, type


def size_of(type: Type, word: int) -> int:
    if type.record:
        return type.record.size or 1
    return (
        (type.count or 1) * size_of(type.element, word) if type.kind is Kind.ARRAY else ((type.bits or word) + 7) // 8
    )


def sort(dimensions: int) -> str:
    return f"(Array Int {sort(dimensions - 1)})" if dimensions else "Int"


class Memory:
    """`lines` declare and define every name that a term uses."""

    def __init__(self) -> None:
        self.state = State()
        self.lines: list[str] = []
        #: Whether something was left open that the program fixes.
        self.is_inexact = False

    def fresh(self, kind: str = "Int") -> str:
        self.lines.append(f"(declare-const v{len(self.lines)} {kind})")
        return f"v{len(self.lines) - 1}"

    def named(self, term: Term, dimensions: int = 0) -> Term:
        if isinstance(term, int) or term[0] != "(":
            return term
        name = f"t{len(self.lines)}"
        self.lines.append(f"(define-fun {name} () {'Bool' if isinstance(term, Truth) else sort(dimensions)} {term})")
        return type(term)(name)

    def assume(self, condition: Term) -> None:
        self.state.guard = Truth(self.named(joined("and", (self.state.guard, condition))))

    def arbitrary(self, type: Type) -> Value:
        if not type.is_integer:
            return None
        self.assume(within(name := self.fresh(), type))
        return name

    def load(self, address: Address | None, type: Type) -> Value:
        value = self.state.values.get(address[:2]) if address else None
        if address and address.indices and isinstance(value, str):
            for index in address.indices:
                value = f"(select {value} {whole(index)})"
            self.assume(within(value := self.named(value), type))
        if value is None and type.is_integer:
            self.is_inexact = True
            return self.arbitrary(type)
        return value

    def store(self, address: Address | None, value: Value) -> None:
        if address is None:
            self.is_inexact = True
        elif not address.indices:
            self.state.values[address[:2]] = self.named(value) if isinstance(value, str) else value
        elif isinstance(array := self.state.values.get(address[:2]), str) and isinstance(value, int | str):
            self.state.values[address[:2]] = self.named(_stored(array, address.indices, value), len(address.indices))

    def fill(self, address: Address, type: Type, is_zero: bool = False) -> None:
        """Give each part of an object any value, or 0."""
        for path, leaf in leaves(type):
            dimensions = path.count(INDEX)
            value: Value = None
            if leaf.is_integer and is_zero:
                value = 0
                for depth in range(dimensions):
                    value = f"((as const {sort(depth + 1)}) {value})"
            elif leaf.is_integer:
                value = self.fresh(sort(dimensions)) if dimensions else self.arbitrary(leaf)
            part = address._replace(path=address.path + path)
            if address.indices:
                self.store(part, value)
            else:
                self.state.values[part[:2]] = value

    def merge(self, states: list[State]) -> None:
        """Go on from wherever one of the states was reached."""
        states = [state for state in states if state.guard != NO] or states[:1]
        merged = states[0]
        for other in states[1:]:
            for key, value in other.values.items():
                if (known := merged.values.setdefault(key, value)) is not value and known != value:
                    merged.values[key] = self._either(
                        other.guard, value, known, key[1].count(INDEX) * (key[1][-1:] != (LENGTH,))
                    )
            merged.sure, merged.possible = merged.sure & other.sure, merged.possible | other.possible
        merged.guard = Truth(self.named(joined("or", (state.guard for state in states))))
        self.state = merged

    def _either(self, condition: Truth, then: Value, otherwise: Value, dimensions: int) -> Value:
        if isinstance(then, int | str) and isinstance(otherwise, int | str):
            return self.named(chosen(condition, then, otherwise), dimensions)
        if isinstance(then, Address) and isinstance(otherwise, Address) and then[:2] == otherwise[:2]:
            pairs = zip(then.indices, otherwise.indices, strict=True)
            return then._replace(indices=tuple(self.named(chosen(condition, *pair)) for pair in pairs))
        pointers = [one for one in (then, otherwise) if isinstance(one, Address | Block)]
        self.is_inexact |= bool(pointers)
        return pointers[0] if pointers and 0 in (then, otherwise) else None


def _stored(array: str, indices: tuple[Term, ...], value: Term) -> str:
    index = whole(indices[0])
    inner = _stored(f"(select {array} {index})", indices[1:], value) if indices[1:] else whole(value)
    return f"(store {array} {index} {inner})"
