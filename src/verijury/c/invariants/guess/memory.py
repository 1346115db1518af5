"""The state of a symbolic run. Each member of each object is a term of its own, and a pointer has one target."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from verijury.c.invariants.guess.smt import (
    ALWAYS,
    NEVER,
    Formula,
    Term,
    as_int,
    conjunction,
    disjunction,
    if_then_else,
    in_range,
    sort_of,
)
from verijury.c.invariants.terms.types import Type, Variable

#: The way from a variable to a part of it. Each step is the name of a member, `INDEX` or `LENGTH`.
Path = tuple[str, ...]
#: The step to an element of an array.
INDEX = "[]"
#: The last step of the path at which the length of an array is kept.
LENGTH = "#"


class Key(NamedTuple):
    """What a state has one value for. If the path has indices, that value is an SMT array of all the elements."""

    owner: Variable
    path: Path = ()

    @property
    def dimensions(self) -> int:
        """All rows of an array have the same length, so a length is never an array."""
        return 0 if self.path[-1:] == (LENGTH,) else self.path.count(INDEX)


class Address(NamedTuple):
    owner: Variable
    path: Path = ()
    #: One for each `INDEX` in the path.
    indices: tuple[Term, ...] = ()

    @property
    def key(self) -> Key:
        return Key(self.owner, self.path)

    def into(self, *steps: str) -> "Address":
        return Address(self.owner, self.path + steps, self.indices)

    def at(self, index: Term) -> "Address":
        return Address(self.owner, (*self.path, INDEX), (*self.indices, index))

    def moved(self, distance: Term) -> "Address | None":
        """None if it leaves an object that is no element of an array."""
        if distance == 0:
            return self
        if self.path[-1:] != (INDEX,):
            return None
        *outer, index = self.indices
        if index == 0:
            index = distance
        elif isinstance(index, int) and isinstance(distance, int):
            index += distance
        else:
            index = f"(+ {as_int(index)} {as_int(distance)})"
        return self._replace(indices=(*outer, index))


class Block(NamedTuple):
    """What malloc gives, before it has a type."""

    size: Term
    is_zeroed: bool


#: None is any value.
Value = Term | Address | Block | None


@dataclass
class State:
    values: dict[Key, Value] = field(default_factory=dict)
    #: The path condition, which says whether a run gets here.
    guard: Formula = ALWAYS
    #: The numbers of the model's assumptions that every run to here has passed, and of those that some run has.
    surely_passed: frozenset[int] = frozenset()
    possibly_passed: frozenset[int] = frozenset()

    def copy(self) -> "State":
        return State(dict(self.values), self.guard, self.surely_passed, self.possibly_passed)


def leaves_of(type: Type, path: Path = ()) -> Iterator[tuple[Path, Type]]:
    """The parts of an object that are neither arrays nor records."""
    if type.is_array:
        yield from leaves_of(type.element, (*path, INDEX))
    elif type.record:
        for name, member_type in type.record.members.items():
            yield from leaves_of(member_type, (*path, name))
    else:
        yield path, type


def size_of(type: Type, pointer_bits: int) -> int:
    """In bytes. It is never 0, as the size of a block is divided by it."""
    if type.record:
        return type.record.size or 1
    if type.is_array:
        return (type.constant_length or 1) * size_of(type.element, pointer_bits)
    return ((type.bits or pointer_bits) + 7) // 8


class Memory:
    def __init__(self) -> None:
        self.state = State()
        #: The SMT-LIB commands that declare and define every name that a term uses.
        self.lines: list[str] = []
        #: Whether something was left open that the program fixes.
        self.is_inexact = False

    def fresh(self, sort: str = "Int") -> str:
        name = f"v{len(self.lines)}"
        self.lines.append(f"(declare-const {name} {sort})")
        return name

    def unknown_condition(self) -> Formula:
        """In the place of a condition that the model cannot state."""
        self.is_inexact = True
        return Formula(self.fresh("Bool"))

    def named(self, term: Term, dimensions: int = 0) -> Term:
        """A short term with the same value, so that a term which is used twice is not spelled out twice."""
        if isinstance(term, int) or not term.startswith("("):
            return term
        name = f"t{len(self.lines)}"
        sort = "Bool" if isinstance(term, Formula) else sort_of(dimensions)
        self.lines.append(f"(define-fun {name} () {sort} {term})")
        return Formula(name) if isinstance(term, Formula) else name

    def named_formula(self, formula: Formula) -> Formula:
        return Formula(self.named(formula))

    def assume(self, condition: Term) -> None:
        self.state.guard = self.named_formula(conjunction((self.state.guard, condition)))

    def arbitrary(self, type: Type) -> Value:
        if not type.is_integer:
            return None
        name = self.fresh()
        self.assume(in_range(name, type))
        return name

    def load(self, address: Address | None, type: Type) -> Value:
        value = self.state.values.get(address.key) if address else None
        if address and address.indices and isinstance(value, str):
            for index in address.indices:
                value = f"(select {value} {as_int(index)})"
            value = self.named(value)
            # The elements of an SMT array are unbounded, so each gets its range when it is read.
            self.assume(in_range(value, type))
        if value is None and type.is_integer:
            self.is_inexact = True
            return self.arbitrary(type)
        return value

    def store(self, address: Address | None, value: Value) -> None:
        """Only integers are kept in arrays."""
        values = self.state.values
        if address is None:
            self.is_inexact = True
        elif not address.indices:
            values[address.key] = self.named(value) if isinstance(value, str) else value
        elif isinstance(array := values.get(address.key), str) and isinstance(value, Term):
            values[address.key] = self.named(_stored(array, address.indices, value), len(address.indices))

    def fill(self, address: Address, type: Type, *, with_zeros: bool = False) -> None:
        """Give each part of an object any value, or 0."""
        for path, leaf_type in leaves_of(type):
            dimensions = path.count(INDEX)
            value: Value
            if not leaf_type.is_integer:
                value = None
            elif with_zeros:
                value = _zeros(dimensions)
            elif dimensions:
                value = self.fresh(sort_of(dimensions))
            else:
                value = self.arbitrary(leaf_type)
            leaf = address.into(*path)
            if address.indices:
                self.store(leaf, value)
            else:
                self.state.values[leaf.key] = value

    def merge(self, states: list[State]) -> None:
        """Go on from wherever one of the states was reached."""
        states = [state for state in states if state.guard != NEVER] or states[:1]
        merged, *others = states
        for other in others:
            for key, value in other.values.items():
                known = merged.values.setdefault(key, value)
                if known is not value and known != value:
                    merged.values[key] = self.either(other.guard, value, known, key.dimensions)
            merged.surely_passed &= other.surely_passed
            merged.possibly_passed |= other.possibly_passed
        merged.guard = self.named_formula(disjunction(state.guard for state in states))
        self.state = merged

    def either(self, condition: Formula, then: Value, otherwise: Value, dimensions: int = 0) -> Value:
        if isinstance(then, Term) and isinstance(otherwise, Term):
            return self.named(if_then_else(condition, then, otherwise), dimensions)
        if isinstance(then, Address) and isinstance(otherwise, Address) and then.key == otherwise.key:
            pairs = zip(then.indices, otherwise.indices, strict=True)
            return then._replace(indices=tuple(self.named(if_then_else(condition, *pair)) for pair in pairs))
        pointers = [value for value in (then, otherwise) if isinstance(value, Address | Block)]
        if not pointers:
            return None
        self.is_inexact = True
        # A pointer that may be null is taken to have its target, as a run that goes on to use it needs that.
        return pointers[0] if 0 in (then, otherwise) else None


def _zeros(dimensions: int) -> Term:
    return f"((as const {sort_of(dimensions)}) {_zeros(dimensions - 1)})" if dimensions else 0


def _stored(array: str, indices: tuple[Term, ...], value: Term) -> str:
    index = as_int(indices[0])
    element = _stored(f"(select {array} {index})", indices[1:], value) if len(indices) > 1 else as_int(value)
    return f"(store {array} {index} {element})"
