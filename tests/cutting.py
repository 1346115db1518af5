"""The trusted check alone, without the native runs that would hide its mistakes."""

from contextlib import contextmanager

import verijury as vj
from verijury.app.cases import loaded
from verijury.app.registry import language_of
from verijury.app.setting import setting
from verijury.c.invariants.argue import unit_of
from verijury.c.invariants.case import Case
from verijury.c.invariants.check import checking
from verijury.c.invariants.facts import fact_of
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.expression import Unreadable
from verijury.c.invariants.transform import Argument
from verijury.compose.perform import perform
from verijury.core.events import ignore
from verijury.core.verdict import Undecided


@contextmanager
def opened(path, **options):
    options = vj.Options(**options)
    with setting(options, path, ignore) as context:
        yield loaded(language_of(path).ask_all(path, options)[0], context), context


def checked(path, guesses=(), **options):
    """Whether the guesses, each tried at every cut, prove the program. With those that were left."""
    with opened(path, **options) as (task, context):
        try:
            plan = Plan(unit_of(task, context), task.property_name)
        except Undecided:
            return False, []
        facts = []
        for cut, text in ((cut, text) for cut in plan.made for text in guesses):
            try:
                facts.append(fact_of(plan, cut, text))
            except Unreadable:
                continue
        made = perform(checking(), {"case": Case(task, plan, Argument(tuple(facts)))}, context)
        return bool(made["ruling"].prover), made["case"].argument.facts
