"""Blocks from malloc that can be arrays instead. This part is trusted.

On ILP32, CBMC has few bits for a pointer's offset, but indexes an array of any length exactly.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from verijury.c.analysis.lexer import Edit, closing, token_before
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.writes import root_of
from verijury.c.tree.expression import Expr, Variable, read
from verijury.c.tree.flow import Function
from verijury.c.tree.types import LONG_LONG, Kind

_ALLOCATION = re.compile(r"[\w$]+\s*=\s*(?:\([\w\s]+\*\s*\)\s*)?malloc\s*(?=\()")
_TYPE = re.compile(r"[\w\s]+\*\s*")


class Block(NamedTuple):
    pointer: Variable
    length: Expr
    edits: list[Edit]
    is_freed: bool


def indexed_blocks(plan: Plan) -> Iterator[Block]:
    """Those declared as `T *p = malloc(size);` and then only indexed and freed. Valid if malloc cannot fail."""
    program = plan.unit.program
    for function in plan.functions if "malloc" in program.externals else ():
        for pointer in (one.value for one in function.expressions if one.op == "declare" and one.args):
            allocation = _ALLOCATION.match(program.plain, pointer.at)
            if not (allocation and pointer.type.kind is Kind.POINTER and pointer.type.element.is_number):
                continue
            start = max((at for at in function.statements if at < pointer.at), default=0)
            end = closing(program.plain, allocation.end())
            is_alone = _TYPE.fullmatch(program.code, start, pointer.at) and program.plain[end:].lstrip()[0] == ";"
            frees = _frees(plan, function, pointer)
            if is_alone and frees is not None and not any(pointer.at < to < pointer.end for _, to in function.jumps):
                length = Variable(f"__vj_length{pointer.at}", LONG_LONG)
                element = program.text[start : token_before(program.code, pointer.at)[1]]
                size = f"/ sizeof({element}); {element} {pointer.name}[{length.name} + 1]"
                edits = [(start, allocation.end(), f"unsigned {length.name} = (unsigned) "), (end, end, size), *frees]
                yield Block(pointer, read(length), edits, bool(frees))


def _frees(plan: Plan, function: Function, pointer: Variable) -> list[Edit] | None:
    """Edits that leave out the calls of free. None if the pointer has a use other than those and indexing."""
    program, uses = plan.unit.program, Counter[str]()
    for part in (part for one in function.expressions for part in one.walk()):
        if part.op == "&v" and root_of(part.args[0]) == read(pointer):
            return None
        if part.op in ("index", "call") and part.args[:1] == (read(pointer),):
            uses[part.value or part.op] += 1
    freeing = re.compile(rf"(?<![\w$.>])free\s*\(\s*{re.escape(pointer.name)}\s*\)")
    edits = [(*found.span(), "(void) 0") for found in freeing.finditer(program.code, pointer.at, pointer.end)]
    named = sum(pointer.at < at < pointer.end for at in program.uses[pointer.name])
    is_freed_so = len(edits) == uses["free"] and (not edits or "free" in program.externals)
    return edits if is_freed_so and named == uses["index"] + uses["free"] else None
