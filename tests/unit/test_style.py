"""The source has none of the constructs that a reader has to decode, as far as its syntax can show them."""

import ast

import pytest
from support import ROOT

FILES = sorted(path for folder in ("src", "benchmarks", "scripts") for path in (ROOT / folder).rglob("*.py"))
#: They say nothing of what they hold.
EMPTY_NAMES = {"one", "ones", "each", "why"}
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def is_boolean(node):
    match node:
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
            return not isinstance(node, ast.BoolOp) or all(map(is_boolean, node.values))
        case ast.Call(func=ast.Name(id=name)):
            return name in ("bool", "any", "all", "isinstance") or is_predicate(name)
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Call(func=ast.Attribute(attr=name)):
            return is_predicate(name)
    return False


def is_predicate(name):
    return name.lstrip("_").startswith(("is", "has_", "may_", "startswith", "endswith")) and name != "isqrt"


def is_empty(node):
    return isinstance(node, ast.Tuple | ast.List) and not node.elts


def depth_of_comprehensions(node):
    inner = max(map(depth_of_comprehensions, ast.iter_child_nodes(node)), default=0)
    return inner + 1 if isinstance(node, COMPREHENSIONS) else inner


def riddle_in(node):
    match node:
        case ast.BinOp(op=ast.Mult(), left=left, right=right) if is_boolean(left) or is_boolean(right):
            return "a multiplication by a Boolean; write an `if`"
        case ast.For(iter=ast.IfExp(body=body, orelse=other)) if is_empty(body) or is_empty(other):
            return "a loop that stands in for an `if`"
        case ast.For(body=[ast.Raise()]):
            return "a loop that only raises; write an `if`"
        case ast.Starred(value=ast.Tuple()):
            return "a tuple that is unpacked only to steer the formatter"
        case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.ExceptHandler(name=name) if (
            name in EMPTY_NAMES
        ):
            return f"the name `{name}`; name the thing"
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            if len(node.generators) > 2 or depth_of_comprehensions(node) > 2:
                return "three loops in one expression; name the steps"
    return None


def riddles(source):
    return [(node.lineno, riddle) for node in ast.walk(ast.parse(source)) if (riddle := riddle_in(node))]


@pytest.mark.parametrize(
    "source",
    ["flags * bool(x)", "(a > 1) * text", "for x in xs if c else (): f(x)", "for one in xs: f()", "[*(a, b), c]"],
)
def test_a_riddle_is_found(source):
    assert len(riddles(source)) == 1


def test_the_source_has_none():
    found = [
        f"{path.relative_to(ROOT)}:{line}: {riddle}" for path in FILES for line, riddle in riddles(path.read_text())
    ]
    assert not found, "\n".join(found)
