"""The types of operators, and the conversions between types."""

from dataclasses import replace

from verijury.contracts.cursor import Mistake, unsupported
from verijury.contracts.pvl.tree import (
    ARRAY,
    BOOL,
    COLLECTIONS,
    INT,
    NONE,
    NULL,
    RATIONAL,
    RESOURCE,
    Node,
    Type,
    Variable,
    number,
    use,
)

#: These stand for expressions that have their operands twice, or in another order.
_REORDERING = ("getOrElse", "removeAt", "prepend", "contains")
_ORDERINGS = ("<", "<=", ">", ">=")


def converted(node: Node, wanted: Type) -> Node | None:
    """The node as a value of that type. A quotient of integers is a fraction where one is wanted, as in 2019."""
    own = node.type
    if own == wanted or (own, wanted) == (BOOL, RESOURCE) or (own.is_fraction and wanted.is_fraction):
        return node
    if node.op == "?:" and (then := converted(node.args[1], wanted)) and (other := converted(node.args[2], wanted)):
        return replace(node, args=(node.args[0], then, other), type=wanted)
    if (own == NULL and (wanted.is_class or wanted.name == ARRAY)) or (own == NONE and wanted.name == "option"):
        return replace(node, type=wanted)
    if own == INT and wanted.is_fraction:
        return _as_fraction(node)
    if node.op in ("collection", "Some") and own.name == wanted.name:
        items = [converted(item, wanted.inner) for item in node.args]
        return replace(node, args=tuple(filter(None, items)), type=wanted) if all(items) else None
    return None


def coerced(node: Node, wanted: Type) -> Node:
    if found := converted(node, wanted):
        return found
    hint = "; resources are joined by `**`, and quantified by `\\forall*`" * ((node.type, wanted) == (RESOURCE, BOOL))
    raise Mistake(f"expected {wanted}, but this is {node.type}{hint}", node.span)


def _as_fraction(node: Node) -> Node:
    if node.op == "/":
        return _fraction(_as_fraction(node.args[0]), node.args[1], node)
    if node.op in ("+", "-", "*", "negative") and node.has("/"):
        return typed(node, RATIONAL, *map(_as_fraction, node.args))
    return node.new("whole", node, type=RATIONAL)


def _fraction(top: Node, bottom: Node, at: Node) -> Node:
    return at.new("\\", top.new("whole", top, type=RATIONAL) if top.type == INT else top, bottom, type=RATIONAL)


def alike(left: Node, right: Node) -> tuple[Node, Node]:
    if found := converted(right, left.type):
        return left, found
    return (found, right) if (found := converted(left, right.type)) else (left, coerced(right, left.type))


def typed(node: Node, own: Type, *args: Node) -> Node:
    return replace(node, args=args, type=own)


def collection(node: Node, kinds: tuple[str, ...] = COLLECTIONS) -> Type:
    if node.type.name not in kinds or node.type.item is None:
        raise Mistake(f"expected {' or '.join(kinds)}, but this is {node.type}", node.span)
    return node.type


def binary(node: Node, left: Node, right: Node) -> Node:
    op = node.op
    if op in ("&&", "||", "<==>"):
        return typed(node, BOOL, coerced(left, BOOL), coerced(right, BOOL))
    if op == "**":
        left, right = coerced(left, RESOURCE), coerced(right, RESOURCE)
        return typed(node, BOOL if left.type == right.type == BOOL else RESOURCE, left, right)
    if op == "==>":
        return typed(node, coerced(right, RESOURCE).type, coerced(left, BOOL), right)
    if op == "in":
        return typed(node, INT if right.type.name == "bag" else BOOL, coerced(left, collection(right).inner), right)
    if op == "::":
        head = left.new("collection", coerced(left, collection(right, ("seq",)).inner), type=right.type)
        return node.new("+", head, right, type=right.type)
    if op == "++":
        own = collection(left, ("seq",))
        tail = converted(right, own) or right.new("collection", coerced(right, own.inner), type=own)
        return node.new("+", left, tail, type=own)
    if op == "\\":
        left, right = (one if one.type == INT else coerced(one, RATIONAL) for one in (left, right))
        return _fraction(left, right, node)
    left, right = alike(left, right)
    own = left.type
    if op in ("==", "!=") and own.name not in ("resource", "void", "None") and right.type != RESOURCE:
        return typed(node, BOOL, left, right)
    is_number, is_set = own == INT or own.is_fraction, own.name in ("set", "bag")
    if op in _ORDERINGS and (is_number or is_set):
        return typed(node, BOOL, left, right)
    fits = {"+": is_number or own.name in COLLECTIONS, "-": is_number or is_set, "*": is_number or is_set}
    if fits.get(op, own == INT or (op == "/" and own.is_fraction)) and op not in ("==", "!=", *_ORDERINGS):
        return (
            _fraction(left, right, node)
            if op == "/" and own != INT
            else typed(node, RATIONAL if own.is_fraction else own, left, right)
        )
    raise Mistake(f"`{op}` does not take {own} and {right.type}", node.span)


def built_in_member(node: Node, base: Node, args: list[Node]) -> Node | None:
    """A property or method of an array, a collection or an option."""
    own, nothing, key = base.type, Node("nothing"), (node.ref, len(args))
    if node.ref in _REORDERING and any(one.has("invoke", "allocate") for one in (base, *args)):
        raise unsupported(f"a call of a method in an operand of {node.ref}", node.span)
    if own.name == ARRAY:
        return node.new("length", base, type=INT) if key == ("length", 0) else None
    if own.name == "option" and key in (("get", 0), ("getOrElse", 1), ("isEmpty", 0)):
        is_empty, value = (
            node.new("==", base, node.new("None", type=own), type=BOOL),
            node.new("get", base, type=own.inner),
        )
        if args:
            other = Variable("other", own.inner, "bound")
            chosen = node.new("?:", is_empty, use(other, node), value, type=own.inner)
            return node.new("let", coerced(args[0], own.inner), chosen, type=own.inner, ref=(other,))
        return value if node.ref == "get" else is_empty
    if own.name not in COLLECTIONS:
        return None
    size = node.new("size", base, type=INT)
    if key in (("size", 0), ("length", 0), ("isEmpty", 0)):
        return node.new("==", size, number(0, node), type=BOOL) if node.ref == "isEmpty" else size
    if key == ("contains", 1) and own.name != "bag":
        return binary(node.new("in"), args[0], base)
    if own.name != "seq":
        return None
    if key in (("head", 0), ("get", 1)):
        return node.new("index", base, coerced(args[0], INT) if args else number(0, node), type=own.inner)
    if key == ("tail", 0):
        return node.new("slice", base, number(1, node), nothing, type=own)
    if key == ("update", 2):
        return node.new("update", base, coerced(args[0], INT), coerced(args[1], own.inner), type=own)
    if key == ("prepend", 1):
        return binary(node.new("::"), args[0], base)
    if key == ("removeAt", 1):
        place = coerced(args[0], INT)
        rest = node.new("slice", base, node.new("+", place, number(1, node), type=INT), nothing, type=own)
        return node.new("+", node.new("slice", base, nothing, place, type=own), rest, type=own)
    return None
