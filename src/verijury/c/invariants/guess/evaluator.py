"""Running an expression symbolically."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from verijury.c.invariants.facts import own_conditions
from verijury.c.invariants.guess.memory import INDEX, LENGTH, Address, Block, Memory, Value, leaves, size_of
from verijury.c.invariants.guess.smt import (
    NO,
    YES,
    Arithmetic,
    Term,
    Truth,
    chosen,
    joined,
    negated,
    truth,
    whole,
    within,
)
from verijury.c.invariants.terms.expression import COMPARISONS, PLACES, Expr, Variable, all_of
from verijury.c.invariants.terms.types import INT, Kind, Type
from verijury.c.invariants.terms.values import may_overflow
from verijury.c.properties import DIVISION, MEMORY, OVERFLOW, SHIFTS

_CHECKED = {OVERFLOW: ("+", "-", "*", "negate", "/", "%"), DIVISION: ("/", "%"), SHIFTS: ("<<", ">>")}
#: An initial value of more elements than this is taken to be arbitrary.
_LISTED = 64


class Evaluator(Memory, ABC):
    def __init__(self, word: int, property_name: str) -> None:
        super().__init__()
        self.arithmetic, self._word = Arithmetic(), word
        #: The property whose violations are to be told to `fail`, if any.
        self.watched = property_name
        self._premises: list[Truth] = []

    @abstractmethod
    def call(self, call: Expr) -> Value: ...

    @abstractmethod
    def fail(self, condition: Truth) -> None: ...

    def number(self, expression: Expr) -> Term:
        return self._number(self.value(expression), expression.type)

    def value(self, expression: Expr) -> Value:
        op, type, args = expression.op, expression.type, expression.args
        if op == "number":
            return expression.value if type.is_integer else None
        if op in PLACES:
            address = self.address(expression)
            if type.kind is Kind.ARRAY or type.record:
                return address and (address if type.record else address.at(0))
            self._check_access(address)
            return self.load(address, type)
        if op in ("&&", "||"):
            first = truth(self.number(args[0]))
            known: Term = int(op == "||")
            second = self._either_way(first if op == "&&" else negated(first), args[1], None, self.number)
            return joined(
                "and" if op == "&&" else "or", (first, known if second is None else self._number(second, INT))
            )
        if op == "?:":
            return self._either_way(
                truth(self.number(args[0])), args[1], args[2], lambda arm: self.converted(arm, type)
            )
        if op == "=":
            self._assign(*args)
            return None
        if op == "cast":
            return self.converted(args[0], type)
        if op == "&v":
            return self.address(args[0])
        if op == "call":
            return self.call(expression)
        if op == "declare":
            self.declare(expression)
            return None
        values = [self.value(one) for one in args]
        return self._operate(expression, values) if op not in ("list", "string", "function") else None

    def converted(self, expression: Expr, type: Type) -> Value:
        value = self.value(expression)
        if isinstance(value, Block) and type.element.kind is not Kind.VOID:
            size = size_of(type.element, self._word)
            block = Address(Variable("block", Type(Kind.ARRAY, of=type.element)))
            self.fill(block, block.owner.type, value.is_zeroed)
            self.state.values[block.into(LENGTH)[:2]] = self.named(f"(div {whole(value.size)} {size})")
            return block.at(0)
        if type.is_integer:
            return self.arithmetic.converted(self._number(value, type), expression, type)
        return None if type.kind is Kind.REAL else value

    def address(self, place: Expr) -> Address | None:
        op, args = place.op, place.args
        if op == "variable":
            return Address(place.value)
        if op == "member":
            record = self.address(args[0])
            return (
                record.into(place.value)
                if record and not (args[0].type.record and args[0].type.record.is_union)
                else None
            )
        base = self.value(args[0] if op in PLACES else place)
        index = self.number(args[1]) if op == "index" else 0
        return base.moved(index) if isinstance(base, Address) else None

    def declare(self, declaration: Expr) -> None:
        variable: Variable = declaration.value
        first, address = declaration.args[0] if declaration.args else None, Address(variable)
        self._measure(address, variable.type)
        if first is None or first.op in ("list", "string") or variable.type.record:
            self.fill(address, variable.type, variable.is_static or (first is not None and first.op == "list"))
        if first:
            self._initialise(address, variable.type, first)

    def is_in_bounds(self, address: Address | None) -> Truth:
        if address is None:
            self.is_inexact = True
            return Truth(self.fresh("Bool"))
        places = (at for at, step in enumerate(address.path) if step == INDEX)
        lengths = (self.state.values.get((address.owner, (*address.path[:at], LENGTH))) for at in places)
        pairs = zip(address.indices, lengths, strict=True)
        return joined("and", (Truth(f"(< (- 1) {whole(i)} {whole(n)})") for i, n in pairs if isinstance(n, int | str)))

    def put(self, address: Address | None, type: Type, value: Value) -> None:
        if not (type.record and address):
            self.store(address, value)
        elif not isinstance(value, Address):
            self.is_inexact = True
            self.fill(address, type)
        else:
            for path, leaf in leaves(type):
                source, target = (one._replace(path=one.path + path) for one in (value, address))
                if INDEX not in path:
                    self.store(target, self.load(source, leaf))
                elif not (source.indices or target.indices):
                    self.state.values[target[:2]] = self.state.values.get(source[:2])

    def _measure(self, address: Address, type: Type) -> None:
        if type.kind is Kind.ARRAY:
            self.state.values[address.into(LENGTH)[:2]] = self.named(self.number(type.length)) if type.length else None
            self._measure(address.at(0), type.element)
        for name, member in type.record.members.items() if type.record else ():
            self._measure(address.into(name), member)

    def _initialise(self, address: Address, type: Type, first: Expr) -> None:
        if first.op == "list" and len(first.args) <= _LISTED and not (type.record and type.record.is_union):
            for key, value in zip(first.value, first.args, strict=True):
                if type.record:
                    self._initialise(address.into(key), type.record.members[key], value)
                else:
                    self._initialise(address.at(key), type.element, value)
        elif first.op == "list" or type.kind is Kind.ARRAY:
            self.is_inexact = True
            self.fill(address, type)
        else:
            self.put(address, type, self.converted(first, type))

    def _assign(self, target: Expr, source: Expr) -> None:
        address = self.address(target)
        self._check_access(address)
        value = self.converted(source, target.type)
        self.put(address, target.type, self.named(value) if isinstance(value, str) else value)

    def _operate(self, expression: Expr, values: list[Value]) -> Value:
        op, args = expression.op, expression.args
        addresses = [one for one in values if isinstance(one, Address | Block)]
        if all(one.type.is_integer for one in args):
            terms = [self._number(value, arg.type) for value, arg in zip(values, args, strict=True)]
            if op in _CHECKED.get(self.watched, ()):
                self._check_operator(expression, terms)
            return self.arithmetic.applied(expression, terms)
        if addresses and (op == "!" or (op in ("==", "!=") and 0 in values)):
            return int(op == "!=")
        if op in ("+", "-") and isinstance(values[0], Address) and isinstance(step := values[1], int | str):
            return values[0].moved(step if op == "+" else f"(- {whole(step)})")
        self.is_inexact = True
        return Truth(self.fresh("Bool")) if op in COMPARISONS else None

    def _number(self, value: Value, type: Type) -> Term:
        if value is None:
            self.is_inexact = True
            value = self.arbitrary(type if type.is_integer else INT)
        return value if isinstance(value, int | str) else 1

    def _either_way(self, condition: Truth, then: Expr, otherwise: Expr | None, run: Callable[[Expr], Value]) -> Value:
        """The value of the arm that the condition picks. Without `otherwise`, that of `then`."""
        if condition in (YES, NO):
            arm = then if condition == YES else otherwise
            return run(arm) if arm else None
        condition, values = Truth(self.named(condition)), []
        for arm, premise in ((then, condition), (otherwise, negated(condition))):
            self._premises.append(premise)
            values.append(run(arm) if arm else None)
            self._premises.pop()
        first, second = values
        if isinstance(first, int | str) and isinstance(second, int | str):
            return chosen(condition, first, second)
        return self._either(condition, first, second, 0) if otherwise else first

    def _require(self, condition: Term) -> None:
        self.fail(joined("and", (*self._premises, negated(condition))))

    def _check_access(self, address: Address | None) -> None:
        if self.watched == MEMORY and (address is None or address.indices):
            self._require(self.is_in_bounds(address))

    def _check_operator(self, expression: Expr, terms: list[Term]) -> None:
        if exact := self.arithmetic.exactly(expression, terms):
            if may_overflow(expression):
                self._require(within(exact, expression.type))
        elif expression.op == "*":
            if may_overflow(expression):
                self.is_inexact = True
                self._require(Truth(self.fresh("Bool")))
        else:
            known = dict(zip(expression.args, terms, strict=True))
            conditions = own_conditions(expression)
            conditions = (
                conditions[1:]
                if self.watched == OVERFLOW
                else conditions[:1]
                if self.watched == DIVISION
                else conditions
            )
            self._require(pure_term(all_of(*conditions), known, self.arithmetic))


def pure_term(expression: Expr, known: dict[Expr, Term], arithmetic: Arithmetic) -> Term:
    """Of an expression over integers whose places are all `known`, which then has its parts too."""
    if expression not in known:
        op, args = expression.op, expression.args
        terms = [pure_term(one, known, arithmetic) for one in args]
        if op == "number":
            known[expression] = expression.value
        elif op in ("&&", "||"):
            known[expression] = joined("and" if op == "&&" else "or", terms)
        elif op == "?:":
            arms = (
                arithmetic.converted(term, arm, expression.type) for term, arm in zip(terms[1:], args[1:], strict=True)
            )
            known[expression] = chosen(terms[0], *arms)
        else:
            known[expression] = arithmetic.applied(expression, terms)
    return known[expression]
