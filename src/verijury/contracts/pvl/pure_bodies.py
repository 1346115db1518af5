"""The body of a pure method as an expression. Such a body may only declare, branch and return."""

from collections.abc import Sequence

from verijury.contracts.cursor import Mistake, unsupported
from verijury.contracts.pvl import tree
from verijury.contracts.pvl.node import Expression, Statement
from verijury.contracts.pvl.tree import Routine


def as_expression(statements: Sequence[Statement], routine: Routine) -> Expression:
    """What the statements return. They are not checked yet, and neither is the expression."""
    if not statements:
        raise Mistake(f"{routine.name} may end without a result", routine.span)
    first, *rest = statements
    match first:
        # The variables of a block must not come into scope for the statements after it.
        case tree.Block(inner) if not (rest and _declares(first)):
            return as_expression([*inner, *rest], routine)
        case tree.Return(Expression() as value):
            return value
        case tree.Declare(variable, Expression() as value):
            return tree.Let(variable, value, as_expression(rest, routine), span=first.span)
        # If neither branch returned, both would need the rest, and the expression would grow exponentially.
        case tree.If(condition, then, otherwise) if not first.has(tree.Choice) and (
            _returns(then) or _returns(otherwise)
        ):
            return tree.Conditional(
                condition, _branch(then, rest, routine), _branch(otherwise, rest, routine), span=first.span
            )
    raise unsupported("a pure method that does more than declare, branch and return", first.span)


def _branch(branch: tree.Block, rest: Sequence[Statement], routine: Routine) -> Expression:
    return as_expression([branch] if _returns(branch) else [branch, *rest], routine)


def _declares(block: tree.Block) -> bool:
    return any(isinstance(statement, tree.Declare) for statement in block.statements)


def _returns(statement: Statement) -> bool:
    """On every path."""
    match statement:
        case tree.Return():
            return True
        case tree.If(_, then, otherwise):
            return _returns(then) and _returns(otherwise)
        case tree.Block(statements):
            return any(map(_returns, statements))
    return False
