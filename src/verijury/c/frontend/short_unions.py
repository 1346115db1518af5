"""Initialisers of a union that name a member which is shorter than the union.

From version 15, GCC leaves the rest of such a local union without a value.
"""

from verijury.c.frontend.tree import Braces, Expr, Statement
from verijury.c.frontend.types import Machine, Record
from verijury.c.frontend.walk import parts_of


def has_short_union(statement: Statement, machine: Machine) -> bool:
    return any(is_short_union(part, machine) for part in parts_of(statement))


def is_short_union(value: Expr, machine: Machine) -> bool:
    match value:
        case Braces(Record(is_union=True) as union, _, (member,)):
            return machine.size_of(member.type) != union.size
    return False
