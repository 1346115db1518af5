"""Questions about a checked tree that several passes ask."""

from collections.abc import Iterable

from verijury.contracts.pvl import tree
from verijury.contracts.pvl.node import Expression, Node
from verijury.contracts.pvl.tree import Keyword, Operator, Routine, Variable, Word
from verijury.contracts.pvl.types import RESOURCE

#: Their values depend on the heap, on the permissions that are held, or on nothing that is known.
_STATE_DEPENDENT = (
    tree.Field,
    tree.Cell,
    tree.Invoke,
    tree.NewArray,
    tree.HeldAmount,
    tree.Unfolding,
    tree.Asserting,
    tree.Choice,
    tree.Old,
    tree.Access,
)


def is_word(node: Node, word: Word) -> bool:
    return isinstance(node, tree.Constant) and node.word is word


def variables_in(*roots: Node) -> set[Variable]:
    """The variables that are used, whether free or bound."""
    return {use.variable for root in roots for use in root.find(tree.Use)}


def bound_in(*roots: Node) -> set[Variable]:
    """The variables that a quantifier or a `\\let` declares."""
    bound: set[Variable] = set()
    for root in roots:
        for node in root.walk():
            if isinstance(node, tree.Quantifier):
                bound.update(node.variables)
            elif isinstance(node, tree.Let):
                bound.add(node.variable)
    return bound


def assigned_in(root: Node) -> dict[Variable, tree.Use]:
    """The variables that get values other than by their declarations, each with the last place where it does."""
    targets = [node.target for node in root.walk() if isinstance(node, tree.Assign | tree.Yielded)]
    return {target.variable: target for target in targets if isinstance(target, tree.Use)}


def labelled_olds(*roots: Node) -> list[tree.Old]:
    """Each `\\old[label]`."""
    return [old for root in roots for old in root.find(tree.Old) if old.label]


def conjuncts(assertion: Expression) -> list[Expression]:
    if isinstance(assertion, tree.Binary) and assertion.operator in tree.CONJUNCTIONS:
        return conjuncts(assertion.left) + conjuncts(assertion.right)
    return [assertion]


def conditions(clauses: Iterable[tree.Clause], *keywords: Keyword) -> list[tree.Condition]:
    return [clause for clause in clauses if isinstance(clause, tree.Condition) and clause.keyword in keywords]


def has_measure(clauses: Iterable[tree.Clause]) -> bool:
    return any(isinstance(clause, tree.Decreases) for clause in clauses)


def predicate_of(resource: Expression) -> Routine | None:
    """The predicate of which the resource is some amount, if it is nothing else."""
    match resource:
        case tree.Instance(predicate):
            return predicate
        case tree.Scaled(resource=inner) | tree.Access(location=inner):
            return predicate_of(inner)
    return None


def has_effects(expression: Expression) -> bool:
    return expression.has(tree.Invoke, tree.NewArray)


def is_total(expression: Expression) -> bool:
    """Whether it is certain to have a value in every state."""
    return all(map(_is_total_on_its_operands, expression.walk()))


def _is_total_on_its_operands(node: Node) -> bool:
    match node:
        case tree.Use() | tree.Number() | tree.Whole() | tree.Negative():
            return True
        case tree.Constant(word):
            return word is not Word.READ
        case tree.Binary(Operator.PLUS | Operator.MINUS | Operator.TIMES):
            return True
        case tree.Binary(Operator.DIVIDE | Operator.MODULO | Operator.FRACTION, _, tree.Number(divisor)):
            return divisor != 0
    return False


def reads_heap(expression: Expression) -> bool:
    """Whether its value may depend on more than variables."""
    if expression.has(*_STATE_DEPENDENT):
        return True
    return any(_requires_permissions(application.function) for application in expression.find(tree.Apply))


def _requires_permissions(function: Routine) -> bool:
    return any(isinstance(clause, tree.Condition) and clause.assertion.type == RESOURCE for clause in function.clauses)
