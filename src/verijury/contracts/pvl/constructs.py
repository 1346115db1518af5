"""Counting the constructs of a checked program, for profiles. Stores keep these names, so none may change."""

from collections import Counter

from verijury.contracts.pvl import tree
from verijury.contracts.pvl.node import Node
from verijury.contracts.pvl.queries import variables_in
from verijury.contracts.pvl.tree import Operator, Program
from verijury.core.description import Constructs

#: Any other node has the name of its class in lower case.
_NAMES: dict[type[Node], str] = {
    tree.Use: "variable",
    tree.Choice: "any",
    tree.Not: "!",
    tree.Conditional: "?:",
    tree.Some: "Some",
    tree.NewArray: "allocate",
    tree.HeldAmount: "perm",
}


def constructs_of(program: Program) -> Constructs:
    nodes = [node for node in program.nodes() if not isinstance(node, tree.Block)]
    counts = Counter(f"pvl.{_name_of(node)}" for node in nodes)
    counts.update(f"pvl.{routine.kind}" for routine in program.routines if not routine.is_generated)
    counts.update(f"pvl.type.{node.type.name}" for node in nodes if isinstance(node, tree.Use) and node.type.item)
    special: Counter[str] = Counter()
    for node in nodes:
        if isinstance(node, tree.Quantifier):
            if any(map(_is_non_linear, node.find(tree.Binary))):
                special[f"pvl.{node.kind}.non-linear"] += 1
            if node.guard.has(tree.Quantifier) or node.body.has(tree.Quantifier):
                special[f"pvl.{node.kind}.nested"] += 1
    return Constructs(dict(counts), dict(special))


def _name_of(node: Node) -> str:
    match node:
        case tree.Constant(word):
            return word
        case tree.Binary(operator):
            return operator
        case tree.Quantifier(kind):
            return kind
        case tree.Condition(keyword):
            return keyword
        case tree.Directive(verb):
            return verb
        case tree.Shape(_, lengths):
            return "\\array" if len(lengths) == 1 else "\\matrix"
    return _NAMES.get(type(node), type(node).__name__.lower())


def _is_non_linear(operation: tree.Binary) -> bool:
    if operation.operator is Operator.TIMES:
        return bool(variables_in(operation.left) and variables_in(operation.right))
    return operation.operator in (Operator.DIVIDE, Operator.MODULO) and bool(variables_in(operation.right))
