"""Making each call of a method, and each `new`, a statement of its own, as Viper's expressions have no effects."""

from collections.abc import Sequence
from dataclasses import replace

from verijury.contracts.cursor import Span
from verijury.contracts.pvl import tree
from verijury.contracts.pvl.build import constant, substituted, use
from verijury.contracts.pvl.node import Expression, Statement
from verijury.contracts.pvl.queries import assigned_in, has_effects
from verijury.contracts.pvl.tree import Operator, Program, Routine, Variable, VariableKind, Word
from verijury.contracts.pvl.types import BOOL, Type


def extract_effects(program: Program) -> None:
    """Afterwards no `return` has a value, no parameter is assigned, and there is no `Evaluate` or `Choice`."""
    for routine in program.routines:
        if routine.body:
            routine.body = _flattened(_with_copies_of_parameters(routine.body), routine)


def _with_copies_of_parameters(body: tree.Block) -> tree.Block:
    """Viper's parameters cannot be assigned, so the body works on copies. The contract speaks of the first values."""
    span = body.span
    copies = {
        variable: use(Variable(variable.name, variable.type, VariableKind.LOCAL), span)
        for variable in assigned_in(body)
        if variable.kind is VariableKind.PARAMETER
    }
    if not copies:
        return body
    declarations = [tree.Declare(copy.variable, use(parameter, span), span=span) for parameter, copy in copies.items()]
    on_copies = body.mapped(lambda expression: substituted(expression, copies))
    return replace(body, statements=(*declarations, *on_copies.statements))


def _flattened(block: tree.Block, routine: Routine) -> tree.Block:
    builder = _BlockBuilder(routine)
    for statement in block.statements:
        builder.add(statement)
    return replace(block, statements=tuple(builder.statements))


class _BlockBuilder:
    """Before each statement that it is given, it puts the effects of the statement's expressions, from the left."""

    def __init__(self, routine: Routine) -> None:
        self._routine = routine
        self.statements: list[Statement] = []

    def add(self, node: Statement) -> None:
        routine = self._routine
        match node:
            case tree.Block():
                node = _flattened(node, routine)
            case tree.Isolated(body=body) | tree.While(body=body):
                node = replace(node, body=_flattened(body, routine))
            case tree.If(condition, then, otherwise):
                condition = self._without_effects(condition)
                node = tree.If(condition, _flattened(then, routine), _flattened(otherwise, routine), span=node.span)
            case tree.Return(Expression() as value):
                self.add(tree.Assign(use(routine.result, node.span), value, span=node.span))
                node = replace(node, value=None)
            case tree.Declare() | tree.Assign(tree.Use()):
                node = node.mapped(self._without_effects)
            case tree.Assign(target, value):
                # The receiver and the index of the target are evaluated before the value.
                *operands, value = self._in_order([*target.operands, value])
                node = replace(node, target=target.with_children(operands), value=value)
            case tree.Evaluate(tree.Invoke() as call):
                self._call(call)
                return
            case tree.Evaluate(application):
                # The value is not used, but the function's precondition must be checked.
                self._saved(self._without_effects(application))
                return
        self.statements.append(node)

    def _without_effects(self, node: Expression) -> Expression:
        """An expression that has the same value after the statements that this adds."""
        if isinstance(node, tree.Choice):
            return self._declared("choice", BOOL, node.span)
        if not has_effects(node):
            return node
        true, false = constant(Word.TRUE, node.span), constant(Word.FALSE, node.span)
        match node:
            case tree.Invoke() | tree.NewArray():
                # The checker lets a call without a result stand only as a statement.
                return self._call(node)[0]
            case tree.Binary(Operator.AND | Operator.STAR, left, right):
                return self._branched(node, left, right, false)
            case tree.Binary(Operator.OR, left, right):
                return self._branched(node, left, true, right)
            case tree.Binary(Operator.IMPLIES, left, right):
                return self._branched(node, left, right, true)
            case tree.Conditional(condition, then, otherwise):
                return self._branched(node, condition, then, otherwise)
        return node.with_children(self._in_order(node.operands))

    def _in_order(self, operands: Sequence[Expression]) -> list[Expression]:
        """An operand that comes before an effect is saved, as the effect may change it."""
        values = []
        for position, operand in enumerate(operands):
            value = self._without_effects(operand)
            if not _never_changes(value) and any(map(has_effects, operands[position + 1 :])):
                value = self._saved(value)
            values.append(value)
        return values

    def _saved(self, value: Expression) -> Expression:
        variable = Variable("value", value.type, VariableKind.LOCAL)
        self.statements.append(tree.Declare(variable, value, span=value.span))
        return use(variable, value.span)

    def _declared(self, name: str, type_: Type, span: Span) -> tree.Use:
        """A new variable with an arbitrary value."""
        variable = Variable(name, type_, VariableKind.LOCAL)
        self.statements.append(tree.Declare(variable, span=span))
        return use(variable, span)

    def _call(self, call: tree.Invoke | tree.NewArray) -> tuple[tree.Use, ...]:
        """Gives the new variables that hold the outputs."""
        span = call.span
        operands = tuple(self._in_order(call.operands))
        if isinstance(call, tree.NewArray):
            array = self._declared("array", call.type, span)
            self.statements.append(tree.CallStatement(replace(call, lengths=operands), (array,), span=span))
            return (array,)
        targets = {}
        for output in call.method.outputs:
            name = "made" if output.kind is VariableKind.THIS else output.name
            targets[output] = self._declared(name, output.type, span)
        plain_call = replace(call, arguments=operands, yielded=())
        self.statements.append(tree.CallStatement(plain_call, tuple(targets.values()), span=span))
        for yielded in call.yielded:
            self.statements.append(tree.Assign(yielded.target, targets[yielded.source], span=span))
        return tuple(targets.values())

    def _branched(self, node: Expression, condition: Expression, then: Expression, otherwise: Expression) -> Expression:
        """For `condition ? then : otherwise`, where only the effects of the chosen side happen."""
        condition = self._without_effects(condition)
        result = self._declared("value", node.type, node.span)

        def branch(value: Expression) -> tree.Block:
            assignment = tree.Assign(result, value, span=value.span)
            return _flattened(tree.Block((assignment,), span=value.span), self._routine)

        self.statements.append(tree.If(condition, branch(then), branch(otherwise), span=node.span))
        return result


def _never_changes(value: Expression) -> bool:
    is_this = isinstance(value, tree.Use) and value.variable.kind is VariableKind.THIS
    return is_this or isinstance(value, tree.Number)
