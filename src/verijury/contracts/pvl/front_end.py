"""From the text of a PVL program to a tree that either encoding of arrays can write out."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from verijury.contracts.cursor import Mistake, Source
from verijury.contracts.pvl.check import check
from verijury.contracts.pvl.check_flow import check_flow
from verijury.contracts.pvl.effects import flatten
from verijury.contracts.pvl.parse import parse
from verijury.contracts.pvl.resources import normalise
from verijury.contracts.pvl.threads import lower_threads
from verijury.contracts.pvl.tree import QUANTIFIERS, Node, Program
from verijury.core.description import Constructs
from verijury.core.errors import InputError

_PLAIN = ("list", "nothing", "block")


class Lowered(NamedTuple):
    """`constructs` and `assumptions` are those of the program as it was written."""

    program: Program
    constructs: Constructs
    assumptions: tuple[str, ...]


def lowered(source: Source) -> Lowered:
    """Raises `InputError`."""
    try:
        program = parse(source.text)
        check(program)
        check_flow(program)
        found = Lowered(program, _constructs(program), _assumptions(program, source))
        for one_pass in (normalise, lower_threads, flatten):
            one_pass(program)
    except Mistake as mistake:
        raise source.error(mistake) from None
    except RecursionError:
        raise InputError("the program is nested too deeply", source.file) from None
    return found


def _constructs(program: Program) -> Constructs:
    nodes = [node for node in program.nodes() if node.op not in _PLAIN]
    counts = Counter(f"pvl.{node.op}" for node in nodes)
    counts.update(f"pvl.{one.kind}" for one in program.routines if one.span != (0, 0))
    counts.update(f"pvl.type.{node.type.name}" for node in nodes if node.op == "variable" and node.type.item)
    special: Counter[str] = Counter()
    for node in (node for node in nodes if node.op in QUANTIFIERS):
        special[f"pvl.{node.op}.non-linear"] += any(map(_is_non_linear, node.below()))
        special[f"pvl.{node.op}.nested"] += any(arg.has(*QUANTIFIERS) for arg in node.args)
    return Constructs(dict(counts), dict(+special))


def _is_non_linear(node: Node) -> bool:
    return node.op in ("*", "/", "%") and all(arg.variables for arg in node.args[node.op != "*" :])


def _has_measure(clauses: Sequence[Node]) -> bool:
    return any(clause.op == "decreases" for clause in clauses)


def _assumptions(program: Program, source: Source) -> tuple[str, ...]:
    own = [one for one in program.routines if one.span != (0, 0)]
    abstract = [one.name for one in own if not one.body and one.kind != "predicate"]
    lines = sorted(
        {
            source.line(node.span[0])
            for node in program.nodes()
            if node.op in ("assume", "inhale") and node.span != (0, 0)
        }
    )
    loops = [node for one in own if one.body and not _has_measure(one.clauses) for node in one.body.below()]
    inside = [part for node in loops if node.op == "while" and _has_measure(node.args) for part in node.args[1].below()]
    said = {
        f"the contracts of {', '.join(abstract)} hold, though they have no body": abstract,
        f"what is assumed or inhaled on line {', '.join(map(str, lines))} holds": lines,
        "the body of each loop with `decreases` ends": any(
            one.op == "invoke" or (one.op == "while" and not _has_measure(one.args)) for one in inside
        ),
    }
    return tuple(text for text, applies in said.items() if applies)
