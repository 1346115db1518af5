"""Expressions in Viper."""

from collections.abc import Collection, Iterable
from enum import IntEnum

from verijury.contracts.pvl import tree
from verijury.contracts.pvl.arrays import ArrayEncoding, ArrayTerm
from verijury.contracts.pvl.naming import Names
from verijury.contracts.pvl.node import Expression, Node
from verijury.contracts.pvl.prelude import GENERIC_TYPES, Prelude
from verijury.contracts.pvl.queries import bound_in, is_word, variables_in
from verijury.contracts.pvl.tree import Operator, Quantification, Variable, Word
from verijury.contracts.pvl.types import BOOL, INT, Kind


class Level(IntEnum):
    """How tightly an expression binds."""

    CONDITIONAL = 0
    IMPLICATION = 1
    DISJUNCTION = 2
    CONJUNCTION = 3
    COMPARISON = 4
    SUM = 5
    PRODUCT = 6
    UNARY = 7
    ATOM = 8


_OPERATORS_BY_LEVEL = {
    Level.IMPLICATION: (Operator.IFF, Operator.IMPLIES),
    Level.DISJUNCTION: (Operator.OR,),
    Level.CONJUNCTION: tree.CONJUNCTIONS,
    Level.COMPARISON: (Operator.EQUAL, Operator.UNEQUAL, Operator.IN, *tree.ORDERINGS),
    Level.SUM: (Operator.PLUS, Operator.MINUS),
    Level.PRODUCT: (Operator.TIMES, Operator.DIVIDE, Operator.MODULO, Operator.FRACTION),
}
_LEVELS = {operator: level for level, operators in _OPERATORS_BY_LEVEL.items() for operator in operators}
#: The operators that Viper spells otherwise. Its two divisions are the other way round.
_SPELLINGS = {Operator.STAR: "&&", Operator.DIVIDE: "\\", Operator.FRACTION: "/"}
_SET_OPERATIONS = {Operator.PLUS: "union", Operator.MINUS: "setminus", Operator.TIMES: "intersection"}
#: Viper has other words for these where the operands are collections.
_ON_COLLECTIONS = (*_SET_OPERATIONS, *tree.ORDERINGS)


class Terms:
    def __init__(self, arrays: ArrayEncoding, prelude: Prelude, names: Names) -> None:
        self._arrays = arrays
        self._prelude = prelude
        self._names = names
        #: The user's triggers that Viper would reject, and that were left out.
        self.dropped_triggers: list[tree.Trigger] = []

    def formals(self, variables: Iterable[Variable]) -> str:
        return ", ".join(f"{self._names.of(variable)}: {self._prelude.type(variable.type)}" for variable in variables)

    def listed(self, nodes: Iterable[Expression]) -> str:
        return ", ".join(map(self.text, nodes))

    def text(self, node: Expression, at_least: int = Level.CONDITIONAL) -> str:
        """In brackets, if it does not bind at least so tightly."""
        while isinstance(node, tree.Trigger):
            node = node.term
        return f"({self._bare(node)})" if _level(node) < at_least else self._bare(node)

    def _atom(self, node: Expression) -> str:
        return self.text(node, Level.ATOM)

    def _bare(self, node: Expression) -> str:
        text, names, prelude = self.text, self._names, self._prelude
        match node:
            case tree.Use(variable):
                return names.of(variable)
            case tree.Number(value):
                return str(value)
            case tree.Constant():
                return self._constant(node)
            case tree.Binary(operator, left) if left.type.is_collection and operator in _ON_COLLECTIONS:
                return self._on_collections(node)
            case tree.Binary():
                return self._binary(node)
            case tree.Not(operand):
                return f"!{self._atom(operand)}"
            case tree.Negative(operand):
                return f"-{self._atom(operand)}"
            case tree.Whole(tree.Number(1)):
                return "write"
            case tree.Whole(operand):
                return f"{text(operand, Level.UNARY)} * write"
            case tree.Conditional(condition, then, otherwise):
                level = Level.IMPLICATION
                return f"{text(condition, level)} ? {text(then, level)} : {text(otherwise, level)}"
            case tree.Let(variable, value, body):
                return f"(let {names.of(variable)} == ({text(value)}) in {text(body)})"

            case tree.Collection(()):
                return f"{prelude.type(node.type)}()"
            case tree.Collection(items):
                return f"{GENERIC_TYPES[node.type.kind]}({self.listed(items)})"
            case tree.Size(collection):
                return f"|{self._atom(collection)}|"
            case tree.Index(sequence, index):
                subscript = text(index)
                return f"{self._atom(sequence)}[{subscript}]"
            case tree.Slice(sequence, low, high):
                subscript = f"{text(low) if low else ''} .. {text(high) if high else ''}".strip()
                return f"{self._atom(sequence)}[{subscript}]"
            case tree.Update():
                return f"{prelude.updater(node.type.inner)}({self.listed(node.operands)})"
            case tree.Some(value):
                return f"(some({text(value)}): {prelude.type(node.type)})"
            case tree.Get(option):
                return f"{prelude.getter(node.type)}({text(option)})"

            case tree.Field(receiver, field):
                return f"{self._atom(receiver)}.{names.of(field)}"
            case tree.Cell():
                return f"{self._array_term(node)}.{prelude.cell_field(node.type)}"
            case tree.Row() | tree.Length():
                return self._array_term(node)
            case tree.Shape():
                return f"({self._shape(node)})"
            case tree.Apply(routine, arguments) | tree.Instance(routine, arguments):
                return f"{names.of(routine)}({self.listed(arguments)})"

            case tree.Quantifier():
                return f"({self._quantifier(node)})"
            case tree.Old(operand, label):
                keyword = f"old[{names.of_label(label)}]" if label else "old"
                return f"{keyword}({text(operand)})"
            case tree.Access(location, tree.Constant(Word.WRITE)):
                return f"acc({text(location)})"
            case tree.Access(location, amount):
                share = self._amount(amount)
                return f"acc({text(location)}, {share})"
            case tree.HeldAmount(location):
                return f"perm({text(location)})"
            case tree.Unfolding(resource, body):
                return f"(unfolding {text(resource)} in {text(body)})"
            case tree.Asserting(assertion, body):
                return f"(asserting ({text(assertion)}) in {text(body)})"
        raise AssertionError(f"the passes leave no {type(node).__name__}")

    def _constant(self, node: tree.Constant) -> str:
        match node.word:
            case Word.NULL if node.type.is_array:
                self._prelude.note_array(node.type)
                return "no_array()"
            case Word.NO_VALUE:
                return f"(no_value(): {self._prelude.type(node.type)})"
            case Word.READ:
                return "wildcard"
        return node.word.value

    def _amount(self, amount: Expression) -> str:
        """As an amount, `1/2` is a fraction. Elsewhere Viper might take it for a quotient of integers."""
        match amount:
            case tree.Binary(Operator.FRACTION, tree.Whole(tree.Number(numerator)), tree.Number(denominator)):
                return f"{numerator}/{denominator}"
        return self.text(amount)

    def _binary(self, node: tree.Binary) -> str:
        """An operand of the same level gets brackets, but for `a && b && c`, `a || b || c` and `i + j - k`."""
        level = _LEVELS[node.operator]
        is_integer_sum = level is Level.SUM and node.left.type == INT
        chains_on_left = is_integer_sum or level in (Level.CONJUNCTION, Level.DISJUNCTION)
        left = self.text(node.left, level if chains_on_left else level + 1)
        right = self.text(node.right, level if level is Level.CONJUNCTION else level + 1)
        return f"{left} {_SPELLINGS.get(node.operator, node.operator)} {right}"

    def _on_collections(self, node: tree.Binary) -> str:
        left, right = self._atom(node.left), self._atom(node.right)
        match node.operator:
            case Operator.AT_MOST:
                return f"({left} subset {right})"
            case Operator.AT_LEAST:
                return f"({right} subset {left})"
            case Operator.LESS:
                return f"({left} subset {right} && {left} != {right})"
            case Operator.GREATER:
                return f"({right} subset {left} && {right} != {left})"
        sign = "++" if node.type.kind is Kind.SEQ else _SET_OPERATIONS[node.operator]
        return f"({left} {sign} {right})"

    def _array_term(self, node: ArrayTerm) -> str:
        self._prelude.note_array(node.array.type)
        return self._arrays.term(node, self.text)

    def _shape(self, node: tree.Shape) -> str:
        """The operands come to stand in comparisons."""
        self._prelude.note_array(node.array.type)
        lengths = [self.text(length, Level.SUM) for length in node.lengths]
        return self._arrays.shape(self.text(node.array, Level.SUM), lengths, lambda: self._names.fresh("k"))

    def _quantifier(self, node: tree.Quantifier) -> str:
        keyword, connective = ("exists", "&&") if node.kind is Quantification.EXISTS else ("forall", "==>")
        head = " ".join([keyword, self.formals(node.variables), "::", *self._triggers(node)])
        if is_word(node.guard, Word.TRUE):
            return f"{head} {self.text(node.body)}"
        return (
            f"{head} {self.text(node.guard, Level.CONJUNCTION)} {connective} {self.text(node.body, Level.CONJUNCTION)}"
        )

    def _triggers(self, quantifier: tree.Quantifier) -> list[str]:
        triggers = []
        for marks in _trigger_groups(quantifier):
            if _is_valid_trigger(marks.keys(), quantifier):
                triggers.append(f"{{ {', '.join(map(self._trigger_term, marks))} }}")
            else:
                self.dropped_triggers += marks.values()
        return triggers

    def _trigger_term(self, term: Expression) -> str:
        """For a cell it is the reference, which matches in any state of the heap."""
        return self._arrays.term(term, self.text) if isinstance(term, tree.Cell) else self.text(term)


def _level(node: Expression) -> Level:
    match node:
        case tree.Binary(operator):
            return _LEVELS[operator]
        case tree.Conditional():
            return Level.CONDITIONAL
        case tree.Whole():
            return Level.PRODUCT
        case tree.Not() | tree.Negative():
            return Level.UNARY
    return Level.ATOM


def _trigger_groups(quantifier: tree.Quantifier) -> Iterable[dict[Expression, tree.Trigger]]:
    """For each group, its distinct terms with their marks. A mark belongs to the innermost binder of its variables."""
    inner_variables = bound_in(quantifier.guard, quantifier.body)
    groups: dict[str, dict[Expression, tree.Trigger]] = {}
    for mark in quantifier.find(tree.Trigger):
        variables = variables_in(mark)
        if variables.intersection(quantifier.variables) and variables.isdisjoint(inner_variables):
            groups.setdefault(mark.group, {})[mark.term] = mark
    return groups.values()


def _is_valid_trigger(terms: Collection[Expression], quantifier: tree.Quantifier) -> bool:
    """Each term applies something, the terms together name all variables, and none has logic or arithmetic."""
    return (
        all(term.children for term in terms)
        and variables_in(*terms).issuperset(quantifier.variables)
        and all(_may_stand_in_trigger(node) for term in terms for node in term.walk())
    )


def _may_stand_in_trigger(node: Node) -> bool:
    match node:
        case tree.Apply() | tree.Cell() | tree.Index() | tree.Field() | tree.Binary(Operator.IN):
            return True
        case tree.Use() | tree.Number() | tree.Row() | tree.Size() | tree.Length() | tree.Old():
            return node.type != BOOL
    return False
