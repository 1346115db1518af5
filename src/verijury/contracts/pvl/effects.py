"""Making each call of a method, and each `new`, a statement of its own. Operands are evaluated from the left."""

from verijury.contracts.pvl.tree import BOOL, VOID, Node, Program, Routine, Variable, assigned, substituted, use

_EFFECTS = ("invoke", "allocate")


def flatten(program: Program) -> None:
    for routine in program.routines:
        if routine.body and routine.kind in ("method", "constructor"):
            routine.body = _block(_with_own_parameters(routine, routine.body), routine)


def _with_own_parameters(routine: Routine, body: Node) -> Node:
    """Viper's parameters cannot be assigned. The contract speaks of their first values."""
    copies = {one: Variable(one.name, one.type, "local") for one in assigned(body) if one.kind == "parameter"}
    declared = (body.new("declare", use(one, body), ref=copy) for one, copy in copies.items())
    return body.having(*declared, *substituted(body, {one: use(copy, body) for one, copy in copies.items()}).args)


def _block(block: Node, routine: Routine) -> Node:
    out: list[Node] = []
    for node in block.args:
        op, args = node.op, node.args
        if op in ("block", "isolated"):
            out.append(_block(node, routine))
        elif op == "while":
            out.append(node.having(args[0], _block(args[1], routine), *args[2:]))
        elif op == "if":
            out.append(node.having(_pure(args[0], out), _block(args[1], routine), _block(args[2], routine)))
        elif op == "return":
            out += [node.new("assign", use(routine.result, node), _pure(args[0], out))] if args else []
            out.append(node.having())
        elif op == "assign" and args[0].op != "variable":
            *place, value = _operands([*args[0].args, args[1]], out)
            out.append(node.having(args[0].having(*place), value))
        elif op == "evaluate":
            if (value := _pure(args[0], out)).op == "apply":
                _saved(value, out)
        elif op in ("assign", "declare") and args:
            out.append(node.having(*args[:-1], _pure(args[-1], out)))
        else:
            out.append(node)
    return block.having(*out)


def _saved(value: Node, out: list[Node]) -> Node:
    out.append(value.new("declare", value, ref=(variable := Variable("value", value.type, "local"))))
    return use(variable, value)


def _operands(args: list[Node], out: list[Node]) -> list[Node]:
    """One that comes before an effect is saved, as the effect may change it."""
    values = []
    for nth, arg in enumerate(args):
        value = _pure(arg, out)
        is_fixed = value.op in ("number", "nothing") or (value.op == "variable" and value.ref.kind == "this")
        values.append(
            _saved(value, out) if not is_fixed and any(later.has(*_EFFECTS) for later in args[nth + 1 :]) else value
        )
    return values


def _pure(node: Node, out: list[Node]) -> Node:
    if node.op == "any":
        out.append(node.new("declare", ref=(choice := Variable("choice", BOOL, "local"))))
        return use(choice, node)
    if not node.has(*_EFFECTS):
        return node
    if node.op in ("&&", "**", "||", "==>", "?:"):
        return _branched(node, out)
    args = _operands([arg for arg in node.args if arg.op != "yielded"], out)
    if node.op not in _EFFECTS:
        return node.having(*args)
    outputs = [Variable("array", node.type, "result")] if node.op == "allocate" else node.ref.outputs
    targets = {
        one: use(Variable("made" if one.kind == "this" else one.name, one.type, "local"), node) for one in outputs
    }
    out += [node.new("declare", ref=target.ref) for target in targets.values()]
    out.append(node.new("call", node.having(*args), *targets.values()))
    out += [node.new("assign", arg.args[0], targets[arg.ref]) for arg in node.args if arg.op == "yielded"]
    return node.new("nothing") if node.type == VOID else targets[outputs[0]]


def _branched(node: Node, out: list[Node]) -> Node:
    test, result = _pure(node.args[0], out), use(Variable("value", node.type, "local"), node)
    true, false, second = node.new("true", type=BOOL), node.new("false", type=BOOL), node.args[1]
    blocks = []
    for arm in {"||": (true, second), "==>": (second, true), "?:": node.args[1:]}.get(node.op, (second, false)):
        own: list[Node] = []
        own.append(arm.new("assign", result, _pure(arm, own)))
        blocks.append(arm.new("block", *own))
    out += [node.new("declare", ref=result.ref), node.new("if", test, *blocks)]
    return result
