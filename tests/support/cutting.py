"""The trusted check of invariants alone, without the native runs that would hide its mistakes."""

import ast
from contextlib import contextmanager, suppress

import verijury as vj
from verijury.c.invariants.attempt import ProofAttempt
from verijury.c.invariants.candidates import INDICES, Annotation, candidate_at
from verijury.c.invariants.houdini import houdini
from verijury.c.invariants.loading import unit_of
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.constructors import all_of, any_of, binary, element, member, number, unary
from verijury.c.invariants.terms.expression import Read, Unreadable
from verijury.compose.perform import perform
from verijury.core.events import ignore
from verijury.core.verdict import Undecided
from verijury.jury.question import loaded
from verijury.jury.session import session
from verijury.registry.languages import language_of

OPERATORS = {ast.Add: "+", ast.Div: "/", ast.LShift: "<<", ast.Eq: "==", ast.NotEq: "!="}
OPERATORS |= {ast.Lt: "<", ast.LtE: "<=", ast.GtE: ">="}


@contextmanager
def opened(path, **options):
    """The file's first task, loaded, and the context in which it is used."""
    options = vj.Options(**options)
    with session(options, path, ignore) as context:
        yield loaded(language_of(path).ask_all(path, options)[0], context), context


def term(node, names):
    """The term for a Python expression. `names` has the term of each variable."""
    match node:
        case ast.Constant(value):
            return number(value)
        case ast.Name(name) if name in names:
            return names[name]
        case ast.Attribute(record, name):
            return member(term(record, names), name)
        case ast.Subscript(array, index):
            return element(term(array, names), term(index, names))
        case ast.UnaryOp(ast.USub(), operand):
            return unary("-", term(operand, names))
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
            return binary(OPERATORS[type(operator)], term(left, names), term(right, names))
        case ast.BoolOp(operator, values):
            return (all_of if isinstance(operator, ast.And) else any_of)(*(term(value, names) for value in values))
    raise Unreadable(ast.dump(node))


def checked(path, guesses=(), **options):
    """Whether the guesses, each tried at every cut point, prove the program. With those that were left.

    They are written in Python, with `k0` for an arbitrary index.
    """
    with opened(path, **options) as (task, context):
        try:
            plan = Plan(unit_of(task, context), task.property_name)
        except Undecided:
            return False, []
        candidates = []
        for cut in plan.cycle_cuts:
            names = {
                variable.name: Read(variable) for variable in plan.unit.variables if plan.is_worth_naming(variable, cut)
            }
            for text in guesses:
                with suppress(Unreadable):
                    condition = term(ast.parse(text, mode="eval").body, names | {"k0": INDICES[0]})
                    candidates.append(candidate_at(plan, cut, condition))
        outputs = perform(houdini(), {"attempt": ProofAttempt(task, plan, Annotation(tuple(candidates)))}, context)
        return bool(outputs["result"].prover), outputs["attempt"].candidates
